//! Finds the shim a host, and keeps the snapshot that goes from one to the next.

use echolot_platform::files::FileStamp;
use echolot_proto::hello::Role;
use echolot_proto::serve::{ServeOptions, Snapshot};
use echolot_proto::{Code, Result};

use super::connection::HostConnection;
use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::output;

/// Connects the shim to one host after another, and gives each what the earlier ones have left.
pub struct HostConnector<'a> {
    invocation: &'a Invocation,
    options: ServeOptions,
    /// The daemon that turned this agent away. It is asked again only once it or its settings have changed.
    declined_by: Option<DaemonFingerprint>,
}

impl<'a> HostConnector<'a> {
    pub fn new(options: ServeOptions, invocation: &'a Invocation) -> Self {
        Self { invocation, options, declined_by: None }
    }

    /// Takes in the parts of the snapshot that the current host has changed.
    pub fn update_snapshot(&mut self, parts: Snapshot) {
        self.options.snapshot.extend(parts);
    }

    /// Counts calls whose outcome is unknown, so that the next host learns of them.
    pub fn add_lost_calls(&mut self, calls: usize) {
        self.options.lost_calls += calls;
    }

    pub fn may_use_daemon(&self) -> bool {
        !self.invocation.headless
    }

    /// Connects to the first host. What is wrong with the workspace or the options ends the command here.
    pub async fn connect(&mut self) -> Result<HostConnection> {
        match self.try_daemon().await? {
            Some(daemon) => Ok(daemon),
            None => self.start_headless().await,
        }
    }

    /// Connects to a later host. Whatever the daemon objects to, a host inside this process gets its chance.
    pub async fn reconnect(&mut self) -> Result<HostConnection> {
        match self.try_daemon().await {
            Ok(Some(daemon)) => Ok(daemon),
            _ => self.start_headless().await,
        }
    }

    /// Connects to the daemon. Returns `None` if there is no daemon that takes this agent.
    pub async fn try_daemon(&mut self) -> Result<Option<HostConnection>> {
        let home = self.invocation.home()?;
        let fingerprint =
            DaemonFingerprint { socket: FileStamp::at(&home.socket()), config: FileStamp::at(&home.config()) };
        if !self.may_use_daemon() || fingerprint.socket.is_none() || self.declined_by == Some(fingerprint) {
            return Ok(None);
        }
        match HostClient::to_daemon(self.invocation, self.role()).await {
            Ok(client) => self.adopt(client).map(Some),
            Err(error) if error.code == Code::NoDaemon => Ok(None),
            Err(error) => {
                self.declined_by = Some(fingerprint);
                if error.code != Code::Declined {
                    return Err(error);
                }
                output::warn(format_args!("Going headless. {error}"));
                Ok(None)
            }
        }
    }

    async fn start_headless(&mut self) -> Result<HostConnection> {
        let client = HostClient::headless(self.invocation, self.role()).await?;
        self.adopt(client)
    }

    fn role(&self) -> Role {
        Role::Mcp(Box::new(self.options.clone()))
    }

    /// Makes a host that has accepted the hello the current one.
    fn adopt(&mut self, client: HostClient) -> Result<HostConnection> {
        // The hello has told this host of the lost calls, so the next must not count them again.
        self.options.lost_calls = 0;
        HostConnection::new(client)
    }
}

/// Changes when the daemon is restarted, or when its `config.toml` is edited.
#[derive(Clone, Copy, PartialEq)]
struct DaemonFingerprint {
    socket: Option<FileStamp>,
    config: Option<FileStamp>,
}
