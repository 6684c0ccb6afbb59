//! `echolot demo`: the real binaries, a sample API and a scripted agent, all inside a temporary folder.

mod agent;
mod api;
mod mcp;
mod on_page;
mod tour;

use std::process::ExitCode;

use echolot_proto::hello::Role;
use echolot_proto::{Caller, Code, Error, Result};
use tokio::signal::unix::{SignalKind, signal};

use crate::client::Client;
use crate::commands::{daemon, ui};
use crate::invocation::Invocation;
use crate::{example, output};
use agent::Agent;
use api::Api;

#[derive(clap::Args)]
pub struct Options {
    /// Only serve the sample API, for the workspace of `init --example`, until Ctrl-C [default port: 4010]
    #[arg(long, value_name = "PORT", num_args = 0..=1)]
    api: Option<Option<u16>>,
    /// Open the page on the demo, and keep it running until Ctrl-C
    #[arg(long, conflicts_with = "api")]
    ui: bool,
}

pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    if let Some(port) = options.api {
        let api = Api::start(port.unwrap_or(example::PORT)).await?;
        output::note(format_args!("The sample API is at http://127.0.0.1:{}. Ctrl-C ends it.", api.port));
        invocation.interrupted.cancelled().await;
        return Ok(ExitCode::SUCCESS);
    }
    let scratch = tempfile::Builder::new().prefix("echolot-demo-").tempdir();
    let scratch = scratch.map_err(|cause| Error::io("make a temporary folder", cause))?;
    let key = format!("mk_live_{}", uuid::Uuid::new_v4().simple());
    // None of the person's own state, secrets or proxies.
    let environment = [("ECHOLOT_HOME", "state"), ("ECHOLOT_KEYCHAIN", "0"), ("ECHOLOT_SECRET_API_KEY", &key)];
    let environment = environment.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let caller = Caller { directory: scratch.path().to_owned(), environment, ..invocation.caller.clone() };
    let private = Invocation { caller, headless: false, interrupted: Default::default(), ..invocation.clone() };

    let mut hangup = signal(SignalKind::hangup()).map_err(|cause| Error::io("watch for signals", cause))?;
    let (_, mut daemon) = daemon::spawn(&private, true).await?;
    let interrupted = || Error::new(Code::Cancelled, "The demo was interrupted. Nothing of it is left.");
    let outcome = tokio::select! {
        biased;
        () = invocation.interrupted.cancelled() => if options.ui { Ok(()) } else { Err(interrupted()) },
        _ = hangup.recv() => Err(interrupted()),
        outcome = show(&private, &key, options.ui.then_some(invocation)) => outcome,
    };
    let _ = daemon::stop(&private).await;
    let _ = daemon.kill().await;
    outcome.map(|()| ExitCode::SUCCESS)
}

/// `browser` is the person's own invocation, if they want the page.
async fn show(private: &Invocation, key: &str, browser: Option<&Invocation>) -> Result<()> {
    let api = Api::start(0).await?;
    let mut person = Client::to_daemon(private, Role::Control).await?;
    let workspace = person.call(example::init(None, api.port)).await?;
    let agent = Agent::connect(private, &workspace.path).await?;
    if let Some(invocation) = browser {
        ui::show(&ui::link(Some(workspace.path), private).await?, true, invocation).await?;
        return on_page::play(agent).await;
    }
    let mut tour = tour::Tour { agent, api, person, invocation: private, key };
    let outcome = tour.give().await;
    tour.agent.disconnect().await;
    outcome
}
