//! Gets a link to the daemon's page, and hands it to the person.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use echolot_proto::hello::Role;
use echolot_proto::page::{OpenPage, PageLink};
use echolot_proto::{Code, Error, Result};
use serde_json::json;

use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::{browser, output};

/// An opener such as `xdg-open` ends at once. A program that runs longer than this is a browser that has started.
const BROWSER_TIMEOUT: Duration = Duration::from_secs(2);

/// How the person is to get the page's link.
#[derive(PartialEq)]
pub enum LinkDelivery {
    BrowserAndTerminal,
    TerminalOnly,
}

/// Asks the daemon for a link that opens the page once.
pub async fn request_link(workspace: Option<PathBuf>, invocation: &Invocation) -> Result<PageLink> {
    let params = OpenPage { workspace, program: invocation.stable_program_path() };
    HostClient::to_daemon(invocation, Role::Control).await?.call(params).await
}

/// Hands the link to the person.
///
/// Whoever has the link can approve, so it goes to a browser or a terminal, and never into a pipe or a file.
pub async fn deliver_link(page: &PageLink, delivery: LinkDelivery, invocation: &Invocation) -> Result<()> {
    // For an agent's shell, the daemon has opened the browser itself, and keeps the link.
    let is_withheld = page.link.is_empty();
    let opened =
        is_withheld || (delivery == LinkDelivery::BrowserAndTerminal && open_in_browser(&page.link, invocation).await);
    let printable_link = (!is_withheld && std::io::stdout().is_terminal()).then_some(&page.link);
    let text = match printable_link {
        Some(link) if opened => {
            format!("Opened the page in your browser. If it did not show, this link works once:\n{link}")
        }
        Some(link) => format!("Open this link on this machine. It works once, within 10 minutes:\n{link}"),
        None if opened => format!("Opened {} in your browser.", page.url),
        None => {
            let message = "No browser opened, and the page's link is printed only to a terminal.";
            let hint = "Run this in a terminal, or name a browser in ECHOLOT_BROWSER.";
            return Err(Error::new(Code::Refused, message).hint(hint));
        }
    };
    output::result(invocation.json, &json!({"url": page.url, "opened": opened, "link": printable_link}), || text)?;
    Ok(())
}

/// Returns whether a browser has started.
async fn open_in_browser(link: &str, invocation: &Invocation) -> bool {
    let Some(mut browser) = browser::open(link, invocation) else { return false };
    match tokio::time::timeout(BROWSER_TIMEOUT, browser.wait()).await {
        Ok(exit) => exit.is_ok_and(|status| status.success()),
        Err(_still_running) => true,
    }
}
