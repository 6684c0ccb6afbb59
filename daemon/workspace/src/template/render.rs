//! Fills templates in, and keeps account of every secret that goes into the result.

use std::collections::BTreeSet;
use std::ops::Range;

use echolot_proto::text::bytes;
use echolot_proto::{Caller, Code, Error, Result};
use echolot_redact::{MASK, enclosing_value, is_short};
use serde_json::Value;

use super::escape::{json_string, json_value};
use super::inspect::{is_optional, sole_variable, variable_names};
use super::output::{RenderedText, SyntaxPosition, ValueEncoding};
use super::parse::{Expression, TemplatePart, parse, parse_with_any_name};
use super::secret_members::{escaped_members, own_members};
use super::syntax::Syntax;
use super::variables::{Binding, Variables};
use super::{functions, parameter};

const MAX_DEPTH: usize = 32;
const MAX_EXPRESSIONS: usize = 200_000;
/// This limit counts every intermediate value too, so that variables which double one another stop early.
const MAX_BYTES: usize = 64_000_000;

/// Renders the templates of one request, and collects in its public fields what they used.
pub struct Renderer<'a> {
    variables: &'a Variables,
    /// A callback that says where to define a variable that has no binding. A lenient renderer has none, and leaves
    /// such a variable as `{{name}}`.
    remedy: Option<&'a dyn Fn(&str) -> String>,
    /// The variables being expanded, outermost first.
    expanding: Vec<String>,
    expressions_spent: usize,
    bytes_spent: usize,
    /// The process whose variables `$env` may read. It is set only for the texts of a reviewed server's file.
    pub process: Option<&'a Caller>,
    /// If this is set, nothing but one whole value may stand between the strings of JSON. The variables that it lists
    /// are strings there, whatever they spell.
    pub only_json_values: Option<&'a [&'a str]>,
    /// Each use of a secret, in order. So the secrets in one value are those that were added while it was evaluated.
    pub secrets: Vec<SecretUse>,
    /// Every variable that was looked up, bound or not.
    pub names: BTreeSet<String>,
    /// What each secret value that is more than a declared variable is made of, without the secrets themselves.
    pub masked: BTreeSet<String>,
    /// The required variables that had no value. A strict renderer has put in the example of each that has one.
    pub lacking: BTreeSet<String>,
    /// The first expression that stood for a whole segment of a URL's path and came out empty, as it is written.
    pub empty_segment: Option<String>,
}

/// A secret, or a value computed from one, that a template used.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SecretUse {
    /// The variable that the secret came from.
    pub name: String,
    /// The value is empty for a secret that has yet to be captured.
    pub value: String,
    /// The origin whose response the secret was captured from.
    pub issuer: Option<String>,
    /// Whether the value was computed from the secret, and is not the secret itself.
    pub derived: bool,
}

/// A rendered expression that holds a short secret.
struct ShortSecretSpot {
    /// The place of the expression's value in the rendered text.
    span: Range<usize>,
    /// The entries of [`Renderer::secrets`] that the expression added.
    uses: Range<usize>,
}

impl<'a> Renderer<'a> {
    /// Makes a strict renderer, for which a variable without a value is an error. `remedy` words that error's hint.
    pub fn new(variables: &'a Variables, remedy: &'a dyn Fn(&str) -> String) -> Self {
        Self { remedy: Some(remedy), ..Self::lenient(variables) }
    }

    /// Makes a renderer for looking at a request without sending it. What has no value stays as it was written.
    pub fn lenient(variables: &'a Variables) -> Self {
        Self {
            variables,
            remedy: None,
            expanding: Vec::new(),
            expressions_spent: 0,
            bytes_spent: 0,
            process: None,
            only_json_values: None,
            secrets: Vec::new(),
            names: BTreeSet::new(),
            masked: BTreeSet::new(),
            lacking: BTreeSet::new(),
            empty_segment: None,
        }
    }

    /// Makes a renderer that is as strict as this one, for other variables. What it uses is not counted here.
    pub fn with<'b>(&self, variables: &'b Variables) -> Renderer<'b>
    where
        'a: 'b,
    {
        Renderer { remedy: self.remedy, ..Renderer::lenient(variables) }
    }

    /// Fills a template in, and escapes each value for its place in `syntax`.
    pub fn render(&mut self, template: &str, syntax: Syntax) -> Result<String> {
        let mut output = RenderedText::new(syntax);
        let mut short_secrets = Vec::new();
        self.write_template(template, &mut output, &mut short_secrets)?;
        if let Some(source) = output.empty_segment() {
            self.empty_segment.get_or_insert_with(|| source.to_owned());
        }
        self.derive_enclosing_values(&output.text, short_secrets)?;
        Ok(output.finish())
    }

    /// Renders the items of the JSON list that `template` gives. Any other value is a list of one.
    pub fn render_items(&mut self, template: &str) -> Result<Vec<Value>> {
        let first_use = self.secrets.len();
        let text = match sole_variable(template) {
            Some(name) => self.evaluate_structure(name)?.unwrap_or_else(|| template.to_owned()),
            None => {
                let text = self.render(template, syntax_of_structure(template))?;
                self.derive_members(first_use, &text)?;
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
        let sources: BTreeSet<_> =
            self.secrets[uses].iter().map(|secret| (secret.name.clone(), secret.issuer.clone())).collect();
        for (name, issuer) in sources {
            self.secrets.push(SecretUse { name, value: value.to_owned(), issuer, derived: true });
        }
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
                    self.spend(text.len())?;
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
            Some(value) => self.write_value(value, expression, source, output)?,
            None => output.push(source),
        }
        output.note_if_empty(start, source);

        self.note_masked_expression(expression, source, first_use);
        let is_short_secret = |secret: &SecretUse| !secret.value.is_empty() && is_short(secret.value.trim());
        if self.secrets[first_use..].iter().any(is_short_secret) {
            short_secrets.push(ShortSecretSpot { span: start..output.text.len(), uses: first_use..self.secrets.len() });
        }
        Ok(())
    }

    /// Appends the `value` of an expression to `output`, escaped for its place there.
    fn write_value(
        &self,
        value: String,
        expression: &Expression,
        source: &str,
        output: &mut RenderedText,
    ) -> Result<()> {
        let text = match (expression, output.position) {
            // These calls have escaped the value already.
            (Expression::Call("urlEncode", _), SyntaxPosition::ParameterValue)
            | (Expression::Call("jsonEscape", _), SyntaxPosition::JsonString) => value,
            (Expression::Call(function @ ("query" | "cookie"), _), _) if value.is_empty() => {
                output.stray_separator = Some(if *function == "query" { "&" } else { "; " });
                value
            }
            _ => match self.only_json_values {
                Some(string_variables) if output.is_between_json_strings() => {
                    let is_string = matches!(expression, Expression::Variable(name) if string_variables.contains(name));
                    if is_string { json_string(&value) } else { json_value(value) }
                }
                _ => {
                    let encoding = self.encoding_of(expression, output);
                    output.escaped(&value, encoding).ok_or_else(|| climbs_out_of_path(source))?
                }
            },
        };
        output.push(&text);
        Ok(())
    }

    /// Says whether the value of an expression may be percent-encoded already.
    fn encoding_of(&self, expression: &Expression, output: &RenderedText) -> ValueEncoding {
        let Expression::Variable(name) = expression else { return ValueEncoding::Plain };
        match self.variables.get(name) {
            // People paste encoded values into files.
            Some(Binding::Authored { secret: false, .. }) => ValueEncoding::MaybeEncoded,
            // Postman puts a value into a query as it is, so its scripts call `encodeURIComponent` themselves.
            Some(Binding::Data { scripted: true, .. }) if output.is_url() => ValueEncoding::MaybeEncoded,
            _ => ValueEncoding::Plain,
        }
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

    /// Returns the unescaped value of an expression, or `None` if that is not known yet.
    fn evaluate(&mut self, expression: &Expression) -> Result<Option<String>> {
        let value = match expression {
            Expression::Literal(text) => Some(text.clone()),
            Expression::Variable(name) => self.expand(name, |renderer| renderer.value_of(name, Syntax::Text))?,
            Expression::Call(name, arguments) => self.evaluate_call(name, arguments)?,
        };
        self.spend(value.as_ref().map_or(0, String::len))?;
        Ok(value)
    }

    fn evaluate_call(&mut self, function: &str, arguments: &[Expression]) -> Result<Option<String>> {
        // Postman lets a variable's name start with `$`.
        let as_variable = format!("${function}");
        if arguments.is_empty() && self.variables.takes_any_name && self.variables.get(&as_variable).is_some() {
            return self.evaluate(&Expression::Variable(&as_variable));
        }

        let first_use = self.secrets.len();
        let is_spread = parameter::spreads(function, arguments);
        // Each argument is evaluated even after one without a value, so that all names and secrets are noted.
        let mut values = Vec::new();
        for argument in arguments {
            values.push(match argument {
                Expression::Variable(name) if is_spread => self.evaluate_structure(name)?,
                other => self.evaluate(other)?,
            });
        }
        let Some(values) = values.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };

        // `$env` does not work from within a variable, which a request could use as well.
        if function == "env"
            && self.expanding.is_empty()
            && let Some(process) = self.process
        {
            return self.process_variable(process, &values);
        }
        if function == "path" && values.first().is_some_and(String::is_empty) {
            return Err(empty_in_path(arguments.first()));
        }

        let has_secret = self.secrets.len() > first_use;
        if has_secret {
            let has_computed_argument = arguments.iter().any(|argument| matches!(argument, Expression::Call(..)));
            if is_spread && has_computed_argument {
                for value in &values {
                    self.derive_members(first_use, value)?;
                }
            }
            functions::ensure_takes_secrets(function)?;
        }
        let mut value = functions::call(function, &values)?;
        let is_supplied_empty =
            |argument: &Expression| matches!(argument, Expression::Variable(name) if self.is_supplied_empty(name));
        if value.is_empty() && arguments.iter().any(is_supplied_empty) {
            value = parameter::empty_field(function, &values);
        }
        if has_secret {
            self.derive(first_use..self.secrets.len(), &value);
            self.note_supplied();
        }
        Ok(Some(value))
    }

    /// Evaluates a variable that is about to be taken apart if it is a JSON list or object.
    fn evaluate_structure(&mut self, name: &str) -> Result<Option<String>> {
        let syntax = match self.variables.get(name) {
            Some(Binding::Authored { template, .. } | Binding::Supplied { template, .. }) => {
                syntax_of_structure(template)
            }
            _ => Syntax::Text,
        };
        let first_use = self.secrets.len();
        let Some(text) = self.expand(name, |renderer| renderer.value_of(name, syntax))? else { return Ok(None) };
        self.spend(text.len())?;
        self.derive_members(first_use, &text)?;
        Ok(Some(text))
    }

    /// Evaluates `$env('NAME', 'default')`. What it reads from the process counts as a secret.
    fn process_variable(&mut self, process: &Caller, arguments: &[String]) -> Result<Option<String>> {
        let ([name] | [name, _]) = arguments else {
            let message = "`$env` takes a name and an optional default.";
            return Err(Error::new(Code::Unresolved, message).hint("Write $env('NAME')."));
        };
        let label = format!("$env('{name}')");
        self.names.insert(label.clone());
        if let Some(value) = process.variable(name) {
            self.secrets.push(SecretUse { name: label, value: value.into(), issuer: None, derived: false });
            return Ok(Some(value.into()));
        }
        let default = arguments.get(1);
        if default.is_none() && self.remedy.is_some() {
            let message = format!("The server needs the environment variable {name}, which is not set.");
            return Err(Error::new(Code::Unresolved, message).hint("Set it where Echolot is started."));
        }
        Ok(default.cloned())
    }

    /// Returns the value of a variable, and notes it if it is a secret. A template in it is rendered in `syntax`.
    fn value_of(&mut self, name: &str, syntax: Syntax) -> Result<Option<String>> {
        let Some(binding) = self.variables.get(name) else {
            let Some(remedy) = self.remedy else { return Ok(None) };
            let message = format!("The variable `{name}` is not defined.");
            return Err(Error::new(Code::Unresolved, message).hint(remedy(name)));
        };
        let value = match binding {
            Binding::Authored { template, .. } | Binding::Supplied { template, .. } => {
                Some(self.render(template, syntax)?)
            }
            Binding::Data { text, .. } => Some(text.clone()),
            Binding::Pending { .. } => None,
            Binding::Required { .. } | Binding::Unset { .. } if self.remedy.is_none() => None,
            Binding::Required { example } => {
                self.lacking.insert(name.to_owned());
                example.as_ref().map(|example| self.render(example, syntax)).transpose()?
            }
            Binding::Unset { cause, remedy } => return Err(Error::new(Code::Unresolved, cause).hint(remedy)),
        };
        if binding.is_secret() && value.as_deref() != Some("") {
            let issuer = match binding {
                Binding::Data { issuer, .. } | Binding::Pending { issuer, .. } => issuer.clone(),
                _ => None,
            };
            let value = value.clone().unwrap_or_default();
            self.secrets.push(SecretUse { name: name.to_owned(), value, issuer, derived: false });
        }
        Ok(value)
    }

    /// Runs `inside` as the expansion of the variable `name`, and fails on a cycle or on nesting that is too deep.
    fn expand<T>(&mut self, name: &str, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if let Some(first) = self.expanding.iter().position(|outer| outer == name) {
            let cycle = self.expanding[first..].join(" → ");
            return Err(Error::new(Code::Unresolved, format!("The variables form a cycle: {cycle} → {name}."))
                .hint("Give one of them a plain value."));
        }
        if self.expanding.len() >= MAX_DEPTH {
            return Err(over_limit(format!("Variables hold one another more than {MAX_DEPTH} deep, at `{name}`.")));
        }
        self.names.insert(name.to_owned());
        self.expanding.push(name.to_owned());
        let outcome = inside(self);
        self.expanding.pop();
        outcome
    }

    /// Records the whole value around each short secret in `text` as a secret too, since a short secret is masked only
    /// where it is a whole value.
    fn derive_enclosing_values(&mut self, text: &str, short_secrets: Vec<ShortSecretSpot>) -> Result<()> {
        let mut seen = BTreeSet::new();
        let mut secret_texts = Vec::new();
        for spot in &short_secrets {
            let secret_text = &text[spot.span.clone()];
            if seen.insert(secret_text) {
                secret_texts.push(secret_text);
            }
        }
        for ShortSecretSpot { span, uses } in short_secrets {
            let whole_value = enclosing_value(text, span);
            let mut masked_value = whole_value.to_owned();
            for secret_text in &secret_texts {
                self.spend(masked_value.len())?;
                masked_value = masked_value.replace(secret_text, MASK);
            }
            if masked_value != MASK {
                self.masked.insert(masked_value);
            }
            self.derive(uses, whole_value);
        }
        Ok(())
    }

    /// Records the members of each secret since `first_use`, since they are masked one by one once the list or the
    /// object `text` is spread out.
    ///
    /// No member is compared with what was written beside it, since a mask would then confirm a guess at a part of it.
    fn derive_members(&mut self, first_use: usize, text: &str) -> Result<()> {
        let used: BTreeSet<SecretUse> = self.secrets[first_use..].iter().cloned().collect();
        if used.is_empty() {
            return Ok(());
        }
        let escaped = escaped_members(text);
        for secret in used {
            self.spend(secret.value.len())?;
            for member in own_members(&secret.value).union(&escaped).filter(|member| **member != secret.value) {
                self.spend(member.len())?;
                self.secrets.push(SecretUse {
                    name: secret.name.clone(),
                    value: member.clone(),
                    issuer: secret.issuer.clone(),
                    derived: true,
                });
            }
        }
        Ok(())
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

    /// Counts one value of `length` bytes against the renderer's limits.
    fn spend(&mut self, length: usize) -> Result<()> {
        self.expressions_spent += 1;
        self.bytes_spent += length;
        if self.expressions_spent > MAX_EXPRESSIONS || self.bytes_spent > MAX_BYTES {
            let size = bytes(MAX_BYTES as u64);
            return Err(over_limit(format!("The variables expand to more than {MAX_EXPRESSIONS} parts or {size}.")));
        }
        Ok(())
    }
}

/// Returns JSON for a template that spells a list or an object, so that no value ends the string that it is in.
fn syntax_of_structure(template: &str) -> Syntax {
    let start = template.trim_start();
    let is_json = start.starts_with('[') || (start.starts_with('{') && !start.starts_with("{{"));
    if is_json { Syntax::Json } else { Syntax::Text }
}

fn empty_in_path(parameter: Option<&Expression>) -> Error {
    let message = match parameter {
        Some(Expression::Variable(name)) => format!("The parameter `{name}` in the URL's path is empty."),
        _ => "A parameter in the URL's path is empty.".to_owned(),
    };
    Error::new(Code::Unresolved, message).hint("Give it a value.")
}

fn over_limit(message: String) -> Error {
    Error::new(Code::Limit, message).hint("Look for variables that repeat one another.")
}

fn climbs_out_of_path(source: &str) -> Error {
    let message = format!("The value of `{source}` holds `.` or `..`, which would change the URL's path.");
    Error::new(Code::Unresolved, message).hint("Give a plain value, or send to the other URL itself.")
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
