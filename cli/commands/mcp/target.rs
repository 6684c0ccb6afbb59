//! The options that say which server a command is about, and how to reach it.

use std::path::PathBuf;

use echolot_proto::inspect::servers::Launch;
use echolot_proto::inspect::{Connect, Server};
use echolot_proto::send::Pair;
use echolot_proto::text::literal_template;
use echolot_proto::{Code, Error, Result};

use crate::client::HostClient;
use crate::commands::arguments::{parse_header, parse_timeout, parse_variable};
use crate::invocation::Invocation;
use crate::output;
use crate::prompt::Keyboard;

// A server that the command line describes, by its URL or its command.
#[derive(clap::Args)]
pub struct LaunchOptions {
    /// The server's endpoint, such as http://127.0.0.1:3000/mcp
    #[arg(long, value_parser = parse_url, conflicts_with = "command")]
    url: Option<String>,
    /// A header for --url, as 'Name: value'
    #[arg(short = 'H', long = "header", value_name = "HEADER", value_parser = parse_header)]
    headers: Vec<Pair>,
    /// An environment variable for the command
    #[arg(short = 'e', long = "env", value_name = "NAME=VALUE", value_parser = parse_process_variable)]
    variables: Vec<Pair>,
    /// The command that starts a stdio server
    #[arg(last = true)]
    command: Vec<String>,
}

// A workspace's server or a described one, and the settings of the connection to it.
#[derive(clap::Args)]
pub struct ServerOptions {
    /// One of the workspace's servers, in place of the argument
    #[arg(long = "server", value_name = "NAME")]
    pub saved: Option<String>,
    #[command(flatten)]
    launch: LaunchOptions,
    /// The workspace's folder [default: the nearest one, in or above this folder]
    #[arg(short, long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// The workspace's environment to take variables from
    #[arg(long, value_name = "NAME")]
    environment: Option<String>,
    /// Seconds to wait for each answer. By default the server's own `timeout`, or 30
    #[arg(long, value_name = "SECONDS", value_parser = parse_timeout)]
    timeout: Option<u64>,
    /// Print every message, connection event and line of the server's stderr on standard error
    #[arg(short, long)]
    verbose: bool,
    /// Run a workspace server that nobody has reviewed, for this command only
    #[arg(long)]
    trust: bool,
    /// Connect in a protected environment without asking
    #[arg(short, long)]
    yes: bool,
    /// Replace the connection that the daemon holds to this server, which restarts a local one
    #[arg(long)]
    fresh: bool,
}

impl LaunchOptions {
    /// Returns how to reach the server, or `None` if there is neither a URL nor a command.
    pub fn into_launch(self) -> Result<Option<Launch>> {
        let Self { url, headers, variables: environment, command } = self;
        if !headers.is_empty() && url.is_none() {
            return Err(Error::usage("--header goes with --url.")
                .hint("A command takes -e NAME=VALUE, and a saved server has its headers in its file."));
        }
        if !environment.is_empty() && command.is_empty() {
            return Err(Error::usage("--env sets a variable for a command after --.")
                .hint("To choose a workspace's environment, use --environment."));
        }
        if let Some(url) = url {
            return Ok(Some(Launch::Http { url, headers }));
        }
        let mut words = command.into_iter();
        let Some(command) = words.next() else { return Ok(None) };
        Ok(Some(Launch::Stdio { command, arguments: words.collect(), directory: None, environment }))
    }
}

impl ServerOptions {
    /// Whether the options name a server, so that the command needs no argument for it.
    pub fn names_a_server(&self) -> bool {
        self.saved.is_some() || self.launch.url.is_some() || !self.launch.command.is_empty()
    }

    /// Combines the options with the command's plain `argument`, of which exactly one must name a server.
    ///
    /// `argument_hint` describes that argument, for the error if none or several do.
    pub fn into_connect(self, argument: Option<String>, argument_hint: &str) -> Result<Connect> {
        let server = match (argument, self.saved, self.launch.into_launch()?) {
            (Some(name), None, None) | (None, Some(name), None) => saved_server(name)?,
            (None, None, Some(launch)) => described_server(launch),
            _ => {
                return Err(Error::usage("Name exactly one server.")
                    .hint(format!("Give {argument_hint}, --url URL, or a command after --.")));
            }
        };
        let Self { workspace, environment, timeout: timeout_ms, verbose, trust, yes: confirmed, fresh, .. } = self;
        Ok(Connect { server, workspace, environment, timeout_ms, verbose, trust, confirmed, fresh })
    }
}

/// Connects to a host that may reach this server. The daemon starts only a workspace's reviewed servers.
pub async fn host_for(invocation: &Invocation, connect: &Connect) -> Result<HostClient> {
    let is_typed_command = matches!(connect.server, Server::Typed(Launch::Stdio { .. }));
    HostClient::for_local_servers(invocation, connect.trust || is_typed_command).await
}

/// Runs `attempt`, and runs it again if the host wants a confirmation first and the person gives it.
pub async fn with_confirmation<T>(
    invocation: &Invocation,
    connect: Connect,
    mut attempt: impl AsyncFnMut(Connect) -> Result<T>,
) -> Result<T> {
    match attempt(connect.clone()).await {
        Err(error) if error.code == Code::Unconfirmed && invocation.caller.terminal => {
            output::warn(&error.message);
            let mut keyboard = Keyboard::open();
            let answer = invocation.interrupted.run_until_cancelled(keyboard.confirm("Connect?")).await;
            if answer != Some(true) {
                return Err(Error::new(Code::Denied, "Nothing was sent."));
            }
            attempt(Connect { confirmed: true, ..connect }).await
        }
        outcome => outcome,
    }
}

/// Refuses a URL or a path in the place of a name. No error repeats it, since a URL may hold a credential.
fn saved_server(name: String) -> Result<Server> {
    if name.contains("://") {
        return Err(Error::usage("A URL is not the name of a workspace's server.").hint("Write `--url` before it."));
    }
    if ["/", "./", "../"].iter().any(|start| name.starts_with(start)) {
        let error = Error::usage("A path is not the name of a workspace's server.");
        return Err(error.hint("Write `--` before a command."));
    }
    Ok(Server::Saved(name))
}

fn described_server(mut launch: Launch) -> Server {
    // The shell has already filled in a typed command, so nothing in it is a template.
    if matches!(launch, Launch::Stdio { .. }) {
        for text in launch.texts_mut() {
            *text = literal_template(text);
        }
    }
    Server::Typed(launch)
}

fn parse_url(text: &str) -> Result<String, String> {
    let url = text.trim();
    let has_scheme = ["http://", "https://"].iter().any(|scheme| url.to_lowercase().starts_with(scheme));
    let starts_with_variable = text.starts_with("{{");
    if has_scheme || starts_with_variable {
        Ok(url.to_owned())
    } else {
        Err("start it with http:// or https://".into())
    }
}

/// Parses `--env NAME=VALUE`, which people mistake for the choice of a workspace's environment.
fn parse_process_variable(text: &str) -> Result<Pair, String> {
    parse_variable(text).map_err(|fix| format!("{fix}; to choose a workspace's environment, use --environment"))
}
