//! Reads JSON from a stream, and builds values only as far as a budget of memory goes.

use std::io::{self, BufRead, BufReader, Read};

use echolot_proto::{Code, Error, Result};
use serde_json::{Map, Value};
use struson::reader::{JsonReader, JsonStreamReader, ReaderError, ReaderSettings, ValueType};

use crate::Source;

/// The most memory that one query builds values in. That is about 5 MB of typical JSON.
pub const MAX_MEMORY: usize = 48_000_000;
/// What a value costs beside its text: the node, its allocation and its place in a map.
const NODE_COST: usize = 128;

pub(crate) type Reader<'a> = JsonStreamReader<BufReader<Box<dyn Read + Send + 'a>>>;
pub(crate) type Step<T> = std::result::Result<T, Stop>;

pub(crate) enum Stop {
    NotJson(String),
    TooLarge,
}

impl From<ReaderError> for Stop {
    fn from(cause: ReaderError) -> Self {
        Self::NotJson(match cause {
            ReaderError::SyntaxError(error) => {
                format!("it stops being so at byte {}", error.location.data_pos.unwrap_or_default())
            }
            other => other.to_string(),
        })
    }
}

impl From<io::Error> for Stop {
    fn from(cause: io::Error) -> Self {
        Self::NotJson(cause.to_string())
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::NotJson(cause) => Self::new(Code::Unsupported, format!("The body is not JSON: {cause}."))
                .hint("Search it with a regular expression, or read it as text."),
            Stop::TooLarge => {
                Self::new(Code::Limit, "This needs more of the body in memory at once than the limit of about 5 MB.")
                    .hint("Narrow the path with names, indexes from the start, `[*]` or a filter, or use jq.")
            }
        }
    }
}

pub(crate) fn reader<'a>(bytes: Box<dyn Read + Send + 'a>, many: bool) -> Step<Reader<'a>> {
    let mut bytes = BufReader::new(bytes);
    if bytes.fill_buf()?.starts_with("\u{feff}".as_bytes()) {
        bytes.consume(3);
    }
    let settings = ReaderSettings {
        allow_multiple_top_level: many,
        track_path: false,
        restrict_number_values: false,
        ..Default::default()
    };
    Ok(JsonStreamReader::new_custom(bytes, settings))
}

/// The whole body as a value, if it is JSON and fits in [`MAX_MEMORY`].
pub fn whole_json(source: &dyn Source) -> Result<Value> {
    let mut reader = reader(source.open(), false)?;
    let value = read_whole(&mut reader)?;
    reader.consume_trailing_whitespace().map_err(Stop::from)?;
    Ok(value)
}

pub(crate) fn read_whole(reader: &mut Reader) -> Step<Value> {
    let mut budget = Budget::new(MAX_MEMORY);
    let value = budget.read(reader)?;
    if budget.overrun { Err(Stop::TooLarge) } else { Ok(value) }
}

/// Calls `visit` with the reader at each member or item, and with the member's name. Skips any other value.
pub(crate) fn each_child(
    reader: &mut Reader,
    mut visit: impl FnMut(&mut Reader, Option<String>) -> Step<()>,
) -> Step<()> {
    let is_object = match reader.peek()? {
        ValueType::Object => reader.begin_object().map(|()| true)?,
        ValueType::Array => reader.begin_array().map(|()| false)?,
        _ => return Ok(reader.skip_value()?),
    };
    while reader.has_next()? {
        let name = is_object.then(|| reader.next_name_owned()).transpose()?;
        visit(reader, name)?;
    }
    Ok(if is_object { reader.end_object() } else { reader.end_array() }?)
}

pub(crate) struct Budget {
    pub left: usize,
    /// Something was left out.
    pub overrun: bool,
}

impl Budget {
    pub fn new(memory: usize) -> Self {
        Self { left: memory, overrun: false }
    }

    /// Reads one value. What does not fit is skipped.
    pub fn read(&mut self, reader: &mut Reader) -> Step<Value> {
        self.spend(NODE_COST);
        let kind = reader.peek()?;
        let (mut items, mut members) = (Vec::new(), Map::new());
        Ok(match kind {
            ValueType::Null => reader.next_null().map(|()| Value::Null)?,
            ValueType::Boolean => reader.next_bool()?.into(),
            ValueType::Number => reader.next_number_as_str()?.parse().map_or(Value::Null, Value::Number),
            ValueType::String => {
                let mut text = Vec::new();
                let mut rest = reader.next_string_reader()?;
                self.spend(rest.by_ref().take(self.left as u64).read_to_end(&mut text)?);
                self.overrun |= io::copy(&mut rest, &mut io::sink())? > 0;
                String::from_utf8_lossy(&text).into()
            }
            ValueType::Array | ValueType::Object => {
                each_child(reader, |reader, name| {
                    if self.left == 0 {
                        self.overrun = true;
                        return Ok(reader.skip_value()?);
                    }
                    let value = self.read(reader)?;
                    match name {
                        Some(name) => {
                            self.spend(name.len());
                            members.insert(name, value);
                        }
                        None => items.push(value),
                    }
                    Ok(())
                })?;
                if kind == ValueType::Array { items.into() } else { members.into() }
            }
        })
    }

    /// Counts a value that is in memory already.
    pub fn charge(&mut self, value: &Value) {
        self.spend(NODE_COST + value.as_str().map_or(0, str::len));
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.charge(item)),
            Value::Object(members) => members.values().for_each(|member| self.charge(member)),
            _ => {}
        }
    }

    fn spend(&mut self, memory: usize) {
        self.left = self.left.saturating_sub(memory);
    }
}
