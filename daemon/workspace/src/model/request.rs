use echolot_proto::inspect::call::Subject;
use echolot_proto::send::Pair;

use super::{Assertion, Auth, Beside, Capture, Graphql, Settings, Upload, Variable, Word, spec_file};
use crate::table::Table;
use crate::template::{Syntax, variable_names};

/// A request as it is saved, or as someone typed it. Its texts are templates.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub kind: Kind,
    pub name: String,
    pub docs: Option<String>,
    pub method: String,
    pub url: String,
    pub headers: Vec<Pair>,
    pub body: Option<Body>,
    /// What `example` under `[body]` says. Without it, a body is an example for as long as it is the spec's.
    pub has_example_body: Option<bool>,
    /// A body that carries files, in place of `body`.
    pub upload: Option<Upload>,
    /// Set for an MCP call, whose arguments are the `body`.
    pub mcp: Option<McpCall>,
    pub graphql: Option<Graphql>,
    pub auth: Auth,
    pub variables: Vec<Variable>,
    pub assertions: Vec<Assertion>,
    pub captures: Vec<Capture>,
    pub settings: Settings,
    /// An OpenAPI document other than its folder's.
    pub spec: Option<String>,
    /// Such as `POST /pets`, or an `operationId`.
    pub spec_operation: Option<String>,
    /// Something that it needs and this version lacks. It is then not sent.
    pub unsupported: Option<String>,
}

#[derive(Clone, Debug)]
pub struct McpCall {
    pub server: String,
    pub subject: Subject,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Http,
    Graphql,
    Mcp,
    WebSocket,
    Grpc,
    SocketIo,
    Mqtt,
}

impl Kind {
    /// Each kind's file ending and name.
    pub const ALL: &[(Self, &str, &str)] = &[
        (Self::Http, ".req.toml", "http"),
        (Self::Graphql, ".gql.toml", "graphql"),
        (Self::Mcp, ".mcp.toml", "mcp"),
        (Self::WebSocket, ".ws.toml", "websocket"),
        (Self::Grpc, ".grpc.toml", "grpc"),
        (Self::SocketIo, ".sio.toml", "socket.io"),
        (Self::Mqtt, ".mqtt.toml", "mqtt"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].2
    }

    pub fn ending(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// Splits a request file's name into its slug and its kind.
    pub fn of_file(file: &str) -> Option<(&str, Self)> {
        Self::ALL.iter().find_map(|(kind, ending, _)| Some((file.strip_suffix(ending)?, *kind)))
    }

    pub fn is_supported(self) -> bool {
        matches!(self, Self::Http | Self::Graphql | Self::Mcp)
    }
}

#[derive(Clone, Debug)]
pub struct Body {
    pub syntax: Syntax,
    pub text: String,
}

impl Body {
    /// For a body that came without a syntax: that of its `Content-Type`, of the body it replaces, or of its look.
    pub fn infer(text: String, headers: &[Pair], replaced: Option<&Self>) -> Self {
        let declared = headers.iter().find(|header| header.name.trim().eq_ignore_ascii_case("content-type"));
        let known = declared.map(|header| Syntax::of_content_type(&header.value)).or(replaced.map(|body| body.syntax));
        let start = text.trim_start();
        let is_field = |field: &str| field.split_once('=').is_some_and(|(name, _)| !name.contains([' ', '<', '\n']));
        let syntax = known.unwrap_or(match start.as_bytes() {
            [b'{', b'{', ..] => Syntax::Text,
            [b'{' | b'[', ..] => Syntax::Json,
            _ if start.split('&').all(is_field) && !start.trim_end().contains('\n') => Syntax::Form,
            _ => Syntax::Text,
        });
        Self { syntax, text }
    }
}

impl Request {
    pub(crate) fn read(table: &mut Table, kind: Kind, beside: &Beside) -> Self {
        table.allow(&["disabled-params"]);
        let mut request =
            Self { kind, name: table.text("name").unwrap_or_default(), docs: table.text("docs"), ..Self::default() };
        (request.spec, request.spec_operation) = (spec_file(table), table.text("spec-operation"));
        if !kind.is_supported() {
            request.url = table.text("url").unwrap_or_default();
            request.lacks(table, "name", format!("A request of kind {}", kind.name()));
            return table.skip_rest(request);
        }
        if kind == Kind::Mcp {
            request.read_call(table);
        } else if kind == Kind::Graphql {
            request.read_graphql(table, beside);
        } else {
            request.method = table.text("method").map_or("GET".into(), |method| method.trim().to_uppercase());
            if !Self::is_method(&request.method) {
                table.error(
                    "method",
                    format!("`{}` is not an HTTP method.", request.method),
                    "Use one such as GET or POST.",
                );
            }
            request.url = table.required_text("url").trim().to_owned();
            request.body = table.table("body", |body| request.read_body(body, beside)).flatten();
        }
        request.headers = table.list("headers", |header| {
            Pair::new(header.required_text("name").trim(), header.text("value").unwrap_or_default())
        });
        request.auth = Auth::read_from(table);
        request.variables = table.list("variables", Variable::read);
        request.assertions = table.list("assertions", Assertion::read);
        request.captures = table.list("captures", Capture::read);
        request.settings = table.table("settings", Settings::read).unwrap_or_default();
        request
    }

    fn read_call(&mut self, table: &mut Table) {
        let kinds = [Subject::Tool, Subject::Resource, Subject::Prompt, Subject::Method];
        let mut subjects: Vec<_> =
            kinds.iter().filter_map(|kind| table.text(kind(String::new()).key()).map(kind)).collect();
        if subjects.len() != 1 {
            let key = subjects.last().map_or("server", Subject::key);
            table.error(
                key,
                "An MCP request calls exactly one thing.",
                "Give one of `tool`, `resource`, `prompt` and `method`.",
            );
        }
        for subject in subjects.iter().filter(|subject| subject.name().trim().is_empty()) {
            table.error(
                subject.key(),
                format!("`{}` is empty.", subject.key()),
                "`echolot mcp check` lists the names.",
            );
        }
        let (server, arguments) = (table.required_text("server"), table.text("arguments"));
        let fixed = arguments.as_deref().filter(|text| !text.trim().is_empty() && !text.contains("{{"));
        if let Some(Err(cause)) = fixed.map(serde_json::from_str::<serde_json::Map<_, _>>) {
            let remedy = r#"Write them as in '{"query": "{{text}}", "limit": 5}'."#;
            table.error("arguments", format!("The arguments are not valid JSON for an object: {cause}."), remedy);
        }
        self.body = arguments.filter(|text| !text.trim().is_empty()).map(|text| Body { syntax: Syntax::Json, text });
        self.mcp = subjects.pop().map(|subject| McpCall { server, subject });
        self.method = self.mcp.as_ref().map(|call| call.subject.method().to_owned()).unwrap_or_default();
    }

    fn read_body(&mut self, table: &mut Table, beside: &Beside) -> Option<Body> {
        self.has_example_body = table.flag("example");
        let syntaxes = Syntax::WORDS.iter().map(|(word, syntax)| (*word, Some(*syntax))).chain([("multipart", None)]);
        let syntax = table.choice("syntax", &syntaxes.collect::<Vec<_>>());
        let sources = [table.has("file"), table.has("stream-from"), table.has("parts") || syntax == Some(None)];
        match sources {
            [_, false, false] => {}
            [false, true, false] => self.upload = Upload::read_streamed(table, beside),
            [false, false, true] => self.upload = Some(Upload::read_parts(table, beside)),
            _ => table.error("syntax", "This body has two sources.", "Keep one of `file`, `stream-from` and `parts`."),
        }
        if sources[1] || sources[2] {
            return None;
        }
        let file = table.required_text("file");
        if !table.has("file") {
            return None;
        }
        let by_ending = || Syntax::from_word(file.rsplit('.').next()?);
        match beside.text(&file) {
            Ok(mut text) => {
                let syntax = syntax.flatten().or_else(by_ending).unwrap_or(Syntax::Text);
                if syntax == Syntax::Form {
                    // A form's file may have a field on each line.
                    let lines = text.lines().map(|line| line.trim().trim_matches('&')).filter(|line| !line.is_empty());
                    text = lines.collect::<Vec<_>>().join("&");
                }
                Some(Body { syntax, text })
            }
            Err(cause) => {
                let remedy = "Name a text file inside the workspace, relative to this request. For a binary or large one, use `stream-from`.";
                table.error("file", format!("The body file `{file}` cannot be read: {cause}."), remedy);
                None
            }
        }
    }

    fn lacks(&mut self, table: &Table, key: &str, what: String) {
        table.warning(key, format!("{what} is not supported."), "The file is left as it is, and is not sent.");
        self.unsupported = Some(what);
    }

    /// By its method alone.
    pub fn only_reads(&self) -> bool {
        matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }

    /// What the schema of one of its required variables gives where nobody gives a value.
    pub fn implied_value(&self, variable: &Variable) -> Option<String> {
        // Many specs write an example as `default`. In a path, that would choose which object is changed.
        // The query of a DELETE chooses that too.
        let path = self.url.split('?').next().unwrap_or_default();
        let choosing = if self.method == "DELETE" { &self.url } else { path };
        let chooses_object = variable_names(choosing).is_ok_and(|names| names.contains(&variable.name.as_str()));
        variable.implied_value(self.only_reads() || !chooses_object)
    }

    pub fn is_method(text: &str) -> bool {
        !text.is_empty() && text.chars().all(|c| c.is_ascii_uppercase() || c == '-' || c == '_')
    }

    /// Every template that goes into the request itself, its own auth aside.
    pub fn templates(&self) -> impl Iterator<Item = &str> {
        let headers = self.headers.iter().flat_map(|header| [&header.name, &header.value]);
        let body = self.body.iter().map(|body| &body.text).chain(self.upload.iter().flat_map(Upload::templates));
        let query = self.graphql.iter().flat_map(|graphql| [&graphql.query].into_iter().chain(&graphql.operation));
        [&self.url].into_iter().chain(headers).chain(query).chain(body).map(String::as_str)
    }
}
