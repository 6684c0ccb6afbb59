use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use echolot_proto::hello::Role;
use echolot_proto::page::{OpenPage, PageLink};
use echolot_proto::{Code, Error, Result};
use serde_json::json;

use super::WorkspaceArgument;
use crate::client::Client;
use crate::invocation::Invocation;
use crate::{browser, output};

/// An opener ends at once. A browser that runs longer has started.
const BROWSER_PATIENCE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    workspace: WorkspaceArgument,
    /// Only print the link. Needs a terminal
    #[arg(long)]
    no_browser: bool,
}

pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let page = link(options.workspace.location(), invocation).await?;
    show(&page, !options.no_browser, invocation).await.map(|()| ExitCode::SUCCESS)
}

pub async fn link(workspace: Option<PathBuf>, invocation: &Invocation) -> Result<PageLink> {
    let order = OpenPage { workspace, program: invocation.lasting_program() };
    Client::to_daemon(invocation, Role::Control).await?.call(order).await
}

/// Whoever has the link can approve, so it goes to a browser or a terminal, and never into a pipe or a file.
pub async fn show(PageLink { url, link }: &PageLink, wants_browser: bool, invocation: &Invocation) -> Result<()> {
    let opened = match wants_browser.then(|| browser::open(link, invocation)).flatten() {
        Some(mut browser) => {
            let ended = tokio::time::timeout(BROWSER_PATIENCE, browser.wait()).await;
            ended.map_or(true, |status| status.is_ok_and(|status| status.success()))
        }
        None => false,
    };
    let link = std::io::stdout().is_terminal().then_some(link);
    let text = match (opened, link) {
        (true, None) => format!("Opened {url} in your browser."),
        (true, Some(link)) => {
            format!("Opened the page in your browser. If it did not show, this link works once:\n{link}")
        }
        (false, Some(link)) => format!("Open this link on this machine. It works once, within 10 minutes:\n{link}"),
        (false, None) => {
            return Err(Error::new(
                Code::Refused,
                "No browser opened, and the page's link is printed only to a terminal.",
            )
            .hint("Run this in a terminal, or name a browser in ECHOLOT_BROWSER."));
        }
    };
    output::result(invocation.json, &json!({"url": url, "opened": opened, "link": link}), || text).map(drop)
}
