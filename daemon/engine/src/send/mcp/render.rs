//! Fills in a server's settings and a call's arguments.

use std::collections::BTreeMap;
use std::path::PathBuf;

use echolot_http::Outgoing;
use echolot_mcp_client::{Call, Command};
use echolot_proto::inspect::call::{Argument, Subject};
use echolot_proto::inspect::servers::{ChangedTool, Launch};
use echolot_proto::send::Pair;
use echolot_proto::{Caller, Code, Error, Result};
use echolot_redact::is_short;
use echolot_redact::names::{is_credential_header, looks_like_credential};
use echolot_workspace::model::{Auth, Server};
use echolot_workspace::replace_credentials;
use echolot_workspace::template::{Renderer, SecretUse, Syntax, encode_component};
use serde_json::{Map, Value, json};
use url::Url;

use super::Sharing;
use crate::gate::Nature;
use crate::scope::Scope;
use crate::send::address::parse_url;
use crate::send::{Draft, auth};

/// What a workspace's server gets from the caller's environment, besides `LC_*` and the proxies.
const BASICS: [&str; 11] = [
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "TMPDIR",
    "TZ",
    "LANG",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
];

/// The MCP side of a [`Draft`], whose body holds the arguments.
#[derive(Clone)]
pub(crate) struct McpDraft {
    pub server: Server,
    /// The server comes from a file of the workspace, and not from a person's command line.
    pub is_saved: bool,
    pub subject: Subject,
    pub named: Vec<(String, Argument)>,
    pub unchecked: bool,
    pub sharing: Sharing,
}

#[derive(Clone)]
pub(crate) struct McpRequest {
    pub server: String,
    /// Set for a local server.
    pub command: Option<Command>,
    pub call: Call,
    pub nature: Nature,
    /// Set for a plugin's tool that is not as a person last saw it.
    pub changed: Option<ChangedTool>,
}

impl McpDraft {
    /// A saved request goes out unchecked: it may be there to test how the server takes wrong arguments.
    pub fn saved(scope: &Scope, server: &str, subject: Subject) -> Result<Self> {
        let server = scope.workspace.server(server)?.usable()?.clone();
        Ok(Self { server, is_saved: true, subject, named: Vec::new(), unchecked: true, sharing: Sharing::Reuse })
    }

    pub fn ensure_reviewed(&self, scope: &Scope) -> Result<()> {
        if !self.is_saved || scope.reviews.due(&scope.workspace, &self.server).is_none() {
            return Ok(());
        }
        let does = if matches!(self.server.launch, Launch::Stdio { .. }) {
            "starts a command"
        } else {
            "reads environment variables"
        };
        let message = format!("The MCP server `{}` {does}, and nobody has reviewed it as it is now.", self.server.slug);
        Err(Error::new(Code::Unreviewed, message)
            .hint("A person can review it with `echolot trust`. In CI, pass --trust."))
    }

    /// The inner result fails when only the arguments cannot be read.
    pub fn render(
        &self,
        draft: &Draft,
        scope: &Scope,
        renderer: &mut Renderer,
    ) -> Result<(Outgoing, Result<McpRequest>)> {
        // A review covers the files, so nothing else may steer a reviewed server.
        let is_reviewed = self.is_saved && self.server.needs_review();
        let variables = if is_reviewed { scope.without_call().variables(None) } else { scope.variables(Some(draft)) };
        let mut own = renderer.with(&variables);
        // A server that still waits for its review is only ever sketched, and sees an empty environment then.
        let nobody = Caller::default();
        let process = if self.ensure_reviewed(scope).is_ok() { &*scope.caller } else { &nobody };
        own.process = is_reviewed.then_some(process);
        let rendered = self.render_server(scope, &mut own);
        renderer.secrets.append(&mut own.secrets);
        renderer.names.append(&mut own.names);
        let (mut outgoing, command) = rendered?;

        if command.is_some() && (!draft.request.headers.is_empty() || draft.auth.0 != Auth::None) {
            return Err(Error::usage(format!(
                "`{}` is a local server, which takes no headers or auth.",
                self.server.slug
            ))
            .hint("Give it its credentials under [[environment]] in its own file."));
        }
        let own_headers = draft.render_headers(renderer)?;
        outgoing.headers.retain(|header| !own_headers.iter().any(|own| own.name.eq_ignore_ascii_case(&header.name)));
        outgoing.headers.extend(own_headers);
        auth::apply_user_info(&mut outgoing, renderer, &self.file());
        auth::apply(&draft.auth.0, &draft.auth.1, &mut outgoing, renderer)?;
        outgoing.validate()?;
        outgoing.method = self.subject.method().to_owned();

        let mcp = self.render_call(draft, renderer).map(|call| {
            outgoing.body =
                Some(format!("{:#}", json!({call.subject.key(): call.subject.name(), "arguments": call.arguments})));
            let nature = match call.subject {
                Subject::Tool(_) => Nature::Unknown,
                ref subject => Nature::of(&echolot_mcp_client::Prepared::unlisted(subject.clone())),
            };
            McpRequest { server: self.server.slug.clone(), command, call, nature, changed: None }
        });
        Ok((outgoing, mcp))
    }

    fn file(&self) -> String {
        if self.is_saved { Server::file_of(&self.server.slug) } else { "the command".to_owned() }
    }

    fn render_server(&self, scope: &Scope, renderer: &mut Renderer) -> Result<(Outgoing, Option<Command>)> {
        self.note_credentials(scope, renderer);
        let outgoing = |url, headers| Outgoing::new("POST", url, headers);
        match &self.server.launch {
            Launch::Http { url, headers } => {
                let url = parse_url(&renderer.render(url, Syntax::Url)?)?;
                let header = |Pair { name, value }: &Pair| match is_credential_header(name) {
                    true => Ok(Pair::new(name, auth::render_credential(renderer, value, &self.file())?)),
                    false => Ok(Pair::new(name, renderer.render(value, Syntax::Text)?)),
                };
                Ok((outgoing(url, headers.iter().map(header).collect::<Result<_>>()?), None))
            }
            Launch::Stdio { command, arguments, directory, environment } => {
                let mut render = |template: &String| renderer.render(template, Syntax::Text);
                let mut variables = self.inherited_environment(scope);
                for Pair { name, value } in environment {
                    variables.insert(name.clone(), render(value)?);
                }
                if self.server.agent_tools {
                    variables.extend([crate::plugins::lineage(scope)]);
                }
                let base = if self.is_saved { scope.workspace.root.path() } else { &scope.caller.directory };
                let directory = directory.as_ref().map(&mut render).transpose()?.unwrap_or_default();
                let command = Command {
                    program: from_home(&render(command)?, scope).to_string_lossy().into_owned(),
                    arguments: arguments.iter().map(render).collect::<Result<_>>()?,
                    directory: base.join(from_home(&directory, scope)),
                    environment: variables,
                };
                let url =
                    Url::parse(&format!("stdio://{}", encode_component(&self.server.slug))).map_err(Error::internal)?;
                Ok((outgoing(url, Vec::new()), Some(command)))
            }
        }
    }

    /// Whatever looks like a credential among the settings is masked, also when nobody declared it a secret.
    fn note_credentials(&self, scope: &Scope, renderer: &mut Renderer) {
        let name = format!("the credential in {}", self.file());
        let mut note = |value: &str| {
            renderer.names.insert(name.clone());
            renderer.secrets.push(SecretUse {
                name: name.clone(),
                value: value.to_owned(),
                issuer: None,
                derived: false,
            });
        };
        replace_credentials(&mut self.server.launch.clone(), &mut |_, value| {
            note(&value.replace("{{'{'}}", "{"));
            String::new()
        });
        if !self.is_saved && matches!(self.server.launch, Launch::Stdio { .. }) {
            let inherited = scope.caller.environment.iter();
            inherited
                .filter(|(name, value)| looks_like_credential(name) && !is_short(value))
                .for_each(|(_, value)| note(value));
        }
    }

    fn inherited_environment(&self, scope: &Scope) -> BTreeMap<String, String> {
        let mut environment = scope.caller.environment.clone();
        environment.retain(|name, _| !self.is_saved || is_basic(name));
        environment
    }

    fn render_call(&self, draft: &Draft, renderer: &mut Renderer) -> Result<Call> {
        let mut subject = self.subject.clone();
        *subject.name_mut() = renderer.render(self.subject.name(), Syntax::Text)?;
        let mut arguments = match &draft.request.body {
            None => Map::new(),
            Some(body) => match parse("The arguments are", &renderer.render(&body.text, Syntax::Json)?, draft)? {
                Value::Object(arguments) => arguments,
                _ => return Err(unreadable(draft, "The arguments are not a JSON object.".to_owned())),
            },
        };
        let mut texts = Vec::new();
        for (name, argument) in &self.named {
            match argument {
                Argument::Text(template) => texts.push((name.clone(), renderer.render(template, Syntax::Text)?)),
                Argument::File(text) => texts.push((name.clone(), text.clone())),
                Argument::Json(template) => {
                    let value =
                        parse(&format!("The argument `{name}` is"), &renderer.render(template, Syntax::Json)?, draft)?;
                    arguments.insert(name.clone(), value);
                }
            }
        }
        Ok(Call { subject, arguments, texts, unchecked: self.unchecked })
    }
}

/// Whether a workspace's server gets this variable from the caller's environment.
pub(crate) fn is_basic(name: &str) -> bool {
    BASICS.contains(&name) || name.starts_with("LC_") || name.to_uppercase().ends_with("_PROXY")
}

fn parse(what_is: &str, text: &str, draft: &Draft) -> Result<Value> {
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|cause| unreadable(draft, format!("{what_is} not valid JSON: {cause}.")))
}

fn unreadable(draft: &Draft, message: String) -> Error {
    let code = if draft.file.is_some() { Code::Unresolved } else { Code::Usage };
    Error::new(code, message).hint(r#"Write them as in {"query": "{{text}}", "limit": 5}."#)
}

/// No shell stands between the file and the process to do this.
pub(crate) fn from_home(path: &str, scope: &Scope) -> PathBuf {
    match (path.strip_prefix("~/").or((path == "~").then_some("")), scope.caller.variable("HOME")) {
        (Some(rest), Some(home)) => PathBuf::from(home).join(rest),
        _ => path.into(),
    }
}
