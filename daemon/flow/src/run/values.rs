//! What a block's settings and code can see.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use echolot_proto::{Code, Error, Result};
use serde_json::{Map, Value};

use super::frame::{Frame, Ports};
use super::{Run, lock};
use crate::MAX_VALUE;
use crate::code::Names;
use crate::graph::{Action, Node};
use crate::path::{Path, dead_end, follow, kind_of};
use crate::template::{Hole, Template, text_of, too_large};

/// Within what a reader of the journal can take.
const MAX_DEPTH: usize = 100;

/// One block, as it runs.
pub(super) struct Step<'a> {
    pub run: &'a Run<'a>,
    pub frame: &'a Frame<'a>,
    pub index: usize,
    /// What came in.
    pub value: Arc<Value>,
}

impl<'a> Step<'a> {
    pub fn node(&self) -> &'a Node {
        &self.frame.instance.flow.nodes[self.index]
    }

    pub fn key(&self) -> String {
        format!("{}{}", self.frame.within, self.frame.instance.flow.block(self.index).id)
    }

    /// The name holds in the frames around too, so that what follows a loop sees its last round. A loop's own name is
    /// for its rounds.
    pub fn name_result(&self, ports: &Ports) {
        let name = self.node().name.as_ref().filter(|_| !matches!(self.node().action(), Action::Loop { .. }));
        if let Some((name, (_, value))) = name.zip(ports.first()) {
            self.frame.outwards().for_each(|frame| drop(lock(&frame.names).insert(name.clone(), Some(value.clone()))));
        }
    }

    pub fn named(&self, name: &str) -> Option<Arc<Value>> {
        self.frame.outwards().find_map(|frame| lock(&frame.names).get(name).cloned())?
    }

    pub fn fill(&self, template: &Template) -> Result<Value> {
        template.fill(&mut |hole| {
            let value = self.find(hole).or_else(|error| if hole.optional { Ok(Value::Null) } else { Err(error) })?;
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
            None => return self.run.effects.variable(&hole.source, &self.frame.lanes).map(Option::unwrap_or_default),
            Some(Path::Plain(steps)) => steps,
            Some(query) => {
                return Ok(query.find(&self.all_visible(&hole.source)).map(Cow::into_owned).unwrap_or_default());
            }
        };
        let Some((first, rest)) = steps.split_first() else { return Ok(Value::clone(&self.value)) };
        let inputs = &self.frame.instance.inputs;
        let (root, steps) = match self.named(first) {
            Some(named) => (named, rest),
            None if follow(&self.value, &steps[..1]).is_some() => (self.value.clone(), &steps[..]),
            None if first == "value" => (self.value.clone(), rest),
            None if inputs.get(first).is_some() => (inputs.clone(), &steps[..]),
            None if first == "input" => (inputs.clone(), rest),
            None => match self.variable(first)? {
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
        follow(&root, steps).map(Cow::into_owned).ok_or_else(|| missing(why()))
    }

    /// The incoming value with the names that `text` mentions, for a query to start from.
    fn all_visible(&self, text: &str) -> Value {
        let first = text.trim_start_matches(['$', '.']).split(['.', '[']).next().unwrap_or_default();
        let is_own = follow(&self.value, &[first.to_owned()]).is_some();
        let named = self
            .named(first)
            .or_else(|| self.names(text, &self.value).into_iter().rfind(|it| it.0 == first && !is_own).map(|it| it.1));
        named.map_or_else(|| Value::clone(&self.value), |named| serde_json::json!({first: *named}))
    }

    pub fn variable(&self, name: &str) -> Result<Option<Arc<Value>>> {
        let own = self.run.tally().variables.get(name, &self.frame.lanes);
        if own.is_some() { Ok(own) } else { Ok(self.run.effects.variable(name, &self.frame.lanes)?.map(Arc::new)) }
    }

    /// A capture is newer than what the flow set before it.
    pub fn forget_variables(&self, captured: &BTreeMap<String, Option<String>>) {
        captured.keys().for_each(|name| self.run.tally().variables.set(name, None, &self.frame.lanes));
    }

    /// Only what the code mentions is copied into the sandbox.
    fn names(&self, code: &str, value: &Arc<Value>) -> Names {
        let inputs = &self.frame.instance.inputs;
        let members = |object: &Value| -> Names {
            let mentioned = object.as_object().into_iter().flatten().filter(|(name, _)| code.contains(*name));
            mentioned.map(|(name, value)| (name.clone(), Arc::new(value.clone()))).collect()
        };
        let mut names = members(inputs);
        names.push(("input".into(), inputs.clone()));
        let mut mentioned = BTreeSet::new();
        for frame in self.frame.outwards() {
            mentioned.extend(lock(&frame.names).keys().filter(|name| code.contains(*name)).cloned());
        }
        names.extend(mentioned.into_iter().filter_map(|name| self.named(&name).map(|value| (name, value))));
        names.push(("value".into(), value.clone()));
        if self.node().named_inputs.iter().any(|name| name != "value") {
            names.extend(members(value));
        }
        names.retain(|(name, _)| code.contains(name));
        names
    }

    pub async fn evaluate(&self, code: &str) -> Result<Value> {
        self.run.code.evaluate(code, self.names(code, &self.value), false).await
    }

    pub async fn holds(&self, condition: &str, value: &Arc<Value>) -> Result<bool> {
        Ok(self.run.code.evaluate(condition, self.names(condition, value), true).await? == true)
    }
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
