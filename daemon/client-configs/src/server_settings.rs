//! Reads what a client's entry says about a server, beside how it is reached.

use std::path::{Path, PathBuf};
use std::time::Duration;

use echolot_proto::rules::RuleVerdict;
use serde_json::Value;

use crate::locations::ListOrigin;
use crate::placeholders::PlaceholderTranslator;

/// The keys that are read here or with the launch, and those that only describe a server or suit its client.
const KNOWN_KEYS: &str = "args auth bearer_token bearer_token_env_var command cwd description disabled disabledTools \
    disabled_tools enabled enabled_tools env envFile env_http_headers env_vars excludeTools gallery headers httpUrl \
    http_headers includeTools name oauth required sandbox sandboxEnabled scopes serverUrl startup_timeout_ms \
    startup_timeout_sec timeout tool_timeout_sec transport type url version";
/// The keys with which a client is told when to ask.
const APPROVAL_KEYS: [&str; 5] = ["alwaysAllow", "autoApprove", "default_tools_approval_mode", "tools", "trust"];
/// The keys without which a server does not work as it did.
const NEEDED_KEYS: [&str; 4] = ["authProviderType", "headersHelper", "oauth_resource", "targetAudience"];
/// How long Codex waits for a tool, unless it is told otherwise.
const CODEX_TOOL_SECONDS: f64 = 60.0;
const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;

/// A server's settings in its client, in Echolot's terms.
#[derive(Default)]
pub struct ServerSettings {
    pub timeout: Option<Duration>,
    /// Each key of `[oauth]`, with its template.
    pub oauth: Vec<(&'static str, String)>,
    pub only_tools: Option<Vec<String>>,
    /// The tools that the client hides or asks about.
    pub tool_rules: Vec<(RuleVerdict, String)>,
    /// The file with further variables, until it has been read.
    pub env_file: Option<PathBuf>,
    pub is_off: bool,
    /// Whether the client runs the server in a sandbox.
    pub is_confined: bool,
    /// What the server needs and cannot be given, in whole sentences.
    pub losses: Vec<String>,
}

impl ServerSettings {
    pub(crate) fn read(server: &Value, origin: ListOrigin, translator: &mut PlaceholderTranslator) -> Self {
        let list_at = |keys: &[&str]| keys.iter().find_map(|key| texts(&server[key]));
        let disabled = list_at(&["disabledTools", "disabled_tools", "excludeTools"]).unwrap_or_default();
        let mut settings = Self {
            timeout: timeout_of(server, &mut translator.notes),
            only_tools: list_at(&["enabled_tools", "includeTools", "tools"]).filter(|tools| tools != &["*"]),
            tool_rules: disabled.into_iter().map(|tool| (RuleVerdict::Hide, tool)).collect(),
            env_file: server["envFile"].as_str().map(|file| env_file_path(file, origin)),
            is_off: server["disabled"] == true || server["enabled"] == false,
            is_confined: server["sandboxEnabled"] == true,
            ..Self::default()
        };
        for (tool, of_tool) in server["tools"].as_object().into_iter().flatten() {
            if of_tool["approval_mode"] == "prompt" {
                settings.tool_rules.push((RuleVerdict::Ask, tool.clone()));
            }
        }
        settings.read_oauth(server, translator);

        for (key, value) in server.as_object().into_iter().flatten() {
            let is_empty = value.is_null() || value.as_array().is_some_and(Vec::is_empty);
            if is_empty || KNOWN_KEYS.split(' ').any(|known| known == key) || (key == "tools" && value.is_array()) {
                continue;
            }
            if NEEDED_KEYS.contains(&key.as_str()) {
                settings.losses.push(format!("Its {key} was left out, since Echolot has nothing like it."));
            } else if APPROVAL_KEYS.contains(&key.as_str()) {
                translator.notes.push(format!("Its {key} allows nothing here. `echolot rules add allow` does that."));
            } else {
                translator.notes.push(format!("Its setting `{key}` is not known, and was left out."));
            }
        }
        settings
    }

    fn read_oauth(&mut self, server: &Value, translator: &mut PlaceholderTranslator) {
        let tables = [&server["oauth"], &server["auth"]].into_iter().filter_map(Value::as_object);
        let beside = server.as_object().and_then(|server| server.get_key_value("scopes"));
        for (key, value) in tables.flatten().chain(beside) {
            let text = texts(value)
                .map_or_else(|| value.as_str().map_or(value.to_string(), str::to_owned), |words| words.join(" "));
            let template = translator.template(&text);
            let setting = match key.to_lowercase().replace('_', "").as_str() {
                "enabled" => continue,
                // The table cannot read the environment.
                _ if template.contains("$env(") => None,
                "clientid" => Some(("client-id", template)),
                "clientsecret" if template.contains("{{input-") => Some(("client-secret", template)),
                "clientsecret" => {
                    Some(("client-secret", format!("{{{{{}}}}}", translator.credential("client_secret", &text))))
                }
                "scope" | "scopes" => Some(("scope", template)),
                "redirecturi" => Some(("redirect-uri", template)),
                "callbackport" => Some(("redirect-uri", format!("http://localhost:{template}/callback"))),
                _ => None,
            };
            match setting {
                Some(setting) => self.oauth.push(setting),
                None => self.losses.push(format!(
                    "Its OAuth setting {key} was left out. If `mcp sign-in` needs it, add it under [oauth]."
                )),
            }
        }
    }
}

fn texts(list: &Value) -> Option<Vec<String>> {
    Some(list.as_array()?.iter().filter_map(Value::as_str).map(str::to_owned).collect())
}

/// The longest of the server's timeouts, since Echolot has one for its start and its calls.
fn timeout_of(server: &Value, notes: &mut Vec<String>) -> Option<Duration> {
    let mut number_at = |key: &str| {
        let written = server.get(key).filter(|value| !value.is_null())?;
        let number =
            written.as_f64().or_else(|| written.as_str()?.trim().parse().ok()).filter(|number| number.is_finite());
        if number.is_none() {
            notes.push(format!("Its {key} is no number, and was left out."));
        }
        number
    };
    let start = number_at("startup_timeout_sec").or(number_at("startup_timeout_ms").map(|ms| ms / 1_000.0));
    // Most clients mean milliseconds, and some seconds. Nobody means less than a second.
    let general = number_at("timeout").map(|number| if number < 1_000.0 { number } else { number / 1_000.0 });
    let call = number_at("tool_timeout_sec").or(general).or(start.map(|_| CODEX_TOOL_SECONDS))?;
    let seconds = call.max(start.unwrap_or_default()).min(MAX_TIMEOUT_SECONDS);
    (seconds > 0.0).then(|| Duration::from_secs_f64(seconds))
}

fn env_file_path(written: &str, origin: ListOrigin) -> PathBuf {
    let folders = [("${workspaceFolder}/", origin.project), ("${userHome}/", origin.home), ("~/", origin.home)];
    let below = folders.into_iter().find_map(|(start, folder)| Some(folder?.join(written.strip_prefix(start)?)));
    below.unwrap_or_else(|| origin.project.unwrap_or(Path::new("/")).join(written))
}
