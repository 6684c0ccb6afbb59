//! `mcp serve` on stdio: passes the client's lines to a host and the host's lines back.

mod open_calls;

use std::cell::RefCell;

use echolot_proto::hello::Role;
use echolot_proto::serve::{LOG_METHOD, MAX_MCP_MESSAGE, ServeOptions};
use echolot_proto::text::visible_line;
use echolot_proto::{Code, Error, Result};
use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use crate::client::{Client, lost};
use crate::invocation::Invocation;
use crate::{output, render};
use open_calls::OpenCalls;

pub async fn run(options: ServeOptions, invocation: &Invocation) -> Result<()> {
    let policy = options.policy;
    let client = Client::connect(invocation, Role::Mcp(options)).await?;
    let serving = client.serving.ok_or_else(|| Error::internal("the host did not say what it serves"))?;
    output::note(render::serve::banner(&serving, policy, client.is_daemon, None));

    let (from_host, mut to_host) = tokio::io::split(client.stream);
    let open = RefCell::default();
    let mut answering = std::pin::pin!(pass_answers(BufReader::new(from_host), &open));
    let client_has_gone = tokio::select! {
        written = pass_calls(&mut to_host, &open) => written.is_ok(),
        () = invocation.interrupted.cancelled() => true,
        passed = &mut answering => return passed.and_then(|()| host_has_gone(&open.borrow())),
    };
    // The host then withdraws its questions, finishes what is under way, and closes its side.
    let _ = to_host.shutdown().await;
    answering.await?;
    if client_has_gone { Ok(()) } else { host_has_gone(&open.borrow()) }
}

/// Returns at the end of standard input, and fails if the host is gone.
async fn pass_calls(to_host: &mut (impl AsyncWrite + Unpin), open: &RefCell<OpenCalls>) -> std::io::Result<()> {
    let mut stdin = BufReader::with_capacity(1 << 16, tokio::io::stdin());
    loop {
        // A line past the limit goes on in pieces, for the host to refuse.
        let mut line = Vec::new();
        if (&mut stdin).take(MAX_MCP_MESSAGE as u64).read_until(b'\n', &mut line).await.unwrap_or(0) == 0 {
            return Ok(());
        }
        open.borrow_mut().note_sent(&line);
        to_host.write_all(&line).await?;
    }
}

/// Returns when the host closes the connection.
async fn pass_answers(mut from_host: impl AsyncBufRead + Unpin, open: &RefCell<OpenCalls>) -> Result<()> {
    let log_start = format!(r#"{{"method":"{LOG_METHOD}""#);
    loop {
        let mut line = Vec::new();
        if from_host.read_until(b'\n', &mut line).await.is_err() || !line.ends_with(b"\n") {
            return Ok(());
        }
        if line.starts_with(log_start.as_bytes()) {
            let log: Value = serde_json::from_slice(&line).unwrap_or_default();
            output::note(visible_line(log["params"][0].as_str().unwrap_or_default()));
        } else {
            open.borrow_mut().note_received(&line);
            output::print_bytes(&line)?;
        }
    }
}

/// A call that may have arrived is never sent again, so its client is told that nobody knows.
fn host_has_gone(open: &OpenCalls) -> Result<()> {
    open.failures(&lost()).try_for_each(|failure| output::print_json(&failure))?;
    Err(Error::new(Code::NoDaemon, "The daemon stopped, and this server with it.")
        .hint("Reconnect it in your MCP client."))
}
