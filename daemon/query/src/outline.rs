//! The shape of a JSON body in a few lines, so that a reader can write a query without seeing it all.

use std::collections::BTreeSet;

use echolot_proto::text::shorten;
use serde_json::Value;
use struson::reader::{JsonReader, ValueType};

use crate::Source;
use crate::json::{self, Reader, Step, each_child};

const MAX_DEPTH: usize = 6;
const MAX_MEMBERS: usize = 40;
/// Items of a list that are looked into. The rest are only counted.
const SAMPLED_ITEMS: usize = 50;
const MAX_LENGTH: usize = 3_000;

/// Such as `{items: [5000 × {id: number, note: null|string}]}`. `None` if the body is not JSON.
pub fn outline(source: &dyn Source) -> Option<String> {
    let mut shape = Shape::default();
    let mut reader = json::reader(source.open(), false).ok()?;
    shape.learn(&mut reader, 0).ok()?;
    reader.consume_trailing_whitespace().ok()?;
    let fitting = (1..=MAX_DEPTH).rev().map(|depth| shape.describe(depth)).find(|text| text.len() <= MAX_LENGTH);
    Some(fitting.unwrap_or_else(|| shorten(&shape.describe(1), MAX_LENGTH)))
}

/// Everything seen at one place, over all the items of the lists around it.
#[derive(Default)]
struct Shape {
    scalars: BTreeSet<&'static str>,
    members: Option<Vec<(String, Shape)>>,
    more_members: bool,
    /// The longest list's length, and its items' shape.
    items: Option<(usize, Box<Shape>)>,
}

impl Shape {
    fn learn(&mut self, reader: &mut Reader, depth: usize) -> Step<()> {
        let scalar = match reader.peek()? {
            ValueType::Object => return self.learn_object(reader, depth),
            ValueType::Array => return self.learn_list(reader, depth),
            ValueType::String => "string",
            ValueType::Number => "number",
            ValueType::Boolean => "boolean",
            ValueType::Null => "null",
        };
        self.scalars.insert(scalar);
        Ok(reader.skip_value()?)
    }

    fn learn_object(&mut self, reader: &mut Reader, depth: usize) -> Step<()> {
        let members = self.members.get_or_insert_default();
        each_child(reader, |reader, name| {
            let name = name.unwrap_or_default();
            let known = members.iter().position(|(known, _)| *known == name);
            if known.is_none() && (members.len() == MAX_MEMBERS || depth == MAX_DEPTH) {
                self.more_members = true;
                return Ok(reader.skip_value()?);
            }
            let index = known.unwrap_or_else(|| {
                members.push((name, Shape::default()));
                members.len() - 1
            });
            members[index].1.learn(reader, depth + 1)
        })
    }

    fn learn_list(&mut self, reader: &mut Reader, depth: usize) -> Step<()> {
        let (longest, items) = self.items.get_or_insert_default();
        let mut length = 0;
        each_child(reader, |reader, _| {
            length += 1;
            *longest = length.max(*longest);
            if length <= SAMPLED_ITEMS && depth < MAX_DEPTH {
                items.learn(reader, depth + 1)
            } else {
                Ok(reader.skip_value()?)
            }
        })
    }

    fn describe(&self, depth: usize) -> String {
        let object = self.members.as_ref().map(|members| {
            let member = |(name, shape): &(String, Shape)| format!("{}: {}", key(name), shape.describe(depth - 1));
            let shown = members.iter().filter(|_| depth > 0).map(member);
            let more = (self.more_members || (depth == 0 && !members.is_empty())).then(|| "…".to_owned());
            format!("{{{}}}", shown.chain(more).collect::<Vec<_>>().join(", "))
        });
        let list = self.items.as_ref().map(|(length, items)| match length {
            0 => "[]".to_owned(),
            _ => format!("[{length} × {}]", items.describe(depth.saturating_sub(1))),
        });
        let kinds: Vec<_> = self.scalars.iter().map(|kind| (*kind).to_owned()).chain(object).chain(list).collect();
        if kinds.is_empty() { "…".to_owned() } else { kinds.join("|") }
    }
}

fn key(name: &str) -> String {
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_plain { shorten(name, 60) } else { Value::from(shorten(name, 60)).to_string() }
}
