//! Rewrites the clients' `${…}` placeholders as templates.

use std::path::Path;

use echolot_proto::text::literal_template;
use echolot_redact::names::looks_like_credential;

pub(crate) struct Translator<'a> {
    pub project: Option<&'a Path>,
    pub inputs: Vec<String>,
    pub notes: Vec<String>,
}

impl Translator<'_> {
    pub fn template(&mut self, text: &str) -> String {
        let (mut template, mut literal, mut rest) = (String::new(), String::new(), text);
        while let Some((before, (inside, after))) =
            rest.split_once("${").and_then(|(before, open)| Some((before, open.split_once('}')?)))
        {
            literal += before;
            match self.translate(inside) {
                Ok(expression) => template += &(literal_template(&std::mem::take(&mut literal)) + &expression),
                Err(text) => literal += &text,
            }
            rest = after;
        }
        template + &literal_template(&(literal + rest))
    }

    /// An expression, or else the plain text that the placeholder stands for.
    fn translate(&mut self, inside: &str) -> Result<String, String> {
        let variable = inside.strip_prefix("env:").unwrap_or(inside);
        let (name, default) =
            variable.split_once(":-").map_or((variable, None), |(name, default)| (name, Some(default)));
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match (inside, self.project) {
            ("workspaceFolder" | "workspaceRoot", Some(project)) => Err(project.to_string_lossy().into_owned()),
            ("workspaceFolderBasename", Some(project)) => {
                Err(project.file_name().unwrap_or_default().to_string_lossy().into_owned())
            }
            ("workspaceFolder" | "workspaceRoot", None) => Err(".".to_owned()),
            ("pathSeparator" | "/", _) => Err("/".to_owned()),
            ("userHome", _) => Ok(process_variable("HOME", None)),
            _ if inside.starts_with("input:") => {
                let id = inside["input:".len()..].replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
                self.inputs.push(format!("input-{id}"));
                Ok(format!("{{{{input-{id}}}}}"))
            }
            _ if is_name && looks_like_credential(name) && default.is_some_and(|default| !default.is_empty()) => {
                self.notes.push(format!("The default for {name} looks like a credential and was left out."));
                Ok(process_variable(name, None))
            }
            _ if is_name => Ok(process_variable(name, default)),
            _ => {
                self.notes.push(format!("The placeholder ${{{inside}}} is not known and was kept as text."));
                Err(format!("${{{inside}}}"))
            }
        }
    }
}

pub(crate) fn process_variable(name: &str, default: Option<&str>) -> String {
    let quoted = |text: &str| format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"));
    let arguments: Vec<_> = [name].into_iter().chain(default).map(quoted).collect();
    format!("{{{{$env({})}}}}", arguments.join(", "))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn template(text: &str) -> String {
        Translator { project: Some(Path::new("/shop")), inputs: Vec::new(), notes: Vec::new() }.template(text)
    }

    #[test]
    fn each_clients_placeholders_are_translated() {
        assert_eq!(template("Bearer ${A} ${env:B}"), "Bearer {{$env('A')}} {{$env('B')}}");
        assert_eq!(template("${MODE:-it's}"), r"{{$env('MODE', 'it\'s')}}");
        assert_eq!(template("${API_KEY:-abc123}"), "{{$env('API_KEY')}}");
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
