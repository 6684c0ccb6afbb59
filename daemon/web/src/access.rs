//! Who may use the page. A link's token works once, and becomes a cookie and a key.
//!
//! A call takes both. A browser sends a cookie to every port of 127.0.0.1, so any local server that it visits gets
//! that. The key is in the page's own storage, which belongs to one port.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use echolot_proto::{Caller, Home};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::host::{PageHost, Visitor};

const FORMAT_VERSION: u32 = 1;
const LINK_LIFETIME: Duration = Duration::from_secs(10 * 60);
pub(crate) const BROWSER_LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// This many of the newest links stay valid, and as many of the newest browsers.
const MAX_VALID: usize = 20;

/// The links and the browsers that are valid.
///
/// The browsers are kept in `page.json` in the state directory, so that an open page goes on after a restart. Of
/// tokens, cookies and keys, only the digests are held.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Access {
    #[serde(rename = "echolot")]
    format_version: u32,
    /// The port that the browsers know. It is 0 if the page has never listened.
    pub port: u16,
    browsers: Vec<KnownBrowser>,
    #[serde(skip)]
    links: Vec<UnusedLink>,
}

impl Access {
    /// Reads `page.json`. A file that cannot be read counts as empty, which only means that `echolot ui` has to be run
    /// again.
    pub fn read(home: &Home) -> Self {
        let bytes = std::fs::read(file_path(home)).unwrap_or_default();
        let mut access = match serde_json::from_slice::<Self>(&bytes) {
            Ok(access) if access.format_version == FORMAT_VERSION => access,
            _ => Self { format_version: FORMAT_VERSION, ..Self::default() },
        };
        access.browsers.retain(|browser| browser.expires > unix_seconds());
        access
    }

    pub fn has_browsers(&self) -> bool {
        !self.browsers.is_empty()
    }

    /// Notes the port that the page listens on. If it is a new one, all browsers are forgotten, since whoever has the
    /// old port now may have been sent their cookies and keys.
    pub fn move_to(&mut self, port: u16, home: &Home) {
        if self.port == port {
            return;
        }
        self.port = port;
        self.browsers.clear();
        self.save(home);
    }

    /// Makes a link, and returns its token.
    pub fn invite(&mut self, caller: &Caller, program: PathBuf, workspace: Option<PathBuf>) -> String {
        let token = random_secret();
        // The page counts as a person at a terminal.
        let caller = Arc::new(Caller { terminal: true, ..caller.clone() });
        let link = UnusedLink { token_digest: digest(&token), made: Instant::now(), caller, program, workspace };
        push_newest(&mut self.links, link);
        token
    }

    /// Uses up the link with this token, if there is one, and from then on knows the browser that brought it.
    pub fn admit(&mut self, token: &str, host: &dyn PageHost) -> Option<Admission> {
        self.links.retain(|link| link.made.elapsed() < LINK_LIFETIME);
        let token_digest = digest(token);
        let index = self.links.iter().position(|link| link.token_digest == token_digest)?;
        let link = self.links.remove(index);

        let cookie = random_secret();
        let key = random_secret();
        let browser = KnownBrowser {
            cookie_digest: digest(&cookie),
            key_digest: digest(&key),
            expires: unix_seconds() + BROWSER_LIFETIME.as_secs(),
            program: link.program,
            directory: link.caller.directory.clone(),
            variables: host.persistable_env(&link.caller),
            caller: Some(link.caller),
        };
        push_newest(&mut self.browsers, browser);
        self.save(host.home());
        Some(Admission { cookie, key, workspace: link.workspace })
    }

    /// Whether a browser has this cookie. That alone does not let it make a call.
    pub fn knows(&self, cookie: &str) -> bool {
        self.find_browser(cookie).is_some()
    }

    /// Whom the browser with this cookie and this key acts as.
    pub fn identify(&self, cookie: &str, key: &str) -> Option<Visitor> {
        let browser = self.find_browser(cookie)?;
        if browser.key_digest != digest(key) {
            return None;
        }
        Some(Visitor { caller: browser.caller(), program: browser.program.clone() })
    }

    /// Finds a browser by its cookie. Digests are compared, so the time that this takes says nothing about a secret.
    fn find_browser(&self, cookie: &str) -> Option<&KnownBrowser> {
        let cookie_digest = digest(cookie);
        self.browsers.iter().find(|browser| browser.cookie_digest == cookie_digest && browser.expires > unix_seconds())
    }

    fn save(&self, home: &Home) {
        if let Err(cause) = self.write_file(home) {
            tracing::warn!("An open page will not outlast a restart: {cause}");
        }
    }

    fn write_file(&self, home: &Home) -> io::Result<()> {
        let mut temporary = tempfile::NamedTempFile::new_in(home.path())?;
        temporary.write_all(&serde_json::to_vec_pretty(self)?)?;
        temporary.persist(file_path(home))?;
        Ok(())
    }
}

/// What a browser gets for a link's token.
pub(crate) struct Admission {
    pub cookie: String,
    pub key: String,
    /// The workspace to show first.
    pub workspace: Option<PathBuf>,
}

/// A link from `echolot ui` that no browser has followed yet.
struct UnusedLink {
    token_digest: String,
    made: Instant,
    caller: Arc<Caller>,
    program: PathBuf,
    workspace: Option<PathBuf>,
}

/// A browser that has followed a link.
#[derive(Serialize, Deserialize)]
struct KnownBrowser {
    #[serde(rename = "cookie")]
    cookie_digest: String,
    #[serde(rename = "key")]
    key_digest: String,
    /// When the browser is forgotten, in seconds since 1970.
    expires: u64,
    program: PathBuf,
    directory: PathBuf,
    /// The caller's process variables that hold no secret.
    variables: BTreeMap<String, String>,
    /// The whole caller, with the secrets of the shell that opened the page. Those end with the daemon.
    #[serde(skip)]
    caller: Option<Arc<Caller>>,
}

impl KnownBrowser {
    /// The caller that opened the page, or after a restart as much of it as was saved.
    fn caller(&self) -> Arc<Caller> {
        if let Some(caller) = &self.caller {
            return caller.clone();
        }
        Arc::new(Caller {
            pid: 0,
            directory: self.directory.clone(),
            environment: self.variables.clone(),
            terminal: true,
        })
    }
}

fn file_path(home: &Home) -> PathBuf {
    home.path().join("page.json")
}

/// Adds an item, and drops the oldest ones beyond [`MAX_VALID`].
fn push_newest<T>(list: &mut Vec<T>, item: T) {
    list.push(item);
    let excess = list.len().saturating_sub(MAX_VALID);
    list.drain(..excess);
}

fn random_secret() -> String {
    hex::encode(rand::random::<[u8; 24]>())
}

fn digest(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

fn unix_seconds() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
