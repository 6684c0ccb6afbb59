//! Finds the value of an expression: a literal, a variable or a call.
//!
//! A variable may hold a template of its own, so these methods and the renderer's walk call one another.

use echolot_proto::{Caller, Code, Error, Result};
use echolot_redact::{Placeholder, placeholders_in};

use super::placement::syntax_of_structure;
use super::secret_uses::{SecretUse, derive_members};
use super::{MadeUpValue, Renderer};
use crate::template::parse::Expression;
use crate::template::syntax::Syntax;
use crate::template::variables::Binding;
use crate::template::{functions, parameter};

/// The variables of a process that are no secret. Masking one would spoil every path in a server's results.
const PLAIN_VARIABLES: [&str; 8] = ["HOME", "LANG", "LOGNAME", "PATH", "PWD", "SHELL", "TMPDIR", "USER"];

impl Renderer<'_> {
    /// Returns the unescaped value of an expression, or `None` if that is not known yet.
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Result<Option<String>> {
        let value = match expression {
            Expression::Literal(text) => Some(text.clone()),
            Expression::Variable(name) => self.expand(name, |renderer| renderer.value_of(name, Syntax::Text))?,
            Expression::Call(name, arguments) => self.evaluate_call(name, arguments)?,
        };
        self.limits.spend(value.as_ref().map_or(0, String::len))?;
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
            && !self.limits.is_inside_variable()
            && let Some(process) = self.process
        {
            return self.process_variable(process, &values);
        }
        if function == "project"
            && let Some(project) = self.project
        {
            return Ok(Some(project.to_string_lossy().into_owned()));
        }
        if function == "path" && values.first().is_some_and(String::is_empty) {
            return Err(empty_in_path(arguments.first()));
        }

        let has_secret = self.secrets.len() > first_use;
        if has_secret {
            let has_computed_argument = arguments.iter().any(|argument| matches!(argument, Expression::Call(..)));
            if is_spread && has_computed_argument {
                for value in &values {
                    derive_members(&mut self.secrets, first_use, value, &mut self.limits)?;
                }
            }
            functions::ensure_takes_secrets(function)?;
        }
        let mut value = functions::call(function, &values)?;
        if functions::differs_each_time(function) {
            let is_steered = !arguments.is_empty() && !matches!(function, "randomString" | "randomHex");
            self.made_up.push(MadeUpValue { text: value.clone(), is_steered });
        }
        ensure_placeholders_pass(function, &values, &value)?;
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
    pub(super) fn evaluate_structure(&mut self, name: &str) -> Result<Option<String>> {
        let syntax = match self.variables.get(name) {
            Some(Binding::Authored { template, .. } | Binding::Supplied { template, .. }) => {
                syntax_of_structure(template)
            }
            _ => Syntax::Text,
        };
        let first_use = self.secrets.len();
        let Some(text) = self.expand(name, |renderer| renderer.value_of(name, syntax))? else { return Ok(None) };
        self.limits.spend(text.len())?;
        derive_members(&mut self.secrets, first_use, &text, &mut self.limits)?;
        Ok(Some(text))
    }

    /// Evaluates `$env('NAME', 'default')`. What it reads from the process counts as a secret, with few exceptions.
    fn process_variable(&mut self, process: &Caller, arguments: &[String]) -> Result<Option<String>> {
        let ([name] | [name, _]) = arguments else {
            let message = "`$env` takes a name and an optional default.";
            return Err(Error::new(Code::Unresolved, message).hint("Write $env('NAME')."));
        };
        let label = format!("$env('{name}')");
        self.names.insert(label.clone());
        if let Some(value) = process.variable(name) {
            if !PLAIN_VARIABLES.contains(&name.as_str()) {
                self.secrets.push(SecretUse { name: label, value: value.into(), issuer: None, derived: false });
            }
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
            Binding::Deferred(fetch) if self.fetches_secrets => Some(fetch()?),
            Binding::Pending { .. } | Binding::Deferred(_) => None,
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
}

/// Fails if a call has computed something from a placeholder, and so not from the value that it stands for.
fn ensure_placeholders_pass(function: &str, arguments: &[String], result: &str) -> Result<()> {
    let given = arguments.iter().find_map(|argument| placeholders_in(argument).next());
    let Some(given) = given.filter(|_| placeholders_in(result).next().is_none()) else { return Ok(()) };
    let message =
        format!("`${function}` cannot work on {}, which only stands for a value.", Placeholder::text(given.id));
    Err(Error::new(Code::Unresolved, message).hint("Capture the value into a variable, and give it that."))
}

fn empty_in_path(parameter: Option<&Expression>) -> Error {
    let message = match parameter {
        Some(Expression::Variable(name)) => format!("The parameter `{name}` in the URL's path is empty."),
        _ => "A parameter in the URL's path is empty.".to_owned(),
    };
    Error::new(Code::Unresolved, message).hint("Give it a value.")
}
