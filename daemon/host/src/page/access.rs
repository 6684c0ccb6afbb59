//! Who may use the page. A link's token works once, and becomes a cookie and a key.
//!
//! It takes both. A browser sends a cookie to every port of 127.0.0.1, so any local server that it visits gets that.
//! The key is in the page's own storage, which belongs to one port.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use echolot_engine::lasting_variables;
use echolot_proto::{Caller, Home};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const FORMAT_VERSION: u32 = 1;
const LINK_LIFETIME: Duration = Duration::from_secs(10 * 60);
pub(super) const SESSION_LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// Of links and of browsers. The oldest makes room.
const MAX_EACH: usize = 20;

/// `page.json` in the state directory, so that an open page goes on after a restart. It holds only digests.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Access {
    echolot: u32,
    pub port: u16,
    browsers: Vec<Browser>,
    #[serde(skip)]
    links: Vec<Link>,
}

#[derive(Serialize, Deserialize)]
struct Browser {
    cookie: String,
    key: String,
    /// In seconds since 1970.
    expires: u64,
    program: PathBuf,
    directory: PathBuf,
    variables: BTreeMap<String, String>,
    /// With the secrets of the shell that opened the page. Those end with the daemon.
    #[serde(skip)]
    caller: Option<Arc<Caller>>,
}

struct Link {
    token: String,
    made: Instant,
    caller: Arc<Caller>,
    program: PathBuf,
    workspace: Option<PathBuf>,
}

pub(super) struct Admitted {
    pub cookie: String,
    pub key: String,
    pub workspace: Option<PathBuf>,
}

impl Access {
    /// What cannot be read only means that `echolot ui` has to be run again.
    pub fn read(home: &Home) -> Self {
        let bytes = std::fs::read(file(home)).unwrap_or_default();
        let read = serde_json::from_slice::<Self>(&bytes).ok().filter(|access| access.echolot == FORMAT_VERSION);
        let mut access = read.unwrap_or(Self { echolot: FORMAT_VERSION, ..Self::default() });
        access.browsers.retain(|browser| browser.expires > now());
        access
    }

    pub fn has_browsers(&self) -> bool {
        !self.browsers.is_empty()
    }

    /// Whoever has the old port now may have been sent their cookies and keys.
    pub fn move_to(&mut self, port: u16, home: &Home) {
        if std::mem::replace(&mut self.port, port) != port {
            self.browsers.clear();
            self.write(home);
        }
    }

    /// Returns the link's token.
    pub fn invite(&mut self, caller: &Caller, program: PathBuf, workspace: Option<PathBuf>) -> String {
        // The page counts as a person at a terminal.
        let (token, caller) = (secret(), Arc::new(Caller { terminal: true, ..caller.clone() }));
        push(&mut self.links, Link { token: digest(&token), made: Instant::now(), caller, program, workspace });
        token
    }

    pub fn admit(&mut self, token: &str, home: &Home) -> Option<Admitted> {
        self.links.retain(|link| link.made.elapsed() < LINK_LIFETIME);
        let index = self.links.iter().position(|link| link.token == digest(token))?;
        let (Link { caller, program, workspace, .. }, cookie, key) = (self.links.remove(index), secret(), secret());
        let browser = Browser {
            cookie: digest(&cookie),
            key: digest(&key),
            expires: now() + SESSION_LIFETIME.as_secs(),
            program,
            directory: caller.directory.clone(),
            variables: lasting_variables(&caller),
            caller: Some(caller),
        };
        push(&mut self.browsers, browser);
        self.write(home);
        Some(Admitted { cookie, key, workspace })
    }

    pub fn knows(&self, cookie: &str) -> bool {
        self.browser(cookie).is_some()
    }

    /// As whom the browser acts, and the binary that opened it.
    pub fn identify(&self, cookie: &str, key: &str) -> Option<(Arc<Caller>, PathBuf)> {
        let browser = self.browser(cookie).filter(|browser| browser.key == digest(key))?;
        let (directory, environment) = (browser.directory.clone(), browser.variables.clone());
        let after_restart = || Arc::new(Caller { pid: 0, directory, environment, terminal: true });
        Some((browser.caller.clone().unwrap_or_else(after_restart), browser.program.clone()))
    }

    /// Digests are compared, so the time that it takes says nothing about a secret.
    fn browser(&self, cookie: &str) -> Option<&Browser> {
        self.browsers.iter().find(|browser| browser.cookie == digest(cookie) && browser.expires > now())
    }

    fn write(&self, home: &Home) {
        let written = || -> std::io::Result<()> {
            let mut temporary = tempfile::NamedTempFile::new_in(home.path())?;
            temporary.write_all(&serde_json::to_vec_pretty(self)?)?;
            Ok(temporary.persist(file(home)).map(drop)?)
        };
        written().unwrap_or_else(|cause| tracing::warn!("An open page will not outlast a restart: {cause}"));
    }
}

fn file(home: &Home) -> PathBuf {
    home.path().join("page.json")
}

fn push<T>(list: &mut Vec<T>, item: T) {
    list.drain(..list.len().saturating_sub(MAX_EACH - 1));
    list.push(item);
}

fn secret() -> String {
    hex::encode(rand::random::<[u8; 24]>())
}

fn digest(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
