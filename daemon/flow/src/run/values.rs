//! What a block's settings and code can see.

use std::borrow::Cow;
use std::sync::Arc;

use echolot_proto::{Code, Error, Result};
use serde_json::{Map, Value};

use super::frame::Frame;
use super::{Run, lock};
use crate::code::Names;
use crate::code::Purpose;
use crate::graph::Action;
use crate::graph::Node;
use crate::path::{Path, dead_end, follow, kind_of};
use crate::template::{Hole, Template, text_of, too_large};
use crate::{BlockState, MAX_VALUE};

/// Within what a reader of the journal can take.
const MAX_DEPTH: usize = 100;

/// One block, as it runs.
pub(super) struct Step<'a> {
    pub run: &'a Run<'a>,
    pub frame: &'a Frame<'a>,
    pub index: usize,
    /// What came in.
    pub value: Arc<Value>,
    pub state: BlockState,
}

impl<'a> Step<'a> {
    pub fn node(&self) -> &'a Node {
        &self.frame.instance.flow.nodes[self.index]
    }

    pub fn key(&self) -> String {
        self.state.key().to_owned()
    }

    pub fn fill(&self, template: &Template) -> Result<Value> {
        template.fill(&mut |hole| {
            let value = self.find(hole)?;
            size_of(&value).map(|size| (value, size))
        })
    }

    pub fn text(&self, template: &Template) -> Result<String> {
        self.fill(template).map(|value| text_of(&value))
    }

    pub fn count(&self, template: &Template, setting: &str) -> Result<u64> {
        let value = self.fill(template)?;
        text_of(&value).trim().parse().map_err(|_| {
            Error::new(
                Code::Unfit,
                format!("`{setting}` must be a whole number of 0 or more, and is {}.", kind_of(&value)),
            )
            .hint("Check the value that it comes from.")
        })
    }

    pub fn object(&self, template: &Template) -> Result<Map<String, Value>> {
        match self.fill(template)? {
            Value::Object(members) => Ok(members),
            other => {
                Err(Error::new(Code::Unfit, format!("Its arguments must be an object, and are {}.", kind_of(&other))))
            }
        }
    }

    /// A path's first name is looked for among the named values, in the incoming value, among the inputs, and at last
    /// among the variables.
    fn find(&self, hole: &Hole) -> Result<Value> {
        let missing =
            |hint: String| Error::new(Code::Unresolved, format!("`{{{{{}}}}}` has no value.", hole.source)).hint(hint);
        let steps = match &hole.path {
            None => return Ok(self.variable_of(hole, &hole.source)?.map(Arc::unwrap_or_clone).unwrap_or_default()),
            Some(Path::Plain(steps)) => steps,
            Some(query) => {
                return Ok(query.find(&self.all_visible(&hole.source)?).map(Cow::into_owned).unwrap_or_default());
            }
        };
        let Some((first, rest)) = steps.split_first() else { return Ok(Value::clone(&self.value)) };
        let inputs = &self.frame.instance.inputs;
        let (root, steps) = match self.named(first)? {
            Some(named) => (named, rest),
            None if follow(&self.value, &steps[..1]).is_some() => (self.value.clone(), &steps[..]),
            None if first == "value" => (self.value.clone(), rest),
            None if inputs.get(first).is_some() => (inputs.clone(), &steps[..]),
            None if first == "input" => (inputs.clone(), rest),
            None => match self.variable_of(hole, first)? {
                Some(variable) => (variable, rest),
                None => (self.value.clone(), &steps[..]),
            },
        };
        let why = || match self.frame.outwards().find_map(|frame| lock(&frame.names).get(first).cloned()) {
            Some(None) => {
                format!("This round has skipped the block that gives `{first}`. End the path in `?` for null.")
            }
            _ => dead_end(&root, steps),
        };
        match follow(&root, steps) {
            Some(found) => Ok(found.into_owned()),
            None if hole.optional => Ok(Value::Null),
            None => Err(missing(why())),
        }
    }

    /// The incoming value with the names that `text` mentions, for a query to start from.
    fn all_visible(&self, text: &str) -> Result<Value> {
        let first = text.trim_start_matches(['$', '.']).split(['.', '[']).next().unwrap_or_default();
        let mut named = self.named(first)?;
        if named.is_none() && follow(&self.value, &[first.to_owned()]).is_none() {
            named =
                self.names(first, &self.value)?.into_iter().rfind(|(name, _)| name == first).map(|(_, value)| value);
        }
        Ok(named.map_or_else(|| Value::clone(&self.value), |named| serde_json::json!({first: *named})))
    }

    pub fn variable(&self, name: &str) -> Result<Option<Arc<Value>>> {
        Ok(self.run.effects.variable(name, &self.state)?.map(Arc::new))
    }

    /// For a path that ends in `?`, a variable that cannot be read is one that has no value.
    fn variable_of(&self, hole: &Hole, name: &str) -> Result<Option<Arc<Value>>> {
        self.variable(name).or_else(|error| if hole.optional { Ok(None) } else { Err(error) })
    }

    /// Only what the code mentions is copied into the sandbox.
    fn names(&self, code: &str, value: &Arc<Value>) -> Result<Names> {
        let inputs = &self.frame.instance.inputs;
        let members = |object: &Value| -> Names {
            let mentioned = object.as_object().into_iter().flatten().filter(|(name, _)| code.contains(*name));
            mentioned.map(|(name, value)| (name.clone(), Arc::new(value.clone()))).collect()
        };
        let mut names = members(inputs);
        names.push(("input".into(), inputs.clone()));
        for name in self.names_in(code) {
            match self.named(&name) {
                Ok(Some(result)) => names.push((name, result)),
                Err(unclear) if has_word(code, &name) => return Err(unclear),
                _ => {}
            }
        }
        names.push(("value".into(), value.clone()));
        if self.node().named_inputs.iter().any(|name| name != "value") {
            names.extend(members(value));
        }
        names.retain(|(name, _)| code.contains(name));
        Ok(names)
    }

    pub async fn evaluate(&self, code: &str) -> Result<Value> {
        let purpose = if self.feeds_request() { Purpose::Variables } else { Purpose::Value };
        self.run.code.evaluate(code, self.names(code, &self.value)?, purpose).await
    }

    fn feeds_request(&self) -> bool {
        let nodes = &self.frame.instance.flow.nodes;
        self.node().wires_out.iter().any(|(_, next)| match nodes[*next].action() {
            Action::Request(_) | Action::Poll { .. } => true,
            Action::Tool { capability, .. } => self.run.effects.is_request(capability),
            _ => false,
        })
    }

    pub async fn holds(&self, condition: &str, value: &Arc<Value>) -> Result<bool> {
        Ok(self.run.code.evaluate(condition, self.names(condition, value)?, Purpose::Condition).await? == true)
    }
}

/// Whether `word` occurs in `code` other than as a part of a longer name.
fn has_word(code: &str, word: &str) -> bool {
    let is_of_name = |character: char| character.is_alphanumeric() || character == '_';
    code.match_indices(word)
        .any(|(at, _)| !code[..at].ends_with(is_of_name) && !code[at + word.len()..].starts_with(is_of_name))
}

/// Roughly its length as JSON. Fails for a value that is too large or too deep.
pub(super) fn size_of(value: &Value) -> Result<usize> {
    fn measure(value: &Value, depth: usize) -> Option<usize> {
        let depth = depth.checked_sub(1)?;
        match value {
            Value::String(text) => Some(text.len() + 3),
            Value::Number(number) => Some(number.as_str().len() + 1),
            Value::Array(items) => items.iter().map(|item| measure(item, depth)).chain([Some(3)]).sum(),
            Value::Object(members) => {
                members.iter().map(|(name, it)| Some(name.len() + 3 + measure(it, depth)?)).chain([Some(3)]).sum()
            }
            _ => Some(5),
        }
    }
    let too_deep =
        || Error::new(Code::Limit, format!("Its value nests more than {MAX_DEPTH} deep.")).hint("Flatten it.");
    let size = measure(value, MAX_DEPTH).ok_or_else(too_deep)?;
    if size > MAX_VALUE { Err(too_large()) } else { Ok(size) }
}
