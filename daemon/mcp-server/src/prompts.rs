//! The prompts that a person picks in their client.

use echolot_proto::text::shorten;
use echolot_proto::{Error, Result};
use serde_json::{Value, json};

/// A prompt about one saved request, whose path is its only argument.
struct RequestPrompt {
    name: &'static str,
    title: &'static str,
    description: &'static str,
    /// The prompt's text, in which `PATH` stands for the request's path.
    text: &'static str,
}

const PROMPTS: &[RequestPrompt] = &[
    RequestPrompt {
        name: "debug_request",
        title: "Debug a request",
        description: "Finds out why a saved request fails, and proposes a fix.",
        text: "Find out why the saved request `PATH` fails.\n\
            1. Read it with get_request, and its variables with list_environments.\n\
            2. Look for its last response with list_history and query_response. Send it only if that is not enough.\n\
            3. Compare what went out with what the server says it wants: URL, method, headers, auth and body.\n\
            4. Name the cause and the evidence for it. Try a fix through send_request's overrides first, and save it \
            with update_request only once it works.\n\
            If a secret is missing or wrong, say which one. Only a person can set it.",
    },
    RequestPrompt {
        name: "write_tests",
        title: "Write tests for a request",
        description: "Adds assertions to a saved request, based on a real response.",
        text: "Write assertions for the saved request `PATH`.\n\
            1. Read it with get_request, and send it once with send_request to see a real response.\n\
            2. Check what a caller relies on: the status, the content type, and the presence and types of the main \
            fields. Do not pin values that change, such as ids, times and counts.\n\
            3. Save them with update_request. Its list replaces the old one, so include the assertions that exist.\n\
            4. Run it with run_requests, and report what is covered now and what is not.",
    },
];

/// The prompts as `prompts/list` shows them.
pub(crate) fn definitions() -> Vec<Value> {
    PROMPTS.iter().map(definition).collect()
}

fn definition(prompt: &RequestPrompt) -> Value {
    let path = json!({"name": "path", "description": "The request's path, such as orders/list.", "required": true});
    json!({"name": prompt.name, "title": prompt.title, "description": prompt.description, "arguments": [path]})
}

pub(crate) fn is_own(name: &str) -> bool {
    PROMPTS.iter().any(|prompt| prompt.name == name)
}

/// The text of the prompt `name`, with the path from `arguments` filled in.
pub(crate) fn text(name: &str, arguments: &Value) -> Result<String> {
    let Some(prompt) = PROMPTS.iter().find(|prompt| prompt.name == name) else {
        return Err(Error::usage(format!("There is no prompt `{name}`.")).hint("See prompts/list."));
    };
    let path = arguments["path"].as_str().unwrap_or_default();
    if path.trim().is_empty() {
        return Err(Error::usage("The argument `path` is missing.").hint("Give a saved request's path."));
    }
    Ok(prompt.text.replace("PATH", &shorten(path, 500)))
}
