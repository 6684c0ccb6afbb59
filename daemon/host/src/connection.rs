//! One connection: its hello, then control calls or an agent's MCP messages.

use std::sync::Arc;
use std::time::Duration;

use echolot_agents::{Line, Server};
use echolot_engine::{Agent, Person};
use echolot_proto::hello::{Hello, PROTOCOL, Role, Versions, Welcome};
use echolot_proto::serve::{MAX_MCP_MESSAGE, ServeOptions, Serving};
use echolot_proto::wire::{self, Frame, MAX_FRAME};
use echolot_proto::{Caller, Code, Error, Method, Result, VERSION};
use futures_util::{Stream, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio_util::task::TaskTracker;

use crate::Host;
use crate::config::Config;
use crate::dispatch::{self, Session};
use crate::lines::{lines, read_line};

const HELLO_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HELLO: usize = 4 << 20;

pub(crate) async fn serve(host: Arc<Host>, stream: impl AsyncRead + AsyncWrite + Send) {
    let (reader, mut writer) = tokio::io::split(stream);
    // Bounded, so that a slow reader slows its own calls down and costs no memory.
    let (outgoing, mut queue) = mpsc::channel::<String>(16);
    let writing = async move {
        while let Some(line) = queue.recv().await {
            writer.write_all(line.as_bytes()).await?;
        }
        writer.shutdown().await
    };
    let _ = tokio::join!(converse(host, BufReader::new(reader), outgoing), writing);
}

async fn converse(host: Arc<Host>, mut reader: BufReader<impl AsyncRead + Unpin>, outgoing: mpsc::Sender<String>) {
    let first = host.stop.run_until_cancelled(tokio::time::timeout(HELLO_TIMEOUT, read_line(&mut reader, MAX_HELLO)));
    let Some(Ok(Some(first))) = first.await else { return };
    let (id, greeted) = match frame(first) {
        Ok(Frame::Call { id, method, params }) if method == Hello::NAME => (Some(id), greet(&host, params)),
        _ => (
            None,
            Err(Error::usage("A connection starts with a hello.").hint("Connect through the `echolot` command.")),
        ),
    };
    let outcome = greeted.as_ref().map_err(Clone::clone).and_then(|(welcome, ..)| wire::encode(welcome));
    let _ = outgoing.send(Frame::Answer { id, outcome }.into_line()).await;
    let stopped = host.stop.clone().cancelled_owned();
    match greeted {
        Ok((_, caller, None)) => control(host, caller, lines(reader, MAX_FRAME).take_until(stopped), outgoing).await,
        Ok((_, _, Some(server))) => {
            server.serve_lines(lines(reader, MAX_MCP_MESSAGE).take_until(stopped), outgoing).await;
            server.close().await;
        }
        Err(_) => {}
    }
}

fn greet(host: &Host, params: serde_json::Value) -> Result<(Welcome, Arc<Caller>, Option<Server>)> {
    // The versions come first: the rest of a hello may look different in another one.
    let protocol = wire::decode::<Versions>(params["protocol"].clone())?.newest_shared(PROTOCOL).ok_or_else(|| {
        Error::new(Code::Declined, format!("The daemon is version {VERSION}, and speaks another protocol."))
            .hint("End it, and run `echolot daemon start`.")
    })?;
    let hello: Hello = wire::decode(params)?;
    let caller = Arc::new(hello.caller);
    let (server, serving) = match hello.role {
        Role::Control => (None, None),
        Role::Mcp(options) => Some(admit_agent(host, caller.clone(), options)?).unzip(),
    };
    Ok((Welcome { protocol, version: VERSION.into(), serving }, caller, server))
}

pub(crate) fn admit_agent(host: &Host, caller: Arc<Caller>, options: ServeOptions) -> Result<(Server, Serving)> {
    let declined = |error: Error| Error { code: Code::Declined, ..error };
    let config = if host.is_daemon() { Config::load(&host.home).map_err(declined)? } else { Config::default() };
    if !config.agents.enabled {
        return Err(Error::new(
            Code::Declined,
            format!("{} turns agents off in the daemon.", host.home.config().display()),
        ));
    }
    let (agent, serving) = Agent::connect(&host.engine, caller, options, config.patience())?;
    Ok((Server::new(agent), serving))
}

/// Calls run side by side. When the connection ends they are cancelled, and get to record what they did.
async fn control(
    host: Arc<Host>,
    caller: Arc<Caller>,
    incoming: impl Stream<Item = Line>,
    outgoing: mpsc::Sender<String>,
) {
    let person = Person { engine: host.engine.clone(), caller, cancel: host.stop.child_token() };
    let session = Arc::new(Session { host, person });
    let calls = TaskTracker::new();
    let mut incoming = std::pin::pin!(incoming);
    while let Some(line) = incoming.next().await {
        match frame(line) {
            Ok(Frame::Call { id, method, params }) => {
                calls.spawn(dispatch::answer(session.clone(), id, method, params, outgoing.clone()));
            }
            Ok(_) => {}
            Err(error) => drop(outgoing.send(Frame::Answer { id: None, outcome: Err(error) }.into_line()).await),
        }
    }
    session.person.cancel.cancel();
    calls.close();
    calls.wait().await;
}

fn frame(line: Line) -> Result<Frame> {
    match line {
        Line::Whole(line) => Frame::parse(&line),
        Line::TooLong(_) => {
            Err(Error::new(Code::Limit, format!("A message is longer than the limit of {} MiB.", MAX_FRAME >> 20)))
        }
    }
}
