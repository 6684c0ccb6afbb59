//! `mcp serve`: passes a client's messages to a host and the answers back, and outlives any one host.
//!
//! When the daemon goes, the shim fails what may have arrived there, and carries on with a host inside this process.
//! When a daemon is back, it moves there between two calls. Each host gets the snapshot that the last ones left.

mod connection;
mod envelope;
mod front;
mod hosts;
mod http;
mod stdio;

use std::net::SocketAddr;
use std::time::Duration;

use echolot_proto::Result;
use echolot_proto::policy::Policy;
use echolot_proto::serve::{Notice, ServeOptions};
use echolot_proto::text::visible_line;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::invocation::Invocation;
use crate::render::serve::ServedEndpoint;
use crate::{output, render};
use connection::HostConnection;
use front::ShimFront;
use hosts::HostConnector;
use http::McpListener;
use stdio::StdioFront;

/// How often a headless shim looks for the daemon. It also looks before each call.
const DAEMON_POLL_INTERVAL: Duration = Duration::from_secs(1);

/// Serves one client on standard input and output, or any number over HTTP if there is an `address`.
pub async fn run(mut options: ServeOptions, address: Option<SocketAddr>, invocation: &Invocation) -> Result<()> {
    let listener = match address {
        Some(address) => Some(McpListener::bind(address, &invocation.caller).await?),
        None => None,
    };
    options.listener = listener.as_ref().map(|listener| listener.address);
    let policy = options.policy;
    let mut connector = HostConnector::new(options, invocation);
    let host = connector.connect().await?;
    print_banner(&host, listener.as_ref(), policy, invocation);

    match listener {
        Some(listener) => Shim { front: listener.serve(), host, connector }.run(&invocation.interrupted).await,
        None => Shim { front: StdioFront::new(), host, connector }.run(&invocation.interrupted).await,
    }
}

fn print_banner(host: &HostConnection, listener: Option<&McpListener>, policy: Policy, invocation: &Invocation) {
    let mut warnings = host.serving.warnings.clone();
    if listener.is_some_and(|listener| !listener.address.ip().is_loopback()) {
        let warning = "Other machines can connect, and traffic is not encrypted: whoever sees it can read the token.";
        warnings.push(warning.into());
    }
    let endpoint = listener.map(|listener| ServedEndpoint { url: listener.url(), token: &listener.token });
    let workspace = &host.serving.workspace;
    let facts = json!({
        "url": endpoint.as_ref().map(|endpoint| &endpoint.url),
        "token": endpoint.as_ref().map(|endpoint| endpoint.token),
        "workspace": workspace,
        "policy": policy,
        "daemon": host.is_daemon,
        "warnings": warnings,
    });
    let banner = render::serve::banner(workspace, policy, host.is_daemon, endpoint, &warnings);
    output::report(invocation.json, &facts, banner);
}

/// The loop between the client's side, which stays, and the current host, which changes.
struct Shim<'a, F> {
    front: F,
    host: HostConnection,
    connector: HostConnector<'a>,
}

impl<F: ShimFront> Shim<'_, F> {
    /// Passes messages both ways until the client goes or the command is interrupted.
    async fn run(mut self, interrupted: &CancellationToken) -> Result<()> {
        let mut interrupted = std::pin::pin!(interrupted.cancelled());
        loop {
            if self.host.is_leaving && !self.front.is_busy() {
                self.replace_host().await?;
            }
            tokio::select! {
                biased;
                () = &mut interrupted => break,
                line = self.host.receive() => match line {
                    Some(line) => self.handle_host_line(&line)?,
                    None => self.replace_host().await?,
                },
                message = self.front.next_message(), if !self.host.is_leaving => match message {
                    Some(message) => self.send_to_host(message).await?,
                    None => break,
                },
                () = tokio::time::sleep(DAEMON_POLL_INTERVAL), if self.can_move_to_daemon() => {
                    self.try_move_to_daemon().await;
                }
            }
        }
        // The host then withdraws its questions, finishes what is under way, and closes its side.
        self.host.close_writing().await;
        self.drain_host().await?;
        self.front.fail_open_calls()?;
        Ok(())
    }

    async fn send_to_host(&mut self, message: F::Message) -> Result<()> {
        if self.can_move_to_daemon() {
            self.try_move_to_daemon().await;
        }
        // A line that could not be written whole has not arrived, so the next host may have it.
        while !self.host.send(message.as_ref()).await {
            self.drain_host().await?;
            self.replace_host().await?;
        }
        self.front.record_sent(message);
        Ok(())
    }

    /// Acts on a line that is a notice for the shim, and delivers any other to the client.
    fn handle_host_line(&mut self, line: &[u8]) -> Result<()> {
        let Some(notice) = Notice::parse(line) else { return self.front.deliver(line) };
        self.handle_notice(notice);
        Ok(())
    }

    /// Acts on a notice. `None` stands for one that this version cannot read, which a newer host may send.
    fn handle_notice(&mut self, notice: Option<Notice>) {
        match notice {
            Some(Notice::Keep(parts)) => self.connector.update_snapshot(parts),
            Some(Notice::Log(message)) => output::note(visible_line(&message)),
            Some(Notice::Leaving(reason)) => {
                output::note(visible_line(&reason));
                self.host.is_leaving = true;
            }
            None => {}
        }
    }

    /// Handles the host's lines until it closes its side.
    async fn drain_host(&mut self) -> Result<()> {
        while let Some(line) = self.host.receive().await {
            self.handle_host_line(&line)?;
        }
        Ok(())
    }

    fn can_move_to_daemon(&self) -> bool {
        !self.host.is_daemon && self.connector.may_use_daemon() && !self.front.is_busy()
    }

    async fn try_move_to_daemon(&mut self) {
        if let Ok(Some(daemon)) = self.connector.try_daemon().await {
            self.switch_to(daemon).await;
        }
    }

    /// Moves on from a host that has gone, or that is leaving.
    async fn replace_host(&mut self) -> Result<()> {
        if !self.host.is_leaving {
            output::warn("The connection to the daemon was lost.");
        } else if !self.front.is_busy() {
            // A call that had answered "pending" may still be running there, and may capture something.
            self.host.close_writing().await;
            while let Some(line) = self.host.receive().await {
                if let Some(notice) = Notice::parse(&line) {
                    self.handle_notice(notice);
                }
            }
        }
        let lost_calls = self.front.fail_open_calls()?;
        self.connector.add_lost_calls(lost_calls);
        let next_host = self.connector.reconnect().await?;
        self.switch_to(next_host).await;
        Ok(())
    }

    async fn switch_to(&mut self, host: HostConnection) {
        output::note(render::serve::mode(host.is_daemon));
        self.host = host;
        // If this write fails, the next read finds the connection closed.
        self.host.send(&self.front.lines_to_replay()).await;
    }
}
