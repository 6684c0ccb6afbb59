//! `mcp serve`: passes a client's messages to a host and the answers back, and outlives any one host.
//!
//! When the daemon goes, the shim fails what may have arrived there, and carries on with a host inside this process.
//! When a daemon is back, it moves there between two calls. Each host gets the snapshot that the last ones left.

mod envelope;
mod hosts;
mod http;
mod input;
mod link;
mod stdio;

use std::net::SocketAddr;
use std::time::Duration;

use echolot_proto::Result;
use echolot_proto::serve::{Notice, ServeOptions};
use echolot_proto::text::visible_line;
use serde_json::json;

use crate::invocation::Invocation;
use crate::{output, render};
use hosts::Hosts;
use link::Link;

/// How often a headless shim looks for the daemon. It also does before each call.
const LOOK_INTERVAL: Duration = Duration::from_secs(1);

/// The client's side of the shim.
trait Front {
    type Message: AsRef<[u8]>;

    /// What to write to the host next. `None` when the client has gone. Nothing is lost if this is dropped.
    async fn next(&mut self) -> Option<Self::Message>;
    /// From here on, the message may have arrived.
    fn note_sent(&mut self, message: Self::Message);
    fn deliver(&mut self, line: &[u8]) -> Result<()>;
    /// Whether an answer is due. A subscription does not count.
    fn is_busy(&self) -> bool;
    /// Answers the calls that may have had an effect with "outcome unknown", and counts them.
    fn fail_open_calls(&mut self) -> Result<usize>;
    /// What a new host needs to stand in for the last: the handshake, subscriptions, and open requests that only read.
    fn replay(&mut self) -> Vec<u8>;
}

/// `address` is set for HTTP.
pub async fn run(mut options: ServeOptions, address: Option<SocketAddr>, invocation: &Invocation) -> Result<()> {
    let listener = match address {
        Some(address) => Some(http::Listener::bind(address, &invocation.caller).await?),
        None => None,
    };
    options.listener = listener.as_ref().map(|listener| listener.address);
    let policy = options.policy;
    let mut hosts = Hosts::new(options, invocation);
    let link = hosts.connect().await?;
    let http = listener.as_ref().map(|listener| (listener.url(), listener.token.as_str()));
    let mut warnings = link.serving.warnings.clone();
    if address.is_some_and(|address| !address.ip().is_loopback()) {
        warnings.push(
            "Other machines can connect, and traffic is not encrypted: whoever sees it can read the token.".into(),
        );
    }
    let ((url, token), name) = (http.clone().unzip(), &link.serving.workspace);
    let facts = json!({
        "url": url, "token": token, "workspace": name, "policy": policy, "daemon": link.is_daemon, "warnings": warnings,
    });
    output::report(invocation.json, &facts, render::serve::banner(name, policy, link.is_daemon, http, &warnings));
    let interrupted = &invocation.interrupted;
    match listener {
        Some(listener) => Shim { front: listener.serve(), link, hosts }.run(interrupted.cancelled()).await,
        None => Shim { front: stdio::Stdio::new(), link, hosts }.run(interrupted.cancelled()).await,
    }
}

struct Shim<'a, F> {
    front: F,
    link: Link,
    hosts: Hosts<'a>,
}

impl<F: Front> Shim<'_, F> {
    async fn run(mut self, interrupted: impl Future<Output = ()>) -> Result<()> {
        let mut interrupted = std::pin::pin!(interrupted);
        loop {
            if self.link.is_leaving && !self.front.is_busy() {
                self.replace_host().await?;
            }
            tokio::select! {
                biased;
                () = &mut interrupted => break,
                line = self.link.receive() => match line {
                    Some(line) => self.take(&line)?,
                    None => self.replace_host().await?,
                },
                message = self.front.next(), if !self.link.is_leaving => match message {
                    Some(message) => self.pass_on(message).await?,
                    None => break,
                },
                () = tokio::time::sleep(LOOK_INTERVAL), if self.could_move() => self.move_to_daemon().await,
            }
        }
        // The host then withdraws its questions, finishes what is under way, and closes its side.
        self.link.shut_down().await;
        self.take_the_rest().await?;
        self.front.fail_open_calls().map(drop)
    }

    async fn pass_on(&mut self, message: F::Message) -> Result<()> {
        if self.could_move() {
            self.move_to_daemon().await;
        }
        // A line that could not be written whole has not arrived, so the next host may have it.
        while !self.link.send(message.as_ref()).await {
            self.take_the_rest().await?;
            self.replace_host().await?;
        }
        self.front.note_sent(message);
        Ok(())
    }

    fn take(&mut self, line: &[u8]) -> Result<()> {
        match Notice::parse(line) {
            None => return self.front.deliver(line),
            Some(Some(Notice::Keep(parts))) => self.hosts.keep(parts),
            Some(Some(Notice::Log(message))) => output::note(visible_line(&message)),
            Some(Some(Notice::Leaving(reason))) => {
                output::note(visible_line(&reason));
                self.link.is_leaving = true;
            }
            Some(None) => {}
        }
        Ok(())
    }

    async fn take_the_rest(&mut self) -> Result<()> {
        while let Some(line) = self.link.receive().await {
            self.take(&line)?;
        }
        Ok(())
    }

    fn could_move(&self) -> bool {
        !self.link.is_daemon && self.hosts.may_use_daemon() && !self.front.is_busy()
    }

    async fn move_to_daemon(&mut self) {
        if let Ok(Some(link)) = self.hosts.daemon().await {
            self.switch_to(link).await;
        }
    }

    async fn replace_host(&mut self) -> Result<()> {
        if self.link.is_leaving && !self.front.is_busy() {
            // A call that had answered "pending" may still be running there, and may capture something.
            self.link.shut_down().await;
            while let Some(line) = self.link.receive().await {
                if Notice::parse(&line).is_some() {
                    self.take(&line)?;
                }
            }
        } else if !self.link.is_leaving {
            output::warn("The connection to the daemon was lost.");
        }
        self.hosts.count_lost(self.front.fail_open_calls()?);
        let link = self.hosts.connect_again().await?;
        self.switch_to(link).await;
        Ok(())
    }

    async fn switch_to(&mut self, link: Link) {
        output::note(render::serve::mode(link.is_daemon));
        self.link = link;
        // If this fails, the next read finds the connection closed.
        self.link.send(&self.front.replay()).await;
    }
}
