//! Prompts that a person picks in their client.

use echolot_proto::text::shorten;
use echolot_proto::{Error, Result};
use serde_json::{Value, json};

struct Prompt {
    name: &'static str,
    title: &'static str,
    description: &'static str,
    /// With `PATH` for the request.
    text: &'static str,
}

const PROMPTS: &[Prompt] = &[
    Prompt {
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
    Prompt {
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

pub(crate) fn definitions() -> Vec<Value> {
    let path = json!({"name": "path", "description": "The request's path, such as orders/list.", "required": true});
    let definition = |Prompt { name, title, description, .. }: &Prompt| json!({"name": name, "title": title, "description": description, "arguments": [path]});
    PROMPTS.iter().map(definition).collect()
}

pub(crate) fn text(name: &str, arguments: &Value) -> Result<String> {
    let prompt = PROMPTS.iter().find(|prompt| prompt.name == name);
    let prompt =
        prompt.ok_or_else(|| Error::usage(format!("There is no prompt `{name}`.")).hint("See prompts/list."))?;
    let path = arguments["path"].as_str().filter(|path| !path.trim().is_empty());
    let path =
        path.ok_or_else(|| Error::usage("The argument `path` is missing.").hint("Give a saved request's path."))?;
    Ok(prompt.text.replace("PATH", &shorten(path, 500)))
}
