//! Finds the shim a host, and keeps the snapshot that goes from one to the next.

use std::os::unix::fs::MetadataExt;

use echolot_proto::hello::Role;
use echolot_proto::serve::{ServeOptions, Snapshot};
use echolot_proto::{Code, Result};

use super::link::Link;
use crate::client::Client;
use crate::invocation::Invocation;
use crate::output;

/// Of the socket and of `config.toml`.
type Stamps = [Option<(u64, i64, i64)>; 2];

pub struct Hosts<'a> {
    invocation: &'a Invocation,
    options: ServeOptions,
    /// A daemon that turned this agent away is asked again only once it or its settings have changed.
    declined: Option<Stamps>,
}

impl<'a> Hosts<'a> {
    pub fn new(options: ServeOptions, invocation: &'a Invocation) -> Self {
        Self { invocation, options, declined: None }
    }

    pub fn keep(&mut self, parts: Snapshot) {
        self.options.snapshot.extend(parts);
    }

    pub fn count_lost(&mut self, calls: usize) {
        self.options.lost_calls += calls;
    }

    pub fn may_use_daemon(&self) -> bool {
        !self.invocation.headless
    }

    /// The first host. What is wrong with the workspace or the options ends the command here.
    pub async fn connect(&mut self) -> Result<Link> {
        match self.daemon().await? {
            Some(link) => Ok(link),
            None => self.headless().await,
        }
    }

    pub async fn connect_again(&mut self) -> Result<Link> {
        match self.daemon().await {
            Ok(Some(link)) => Ok(link),
            _ => self.headless().await,
        }
    }

    /// `None` if there is no daemon that takes this agent.
    pub async fn daemon(&mut self) -> Result<Option<Link>> {
        let home = self.invocation.home()?;
        let stamps = [home.socket(), home.config()].map(|file| file.metadata().ok());
        let stamps = stamps.map(|file| file.map(|it| (it.ino(), it.ctime(), it.ctime_nsec())));
        if !self.may_use_daemon() || stamps[0].is_none() || self.declined == Some(stamps) {
            return Ok(None);
        }
        match Client::to_daemon(self.invocation, self.role()).await {
            Ok(client) => self.link(client).map(Some),
            Err(error) if error.code == Code::NoDaemon => Ok(None),
            Err(error) => {
                self.declined = Some(stamps);
                if error.code != Code::Declined {
                    return Err(error);
                }
                output::warn(format_args!("Going headless. {error}"));
                Ok(None)
            }
        }
    }

    async fn headless(&mut self) -> Result<Link> {
        let client = Client::headless(self.invocation, self.role()).await?;
        self.link(client)
    }

    fn role(&self) -> Role {
        Role::Mcp(Box::new(self.options.clone()))
    }

    fn link(&mut self, client: Client) -> Result<Link> {
        // They are in this host's count now.
        self.options.lost_calls = 0;
        Link::of(client)
    }
}
