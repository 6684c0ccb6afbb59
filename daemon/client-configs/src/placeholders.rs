//! Rewrites the clients' `${…}` placeholders as templates.

use std::path::Path;
use std::sync::LazyLock;

use echolot_proto::send::Pair;
use echolot_proto::text::literal_template;
use echolot_redact::detect::is_credential;
use echolot_redact::names::is_credential_name;
use regex::Regex;

/// Which placeholders a client fills in. It passes any other on as it is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Placeholders {
    None,
    /// Those of an editor, in which a variable of the environment needs `env:`.
    OfEditor,
    /// Also a plain `${NAME}`. This is taken for a file whose client is not known.
    All,
    /// Also `$NAME`.
    WithoutBraces,
}

/// Translates the texts of one server, and collects what the person must know about them.
pub(crate) struct PlaceholderTranslator<'a> {
    /// The folder that `${workspaceFolder}` stands for, if the server belongs to one project.
    pub project: Option<&'a Path>,
    placeholders: Placeholders,
    /// The names that the server gets in its own environment. In an argument, it fills these in by itself.
    pub own_variables: Vec<String>,
    /// The name under which the text that is being translated stands, such as a header's.
    label: String,
    /// The variables that have taken the place of `${input:…}`.
    pub inputs: Vec<String>,
    /// The variables that have taken the place of a credential, each with its value.
    pub credentials: Vec<Pair>,
    pub notes: Vec<String>,
}

/// What takes a placeholder's place.
enum PlaceholderValue {
    /// A `{{…}}` expression, which is filled in when the server is started.
    Expression(String),
    /// Plain text, which is yet to be escaped.
    Text(String),
}

impl<'a> PlaceholderTranslator<'a> {
    pub fn new(project: Option<&'a Path>, placeholders: Placeholders) -> Self {
        let (own_variables, label, inputs, credentials, notes) = Default::default();
        Self { project, placeholders, own_variables, label, inputs, credentials, notes }
    }

    /// Returns a variable that is to become a secret with this value.
    pub fn credential(&mut self, label: &str, value: &str) -> String {
        // The ending keeps one such name from being the start of another.
        let variable = format!("credential-{label}-{}-x", self.credentials.len());
        self.credentials.push(Pair::new(&variable, value));
        variable
    }

    /// Returns the template for a client's text. Only its placeholders become expressions.
    pub fn template(&mut self, text: &str) -> String {
        static WITHOUT_BRACES: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$([A-Za-z_][A-Za-z0-9_]*)").expect("a constant pattern"));
        match self.placeholders {
            Placeholders::None => literal_template(text),
            Placeholders::WithoutBraces => self.fill_in(&WITHOUT_BRACES.replace_all(text, "$${$1}")),
            Placeholders::OfEditor | Placeholders::All => self.fill_in(text),
        }
    }

    /// Like [`Self::template`], for the value of a variable, a header or an option with this name.
    pub fn template_under(&mut self, label: &str, text: &str) -> String {
        label.clone_into(&mut self.label);
        // An argument may be `--name=value`.
        if let Some((option, _)) = text.split_once('=').filter(|_| text.starts_with('-')) {
            option.clone_into(&mut self.label);
        }
        let template = self.template(text);
        self.label.clear();
        template
    }

    fn fill_in(&mut self, text: &str) -> String {
        let mut template = String::new();
        // Plain text is escaped as a whole, since braces from two of its pieces could meet.
        let mut plain_text = String::new();
        let mut rest = text;
        while let Some((before, opened)) = rest.split_once("${")
            && let Some((placeholder, after)) = opened.split_once('}')
        {
            plain_text += before;
            match self.translate(placeholder) {
                PlaceholderValue::Text(text) => plain_text += &text,
                PlaceholderValue::Expression(expression) => {
                    template += &literal_template(&plain_text);
                    template += &expression;
                    plain_text.clear();
                }
            }
            rest = after;
        }
        plain_text += rest;
        template + &literal_template(&plain_text)
    }

    /// Translates what stands between `${` and `}`.
    fn translate(&mut self, placeholder: &str) -> PlaceholderValue {
        if let Some(id) = placeholder.strip_prefix("input:") {
            return self.translate_input(id);
        }
        match (placeholder, self.project) {
            ("workspaceFolder" | "workspaceRoot", Some(project)) => {
                PlaceholderValue::Text(project.to_string_lossy().into_owned())
            }
            ("workspaceFolder" | "workspaceRoot", None)
            | ("CLAUDE_PROJECT_DIR" | "CLAUDE_PROJECT_DIR:-." | "PWD", _) => {
                PlaceholderValue::Expression("{{$project}}".to_owned())
            }
            ("workspaceFolderBasename", Some(project)) => {
                PlaceholderValue::Text(project.file_name().unwrap_or_default().to_string_lossy().into_owned())
            }
            ("pathSeparator" | "/", _) => PlaceholderValue::Text("/".to_owned()),
            ("userHome", _) => PlaceholderValue::Expression(env_expression("HOME", None)),
            _ => self.translate_environment_variable(placeholder),
        }
    }

    /// Puts a variable in the place of a value that the client would have asked the person for.
    fn translate_input(&mut self, id: &str) -> PlaceholderValue {
        let variable = format!("input-{}", id.replace(|character| !is_name_character(character), "-"));
        let expression = format!("{{{{{variable}}}}}");
        self.inputs.push(variable);
        PlaceholderValue::Expression(expression)
    }

    /// Translates `NAME` and `env:NAME`, each with an optional `:-default`. Anything else stays as it is.
    fn translate_environment_variable(&mut self, placeholder: &str) -> PlaceholderValue {
        let variable = placeholder.strip_prefix("env:").unwrap_or(placeholder);
        let mut parts = variable.splitn(2, ":-");
        let name = parts.next().unwrap_or_default();
        let default = parts.next();

        if name.is_empty() || !name.chars().all(is_name_character) {
            self.notes.push(format!("The placeholder ${{{placeholder}}} is not known and was kept as text."));
            return PlaceholderValue::Text(format!("${{{placeholder}}}"));
        }
        let is_plain = variable == placeholder;
        if is_plain && (self.placeholders == Placeholders::OfEditor || self.own_variables.iter().any(|own| own == name))
        {
            return PlaceholderValue::Text(format!("${{{placeholder}}}"));
        }
        let is_named = is_credential_name(name) || is_credential_name(self.label.trim_start_matches('-'));
        if let Some(default) =
            default.filter(|default| !default.is_empty() && (is_named || is_credential(name, default)))
        {
            let secret = self.credential(name, default);
            return PlaceholderValue::Expression(format!("{{{{$env({}, {secret})}}}}", string_literal(name)));
        }
        PlaceholderValue::Expression(env_expression(name, default))
    }
}

/// The template expression that reads a variable of the caller's environment.
pub(crate) fn env_expression(name: &str, default: Option<&str>) -> String {
    let mut arguments = string_literal(name);
    if let Some(default) = default {
        arguments += &format!(", {}", string_literal(default));
    }
    format!("{{{{$env({arguments})}}}}")
}

/// The template of a header that is left out unless a variable of the caller's environment gives its value.
pub(crate) fn optional_header(variable: &str) -> String {
    format!("{{{{$optional($env({}, ''))}}}}", string_literal(variable))
}

fn string_literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn template(text: &str) -> String {
        PlaceholderTranslator::new(Some(Path::new("/shop")), Placeholders::All).template(text)
    }

    #[test]
    fn each_clients_placeholders_are_translated() {
        assert_eq!(template("Bearer ${A} ${env:B}"), "Bearer {{$env('A')}} {{$env('B')}}");
        assert_eq!(template("${MODE:-it's}"), r"{{$env('MODE', 'it\'s')}}");
        assert_eq!(template("${API_KEY:-abc123}"), "{{$env('API_KEY', credential-API_KEY-0-x)}}");
        assert_eq!(template("${workspaceFolder}/db ${input:my.key}"), "/shop/db {{input-my-key}}");
        assert_eq!(template("${command:pick} ${open"), "${command:pick} ${open");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_clients_text_never_names_a_workspace_variable(text in "([{}$é]|a|\\{\\{a\\}\\}|\\$\\{A\\}){0,10}") {
            let template = template(&text);
            prop_assert!(!template.contains("{{a"), "{}", template);
        }
    }
}
