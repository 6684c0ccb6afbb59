//! Variables as scripts read and set them. What they set is kept like a capture.

use std::collections::HashSet;

use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_request::{Captured, DefinitionSite, Scripted, SecretSource, VariableDefinition};
use echolot_script::{AssignedValue, Script, VariableLevel};
use echolot_workspace::template::{Binding, Renderer, SecretUse, Syntax, Variables, variable_names};
use serde_json::Value;

use super::stage::ScriptStage;
use super::traces::is_stray;

const MAX_VARIABLES: usize = 1_000;
/// Of all the values that scripts have set, which an agent's snapshot carries.
const MAX_BYTES: usize = 4_000_000;

impl ScriptStage<'_> {
    /// Those that a level of `pm` shows, the strongest last.
    fn definitions(&self, level: Option<VariableLevel>) -> Vec<VariableDefinition<'_>> {
        let mut all = self.scope.definitions(Some(self.draft));
        let Some(level) = level else { return all };
        // Two levels of Postman's have no file here, and fall back on what is nearest to them.
        let fallback = match level {
            VariableLevel::Environment => Some(DefinitionSite::Call),
            VariableLevel::Global => Some(DefinitionSite::Level(VariableLevel::Collection)),
            _ => None,
        };
        all.retain(|it| it.place == DefinitionSite::Level(level) || (Some(it.place) == fallback && it.kept.is_none()));
        all.sort_by_key(|it| it.kept.is_some());
        all
    }

    pub fn variable_names(&self, level: Option<VariableLevel>) -> Vec<String> {
        let (mut all, mut seen) = (self.definitions(level), HashSet::new());
        let is_defined =
            |it: &VariableDefinition| it.kept.is_some_and(|it| it.scripted.is_some()) || text_of(&it.binding).is_some();
        all.retain(|it| is_defined(it) && seen.insert(it.name));
        all.into_iter().map(|it| it.name.to_owned()).collect()
    }

    pub fn variable(&mut self, level: Option<VariableLevel>, name: &str, script: &Script) -> Option<Value> {
        let VariableDefinition { place, binding, kept, .. } =
            self.definitions(level).into_iter().rfind(|it| it.name == name)?;
        let (text, is_secret) = text_of(&binding)?;
        let value = match (place, kept.and_then(|it| it.scripted.as_ref()?.value.as_ref())) {
            (_, Some(typed)) => typed.first()?.clone(),
            (DefinitionSite::Level(VariableLevel::Data), _) => {
                self.pipeline.script_state.row.get(name).cloned().unwrap_or_else(|| text.into())
            }
            _ => text.into(),
        };
        let mut secrets: Vec<_> = kept.iter().flat_map(|it| it.sources()).collect();
        if is_secret && !text.is_empty() {
            let issuer = kept.and_then(|it| it.issuer.clone());
            secrets.push(SecretUse { name: name.to_owned(), value: text.to_owned(), issuer, derived: false });
        }
        // A secret that cannot be masked is not handed out.
        self.note_read(secrets, script).ok().map(|()| value)
    }

    pub fn replace_in(&mut self, level: Option<VariableLevel>, template: &str, script: &Script) -> Result<String> {
        let mut variables = Variables::default();
        variables.takes_any_name = true;
        self.definitions(level).into_iter().for_each(|it| variables.bind(it.name, it.binding));
        let mut renderer = Renderer::lenient(&variables);
        let text = renderer.render(template, Syntax::Text);
        let sources = self.scope.captures.sources_of(&renderer.names, self.scope.slug());
        self.note_read([renderer.secrets, sources].concat(), script)?;
        text
    }

    fn note_read(&mut self, secrets: Vec<SecretUse>, script: &Script) -> Result<()> {
        if !secrets.is_empty() {
            self.scope.redactor(&secrets)?;
        }
        secrets.into_iter().for_each(|secret| self.traces.note_read(secret, script));
        Ok(())
    }

    pub fn set_variable(
        &mut self,
        level: VariableLevel,
        name: &str,
        to: Option<AssignedValue>,
        script: &Script,
    ) -> Result<()> {
        let mut captured = self.scope.set_by_script(level, name, &script.file);
        if level == VariableLevel::Collection {
            captured.collection = self.draft.collection().map(str::to_owned);
        }
        match to {
            Some(assigned) => self.assign(&mut captured, assigned, script)?,
            None => captured.secret = false,
        }
        let others = self.scope.captures.all().filter(|it| it.scripted.is_some() && it.key() != captured.key());
        let (count, size) = others.chain([&captured]).fold((0, 0), |(count, size), it| (count + 1, size + it.size()));
        if count > MAX_VARIABLES || size > MAX_BYTES {
            let limit = format!("{MAX_VARIABLES} variables, with {} in all", bytes(MAX_BYTES as u64));
            return Err(Error::new(Code::Limit, format!("Scripts may keep at most {limit}")));
        }
        let text_now = |stage: &Self| {
            let nearest = stage.definitions(None).into_iter().rfind(|it| it.name == name)?;
            text_of(&nearest.binding).map(|(text, _)| text.to_owned())
        };
        let before = text_now(self);
        self.scope.captures.keep(std::slice::from_ref(&captured));
        if text_now(self) != before {
            self.pipeline.script_state.changed.insert(name.to_owned());
        }
        self.warn_of_surprise(&captured, script);
        self.changes.retain(|it| it.key() != captured.key());
        self.changes.push(captured);
        Ok(())
    }

    /// Where `{{name}}` will not be what it would be in Postman.
    fn warn_of_surprise(&mut self, captured: &Captured, script: &Script) {
        let (name, Some(text)) = (&captured.variable, &captured.text) else { return };
        let (all, is_template) = (self.definitions(None), captured.scripted.as_ref().is_some_and(|it| it.is_template));
        // Also when both values are the same, or an agent could tell from the warning whether it has guessed a secret.
        let is_outranked = |it: &VariableDefinition| it.place == DefinitionSite::Call;
        let is_known = |used: &str| all.iter().any(|it| it.name == used);
        let what = if all.iter().rfind(|it| it.name == name).is_some_and(is_outranked) {
            "the call's own value outranks it"
        } else if !is_template
            && (text.contains("{{$") || variable_names(text).is_ok_and(|it| it.into_iter().any(is_known)))
        {
            "the {{…}} in a computed value is sent as it is. Fill it in with pm.variables.replaceIn"
        } else {
            return;
        };
        let warning = format!("{} sets `{name}`, but {what}.", script.file);
        if !self.report.warnings.contains(&warning) {
            self.report.warnings.push(warning);
        }
    }

    /// A value with a secret in it is a secret, under any name.
    fn assign(
        &self,
        captured: &mut Captured,
        AssignedValue { value, text }: AssignedValue,
        script: &Script,
    ) -> Result<()> {
        let Some(text) = text else {
            captured.scripted = Some(Scripted { left_undefined_by: Some(script.file.clone()), ..Scripted::default() });
            captured.text = Some(String::new());
            captured.secret = false;
            return Ok(());
        };
        let compound = value.first().filter(|it| it.is_object() || it.is_array());
        let whole = compound.map_or_else(|| text.clone(), Value::to_string);
        let mut inside = self.traces.within(&whole);
        captured.secret |= !inside.is_empty() || self.scope.known_redactor().finds_secret(whole.as_bytes());
        // Only what the script's author typed is read as a template, as `{{$guid}}` is.
        let is_template = text.contains("{{") && script.source.contains(&text);
        // As a secret, the text of an object would mask every `[object Object]`.
        let is_object = compound.is_some_and(Value::is_object);
        let text = if captured.secret && is_object { whole.clone() } else { text };

        let sources = inside
            .iter()
            .filter(|it| is_stray(it))
            .map(|it| SecretSource { name: it.name.clone(), issuer: it.issuer.clone() });
        let sources = sources.collect();
        let typed = (!value.iter().any(Value::is_string)).then_some(value);
        captured.scripted = Some(Scripted { value: typed, is_template, sources, ..Scripted::default() });
        // A response's origin may have back what it issued, but no secret from elsewhere.
        let issuer = self.issuer.clone().filter(|it| inside.iter().all(|secret| secret.issuer.as_ref() == Some(it)));
        captured.issuer = issuer.or(captured.issuer.take());
        if captured.secret && !is_template {
            for value in [whole, text.clone()] {
                let name = captured.variable.clone();
                inside.push(SecretUse { name, value, issuer: captured.issuer.clone(), derived: false });
            }
            self.scope.redactor(&inside)?;
        }
        captured.secret &= !is_template;
        captured.text = Some(text);
        Ok(())
    }
}

/// As in Postman, a value that holds `{{variables}}` comes as it is written. Also says whether it is a secret.
fn text_of(binding: &Binding) -> Option<(&str, bool)> {
    match binding {
        Binding::Authored { template: text, secret }
        | Binding::Supplied { template: text, secret }
        | Binding::Data { text, secret, .. } => Some((text, *secret)),
        Binding::Unset { .. } | Binding::Required { .. } | Binding::Pending { .. } => None,
    }
}
