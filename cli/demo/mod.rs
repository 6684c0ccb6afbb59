//! `echolot demo`: the real binaries, a sample API and a scripted agent, all inside a temporary folder.

mod agent;
mod api;
mod marina;
mod mcp;
mod on_page;
mod tour;

use std::path::Path;
use std::process::ExitCode;

use echolot_platform::signals::HangupSignal;
use echolot_proto::hello::Role;
use echolot_proto::{Caller, Code, Error, Result};

use crate::client::HostClient;
use crate::daemon_process::{self, DaemonLifetime};
use crate::invocation::Invocation;
use crate::page::{self, LinkDelivery};
use crate::{example, output};
use agent::ScriptedAgent;
use api::SampleApi;
use tour::Tour;

#[derive(clap::Args)]
pub struct DemoOptions {
    /// Only serve the sample API, for the workspace of `init --example`, until Ctrl-C [default port: 4010]
    #[arg(long, value_name = "PORT", num_args = 0..=1)]
    api: Option<Option<u16>>,
    /// Open the page on the demo, and keep it running until Ctrl-C
    #[arg(long, conflicts_with = "api")]
    ui: bool,
}

/// Where the person follows the demo.
enum DemoView<'a> {
    Terminal,
    /// The page opens in the browser that the person's own invocation names.
    Page {
        persons_invocation: &'a Invocation,
    },
}

pub async fn run(options: DemoOptions, invocation: &Invocation) -> Result<ExitCode> {
    if let Some(port) = options.api {
        return serve_api_only(port.unwrap_or(example::PORT), invocation).await;
    }
    let folder = tempfile::Builder::new().prefix("echolot-demo-").tempdir();
    let folder = folder.map_err(|cause| Error::io("make a temporary folder", cause))?;
    let api_key = format!("mk_live_{}", uuid::Uuid::new_v4().simple());
    let isolated = isolated_invocation(invocation, folder.path(), &api_key);
    let view = if options.ui { DemoView::Page { persons_invocation: invocation } } else { DemoView::Terminal };

    let mut hangup = HangupSignal::watch().map_err(|cause| Error::io("watch for signals", cause))?;
    let mut daemon = daemon_process::spawn(&isolated, DaemonLifetime::Temporary).await?;
    let interrupted = || Error::new(Code::Cancelled, "The demo was interrupted. Nothing of it is left.");
    let outcome = tokio::select! {
        biased;
        // Ctrl-C is the usual end of the demo on the page.
        () = invocation.interrupted.cancelled() => if options.ui { Ok(()) } else { Err(interrupted()) },
        () = hangup.next() => Err(interrupted()),
        outcome = play(&isolated, &api_key, view) => outcome,
    };
    let _ = daemon_process::stop(&isolated).await;
    let _ = daemon.child.kill().await;
    outcome?;
    Ok(ExitCode::SUCCESS)
}

async fn serve_api_only(port: u16, invocation: &Invocation) -> Result<ExitCode> {
    let api = SampleApi::start(port).await?;
    output::note(format_args!("The sample API is at http://127.0.0.1:{}. Ctrl-C ends it.", api.port));
    invocation.interrupted.cancelled().await;
    Ok(ExitCode::SUCCESS)
}

/// An invocation inside `folder`, which has none of the person's own state, secrets or proxies.
fn isolated_invocation(invocation: &Invocation, folder: &Path, api_key: &str) -> Invocation {
    let variables = [("ECHOLOT_HOME", "state"), ("ECHOLOT_KEYCHAIN", "0"), ("ECHOLOT_SECRET_API_KEY", api_key)];
    let environment = variables.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let caller = Caller { directory: folder.to_owned(), environment, ..invocation.caller.clone() };
    // Ctrl-C does not interrupt this invocation, since it is still needed to stop the daemon.
    Invocation { caller, headless: false, interrupted: Default::default(), ..invocation.clone() }
}

/// Sets up the API, the workspace and the agent, and has the agent play its part.
async fn play(isolated: &Invocation, api_key: &str, view: DemoView<'_>) -> Result<()> {
    let api = SampleApi::start(0).await?;
    let mut person = HostClient::to_daemon(isolated, Role::Control).await?;
    let workspace = person.call(example::init_params(None, api.port)).await?;
    let agent = ScriptedAgent::connect(isolated, &workspace.path).await?;
    match view {
        DemoView::Page { persons_invocation } => {
            let link = page::request_link(Some(workspace.path), isolated).await?;
            page::deliver_link(&link, LinkDelivery::BrowserAndTerminal, persons_invocation).await?;
            on_page::play(agent).await
        }
        DemoView::Terminal => {
            let mut tour = Tour { agent, api, person, invocation: isolated, api_key };
            let outcome = tour.run().await;
            tour.agent.disconnect().await;
            outcome
        }
    }
}
