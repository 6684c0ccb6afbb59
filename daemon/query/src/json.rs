//! Reads JSON from a stream, and builds values only as far as a budget of memory goes.

use std::io::{self, BufRead, BufReader, Read};

use echolot_proto::encoding::bytes_without_bom;
use echolot_proto::{Code, Error, Result};
use serde_json::{Map, Value};
use struson::reader::{JsonReader, JsonStreamReader, ReaderError, ReaderSettings, ValueType};

use crate::BodySource;

/// The most memory that one query builds values in. That is about 5 MB of typical JSON.
pub const MAX_MEMORY: usize = 48_000_000;
/// What a value costs beside its text: the node, its allocation and its place in a map.
const NODE_COST: usize = 128;

pub(crate) type BodyReader<'a> = JsonStreamReader<BufReader<Box<dyn Read + Send + 'a>>>;
pub(crate) type ReadResult<T> = std::result::Result<T, ReadError>;

/// Why reading JSON did not go on.
pub(crate) enum ReadError {
    /// The body is no JSON, for this reason.
    NotJson(String),
    /// A value that is needed whole does not fit in [`MAX_MEMORY`].
    TooLarge,
}

impl From<ReaderError> for ReadError {
    fn from(cause: ReaderError) -> Self {
        Self::NotJson(match cause {
            ReaderError::SyntaxError(error) => {
                format!("it stops being so at byte {}", error.location.data_pos.unwrap_or_default())
            }
            other => other.to_string(),
        })
    }
}

impl From<io::Error> for ReadError {
    fn from(cause: io::Error) -> Self {
        Self::NotJson(cause.to_string())
    }
}

impl From<ReadError> for Error {
    fn from(stop: ReadError) -> Self {
        match stop {
            ReadError::NotJson(cause) => Self::new(Code::Unsupported, format!("The body is not JSON: {cause}."))
                .hint("Search it with a regular expression, or read it as text."),
            ReadError::TooLarge => {
                Self::new(Code::Limit, "This needs more of the body in memory at once than the limit of about 5 MB.")
                    .hint("Narrow the path with names, indexes from the start, `[*]` or a filter, or use jq.")
            }
        }
    }
}

/// How many values a stream may have in a row.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TopLevelValues {
    One,
    Many,
}

pub(crate) fn reader<'a>(bytes: Box<dyn Read + Send + 'a>, values: TopLevelValues) -> ReadResult<BodyReader<'a>> {
    let mut bytes = BufReader::new(bytes);
    let start = bytes.fill_buf()?;
    let bom_length = start.len() - bytes_without_bom(start).len();
    bytes.consume(bom_length);
    let settings = ReaderSettings {
        allow_multiple_top_level: values == TopLevelValues::Many,
        track_path: false,
        restrict_number_values: false,
        ..Default::default()
    };
    Ok(JsonStreamReader::new_custom(bytes, settings))
}

/// Reads the whole body as a value. Fails unless it is JSON and fits in [`MAX_MEMORY`].
pub fn whole_json(source: &dyn BodySource) -> Result<Value> {
    let mut reader = reader(source.open(), TopLevelValues::One)?;
    let value = read_whole(&mut reader)?;
    reader.consume_trailing_whitespace().map_err(ReadError::from)?;
    Ok(value)
}

/// Reads the next value, and fails if it does not fit in [`MAX_MEMORY`].
pub(crate) fn read_whole(reader: &mut BodyReader) -> ReadResult<Value> {
    let mut budget = MemoryBudget::new(MAX_MEMORY);
    let value = budget.read(reader)?;
    if budget.overrun { Err(ReadError::TooLarge) } else { Ok(value) }
}

/// Calls `visit` with the reader at each member or item, and with the member's name. Skips any other value.
pub(crate) fn each_child(
    reader: &mut BodyReader,
    mut visit: impl FnMut(&mut BodyReader, Option<String>) -> ReadResult<()>,
) -> ReadResult<()> {
    match reader.peek()? {
        ValueType::Object => {
            reader.begin_object()?;
            while reader.has_next()? {
                let name = reader.next_name_owned()?;
                visit(reader, Some(name))?;
            }
            reader.end_object()?;
        }
        ValueType::Array => {
            reader.begin_array()?;
            while reader.has_next()? {
                visit(reader, None)?;
            }
            reader.end_array()?;
        }
        _ => reader.skip_value()?,
    }
    Ok(())
}

/// The memory that is left for building values.
pub(crate) struct MemoryBudget {
    pub left: usize,
    /// Whether a part of a value was left out, since it did not fit.
    pub overrun: bool,
}

impl MemoryBudget {
    pub fn new(memory: usize) -> Self {
        Self { left: memory, overrun: false }
    }

    /// Reads the next value, and skips the parts of it that do not fit.
    pub fn read(&mut self, reader: &mut BodyReader) -> ReadResult<Value> {
        self.spend(NODE_COST);
        match reader.peek()? {
            ValueType::Null => {
                reader.next_null()?;
                Ok(Value::Null)
            }
            ValueType::Boolean => Ok(reader.next_bool()?.into()),
            ValueType::Number => Ok(reader.next_number_as_str()?.parse().map_or(Value::Null, Value::Number)),
            ValueType::String => self.read_string(reader),
            ValueType::Array => {
                let mut items = Vec::new();
                each_child(reader, |reader, _| {
                    if let Some(item) = self.read_child(reader)? {
                        items.push(item);
                    }
                    Ok(())
                })?;
                Ok(items.into())
            }
            ValueType::Object => {
                let mut members = Map::new();
                each_child(reader, |reader, name| {
                    if let Some(member) = self.read_child(reader)? {
                        let name = name.unwrap_or_default();
                        self.spend(name.len());
                        members.insert(name, member);
                    }
                    Ok(())
                })?;
                Ok(members.into())
            }
        }
    }

    fn read_string(&mut self, reader: &mut BodyReader) -> ReadResult<Value> {
        let mut text = Vec::new();
        let mut rest = reader.next_string_reader()?;
        let kept_bytes = rest.by_ref().take(self.left as u64).read_to_end(&mut text)?;
        self.spend(kept_bytes);
        let skipped_bytes = io::copy(&mut rest, &mut io::sink())?;
        self.overrun |= skipped_bytes > 0;
        Ok(String::from_utf8_lossy(&text).into())
    }

    /// Reads an item or a member, or skips it and returns `None` if no memory is left.
    fn read_child(&mut self, reader: &mut BodyReader) -> ReadResult<Option<Value>> {
        if self.left == 0 {
            self.overrun = true;
            reader.skip_value()?;
            return Ok(None);
        }
        self.read(reader).map(Some)
    }

    /// Counts a value that is in memory already.
    pub fn charge(&mut self, value: &Value) {
        self.spend(NODE_COST);
        match value {
            Value::String(text) => self.spend(text.len()),
            Value::Array(items) => {
                for item in items {
                    self.charge(item);
                }
            }
            Value::Object(members) => {
                for member in members.values() {
                    self.charge(member);
                }
            }
            _ => {}
        }
    }

    fn spend(&mut self, memory: usize) {
        self.left = self.left.saturating_sub(memory);
    }
}
