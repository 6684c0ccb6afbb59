//! The options that say which server a command is about, and how to reach it.

use std::path::PathBuf;

use echolot_proto::inspect::servers::Launch;
use echolot_proto::inspect::{Connect, LogEntry, Server};
use echolot_proto::send::Pair;
use echolot_proto::text::literal_template;
use echolot_proto::{Code, Error, Result};

use crate::client::Client;
use crate::commands::{parse_header, parse_variable};
use crate::invocation::Invocation;
use crate::prompt::Keyboard;
use crate::{output, render};

const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;

// A server that is described on the command line.
#[derive(clap::Args)]
pub struct Typed {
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

#[derive(clap::Args)]
pub struct Target {
    /// One of the workspace's servers, in place of the argument
    #[arg(long = "server", value_name = "NAME")]
    pub saved: Option<String>,
    #[command(flatten)]
    typed: Typed,
    /// The workspace's folder [default: this folder, or the one *.echolot folder in it]
    #[arg(short, long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// The workspace's environment to take variables from
    #[arg(long, value_name = "NAME")]
    environment: Option<String>,
    /// Seconds to wait for each answer
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = parse_timeout)]
    timeout: u64,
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

impl Typed {
    pub fn launch(self) -> Result<Option<Launch>> {
        let Self { url, headers, variables: environment, mut command } = self;
        if !headers.is_empty() && url.is_none() {
            return Err(Error::usage("--header goes with --url.")
                .hint("A command takes -e NAME=VALUE, and a saved server has its headers in its file."));
        }
        if !environment.is_empty() && command.is_empty() {
            return Err(Error::usage("--env sets a variable for a command after --.")
                .hint("To choose a workspace's environment, use --environment."));
        }
        let arguments = command.split_off(command.len().min(1));
        let local = command.pop().map(|command| Launch::Stdio { command, arguments, directory: None, environment });
        Ok(url.map(|url| Launch::Http { url, headers }).or(local))
    }
}

impl Target {
    /// Whether the options alone name a server.
    pub fn is_named(&self) -> bool {
        self.saved.is_some() || self.typed.url.is_some() || !self.typed.command.is_empty()
    }

    /// `saved` is the workspace's server that the command names, and `how` says how it would name one.
    pub fn connect(self, saved: Option<String>, how: &str) -> Result<Connect> {
        let server = match (saved, self.saved, self.typed.launch()?) {
            (Some(name), None, None) | (None, Some(name), None) => Server::Saved(server_name(name)?),
            (None, None, Some(mut launch)) => {
                // The shell has already done all that a typed command asks for.
                if matches!(launch, Launch::Stdio { .. }) {
                    launch.texts_mut().into_iter().for_each(|text| *text = literal_template(text));
                }
                Server::Typed(launch)
            }
            _ => {
                return Err(Error::usage("Name exactly one server.")
                    .hint(format!("Give {how}, --url URL, or a command after --.")));
            }
        };
        let Self { workspace, environment, timeout: timeout_ms, verbose, trust, yes: confirmed, fresh, .. } = self;
        Ok(Connect { server, workspace, environment, timeout_ms, verbose, trust, confirmed, fresh })
    }
}

/// No error repeats the word, since a URL may hold a credential.
fn server_name(word: String) -> Result<String> {
    if word.contains("://") {
        return Err(Error::usage("A URL is not the name of a workspace's server.").hint("Write `--url` before it."));
    }
    if ["/", "./", "../"].iter().any(|start| word.starts_with(start)) {
        return Err(
            Error::usage("A path is not the name of a workspace's server.").hint("Write `--` before a command.")
        );
    }
    Ok(word)
}

/// The daemon starts only reviewed workspace servers, so anything else runs from this process.
pub async fn client(invocation: &Invocation, connect: &Connect) -> Result<Client> {
    Client::for_commands(invocation, connect.trust || matches!(connect.server, Server::Typed(Launch::Stdio { .. })))
        .await
}

/// Runs `attempt` again if the host wants a confirmation first and the person gives it.
pub async fn confirming<T>(
    invocation: &Invocation,
    mut connect: Connect,
    mut attempt: impl AsyncFnMut(Connect) -> Result<T>,
) -> Result<T> {
    match attempt(connect.clone()).await {
        Err(error) if error.code == Code::Unconfirmed && invocation.caller.terminal => {
            output::warn(&error.message);
            let mut keyboard = Keyboard::open();
            connect.confirmed =
                invocation.interrupted.run_until_cancelled(keyboard.confirm("Connect?")).await == Some(true);
            if !connect.confirmed {
                return Err(Error::new(Code::Denied, "Nothing was sent."));
            }
            attempt(connect).await
        }
        outcome => outcome,
    }
}

pub fn show_log(invocation: &Invocation, entry: &LogEntry) {
    output::report(invocation.json, entry, render::check::log_entry(entry));
}

fn parse_url(text: &str) -> Result<String, String> {
    let has_scheme = ["http://", "https://"].iter().any(|scheme| text.trim().to_lowercase().starts_with(scheme));
    if has_scheme || text.starts_with("{{") {
        Ok(text.trim().to_owned())
    } else {
        Err("start it with http:// or https://".into())
    }
}

fn parse_process_variable(text: &str) -> Result<Pair, String> {
    parse_variable(text).map_err(|fix| format!("{fix}; to choose a workspace's environment, use --environment"))
}

/// In milliseconds.
pub fn parse_timeout(text: &str) -> Result<u64, String> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds > 0.0 && *seconds <= MAX_TIMEOUT_SECONDS);
    let seconds = seconds.ok_or(format!("give seconds, above 0 and at most {MAX_TIMEOUT_SECONDS}"))?;
    Ok((seconds * 1000.0).ceil() as u64)
}
