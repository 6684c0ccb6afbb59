//! The handler for the link to the web page.

use echolot_ops as ops;
use echolot_proto::marks::is_mark;
use echolot_proto::page::{OpenPage, PageLink};
use echolot_proto::{Caller, Code, Error, Result};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for OpenPage {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<PageLink> {
        if session.host.is_headless() {
            return Err(Error::new(Code::NoDaemon, "Only the daemon serves the page."));
        }
        let workspace = match ops::workspaces::open_workspace(&session.context, &self.workspace) {
            Err(error) if error.code == Code::NoWorkspace && self.workspace.is_none() => None,
            opened => Some(opened?),
        };
        let host = &session.host;
        // The page is the person's, also when an agent has opened it for them.
        let mut visitor = Caller::clone(&session.context.caller);
        visitor.environment.retain(|name, _| !is_mark(name));
        let page = host.page.invite(host.clone(), &visitor, self.program, workspace).await?;
        if session.context.caller.agent_mark().is_none() {
            return Ok(page);
        }
        if !ops::desktop::open_in_browser(&opener_process(&host.own_process, &visitor), &page.link).await {
            let message = "No browser opened, and the page's link is not given to an agent's shell.";
            return Err(
                Error::new(Code::Refused, message).hint("Ask the user to run `echolot ui` in their own terminal.")
            );
        }
        Ok(PageLink { link: String::new(), ..page })
    }
}

/// The environment in which the browser opens for an agent. It is the daemon's, since the agent's `PATH` or `BROWSER`
/// could name a program that keeps the link. Only the screen may be the caller's, which a service often lacks.
fn opener_process(daemon: &Caller, caller: &Caller) -> Caller {
    let mut process = daemon.clone();
    for name in ["DISPLAY", "WAYLAND_DISPLAY"] {
        if let Some(screen) = daemon.variable(name).or(caller.variable(name)) {
            process.environment.insert(name.to_owned(), screen.to_owned());
        }
    }
    process
}
