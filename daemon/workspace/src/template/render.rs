//! Fills templates in, and keeps account of every secret that goes into the result.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use echolot_proto::text::bytes;
use echolot_proto::{Caller, Code, Error, Result};
use echolot_redact::{MASK, enclosing_value, is_short};
use regex::Regex;
use serde_json::Value;

use super::escape::{Output, Place, Syntax, json_value};
use super::parameter;
use super::parse::{Expression, Part, is_optional, parse, parse_with_any_name, sole_variable, variable_names};
use super::{Binding, Variables, functions};

const MAX_DEPTH: usize = 32;
const MAX_EXPRESSIONS: usize = 200_000;
/// Counts every intermediate value too, so that variables which double one another stop early.
const MAX_BYTES: usize = 64_000_000;

/// A secret, or a value computed from one, that a template used.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SecretUse {
    /// The variable that the secret came from.
    pub name: String,
    /// Empty while it is pending.
    pub value: String,
    /// The origin whose response it was captured from.
    pub issuer: Option<String>,
    pub derived: bool,
}

/// Renders the templates of one request.
pub struct Renderer<'a> {
    variables: &'a Variables,
    /// Says where to define a variable that has no binding. Without it, such a variable stays as `{{name}}`.
    remedy: Option<&'a dyn Fn(&str) -> String>,
    /// The variables being expanded, outermost first.
    open: Vec<String>,
    expressions: usize,
    bytes: usize,
    /// Lets `$env` read this process's variables. Only for the texts of a reviewed server's file.
    pub process: Option<&'a Caller>,
    /// Lets nothing but one whole value stand between the strings of JSON. The variables that it lists are
    /// strings there, whatever they spell.
    pub only_json_values: Option<&'a [&'a str]>,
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

impl<'a> Renderer<'a> {
    pub fn new(variables: &'a Variables, remedy: &'a dyn Fn(&str) -> String) -> Self {
        Self { remedy: Some(remedy), ..Self::lenient(variables) }
    }

    /// For looking at a request without sending it: what has no value stays as it was written.
    pub fn lenient(variables: &'a Variables) -> Self {
        Self {
            variables,
            remedy: None,
            open: Vec::new(),
            expressions: 0,
            bytes: 0,
            process: None,
            only_json_values: None,
            secrets: Vec::new(),
            names: BTreeSet::new(),
            masked: BTreeSet::new(),
            lacking: BTreeSet::new(),
            empty_segment: None,
        }
    }

    pub fn render(&mut self, template: &str, syntax: Syntax) -> Result<String> {
        let mut output = Output::new(syntax);
        let mut short_secrets = Vec::new();
        self.write(template, &mut output, &mut short_secrets)?;
        if let Some(source) = output.empty_segment() {
            self.empty_segment.get_or_insert_with(|| source.to_owned());
        }
        // A short secret is masked as a whole value only, so the value that it now stands in must be known too.
        let mut seen = BTreeSet::new();
        let texts = short_secrets.iter().map(|(span, _)| &output.text[span.clone()]);
        let texts: Vec<_> = texts.filter(|text| seen.insert(*text)).collect();
        for (span, uses) in short_secrets {
            let whole = enclosing_value(&output.text, span);
            let mut around = whole.to_owned();
            for text in &texts {
                self.spend(around.len())?;
                around = around.replace(text, MASK);
            }
            self.masked.extend((around != MASK).then_some(around));
            self.derive(uses, whole);
        }
        Ok(output.finish())
    }

    /// Whether the header or the part whose `template` came out as `rendered` is left out of the request.
    pub fn leaves_out(&self, template: &str, rendered: &str) -> bool {
        let is_given_empty =
            || variable_names(template).unwrap_or_default().iter().any(|name| self.is_given_empty(name));
        rendered.is_empty() && is_optional(template) && !is_given_empty()
    }

    /// The items of the JSON list that `template` gives. Any other value is a list of one.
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

    /// An empty text that comes with the call is a value, as for clearing a field. One in a file means that there is none.
    fn is_given_empty(&self, name: &str) -> bool {
        matches!(self.variables.get(name), Some(Binding::Supplied { template, .. }) if template.is_empty())
    }

    pub fn is_supplied(&self, name: &str) -> bool {
        matches!(self.variables.get(name), Some(Binding::Supplied { .. }))
    }

    /// The origin that a variable was captured from.
    pub fn issuer_of(&self, name: &str) -> Option<String> {
        match self.variables.get(name)? {
            Binding::Data { issuer, .. } => issuer.clone(),
            _ => None,
        }
    }

    /// Records `value` as computed from the given entries of `secrets`.
    pub fn derive(&mut self, uses: Range<usize>, value: &str) {
        let sources: BTreeSet<_> =
            self.secrets[uses].iter().map(|each| (each.name.clone(), each.issuer.clone())).collect();
        let derived = |(name, issuer)| SecretUse { name, value: value.to_owned(), issuer, derived: true };
        self.secrets.extend(sources.into_iter().map(derived));
    }

    fn write(
        &mut self,
        template: &str,
        output: &mut Output,
        short: &mut Vec<(Range<usize>, Range<usize>)>,
    ) -> Result<()> {
        let parts = if self.variables.takes_any_name { parse_with_any_name(template)? } else { parse(template)? };
        for part in parts {
            let composed;
            let (expression, source) = match part {
                Part::Expression { expression, source } => (expression, source),
                Part::PossibleName { name, source } if self.variables.get(name).is_some() => {
                    (Expression::Variable(name), source)
                }
                Part::Text(text) | Part::PossibleName { source: text, .. } => {
                    self.spend(text.len())?;
                    output.push(text);
                    continue;
                }
                Part::ComposedName { name, source } => {
                    composed = self.compose_name(name, source)?;
                    if composed.contains("{{") {
                        output.push(source);
                        continue;
                    }
                    (Expression::Variable(&composed), source)
                }
            };
            let start = output.text.len();
            let authored = self.authored(&expression);
            if let Some((name, template)) = authored.filter(|_| output.takes_structure()) {
                self.expand(name, |renderer| renderer.write(template, output, short))?;
                output.note_if_empty(start, source);
                continue;
            }
            let first_use = self.secrets.len();
            let text = match (self.evaluate(&expression)?, &expression, output.place) {
                (None, ..) => source.to_owned(),
                (Some(value), Expression::Call("urlEncode", _), Place::ParameterValue)
                | (Some(value), Expression::Call("jsonEscape", _), Place::JsonString) => value,
                (Some(value), Expression::Call(name @ ("query" | "cookie"), _), _) if value.is_empty() => {
                    output.gap = Some(if *name == "query" { "&" } else { "; " });
                    value
                }
                (Some(value), ..) if self.only_json_values.is_some() && output.is_between_json_strings() => {
                    let strings = self.only_json_values.unwrap_or_default();
                    json_value(value, matches!(expression, Expression::Variable(name) if strings.contains(&name)))
                }
                (Some(value), ..) => {
                    let may_be_encoded = authored.is_some() || (output.is_url() && self.is_scripted(&expression));
                    output.escaped(&value, may_be_encoded).ok_or_else(|| climbs(source))?
                }
            };
            output.push(&text);
            output.note_if_empty(start, source);
            match (&expression, self.secrets.get(first_use).map(|secret| &secret.issuer)) {
                (Expression::Call(..), Some(_)) => drop(self.masked.insert(source.to_owned())),
                (_, Some(Some(issuer))) => drop(self.masked.insert(format!("{source}, captured from {issuer}"))),
                _ => {}
            }
            if self.secrets[first_use..].iter().any(|secret| !secret.value.is_empty() && is_short(secret.value.trim()))
            {
                short.push((start..output.text.len(), first_use..self.secrets.len()));
            }
        }
        Ok(())
    }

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

    fn authored<'e>(&self, expression: &Expression<'e>) -> Option<(&'e str, &'a str)> {
        let Expression::Variable(name) = expression else { return None };
        match self.variables.get(name)? {
            Binding::Authored { template, secret: false } => Some((name, template)),
            _ => None,
        }
    }

    /// Postman puts a value into a query as it is, so its scripts call `encodeURIComponent` themselves.
    fn is_scripted(&self, expression: &Expression) -> bool {
        let Expression::Variable(name) = expression else { return false };
        matches!(self.variables.get(name), Some(Binding::Data { scripted: true, .. }))
    }

    /// `None` when the value is not known yet.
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
        let as_variable = format!("${function}");
        if arguments.is_empty() && self.variables.takes_any_name && self.variables.get(&as_variable).is_some() {
            return self.evaluate(&Expression::Variable(&as_variable));
        }
        let first_use = self.secrets.len();
        let is_spread = parameter::spreads(function, arguments);
        let mut is_given_empty = false;
        let mut values = Vec::new();
        for argument in arguments {
            is_given_empty |= matches!(argument, Expression::Variable(name) if self.is_given_empty(name));
            values.push(match argument {
                Expression::Variable(name) if is_spread => self.evaluate_structure(name)?,
                other => self.evaluate(other)?,
            });
        }
        let Some(values) = values.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
        // Not from within a variable, which a request could use as well.
        if let Some(process) = self.process.filter(|_| function == "env" && self.open.is_empty()) {
            return self.process_variable(process, &values);
        }
        if function == "path" && values.first().is_some_and(String::is_empty) {
            return Err(empty_in_path(arguments.first()));
        }
        let has_secret = self.secrets.len() > first_use;
        let is_computed = |argument: &Expression| matches!(argument, Expression::Call(..));
        if has_secret && is_spread && arguments.iter().any(is_computed) {
            for value in &values {
                self.derive_members(first_use, value)?;
            }
        }
        let mut value = functions::call(function, &values, has_secret)?;
        if is_given_empty && value.is_empty() {
            value = parameter::empty_field(function, &values);
        }
        self.derive(first_use..self.secrets.len(), &value);
        if has_secret {
            self.note_supplied();
        }
        Ok(Some(value))
    }

    /// The value of a variable that is about to be taken apart, if it is a JSON list or object.
    fn evaluate_structure(&mut self, name: &str) -> Result<Option<String>> {
        let written = match self.variables.get(name) {
            Some(Binding::Authored { template, .. } | Binding::Supplied { template, .. }) => template.as_str(),
            _ => "",
        };
        let syntax = syntax_of_structure(written);
        let first_use = self.secrets.len();
        let Some(text) = self.expand(name, |renderer| renderer.value_of(name, syntax))? else { return Ok(None) };
        self.spend(text.len())?;
        self.derive_members(first_use, &text)?;
        Ok(Some(text))
    }

    /// Once the list or the object `text` is spread out, the members of each secret in it are masked one by one.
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
                let (name, issuer) = (secret.name.clone(), secret.issuer.clone());
                self.secrets.push(SecretUse { name, value: member.clone(), issuer, derived: true });
            }
        }
        Ok(())
    }

    /// A call's own variables can go into a computed secret, and must not vanish behind its mask.
    fn note_supplied(&mut self) {
        for name in &self.names {
            if let Some(Binding::Supplied { template, secret: false }) = self.variables.get(name) {
                self.masked.insert(format!("{name} = {template}"));
            }
        }
    }

    fn process_variable(&mut self, process: &Caller, arguments: &[String]) -> Result<Option<String>> {
        let ([name] | [name, _]) = arguments else {
            return Err(Error::new(Code::Unresolved, "`$env` takes a name and an optional default.")
                .hint("Write $env('NAME')."));
        };
        let label = format!("$env('{name}')");
        self.names.insert(label.clone());
        match (process.variable(name), arguments.get(1)) {
            (Some(value), _) => {
                self.secrets.push(SecretUse { name: label, value: value.into(), issuer: None, derived: false });
                Ok(Some(value.into()))
            }
            (None, None) if self.remedy.is_some() => Err(Error::new(
                Code::Unresolved,
                format!("The server needs the environment variable {name}, which is not set."),
            )
            .hint("Set it where Echolot is started.")),
            (None, default) => Ok(default.cloned()),
        }
    }

    /// A renderer like this one, for other variables. What it uses is not counted here.
    pub fn with<'b>(&self, variables: &'b Variables) -> Renderer<'b>
    where
        'a: 'b,
    {
        Renderer { remedy: self.remedy, ..Renderer::lenient(variables) }
    }

    fn value_of(&mut self, name: &str, syntax: Syntax) -> Result<Option<String>> {
        let (value, secret, issuer) = match (self.variables.get(name), self.remedy) {
            (Some(Binding::Authored { template, secret } | Binding::Supplied { template, secret }), _) => {
                (Some(self.render(template, syntax)?), *secret, None)
            }
            (Some(Binding::Data { text, secret, issuer, .. }), _) => (Some(text.clone()), *secret, issuer.clone()),
            (Some(Binding::Pending { secret, issuer }), _) => (None, *secret, issuer.clone()),
            (_, None) => (None, false, None),
            (Some(Binding::Required { example }), Some(_)) => {
                self.lacking.insert(name.to_owned());
                (example.as_ref().map(|example| self.render(example, syntax)).transpose()?, false, None)
            }
            (Some(Binding::Unset { cause, remedy }), Some(_)) => {
                return Err(Error::new(Code::Unresolved, cause).hint(remedy));
            }
            (None, Some(remedy)) => {
                let message = format!("The variable `{name}` is not defined.");
                return Err(Error::new(Code::Unresolved, message).hint(remedy(name)));
            }
        };
        if secret && value.as_deref() != Some("") {
            let value = value.clone().unwrap_or_default();
            self.secrets.push(SecretUse { name: name.to_owned(), value, issuer, derived: false });
        }
        Ok(value)
    }

    fn expand<T>(&mut self, name: &str, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if let Some(first) = self.open.iter().position(|open| open == name) {
            let cycle = self.open[first..].join(" → ");
            return Err(Error::new(Code::Unresolved, format!("The variables form a cycle: {cycle} → {name}."))
                .hint("Give one of them a plain value."));
        }
        if self.open.len() >= MAX_DEPTH {
            return Err(too_much(format!("Variables hold one another more than {MAX_DEPTH} deep, at `{name}`.")));
        }
        self.names.insert(name.to_owned());
        self.open.push(name.to_owned());
        let outcome = inside(self);
        self.open.pop();
        outcome
    }

    fn spend(&mut self, length: usize) -> Result<()> {
        self.expressions += 1;
        self.bytes += length;
        if self.expressions > MAX_EXPRESSIONS || self.bytes > MAX_BYTES {
            let size = bytes(MAX_BYTES as u64);
            return Err(too_much(format!("The variables expand to more than {MAX_EXPRESSIONS} parts or {size}.")));
        }
        Ok(())
    }
}

/// A template that spells a JSON list or object is filled in as JSON, so that no value ends the string that it is in.
fn syntax_of_structure(template: &str) -> Syntax {
    let start = template.trim_start();
    let is_json = start.starts_with('[') || (start.starts_with('{') && !start.starts_with("{{"));
    if is_json { Syntax::Json } else { Syntax::Text }
}

/// The members that a secret can be taken apart into. A template may supply the brackets, as `[{{keys}}]` does.
fn own_members(secret: &str) -> BTreeSet<String> {
    let brackets = [("[", "]"), ("{", "}"), ("[\"", "\"]")];
    let members = brackets.iter().flat_map(|(open, close)| parameter::members(&format!("{open}{secret}{close}")));
    members.filter(|member| !member.is_empty()).collect()
}

/// The members of `text` that are spelled with an escape. A secret in one may no longer be recognised, since
/// `"\u00{{key}}"` takes two characters off it.
fn escaped_members(text: &str) -> BTreeSet<String> {
    static STRING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).expect("a constant pattern"));
    if parameter::members(text).is_empty() {
        return BTreeSet::new();
    }
    let spellings = STRING.find_iter(text).map(|found| found.as_str());
    let escaped = spellings.filter(|spelling| spelling.contains('\\'));
    escaped.filter_map(|spelling| serde_json::from_str(spelling).ok()).collect()
}

fn empty_in_path(parameter: Option<&Expression>) -> Error {
    let message = match parameter {
        Some(Expression::Variable(name)) => format!("The parameter `{name}` in the URL's path is empty."),
        _ => "A parameter in the URL's path is empty.".to_owned(),
    };
    Error::new(Code::Unresolved, message).hint("Give it a value.")
}

fn too_much(message: String) -> Error {
    Error::new(Code::Limit, message).hint("Look for variables that repeat one another.")
}

fn climbs(source: &str) -> Error {
    Error::new(
        Code::Unresolved,
        format!("The value of `{source}` holds `.` or `..`, which would change the URL's path."),
    )
    .hint("Give a plain value, or send to the other URL itself.")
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

    /// The values that are masked once `list` is spread out as parts, which must be masked in a query too.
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
