//! One connection: its hello, then control calls or an agent's MCP messages.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use echolot_engine::Person;
use echolot_mcp_server::{Line, Server};
use echolot_proto::hello::{Hello, PROTOCOL, Role, Versions, Welcome};
use echolot_proto::serve::MAX_MCP_MESSAGE;
use echolot_proto::wire::{self, Frame, MAX_FRAME};
use echolot_proto::{Caller, Code, Error, Method, Result, VERSION};
use futures_util::{FutureExt, Stream, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{Semaphore, mpsc};
use tokio_util::task::TaskTracker;

use crate::dispatch::{self, Session};
use crate::lines::{lines, read_line};
use crate::{Host, agent};

const HELLO_TIMEOUT: Duration = Duration::from_secs(10);
/// Beyond this, a connection's further calls stay unread until one has ended.
const MAX_CALLS: usize = 64;
/// Lines that wait are written together, up to about this many bytes.
const MAX_JOINED: usize = 32 << 10;
/// How long a command that has just connected gets to make its call when the daemon stops.
const LAST_CALL: Duration = Duration::from_millis(200);

pub(crate) async fn serve(host: Arc<Host>, stream: impl AsyncRead + AsyncWrite + Send) {
    let (reader, mut writer) = tokio::io::split(stream);
    // Bounded, so that a slow reader slows its own calls down and costs no memory.
    let (outgoing, mut queue) = mpsc::channel::<String>(16);
    let writing = async move {
        while let Some(mut lines) = queue.recv().await {
            // Each write wakes the other side.
            while lines.len() < MAX_JOINED
                && let Ok(line) = queue.try_recv()
            {
                lines.push_str(&line);
            }
            writer.write_all(lines.as_bytes()).await?;
        }
        writer.shutdown().await
    };
    let _ = tokio::join!(converse(host, BufReader::new(reader), outgoing), writing);
}

async fn converse(host: Arc<Host>, mut reader: BufReader<impl AsyncRead + Unpin>, outgoing: mpsc::Sender<String>) {
    let first = tokio::time::timeout(HELLO_TIMEOUT, read_line(&mut reader, MAX_FRAME));
    let Some(Ok(Some(first))) = host.stopping.run_until_cancelled(first).await else { return };
    let no_hello = Error::usage("A connection starts with a hello.").hint("Connect through the `echolot` command.");
    let (id, greeted) = match frame(first) {
        Ok(Frame::Call { id, method, params }) if method == Hello::NAME => (Some(id), greet(&host, params)),
        _ => (None, Err(no_hello)),
    };
    let outcome = greeted.as_ref().map_err(Clone::clone).and_then(|(welcome, ..)| wire::encode(welcome));
    let _ = outgoing.send(Frame::Answer { id, outcome }.into_line()).await;
    let is_agent = matches!(greeted, Ok((_, Guest::Agent(..))));
    match greeted {
        Ok((_, Guest::Person(caller))) => control(host.clone(), caller, None, lines(reader, MAX_FRAME), outgoing).await,
        Ok((_, Guest::Agent(server, listener))) => {
            // Over HTTP a message comes wrapped, and the shim has held it to the limit.
            let limit = if listener.is_some() { MAX_FRAME } else { MAX_MCP_MESSAGE };
            agent::serve(&host, server, lines(reader, limit), outgoing).await;
        }
        Err(_) => {}
    }
    host.tidy.connection_ended(is_agent);
}

enum Guest {
    Person(Arc<Caller>),
    /// With the shield of the address where its shim listens.
    Agent(Server, Option<Arc<SocketAddr>>),
}

fn greet(host: &Host, params: serde_json::Value) -> Result<(Welcome, Guest)> {
    // The versions come first: the rest of a hello may look different in another one.
    let protocol = wire::decode::<Versions>(params["protocol"].clone())?.newest_shared(PROTOCOL).ok_or_else(|| {
        Error::new(Code::Declined, format!("The daemon is version {VERSION}, and speaks another protocol."))
            .hint("End it, and run `echolot daemon start`.")
    })?;
    let hello: Hello = wire::decode(params)?;
    let caller = Arc::new(hello.caller);
    let (guest, serving) = match hello.role {
        Role::Control => (Guest::Person(caller), None),
        Role::Mcp(options) => {
            let shield = options.listener.map(|address| host.engine.shield_listener(address));
            let (server, serving) = agent::admit(host, caller, *options)?;
            (Guest::Agent(server, shield), Some(serving))
        }
    };
    Ok((Welcome { protocol, version: VERSION.into(), serving }, guest))
}

/// Calls run side by side. When the connection ends they are cancelled, and get to record what they did.
pub(crate) async fn control(
    host: Arc<Host>,
    caller: Arc<Caller>,
    program: Option<PathBuf>,
    incoming: impl Stream<Item = Line>,
    outgoing: mpsc::Sender<String>,
) {
    let person = Person { engine: host.engine.clone(), caller, cancel: host.stop.child_token() };
    let session = Arc::new(Session { host, person, program });
    let (calls, room) = (TaskTracker::new(), Arc::new(Semaphore::new(MAX_CALLS)));
    let reading = async {
        let mut incoming = std::pin::pin!(incoming);
        while let (Ok(place), Some(line)) = (room.clone().acquire_owned().await, incoming.next().await) {
            match frame(line) {
                Ok(Frame::Call { id, method, params }) => {
                    let answering = dispatch::answer(session.clone(), id, method, params, outgoing.clone());
                    calls.spawn(answering.map(|()| drop(place)));
                }
                Ok(_) => {}
                Err(error) => drop(outgoing.send(Frame::Answer { id: None, outcome: Err(error) }.into_line()).await),
            }
        }
    };
    let drained = async {
        session.host.stopping.cancelled().await;
        tokio::time::sleep(LAST_CALL).await;
        calls.close();
        calls.wait().await;
    };
    tokio::select! {
        () = reading => {}
        () = drained => {}
        () = session.host.stop.cancelled() => {}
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
