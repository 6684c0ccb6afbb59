//! `config.toml` in the state directory. It is read each time an agent connects.

use std::time::Duration;

use echolot_engine::Patience;
use echolot_proto::{Code, Error, Home, Result};
use serde::Deserialize;

const FORMAT_VERSION: u32 = 1;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    echolot: u32,
    pub agents: Agents,
    approvals: Approvals,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Agents {
    pub enabled: bool,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Approvals {
    wait_seconds: u16,
    expire_seconds: u16,
}

impl Default for Agents {
    fn default() -> Self {
        Self { enabled: true }
    }
}

impl Default for Approvals {
    fn default() -> Self {
        // Clients give up on a call near 60 s.
        Self { wait_seconds: 45, expire_seconds: 300 }
    }
}

impl Config {
    pub fn load(home: &Home) -> Result<Self> {
        let file = home.config();
        let text = match std::fs::read_to_string(&file) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(Self::default()),
            read => read.map_err(|cause| Error::io(format_args!("read {}", file.display()), cause))?,
        };
        let invalid = |place: String, cause: &str| {
            Error::new(Code::InvalidFile, format!("{}{place}: {cause}.", file.display()))
                .hint("Correct the file, or remove it.")
        };
        let config: Self = toml::from_str(&text).map_err(|cause| {
            let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            invalid(format!(":{}", 1 + before.matches('\n').count()), cause.message())
        })?;
        if config.echolot > FORMAT_VERSION {
            return Err(invalid(String::new(), "it was written by a newer version of Echolot"));
        }
        Ok(config)
    }

    pub fn patience(&self) -> Patience {
        let seconds = |seconds: u16| Duration::from_secs(seconds.into());
        Patience { call: seconds(self.approvals.wait_seconds), expiry: seconds(self.approvals.expire_seconds) }
    }
}
