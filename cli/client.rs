//! A connection to a host: the daemon if it runs, or else the same code inside this process.

use std::io;
use std::sync::LazyLock;
use std::time::Duration;

use echolot_proto::hello::{Hello, PROTOCOL, Role};
use echolot_proto::serve::Serving;
use echolot_proto::wire::{self, Frame};
use echolot_proto::{Code, Error, Method, Result};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::invocation::Invocation;
use crate::output;

const HELLO_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Client {
    pub stream: BufReader<UnixStream>,
    pub is_daemon: bool,
    /// Set for the `mcp` role.
    pub serving: Option<Serving>,
    interrupted: CancellationToken,
    next_id: u64,
    asides: (mpsc::UnboundedSender<Frame>, mpsc::UnboundedReceiver<Frame>),
}

/// Makes calls while another one streams. Their answers are not waited for.
pub struct Aside(mpsc::UnboundedSender<Frame>);

impl Aside {
    const ID: u64 = 0;

    pub fn call<M: Method>(&self, params: M) -> Result<()> {
        self.0
            .send(Frame::Call { id: Self::ID, method: M::NAME.into(), params: wire::encode(params)? })
            .map_err(|_| lost())
    }
}

impl Client {
    pub async fn control(invocation: &Invocation) -> Result<Self> {
        Self::connect(invocation, Role::Control).await
    }

    /// The daemon starts only reviewed servers, so whatever `is_unreviewed` runs from this process.
    pub async fn for_commands(invocation: &Invocation, is_unreviewed: bool) -> Result<Self> {
        if is_unreviewed { Self::headless(invocation, Role::Control).await } else { Self::control(invocation).await }
    }

    pub async fn connect(invocation: &Invocation, role: Role) -> Result<Self> {
        if !invocation.headless {
            match Self::to_daemon(invocation, role.clone()).await {
                Err(error) if error.code == Code::NoDaemon => {}
                Err(error) if error.code == Code::Declined => output::warn(format_args!("Going headless. {error}")),
                outcome => return outcome,
            }
        }
        Self::headless(invocation, role).await
    }

    pub async fn headless(invocation: &Invocation, role: Role) -> Result<Self> {
        static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| echolot_host::runtime(false));
        let (home, program) = (invocation.home()?, invocation.program.clone());
        let no_socket = |cause| Error::io("make a socket", cause);
        let (ours, hosts) = UnixStream::pair().map_err(no_socket)?;
        {
            let _inside = RUNTIME.as_ref().map_err(Error::internal)?.enter();
            let hosts = hosts.into_std().and_then(UnixStream::from_std).map_err(no_socket)?;
            tokio::spawn(echolot_host::serve_connection(home, program, hosts));
        }
        Self::greet(ours, false, invocation, role).await
    }

    /// Fails with [`Code::NoDaemon`] or [`Code::Declined`] when going headless would help.
    pub async fn to_daemon(invocation: &Invocation, role: Role) -> Result<Self> {
        invocation.refuse_headless()?;
        let socket = invocation.home()?.socket();
        let not_running =
            || Error::new(Code::NoDaemon, "The daemon is not running.").hint("Start it with `echolot daemon start`.");
        let stream = UnixStream::connect(&socket).await.map_err(|_| not_running())?;
        let declined = |what: &str| Error::new(Code::Declined, format!("The daemon at {} {what}.", socket.display()));
        // The hello carries this process's environment, secrets included.
        let Some(peer) = stream.peer_cred().ok().filter(|peer| peer.uid() == rustix::process::geteuid().as_raw())
        else {
            return Err(declined("belongs to another user").hint("Set ECHOLOT_HOME to a folder of your own."));
        };
        match tokio::time::timeout(HELLO_TIMEOUT, Self::greet(stream, true, invocation, role)).await {
            Ok(Err(error)) if !matches!(error.code, Code::OutcomeUnknown | Code::Unsupported) => Err(error),
            Ok(Ok(client)) => Ok(client),
            // It was dying just then.
            Ok(Err(_)) if UnixStream::connect(&socket).await.is_err() => Err(not_running()),
            _ => {
                let process = peer.pid().map_or("its process".to_owned(), |pid| format!("process {pid}"));
                Err(declined("does not answer as it should")
                    .hint(format!("End {process}, and run `echolot daemon start`.")))
            }
        }
    }

    async fn greet(stream: UnixStream, is_daemon: bool, invocation: &Invocation, role: Role) -> Result<Self> {
        let interrupted = invocation.interrupted.clone();
        let asides = mpsc::unbounded_channel();
        let mut client =
            Self { stream: BufReader::new(stream), is_daemon, serving: None, interrupted, next_id: 0, asides };
        client.serving =
            client.call(Hello { protocol: PROTOCOL, role, caller: invocation.caller.clone() }).await?.serving;
        Ok(client)
    }

    pub fn aside(&self) -> Aside {
        Aside(self.asides.0.clone())
    }

    pub async fn call<M: Method>(&mut self, params: M) -> Result<M::Output> {
        self.stream(params, |_| Ok(())).await
    }

    /// After an interrupt, the host is told to cancel, and its answer is still waited for.
    pub async fn stream<M: Method>(
        &mut self,
        params: M,
        mut on_event: impl FnMut(M::Event) -> Result<()>,
    ) -> Result<M::Output> {
        self.next_id += 1;
        let call = Frame::Call { id: self.next_id, method: M::NAME.into(), params: wire::encode(params)? };
        self.stream.write_all(call.into_line().as_bytes()).await.map_err(|_| lost())?;
        let (mut line, mut is_cancelling) = (Vec::new(), false);
        loop {
            tokio::select! {
                read = self.stream.read_until(b'\n', &mut line) => read.map_err(|_| lost())?,
                Some(aside) = self.asides.1.recv(), if !is_cancelling => {
                    self.stream.write_all(aside.into_line().as_bytes()).await.map_err(|_| lost())?;
                    continue;
                }
                () = self.interrupted.cancelled(), if !is_cancelling => {
                    is_cancelling = true;
                    self.stream.shutdown().await.map_err(|_| lost())?;
                    continue;
                }
            };
            match Frame::parse(&std::mem::take(&mut line)).map_err(|_| lost())? {
                Frame::Event { event, .. } => on_event(wire::decode(event)?)?,
                Frame::Answer { id: Some(Aside::ID), .. } => {}
                Frame::Answer { outcome, .. } => return wire::decode(outcome?),
                Frame::Call { .. } => {}
            }
        }
    }
}

pub fn lost() -> Error {
    Error::new(Code::OutcomeUnknown, "The connection to the daemon was lost, so the outcome is unknown.")
        .hint("Nothing was repeated. Check on the server before you send anything again.")
}
