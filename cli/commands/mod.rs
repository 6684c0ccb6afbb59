//! One file for each command: its options, and what it asks of the host.

mod agents;
mod approvals;
pub mod daemon;
mod flow;
mod history;
mod import;
mod init;
mod mcp;
mod mock;
mod open;
mod run;
mod secret;
mod send;
mod sign_in;
mod spec;
mod trust;
pub mod ui;
mod validate;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use echolot_proto::send::Pair;
use echolot_proto::sign_in::Account;
use echolot_proto::{Error, Result};

use crate::invocation::Invocation;
use crate::{demo, output};

/// Lets AI agents call your API over MCP, with your approval and without your secrets. Inspects MCP servers too.
#[derive(Parser)]
#[command(name = "echolot", version, max_term_width = 110, after_help = "New here? Try `echolot demo`.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print JSON, one object a line
    #[arg(long, global = true, display_order = 900)]
    pub json: bool,
    /// Work without the daemon, even if it runs. Commands that need it refuse this
    #[arg(long, global = true, display_order = 901)]
    pub headless: bool,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Watch an agent use a sample API. Needs no network, and leaves nothing behind
    Demo(demo::Options),
    /// Make a new workspace
    Init(init::Options),
    /// Add an OpenAPI document, a Postman collection or environment, cURL commands, or an MCP client's servers to a workspace
    Import(import::Options),
    /// Report what is wrong in a workspace's files
    Validate(validate::Options),
    /// Send a saved request or a URL, and print the response's body
    Send(send::Options),
    /// Send saved requests in order, and report their checks
    Run(run::Options),
    /// List, check and run flows, and read their journals
    #[command(subcommand)]
    Flow(flow::Command),
    /// Look through what you and your agents have sent
    #[command(subcommand)]
    History(history::Command),
    /// Lint an OpenAPI document, or keep a folder in step with one
    #[command(subcommand)]
    Spec(spec::Command),
    /// Answer in an API's place, from routes or an OpenAPI document
    #[command(subcommand)]
    Mock(mock::Command),
    /// Serve a workspace to agents, or inspect an MCP server
    #[command(subcommand)]
    Mcp(Box<mcp::Command>),
    /// Keep a workspace's secrets in the system keyring
    #[command(subcommand)]
    Secret(secret::Command),
    /// Sign in for a request whose auth is of type oauth2
    SignIn {
        /// A request that has or inherits the auth
        request: String,
        #[command(flatten)]
        options: sign_in::InOptions,
    },
    /// Forget the sign-in of a request's oauth2 auth
    SignOut {
        /// A request that has or inherits the auth
        request: String,
        #[command(flatten)]
        options: sign_in::OutOptions,
    },
    /// Review a workspace's scripts, the commands that its MCP servers run, and tools that plugins have changed
    Trust(trust::Options),
    /// Answer what agents ask. With no subcommand, wait and show each question
    Approvals(approvals::Options),
    /// See which agents are connected and what they did, or block one
    #[command(subcommand)]
    Agents(agents::Command),
    /// Open the page: MCP servers, approvals, agents and history in your browser
    Ui(ui::Options),
    /// Open a workspace in the daemon. Using one does that too
    Open(open::Options),
    /// End a workspace's watches, connections and mocks in the daemon, and forget what you captured there
    Close(open::Options),
    /// Start, stop, install or look at the daemon
    #[command(subcommand)]
    Daemon(daemon::Command),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    #[command(hide = true)]
    Man { folder: PathBuf },
}

impl Command {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        // The daemon has its own way to stop.
        if !matches!(self, Self::Daemon(_)) {
            invocation.catch_signals()?;
        }
        match self {
            Self::Demo(options) => demo::run(options, invocation).await,
            Self::Init(options) => init::run(options, invocation).await,
            Self::Import(options) => import::run(options, invocation).await,
            Self::Validate(options) => validate::run(options, invocation).await,
            Self::Send(options) => send::run(options, invocation).await,
            Self::Run(options) => run::run(options, invocation).await,
            Self::Flow(command) => command.run(invocation).await,
            Self::History(command) => command.run(invocation).await,
            Self::Spec(command) => command.run(invocation).await,
            Self::Mock(command) => command.run(invocation).await,
            Self::Mcp(command) => command.run(invocation).await,
            Self::Secret(command) => command.run(invocation).await,
            Self::SignIn { request, options } => options.run(Account::Request(request), invocation).await,
            Self::SignOut { request, options } => options.run(Account::Request(request), invocation).await,
            Self::Trust(options) => trust::run(options, invocation).await,
            Self::Approvals(options) => approvals::run(options, invocation).await,
            Self::Agents(command) => command.run(invocation).await,
            Self::Ui(options) => ui::run(options, invocation).await,
            Self::Open(options) => open::open(options, invocation).await,
            Self::Close(options) => open::close(options, invocation).await,
            Self::Man { folder } => std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
                .map_err(|cause| Error::io(format_args!("write to {}", folder.display()), cause))
                .map(|()| ExitCode::SUCCESS),
            Self::Daemon(command) => command.run(invocation).await,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "echolot", &mut script);
                output::print_bytes(&script).map(|()| ExitCode::SUCCESS)
            }
        }
    }
}

#[derive(clap::Args)]
pub struct WorkspaceOption {
    /// The workspace's folder [default: this folder, or the one *.echolot folder in it]
    #[arg(short, long, value_name = "DIR")]
    workspace: Option<PathBuf>,
}

// For a command whose subject is the workspace. `-w` works too, as it does everywhere else.
#[derive(clap::Args)]
struct WorkspaceArgument {
    /// The workspace's folder [default: this folder, or the one *.echolot folder in it]
    #[arg(value_name = "WORKSPACE")]
    folder: Option<PathBuf>,
    #[arg(short, long, hide = true, conflicts_with = "folder")]
    workspace: Option<PathBuf>,
}

impl WorkspaceArgument {
    fn location(self) -> Option<PathBuf> {
        self.folder.or(self.workspace)
    }
}

fn parse_header(text: &str) -> Result<Pair, &'static str> {
    let (name, value) =
        text.split_once(':').filter(|(name, _)| !name.trim().is_empty()).ok_or("write it as 'Name: value'")?;
    Ok(Pair::new(name.trim(), value.trim()))
}

fn parse_variable(text: &str) -> Result<Pair, &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or("write it as NAME=VALUE")?;
    Ok(Pair::new(name.trim(), value))
}
