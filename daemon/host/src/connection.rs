//! One connection on the socket: its hello, then control calls or an agent's MCP messages.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use echolot_mcp_server::{AgentServer, IncomingLine};
use echolot_proto::hello::{Hello, PROTOCOL, Role, Versions, Welcome};
use echolot_proto::serve::MAX_MCP_MESSAGE;
use echolot_proto::wire::{self, Frame, MAX_FRAME};
use echolot_proto::{Caller, Code, Error, Method, Result, VERSION};
use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tracing::{Instrument, Span};

use crate::host::Host;
use crate::lines::{lines, parse_frame, read_line};
use crate::{agent, control, log};

const HELLO_TIMEOUT: Duration = Duration::from_secs(10);
/// How many lines may wait to be written. With a bound, a slow reader slows its own calls down and costs no memory.
const MAX_QUEUED_LINES: usize = 16;
/// Lines that wait are written together, up to about this many bytes, since each write wakes the other side.
const MAX_JOINED_BYTES: usize = 32 << 10;

/// Serves a connection until it has ended, and all its answers are written.
pub(crate) async fn serve(host: Arc<Host>, stream: impl AsyncRead + AsyncWrite + Send) {
    let (reader, writer) = tokio::io::split(stream);
    let (outgoing, queue) = mpsc::channel(MAX_QUEUED_LINES);
    let reading = greet_and_serve(host, BufReader::new(reader), outgoing);
    let _ = tokio::join!(reading, write_lines(queue, writer));
}

async fn write_lines(mut queue: mpsc::Receiver<String>, mut writer: impl AsyncWrite + Unpin) -> io::Result<()> {
    while let Some(mut joined) = queue.recv().await {
        while joined.len() < MAX_JOINED_BYTES
            && let Ok(line) = queue.try_recv()
        {
            joined.push_str(&line);
        }
        writer.write_all(joined.as_bytes()).await?;
    }
    writer.shutdown().await
}

/// A connection whose hello was accepted.
struct AcceptedHello {
    welcome: Welcome,
    peer: Peer,
    span: Span,
}

/// Who is at the other end of a connection.
enum Peer {
    Command {
        caller: Arc<Caller>,
        command_line: Vec<String>,
    },
    Agent {
        server: AgentServer,
        /// The address where the agent's shim serves HTTP. No agent can send there for as long as this is kept.
        shielded_listener: Option<Arc<SocketAddr>>,
    },
}

async fn greet_and_serve(host: Arc<Host>, mut reader: impl AsyncBufRead + Unpin, outgoing: mpsc::Sender<String>) {
    let Some(first_line) = read_first_line(&host, &mut reader).await else { return };
    let (id, accepted) = match parse_frame(first_line) {
        Ok(Frame::Call { id, method, params }) if method == Hello::NAME => (Some(id), accept_hello(&host, params)),
        _ => (None, Err(missing_hello())),
    };
    let outcome = match &accepted {
        Ok(accepted) => wire::encode(&accepted.welcome),
        Err(refusal) => Err(refusal.clone()),
    };
    let _ = outgoing.send(Frame::Answer { id, outcome }.into_line()).await;
    match accepted {
        Ok(AcceptedHello { peer, span, .. }) => serve_peer(host, peer, reader, outgoing).instrument(span).await,
        Err(refusal) => {
            tracing::debug!(error = ?refusal.code, "A connection was refused");
            host.idle_cleanup.connection_ended();
        }
    }
}

/// Yields nothing if the line does not come in time, or the daemon stops first.
async fn read_first_line(host: &Host, reader: &mut (impl AsyncBufRead + Unpin)) -> Option<IncomingLine> {
    let reading = tokio::time::timeout(HELLO_TIMEOUT, read_line(reader, MAX_FRAME));
    let in_time = host.stopping.run_until_cancelled(reading).await?;
    in_time.ok()?
}

fn missing_hello() -> Error {
    Error::usage("A connection starts with a hello.").hint("Connect through the `echolot` command.")
}

fn accept_hello(host: &Host, params: Value) -> Result<AcceptedHello> {
    // The versions are read first, since the rest of a hello may look different in another one.
    let versions: Versions = wire::decode(params["protocol"].clone())?;
    let Some(protocol) = versions.newest_shared(PROTOCOL) else {
        let message = format!("The daemon is version {VERSION}, and speaks another protocol.");
        return Err(Error::new(Code::Declined, message).hint("End it, and run `echolot daemon start`."));
    };
    let hello: Hello = wire::decode(params)?;
    let caller = Arc::new(hello.caller);
    if host.is_headless() {
        log::log_to_stderr(&caller)?;
    }

    let role_name = match hello.role {
        Role::Control => "control",
        Role::Mcp(_) => "mcp",
    };
    let span = log::connection_span(role_name, &caller);
    let _entered = span.clone().entered();
    tracing::debug!("The connection opened");

    let mut welcome = Welcome { protocol, version: VERSION.into(), serving: None, heeds_marks: true };
    let peer = match hello.role {
        Role::Control => Peer::Command { caller, command_line: hello.command_line },
        Role::Mcp(options) => {
            let shielded_listener = options.listener.map(|address| host.engine.shield_listener(address));
            let (server, serving) = agent::admit(host, caller, *options)?;
            welcome.serving = Some(serving);
            Peer::Agent { server, shielded_listener }
        }
    };
    Ok(AcceptedHello { welcome, peer, span })
}

async fn serve_peer(host: Arc<Host>, peer: Peer, reader: impl AsyncBufRead + Unpin, outgoing: mpsc::Sender<String>) {
    match peer {
        Peer::Command { caller, command_line } => {
            control::serve(host.clone(), caller, None, command_line, lines(reader, MAX_FRAME), outgoing).await;
            host.idle_cleanup.connection_ended();
        }
        Peer::Agent { server, shielded_listener } => {
            // Over HTTP a message comes wrapped, and the shim has held it to the limit.
            let limit = if shielded_listener.is_some() { MAX_FRAME } else { MAX_MCP_MESSAGE };
            agent::serve(&host, server, lines(reader, limit), outgoing).await;
            host.idle_cleanup.agent_connection_ended();
        }
    }
    tracing::debug!("The connection closed");
}
