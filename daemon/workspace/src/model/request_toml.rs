//! Reads a request's TOML file, together with the body or the query that it names.

use echolot_proto::inspect::call::Subject;

use super::spec::read_spec_key;
use super::{
    Assertion, Auth, Body, Capture, Graphql, Kind, MaskingPaths, McpCall, Request, RequestFiles, Settings, Upload,
    Variable, Word,
};
use crate::paths;
use crate::table::TableReader;
use crate::template::Syntax;

/// Reads the top table of a request's file, whose ending has said which `kind` it is.
pub(crate) fn read_request(table: &mut TableReader, kind: Kind, files: &RequestFiles) -> Request {
    table.allow(&["disabled-params"]);
    let mut request = Request {
        kind,
        name: table.text("name").unwrap_or_default(),
        docs: table.text("docs"),
        spec: read_spec_key(table),
        spec_operation: table.text("spec-operation"),
        ..Request::default()
    };
    match kind {
        Kind::Http => read_http(&mut request, table, files),
        Kind::Graphql => read_graphql(&mut request, table, files),
        Kind::Mcp => read_mcp(&mut request, table),
        Kind::WebSocket | Kind::Grpc | Kind::SocketIo | Kind::Mqtt => {
            read_unsupported(&mut request, table);
            return request;
        }
    }
    request.headers = table.list("headers", |entry| entry.pair());
    request.auth = Auth::read_from(table);
    request.variables = table.list("variables", Variable::read);
    request.assertions = table.list("assertions", Assertion::read);
    request.captures = table.list("captures", Capture::read);
    request.masking = MaskingPaths::read(table);
    request.is_marked_as_reading = table.flag("only-reads").unwrap_or(false);
    request.is_marked_as_changing = table.flag("changes-data").unwrap_or(false);
    if request.is_marked_as_reading && (request.is_marked_as_changing || request.method == "DELETE") {
        table.error("only-reads", "This request changes data, so it does not only read.", "Remove `only-reads`.");
    }
    request.settings = table.table("settings", Settings::read).unwrap_or_default();
    request
}

fn read_http(request: &mut Request, table: &mut TableReader, files: &RequestFiles) {
    request.method = table.text("method").map_or("GET".into(), |method| method.trim().to_uppercase());
    if !Request::is_method(&request.method) {
        table.error("method", format!("`{}` is not an HTTP method.", request.method), "Use one such as GET or POST.");
    }
    request.url = table.required_text("url").trim().to_owned();
    table.table("body", |body| read_body(request, body, files));
}

/// What the `syntax` of a `[body]` can say.
#[derive(Clone, Copy, PartialEq)]
enum BodySyntax {
    Text(Syntax),
    Multipart,
}

/// Reads `[body]`, which names a text file, a file to stream, or parts.
fn read_body(request: &mut Request, table: &mut TableReader, files: &RequestFiles) {
    request.has_example_body = table.flag("example");
    let mut choices: Vec<_> = Syntax::WORDS.iter().map(|(word, syntax)| (*word, BodySyntax::Text(*syntax))).collect();
    choices.push(("multipart", BodySyntax::Multipart));
    let syntax = table.choice("syntax", &choices);

    let has_file = table.has("file");
    let is_streamed = table.has("stream-from");
    let has_parts = table.has("parts") || syntax == Some(BodySyntax::Multipart);
    match (has_file, is_streamed, has_parts) {
        (_, false, false) => request.body = read_text_body(table, syntax, files),
        (false, true, false) => request.upload = Upload::read_streamed(table, files),
        (false, false, true) => request.upload = Some(Upload::read_parts(table, files)),
        _ => table.error("syntax", "This body has two sources.", "Keep one of `file`, `stream-from` and `parts`."),
    }
}

fn read_text_body(table: &mut TableReader, declared: Option<BodySyntax>, files: &RequestFiles) -> Option<Body> {
    let name = table.required_text("file");
    if !table.has("file") {
        return None;
    }
    let text = match files.read_text(&name) {
        Ok(text) => text,
        Err(cause) => {
            let remedy = "Name a text file inside the workspace, relative to this request. For a binary or large one, \
                          use `stream-from`.";
            table.error("file", format!("The body file `{name}` cannot be read: {cause}."), remedy);
            return None;
        }
    };
    let syntax = match declared {
        Some(BodySyntax::Text(syntax)) => syntax,
        _ => name.rsplit('.').next().and_then(Syntax::from_word).unwrap_or(Syntax::Text),
    };
    let text = if syntax == Syntax::Form { join_form_lines(&text) } else { text };
    Some(Body { syntax, text })
}

/// Joins the lines of a form's file, which may have a field on each.
fn join_form_lines(text: &str) -> String {
    let lines = text.lines().map(|line| line.trim().trim_matches('&'));
    let fields: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    fields.join("&")
}

fn read_graphql(request: &mut Request, table: &mut TableReader, files: &RequestFiles) {
    let usual_name = Kind::of_file(paths::last_name(files.request_file)).map(|(slug, _)| format!("{slug}.graphql"));
    let name = table.text("query-file").or(usual_name).unwrap_or_default();
    let query = files.read_text(&name).unwrap_or_else(|cause| {
        let remedy = "Write the query into that file, or name another in `query-file`.";
        table.error("query-file", format!("The query file `{name}` cannot be read: {cause}."), remedy);
        String::new()
    });
    request.body = table.filled_text("graphql-variables").map(|text| Body { syntax: Syntax::Json, text });
    request.graphql = Some(Graphql {
        query,
        query_file: files.path(&name),
        operation: table.filled_text("operation"),
        schema: table.filled_text("schema").map(|name| format!("specs/{}", name.trim_start_matches("specs/"))),
    });
    request.url = table.required_text("url").trim().to_owned();
    request.method = table.choice("transport", &[("post", "POST"), ("get", "GET")]).unwrap_or("POST").to_owned();
}

fn read_mcp(request: &mut Request, table: &mut TableReader) {
    let subject = read_subject(table);
    let server = table.required_text("server");
    let arguments = table.filled_text("arguments");
    // Arguments with variables in them can only be checked once those are filled in.
    if let Some(text) = &arguments
        && !text.contains("{{")
        && let Err(cause) = serde_json::from_str::<serde_json::Map<_, _>>(text)
    {
        let remedy = r#"Write them as in '{"query": "{{text}}", "limit": 5}'."#;
        table.error("arguments", format!("The arguments are not valid JSON for an object: {cause}."), remedy);
    }
    request.body = arguments.map(|text| Body { syntax: Syntax::Json, text });
    if let Some(subject) = subject {
        request.method = subject.method().to_owned();
        request.mcp = Some(McpCall { server, subject });
    }
}

/// Reads the one of `tool`, `resource`, `prompt` and `method` that an MCP request has.
fn read_subject(table: &mut TableReader) -> Option<Subject> {
    let mut subjects = Vec::new();
    for new_subject in [Subject::Tool, Subject::Resource, Subject::Prompt, Subject::Method] {
        let key = new_subject(String::new()).key();
        if let Some(name) = table.text(key) {
            subjects.push(new_subject(name));
        }
    }
    if subjects.len() != 1 {
        let key = subjects.last().map_or("server", Subject::key);
        let remedy = "Give one of `tool`, `resource`, `prompt` and `method`.";
        table.error(key, "An MCP request calls exactly one thing.", remedy);
    }
    for subject in subjects.iter().filter(|subject| subject.name().trim().is_empty()) {
        let key = subject.key();
        table.error(key, format!("`{key}` is empty."), "`echolot mcp check` lists the names.");
    }
    subjects.pop()
}

/// Reads only as much of a request that cannot be sent as a listing shows.
fn read_unsupported(request: &mut Request, table: &mut TableReader) {
    request.url = table.text("url").unwrap_or_default();
    let feature = format!("A request of kind {}", request.kind.name());
    table.warning("name", format!("{feature} is not supported."), "The file is left as it is, and is not sent.");
    request.unsupported = Some(feature);
    table.allow_rest();
}
