use std::path::Path;

use echolot_proto::inspect::servers::Launch;
use echolot_proto::send::Pair;
use serde_json::Value;

use crate::placeholders::{Translator, process_variable};

/// Keys that change what a server does in its own client, and that a workspace has no place for.
const LEFT_OUT: [(&str, &str); 4] = [
    ("headersHelper", "Its headersHelper was not run. Add the headers that it prints to the server's file."),
    ("envFile", "Its envFile was not read. Add the variables that it holds to the server's file."),
    ("oauth", "Its OAuth settings were left out. If `mcp sign-in` needs them, add them under [oauth]."),
    ("auth", "Its OAuth settings were left out. If `mcp sign-in` needs them, add them under [oauth]."),
];

/// One server of a client's file. Its texts are templates, and its credentials are still in them.
pub struct Entry {
    pub name: String,
    /// Fails with the reason why it cannot be imported.
    pub launch: Result<Launch, String>,
    /// The variables that stand for what the client would have asked the person.
    pub inputs: Vec<String>,
    pub notes: Vec<String>,
}

impl Entry {
    pub(crate) fn read(name: &str, server: &Value, project: Option<&Path>) -> Self {
        let mut translator = Translator { project, inputs: Vec::new(), notes: Vec::new() };
        let launch = launch(server, &mut translator);
        let Translator { inputs, mut notes, .. } = translator;
        notes.extend(LEFT_OUT.iter().filter(|(key, _)| !server[*key].is_null()).map(|(_, note)| (*note).to_owned()));
        if server["disabled"] == true || server["enabled"] == false {
            notes.push("It is turned off in its client.".to_owned());
        }
        Self { name: name.to_owned(), launch, inputs, notes }
    }
}

fn launch(server: &Value, translator: &mut Translator) -> Result<Launch, String> {
    let given = |key: &str| server[key].as_str().map(str::trim).filter(|text| !text.is_empty());
    let url = ["url", "serverUrl", "httpUrl"].into_iter().find_map(given);
    match (given("type").or(given("transport")), given("command"), url) {
        (Some(kind @ ("ws" | "websocket" | "sdk")), ..) => Err(format!("The transport {kind} is not supported.")),
        (Some("stdio"), Some(command), _) | (_, Some(command), None) => stdio(command, server, translator),
        (_, _, Some(url)) => http(url, server, translator),
        _ => Err("It has no `command` and no `url` as text.".to_owned()),
    }
}

fn stdio(command: &str, server: &Value, translator: &mut Translator) -> Result<Launch, String> {
    let mut words = match &server["args"] {
        Value::Null => Vec::new(),
        Value::Array(arguments) => {
            arguments.iter().map(scalar).collect::<Option<_>>().ok_or("Its `args` are not all text.")?
        }
        _ => return Err("Its `args` are not a list.".to_owned()),
    };
    // Cursor takes a whole command line here. A path may have spaces of its own.
    let is_line = words.is_empty() && command.split_once(' ').is_some_and(|(first, _)| !first.contains(['/', '\\']));
    let command = match shlex::split(command).filter(|line| is_line && !line.is_empty()) {
        Some(mut line) => {
            words = line.split_off(1);
            line.concat()
        }
        None => command.to_owned(),
    };
    let mut environment = pairs(server, "env", |text| translator.template(text))?;
    let passed_on = server["env_vars"].as_array().into_iter().flatten();
    let passed_on = passed_on.filter_map(|variable| variable.as_str().or(variable["name"].as_str()));
    environment.extend(passed_on.map(|name| Pair::new(name, process_variable(name, Some("")))));
    let directory = match (server["cwd"].as_str(), translator.project) {
        (Some(folder), Some(_)) if !folder.starts_with(['/', '~', '$']) => {
            Some(format!("${{workspaceFolder}}/{folder}"))
        }
        (None, Some(_)) => Some("${workspaceFolder}".to_owned()),
        (folder, _) => folder.map(str::to_owned),
    };
    Ok(Launch::Stdio {
        command: translator.template(&command),
        arguments: words.iter().map(|word| translator.template(word)).collect(),
        directory: directory.map(|folder| translator.template(&folder)),
        environment,
    })
}

fn http(url: &str, server: &Value, translator: &mut Translator) -> Result<Launch, String> {
    let mut headers = pairs(server, "headers", |text| translator.template(text))?;
    headers.extend(pairs(server, "http_headers", |text| translator.template(text))?);
    headers.extend(pairs(server, "env_http_headers", |variable| process_variable(variable, None))?);
    let from_variable = server["bearer_token_env_var"].as_str().map(|variable| process_variable(variable, None));
    let token = from_variable.or_else(|| Some(translator.template(server["bearer_token"].as_str()?)));
    headers.extend(token.map(|token| Pair::new("Authorization", format!("Bearer {token}"))));
    Ok(Launch::Http { url: translator.template(url), headers })
}

fn pairs(server: &Value, key: &str, mut template: impl FnMut(&str) -> String) -> Result<Vec<Pair>, String> {
    let wrong = || format!("Its `{key}` is not a table of names and texts.");
    match &server[key] {
        Value::Null => Ok(Vec::new()),
        Value::Object(fields) => {
            let set = fields.iter().filter(|(_, value)| !value.is_null());
            set.map(|(name, value)| Ok(Pair::new(name, template(&scalar(value).ok_or_else(wrong)?)))).collect()
        }
        _ => Err(wrong()),
    }
}

/// People write ports and switches without quotes.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
