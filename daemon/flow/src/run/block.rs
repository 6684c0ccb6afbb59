//! A block while it runs, and what its settings and its code can see.

use std::borrow::Cow;
use std::sync::Arc;

use echolot_proto::text::shorten;
use echolot_proto::{Code, Error, Result, lock};
use serde_json::{Map, Value, json};

use super::ActiveRun;
use super::frame::LevelFrame;
use crate::code::{CodePurpose, CodeVariables};
use crate::graph::{BlockAction, BlockNode};
use crate::limits::checked_size;
use crate::path::{ValuePath, dead_end, follow, kind_of};
use crate::template::{PathPlaceholder, ValueTemplate, text_of};
use crate::{BlockState, Flow};

/// The longest text that a question or a notification shows.
const MAX_MESSAGE_LENGTH: usize = 4_000;

/// One run of one block, with all that its action needs.
pub(super) struct RunningBlock<'a> {
    pub run: &'a ActiveRun<'a>,
    pub frame: &'a LevelFrame<'a>,
    /// The block's index in its flow.
    pub index: usize,
    /// The value that came in by the block's wires.
    pub value: Arc<Value>,
    pub state: BlockState,
}

impl<'a> RunningBlock<'a> {
    pub fn flow(&self) -> &'a Flow {
        self.frame.instance.flow
    }

    pub fn node(&self) -> &'a BlockNode {
        &self.flow().nodes[self.index]
    }

    /// Returns the key that tells this block run apart in the journal, such as `each[2]/pay`.
    pub fn key(&self) -> String {
        self.state.key().to_owned()
    }

    /// Waits for something, and fails if the block's flow stops first.
    pub async fn unless_halted<T>(&self, wait: impl Future<Output = T>) -> Result<T> {
        self.run.unless_halted(self.frame.instance, wait).await
    }

    /// Fills in the placeholders of one of the block's settings.
    pub fn fill(&self, template: &ValueTemplate) -> Result<Value> {
        template.fill(&mut |placeholder| {
            let value = self.resolve(placeholder)?;
            let size = checked_size(&value)?;
            Ok((value, size))
        })
    }

    pub fn fill_text(&self, template: &ValueTemplate) -> Result<String> {
        Ok(text_of(&self.fill(template)?))
    }

    /// Fills in a text that a person will see, and so masks and shortens it.
    pub fn fill_for_person(&self, template: &ValueTemplate) -> Result<String> {
        let text = self.run.redact_text(self.fill_text(template)?);
        Ok(shorten(&text, MAX_MESSAGE_LENGTH))
    }

    /// Fills in a whole number. `setting` is its key, for the error.
    pub fn fill_count(&self, template: &ValueTemplate, setting: &str) -> Result<u64> {
        let value = self.fill(template)?;
        text_of(&value).trim().parse().map_err(|_| {
            let message = format!("`{setting}` must be a whole number of 0 or more, and is {}.", kind_of(&value));
            Error::new(Code::Unfit, message).hint("Check the value that it comes from.")
        })
    }

    pub fn fill_object(&self, template: &ValueTemplate) -> Result<Map<String, Value>> {
        match self.fill(template)? {
            Value::Object(members) => Ok(members),
            other => {
                Err(Error::new(Code::Unfit, format!("Its arguments must be an object, and are {}.", kind_of(&other))))
            }
        }
    }

    fn resolve(&self, placeholder: &PathPlaceholder) -> Result<Value> {
        match &placeholder.path {
            Some(ValuePath::Plain(steps)) => self.resolve_steps(placeholder, steps),
            Some(query) => {
                let root = self.query_root(&placeholder.source)?;
                Ok(query.find(&root).map(Cow::into_owned).unwrap_or_default())
            }
            None => {
                let dynamic = self.variable_for(placeholder, &placeholder.source)?;
                Ok(dynamic.map(Arc::unwrap_or_clone).unwrap_or_default())
            }
        }
    }

    /// Returns the value of a plain path. Its first name is looked for among the named results, in the incoming value,
    /// among the inputs, and at last among the variables.
    fn resolve_steps(&self, placeholder: &PathPlaceholder, steps: &[String]) -> Result<Value> {
        let Some((first, rest)) = steps.split_first() else { return Ok(Value::clone(&self.value)) };
        let inputs = &self.frame.instance.inputs;
        let (root, steps) = match self.named(first)? {
            Some(named) => (named, rest),
            None if follow(&self.value, &steps[..1]).is_some() => (self.value.clone(), steps),
            None if first == "value" => (self.value.clone(), rest),
            None if inputs.get(first).is_some() => (inputs.clone(), steps),
            None if first == "input" => (inputs.clone(), rest),
            None => match self.variable_for(placeholder, first)? {
                Some(variable) => (variable, rest),
                None => (self.value.clone(), steps),
            },
        };
        if let Some(found) = follow(&root, steps) {
            return Ok(found.into_owned());
        }
        if placeholder.is_optional {
            return Ok(Value::Null);
        }
        let hint = if self.is_skipped_in_round(first) {
            format!("This round has skipped the block that gives `{first}`. End the path in `?` for null.")
        } else {
            dead_end(&root, steps)
        };
        Err(Error::new(Code::Unresolved, format!("`{{{{{}}}}}` has no value.", placeholder.source)).hint(hint))
    }

    /// Whether the innermost round that knows a name has skipped the block that gives it.
    fn is_skipped_in_round(&self, name: &str) -> bool {
        let innermost = self.frame.outwards().find_map(|frame| lock(&frame.names).get(name).cloned());
        matches!(innermost, Some(None))
    }

    /// Returns the value that a JSONPath query starts from. If its first name means a result or an input, that is an
    /// object with only that member, and otherwise it is the incoming value.
    fn query_root(&self, query: &str) -> Result<Value> {
        let first = query.trim_start_matches(['$', '.']).split(['.', '[']).next().unwrap_or_default();
        let mut named = self.named(first)?;
        if named.is_none() && follow(&self.value, &[first.to_owned()]).is_none() {
            let variables = self.code_variables(first, &self.value)?;
            named = variables.into_iter().rfind(|(name, _)| name == first).map(|(_, value)| value);
        }
        match named {
            Some(named) => Ok(json!({first: *named})),
            None => Ok(Value::clone(&self.value)),
        }
    }

    /// Looks up a variable of the workspace or the run.
    pub fn variable(&self, name: &str) -> Result<Option<Arc<Value>>> {
        Ok(self.run.effects.variable(name, &self.state)?.map(Arc::new))
    }

    /// Looks up a variable for a placeholder. To an optional one, a variable that cannot be read has no value.
    fn variable_for(&self, placeholder: &PathPlaceholder, name: &str) -> Result<Option<Arc<Value>>> {
        match self.variable(name) {
            Err(_) if placeholder.is_optional => Ok(None),
            result => result,
        }
    }

    /// Runs the code of an `evaluate` block on the incoming value.
    pub async fn evaluate(&self, code: &str) -> Result<Value> {
        let purpose = if self.feeds_request() { CodePurpose::Variables } else { CodePurpose::Value };
        let variables = self.code_variables(code, &self.value)?;
        self.run.evaluator.evaluate(code, variables, purpose).await
    }

    /// Whether a condition holds, when it sees `value` under that name.
    pub async fn holds(&self, condition: &str, value: &Arc<Value>) -> Result<bool> {
        let variables = self.code_variables(condition, value)?;
        let result = self.run.evaluator.evaluate(condition, variables, CodePurpose::Condition).await?;
        Ok(result == true)
    }

    /// Returns the variables that code sees. Only those that it mentions are there, since each is copied into the
    /// sandbox.
    fn code_variables(&self, code: &str, value: &Arc<Value>) -> Result<CodeVariables> {
        let inputs = &self.frame.instance.inputs;
        let mut variables = mentioned_members(inputs, code);
        variables.push(("input".into(), inputs.clone()));
        for name in self.names_in(code) {
            match self.named(&name) {
                Ok(Some(result)) => variables.push((name, result)),
                Err(ambiguity) if has_word(code, &name) => return Err(ambiguity),
                _ => {}
            }
        }
        variables.push(("value".into(), value.clone()));
        if self.node().named_inputs.iter().any(|name| name != "value") {
            variables.extend(mentioned_members(value, code));
        }
        variables.retain(|(name, _)| code.contains(name));
        Ok(variables)
    }

    /// Whether a wire leads from this block to one that sends a saved request.
    fn feeds_request(&self) -> bool {
        self.node().wires_out.iter().any(|wire| match self.flow().nodes[wire.target].action() {
            BlockAction::Request(_) | BlockAction::Poll { .. } => true,
            BlockAction::Tool { capability, .. } => self.run.effects.is_request(capability),
            _ => false,
        })
    }
}

/// Returns the members of an object whose names occur in `code`.
fn mentioned_members(object: &Value, code: &str) -> CodeVariables {
    let Value::Object(members) = object else { return CodeVariables::new() };
    let mentioned = members.iter().filter(|(name, _)| code.contains(*name));
    mentioned.map(|(name, value)| (name.clone(), Arc::new(value.clone()))).collect()
}

/// Whether `word` occurs in `code` other than as a part of a longer name.
fn has_word(code: &str, word: &str) -> bool {
    let is_of_name = |character: char| character.is_alphanumeric() || character == '_';
    code.match_indices(word).any(|(start, _)| {
        let end = start + word.len();
        !code[..start].ends_with(is_of_name) && !code[end..].starts_with(is_of_name)
    })
}
