//! Fills templates in, and keeps account of every secret that goes into the result.
//!
//! This file walks a template's parts. `evaluate` finds the value of each expression, and `placement` escapes that
//! value for where it lands. `secret_uses` records what was computed from secrets, and `limits` bounds the work.

mod evaluate;
mod limits;
mod placement;
mod secret_uses;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use echolot_proto::{Caller, Code, Error, Result};
use serde_json::Value;

use super::inspect::{is_optional, sole_variable, variable_names};
use super::output::RenderedText;
use super::parse::{Expression, TemplatePart, parse, parse_with_any_name};
use super::syntax::Syntax;
use super::variables::{Binding, Variables};
use limits::ExpansionLimits;
use placement::syntax_of_structure;
pub use secret_uses::SecretUse;
use secret_uses::ShortSecretSpot;

/// A value that a call such as `$uuid` has made up.
#[derive(Clone)]
pub struct MadeUpValue {
    pub text: String,
    /// Whether the call's arguments could have chosen it, as those of `$randomElement` can.
    pub is_steered: bool,
}

/// Renders the templates of one request, and collects in its public fields what they used.
pub struct Renderer<'a> {
    variables: &'a Variables,
    /// A callback that says where to define a variable that has no binding. A lenient renderer has none, and leaves
    /// such a variable as `{{name}}`.
    remedy: Option<&'a dyn Fn(&str) -> String>,
    limits: ExpansionLimits,
    /// Whether a deferred secret is fetched. A strict renderer does that, and a lenient one only if it is told to.
    pub fetches_secrets: bool,
    /// The process whose variables `$env` may read. It is set only for the texts of a reviewed server's file.
    pub process: Option<&'a Caller>,
    /// The folder that `$project` stands for. It is set only for the texts of a server's file.
    pub project: Option<&'a Path>,
    /// If this is set, nothing but one whole value may stand between the strings of JSON. The variables that it lists
    /// are strings there, whatever they spell.
    pub only_json_values: Option<&'a [&'a str]>,
    /// Each use of a secret, in order. So the secrets in one value are those that were added while it was evaluated.
    pub secrets: Vec<SecretUse>,
    /// Every variable that was looked up, bound or not.
    pub names: BTreeSet<String>,
    /// What each secret value that is more than a declared variable is made of, without the secrets themselves.
    pub masked: BTreeSet<String>,
    /// The values that calls such as `$uuid` have made up, and that are others the next time.
    pub made_up: Vec<MadeUpValue>,
    /// The required variables that had no value. A strict renderer has put in the example of each that has one.
    pub lacking: BTreeSet<String>,
    /// The first expression that stood for a whole segment of a URL's path and came out empty, as it is written.
    pub empty_segment: Option<String>,
}

impl<'a> Renderer<'a> {
    /// Makes a strict renderer, for which a variable without a value is an error. `remedy` words that error's hint.
    pub fn new(variables: &'a Variables, remedy: &'a dyn Fn(&str) -> String) -> Self {
        Self { remedy: Some(remedy), fetches_secrets: true, ..Self::lenient(variables) }
    }

    /// Makes a renderer for looking at a request without sending it. What has no value stays as it was written.
    pub fn lenient(variables: &'a Variables) -> Self {
        Self {
            variables,
            remedy: None,
            limits: ExpansionLimits::default(),
            fetches_secrets: false,
            process: None,
            project: None,
            only_json_values: None,
            secrets: Vec::new(),
            names: BTreeSet::new(),
            masked: BTreeSet::new(),
            made_up: Vec::new(),
            lacking: BTreeSet::new(),
            empty_segment: None,
        }
    }

    /// Makes a renderer that is as strict as this one, for other variables. What it uses is not counted here.
    pub fn with<'b>(&self, variables: &'b Variables) -> Renderer<'b>
    where
        'a: 'b,
    {
        Renderer { remedy: self.remedy, fetches_secrets: self.fetches_secrets, ..Renderer::lenient(variables) }
    }

    /// Fills a template in, and escapes each value for its place in `syntax`.
    pub fn render(&mut self, template: &str, syntax: Syntax) -> Result<String> {
        let mut output = RenderedText::new(syntax);
        let mut short_secrets = Vec::new();
        self.write_template(template, &mut output, &mut short_secrets)?;
        if let Some(source) = output.empty_segment() {
            self.empty_segment.get_or_insert_with(|| source.to_owned());
        }
        secret_uses::derive_enclosing_values(
            &mut self.secrets,
            &mut self.masked,
            &output.text,
            short_secrets,
            &mut self.limits,
        )?;
        Ok(output.finish())
    }

    /// Renders the items of the JSON list that `template` gives. Any other value is a list of one.
    pub fn render_items(&mut self, template: &str) -> Result<Vec<Value>> {
        let first_use = self.secrets.len();
        let text = match sole_variable(template) {
            Some(name) => self.evaluate_structure(name)?.unwrap_or_else(|| template.to_owned()),
            None => {
                let text = self.render(template, syntax_of_structure(template))?;
                secret_uses::derive_members(&mut self.secrets, first_use, &text, &mut self.limits)?;
                text
            }
        };
        if self.secrets.len() > first_use {
            self.note_supplied();
        }
        if self.leaves_out(template, &text) {
            return Ok(Vec::new());
        }
        Ok(match serde_json::from_str(&text) {
            Ok(Value::Array(items)) => items.into_iter().filter(|item| !item.is_null()).collect(),
            _ => vec![text.into()],
        })
    }

    /// Whether the header or the part whose `template` came out as `rendered` is left out of the request.
    pub fn leaves_out(&self, template: &str, rendered: &str) -> bool {
        if !rendered.is_empty() || !is_optional(template) {
            return false;
        }
        let names = variable_names(template).unwrap_or_default();
        !names.iter().any(|name| self.is_supplied_empty(name))
    }

    /// Whether a variable's value came with the call.
    pub fn is_supplied(&self, name: &str) -> bool {
        matches!(self.variables.get(name), Some(Binding::Supplied { .. }))
    }

    /// Whether a variable came with the call as an empty text. That is a value, as for clearing a field, while an empty
    /// text in a file means that there is none.
    fn is_supplied_empty(&self, name: &str) -> bool {
        matches!(self.variables.get(name), Some(Binding::Supplied { template, .. }) if template.is_empty())
    }

    /// Returns the origin that a variable was captured from.
    pub fn issuer_of(&self, name: &str) -> Option<String> {
        match self.variables.get(name)? {
            Binding::Data { issuer, .. } => issuer.clone(),
            _ => None,
        }
    }

    /// Records `value` as computed from the given entries of `secrets`.
    pub fn derive(&mut self, uses: Range<usize>, value: &str) {
        secret_uses::derive(&mut self.secrets, uses, value);
    }

    /// Appends each part of a template to `output`, and notes where short secrets went.
    fn write_template(
        &mut self,
        template: &str,
        output: &mut RenderedText,
        short_secrets: &mut Vec<ShortSecretSpot>,
    ) -> Result<()> {
        let parts = if self.variables.takes_any_name { parse_with_any_name(template)? } else { parse(template)? };
        for part in parts {
            match part {
                TemplatePart::Expression { expression, source } => {
                    self.write_expression(&expression, source, output, short_secrets)?;
                }
                TemplatePart::PossibleName { name, source } if self.variables.get(name).is_some() => {
                    self.write_expression(&Expression::Variable(name), source, output, short_secrets)?;
                }
                TemplatePart::Text(text) | TemplatePart::PossibleName { source: text, .. } => {
                    self.limits.spend(text.len())?;
                    output.push(text);
                }
                TemplatePart::ComposedName { name, source } => {
                    let name = self.compose_name(name, source)?;
                    if name.contains("{{") {
                        // A part of the name has no value yet.
                        output.push(source);
                    } else {
                        self.write_expression(&Expression::Variable(&name), source, output, short_secrets)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Appends the value of an expression to `output`, or its `source` if it has none yet.
    fn write_expression(
        &mut self,
        expression: &Expression,
        source: &str,
        output: &mut RenderedText,
        short_secrets: &mut Vec<ShortSecretSpot>,
    ) -> Result<()> {
        let start = output.text.len();
        // A plain variable from a file is written as if its template stood here, so that it can add structure.
        if let Expression::Variable(name) = expression
            && let Some(Binding::Authored { template, secret: false }) = self.variables.get(name)
            && output.takes_structure()
        {
            self.expand(name, |renderer| renderer.write_template(template, output, short_secrets))?;
            output.note_if_empty(start, source);
            return Ok(());
        }

        let first_use = self.secrets.len();
        match self.evaluate(expression)? {
            Some(value) => {
                placement::write_value(value, expression, source, output, self.variables, self.only_json_values)?;
            }
            None => output.push(source),
        }
        output.note_if_empty(start, source);

        self.note_masked_expression(expression, source, first_use);
        if self.secrets[first_use..].iter().any(SecretUse::is_short) {
            short_secrets.push(ShortSecretSpot { span: start..output.text.len(), uses: first_use..self.secrets.len() });
        }
        Ok(())
    }

    /// Renders the inner template of a name such as `{{url_{{stage}}}}`.
    fn compose_name(&mut self, template: &str, source: &str) -> Result<String> {
        let first_use = self.secrets.len();
        let name = self.render(template, Syntax::Text)?;
        // The error for an unknown name would quote the secret, and a known name would confirm a guess at it.
        if self.secrets.len() > first_use {
            return Err(Error::new(Code::Unresolved, format!("The name in `{source}` cannot be made from a secret."))
                .hint("Name the variable itself."));
        }
        Ok(name)
    }

    /// Runs `inside` as the expansion of the variable `name`, and fails on a cycle or on nesting that is too deep.
    fn expand<T>(&mut self, name: &str, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.limits.enter(name)?;
        self.names.insert(name.to_owned());
        let outcome = inside(self);
        self.limits.leave();
        outcome
    }

    /// Describes in `masked` an expression that used a secret since `first_use`, unless it is just a declared variable.
    fn note_masked_expression(&mut self, expression: &Expression, source: &str, first_use: usize) {
        let Some(secret) = self.secrets.get(first_use) else { return };
        if matches!(expression, Expression::Call(..)) {
            self.masked.insert(source.to_owned());
        } else if let Some(issuer) = &secret.issuer {
            self.masked.insert(format!("{source}, captured from {issuer}"));
        }
    }

    /// Describes in `masked` the variables that came with the call. They can go into a computed secret, and must not
    /// vanish behind its mask.
    fn note_supplied(&mut self) {
        for name in &self.names {
            if let Some(Binding::Supplied { template, secret: false }) = self.variables.get(name) {
                self.masked.insert(format!("{name} = {template}"));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Binding, Renderer, Syntax, Variables};

    fn variables(list: &str, secret: &str) -> Variables {
        let mut variables = Variables::default();
        variables.bind("key", Binding::Data { text: secret.into(), secret: true, issuer: None, scripted: false });
        variables.bind("list", Binding::Supplied { template: list.into(), secret: false });
        variables
    }

    /// Returns the values that are masked once `list` is spread out as parts, which must be masked in a query too.
    fn masked(list: &str, secret: &str) -> Vec<String> {
        let variables = variables(list, secret);
        let mut parts = Renderer::lenient(&variables);
        parts.render_items("{{list}}").unwrap();
        let mut query = Renderer::lenient(&variables);
        query.render("{{$query('a', list, 'form*')}}", Syntax::Form).unwrap();
        assert!(parts.secrets.iter().all(|secret| query.secrets.contains(secret)));
        parts.secrets.into_iter().filter(|secret| secret.derived).map(|secret| secret.value).collect()
    }

    #[test]
    fn what_stands_beside_a_secret_does_not_change_which_of_its_members_are_masked() {
        for guess in ["first-key", "first", "a first-key b", "other"] {
            let list = format!(r#"["{guess}", {{{{key}}}}]"#);
            assert_eq!(masked(&list, r#"["first-key","second-key"]"#), ["first-key", "second-key"], "{guess}");
            let list = format!(r#"["{guess}", "{{{{key}}}}"]"#);
            assert_eq!(masked(&list, "the-first-key"), [""; 0], "{guess}");
        }
    }

    #[test]
    fn a_template_may_supply_a_secrets_brackets() {
        assert_eq!(masked("[{{key}}]", r#""first-key","second-key""#), ["first-key", "second-key"]);
        assert_eq!(masked("{ {{key}} }", r#""name":"value""#), ["name", "value"]);
        assert_eq!(masked(r#"{{'['}}"{{key}}"]"#, r#"first-key","second-key"#), ["first-key", "second-key"]);
    }

    #[test]
    fn a_secret_that_an_escape_has_changed_is_still_masked() {
        assert_eq!(masked(r#"["plain", "\u00{{key}}"]"#, "41c0ffee77"), ["Ac0ffee77"]);
        assert_eq!(masked(r#"["plain", "\{{key}}"]"#, "not-for-you"), ["\not-for-you"]);
    }

    #[test]
    fn many_uses_of_a_secret_list_yield_its_members_once() {
        let list = format!("[{}]", ["{{key}}"; 5_000].join(","));
        assert_eq!(masked(&list, r#"["first-key","second-key"]"#).len(), 2);
    }

    #[test]
    fn a_calls_own_list_does_not_vanish_behind_a_mask() {
        let variables = variables(r#"["plain", "{{key}}"]"#, "the-first-key");
        for template in ["{{list}}", "{{$optional(list)}}", "[{{list}}]"] {
            let mut renderer = Renderer::lenient(&variables);
            renderer.render_items(template).unwrap();
            assert!(renderer.masked.contains(r#"list = ["plain", "{{key}}"]"#), "{template}");
        }
    }
}
