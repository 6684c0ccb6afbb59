//! Runs a JSONPath. A large body is walked as a stream, and only the parts that the path leads to are built.

use echolot_proto::Result;
use serde_json::Value;
use struson::reader::{JsonReader, ValueType};

use crate::json::{self, Budget, Reader, Stop, each_child};
use crate::path::{Segment, Step, is_singular, spelled};
use crate::{JsonPath, Matches, Source, Window};

/// Up to here the library gets the whole body.
const MAX_UNSTREAMED: u64 = 512 << 10;

/// A body that is small enough is parsed once.
pub(crate) enum Body<'a> {
    Parsed(Value),
    Streamed(&'a dyn Source),
}

impl JsonPath {
    pub fn select(&self, source: &dyn Source, window: Window) -> Result<Matches> {
        let body = if source.size() > MAX_UNSTREAMED {
            Body::Streamed(source)
        } else {
            Body::Parsed(json::whole_json(source)?)
        };
        let matches = select(&self.segments, &body, window)?;
        match self.segments.split_last() {
            Some((last, parent)) if matches.count == Some(0) && last.step == Step::Name("length".into()) => {
                let kept: Vec<_> = length(parent, &body)?.into_iter().map(Value::from).collect();
                Ok(Matches { count: Some(kept.len()), kept, last_is_partial: false })
            }
            _ => Ok(matches),
        }
    }
}

/// The length of the one list or text that the path leads to, or else the number of its matches.
fn length(path: &[Segment], body: &Body) -> Result<Option<usize>> {
    let count = |path: &[Segment]| Ok(select(path, body, Window { skip: 0, memory: 0 })?.count);
    if !is_singular(path) {
        return count(path);
    }
    if let Some(Some(Value::Array(items))) = look_up(path, body) {
        return Ok(Some(items.len()));
    }
    let found = select(path, body, Window { skip: 0, memory: 1 << 20 })?;
    match found.kept.first() {
        Some(Value::Array(items)) if !found.last_is_partial => Ok(Some(items.len())),
        Some(Value::Array(_) | Value::Object(_)) => count(&JsonPath::parse(&(spelled(path) + "[*]"))?.segments),
        Some(Value::String(text)) => Ok(Some(text.chars().count())),
        _ => Ok(None),
    }
}

pub(crate) fn select(path: &[Segment], body: &Body, window: Window) -> Result<Matches> {
    let compile =
        |start| serde_json_path::JsonPath::parse(&spelled(&path[start..])).map_err(echolot_proto::Error::internal);
    let looked_up = look_up(path, body);
    let starts = if matches!(body, Body::Parsed(_)) { usize::from(looked_up.is_none()) } else { path.len() + 1 };
    let rests = (0..starts).map(compile).collect::<Result<_>>()?;
    let mut walk =
        Walk { path, rests, skip: window.skip, budget: Budget::new(window.memory), kept: Vec::new(), count: 0 };
    match body {
        Body::Parsed(value) => match looked_up {
            Some(found) => walk.keep(found),
            None => walk.in_memory(value, 0),
        },
        Body::Streamed(source) if path.iter().any(Segment::needs_root) => {
            walk.in_memory(&json::whole_json(*source)?, 0)
        }
        Body::Streamed(source) => {
            let mut reader = json::reader(source.open(), false)?;
            walk.stream(&mut reader, 0)?;
            reader.consume_trailing_whitespace().map_err(Stop::from)?;
        }
    }
    Ok(Matches { kept: walk.kept, count: Some(walk.count), last_is_partial: walk.budget.overrun })
}

/// What a plain path leads to in a parsed body, if anything. `None` for other paths and bodies.
fn look_up<'a>(path: &[Segment], body: &'a Body) -> Option<Option<&'a Value>> {
    let Body::Parsed(root) = body else { return None };
    let enter = |value: &'a Value, segment: &Segment| match &segment.step {
        Step::Name(name) => value.get(name),
        Step::Index(index) => value.get(index),
        _ => None,
    };
    path.iter().all(Segment::is_plain).then(|| path.iter().try_fold(root, enter))
}

struct Walk<'a> {
    path: &'a [Segment],
    /// For each segment, the path from there on.
    rests: Vec<serde_json_path::JsonPath>,
    skip: usize,
    budget: Budget,
    kept: Vec<Value>,
    count: usize,
}

impl Walk<'_> {
    /// Applies the segments from `at` on to the reader's next value.
    fn stream(&mut self, reader: &mut Reader, at: usize) -> json::Step<()> {
        let Some(segment) = self.path.get(at) else {
            if !self.wants_next() {
                return Ok(reader.skip_value()?);
            }
            let value = self.budget.read(reader)?;
            self.kept.push(value);
            return Ok(());
        };
        if segment.step == Step::Other && matches!(reader.peek()?, ValueType::Array | ValueType::Object) {
            return json::read_whole(reader).map(|value| self.in_memory(&value, at));
        }
        let mut indexes = 0..;
        each_child(reader, |reader, name| {
            let index = indexes.next().filter(|_| name.is_none());
            match &segment.step {
                Step::Name(wanted) if name.as_ref() == Some(wanted) => self.stream(reader, at + 1),
                Step::Index(wanted) if index == Some(*wanted) => self.stream(reader, at + 1),
                Step::Slice(range) if index.is_some_and(|index| range.contains(&index)) => self.stream(reader, at + 1),
                Step::Wildcard => self.stream(reader, at + 1),
                Step::Filter => json::read_whole(reader).map(|child| self.in_memory(&vec![child].into(), at)),
                Step::Descendant(wanted) if name.as_ref() == Some(wanted) => json::read_whole(reader).map(|child| {
                    self.in_memory(&child, at + 1);
                    self.in_memory(&child, at);
                }),
                Step::Descendant(_) => self.stream(reader, at),
                _ => Ok(reader.skip_value()?),
            }
        })
    }

    fn in_memory(&mut self, value: &Value, at: usize) {
        self.keep(self.rests[at].query(value));
    }

    fn keep<'a>(&mut self, all: impl IntoIterator<Item = &'a Value>) {
        for found in all {
            if self.wants_next() {
                self.budget.charge(found);
                self.kept.push(found.clone());
            }
        }
    }

    fn wants_next(&mut self) -> bool {
        self.count += 1;
        self.count > self.skip && self.budget.left > 0
    }
}
