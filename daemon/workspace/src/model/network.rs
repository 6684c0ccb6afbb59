//! The `[proxy]` and the `[[certificates]]` of `workspace.toml`. Their texts are templates, except for `host`.

use crate::table::TableReader;

/// The proxy that a workspace's requests go through.
#[derive(Clone, Debug, Default)]
pub enum Proxy {
    /// The caller's proxy variables decide.
    #[default]
    Environment,
    None,
    Manual {
        url: String,
        username: String,
        password: String,
        bypass: Vec<String>,
    },
}

/// One entry of `[[certificates]]`: the authorities to trust and the client certificate to show, for some hosts.
#[derive(Clone, Debug)]
pub struct Certificates {
    host: String,
    /// PEM files with authorities to trust beside the usual ones.
    pub trust: Vec<String>,
    pub certificate: Option<String>,
    /// The file of the client certificate's key. Without one, the key is in the certificate's file.
    pub key: Option<String>,
    pub passphrase: String,
}

/// What the `mode` of a `[proxy]` can say.
#[derive(Clone, Copy)]
enum ProxyMode {
    Manual,
    Environment,
    None,
}

const PROXY_MODES: &[(&str, ProxyMode)] = &[
    ("manual", ProxyMode::Manual),
    ("environment", ProxyMode::Environment),
    ("system", ProxyMode::Environment),
    ("none", ProxyMode::None),
];

impl Proxy {
    pub(crate) fn read(table: &mut TableReader) -> Self {
        table.allow(&["username", "password", "bypass"]);
        let implied_mode = if table.has("url") { ProxyMode::Manual } else { ProxyMode::Environment };
        match table.choice("mode", PROXY_MODES).unwrap_or(implied_mode) {
            ProxyMode::Manual => Self::Manual {
                url: table.required_text("url"),
                username: table.text("username").unwrap_or_default(),
                password: table.text("password").unwrap_or_default(),
                bypass: table.texts("bypass").unwrap_or_default(),
            },
            ProxyMode::None => Self::None,
            ProxyMode::Environment => Self::Environment,
        }
    }
}

impl Certificates {
    pub(crate) fn read(table: &mut TableReader) -> Self {
        let host = table.required_text("host").trim().to_lowercase();
        let host = host.trim_start_matches("https://").trim_end_matches('/').to_owned();
        if host.contains(['/', '{', ' ']) {
            let remedy = "Write it as api.example.com, *.example.com or api.example.com:8443, without variables.";
            table.error("host", format!("`{host}` is not a host."), remedy);
        }
        if table.has("key") && !table.has("certificate") {
            table.error("key", "This key has no `certificate`.", "Name the PEM file of the client certificate.");
        }
        Self {
            host,
            trust: table.texts("trust").unwrap_or_default(),
            certificate: table.text("certificate"),
            key: table.text("key"),
            passphrase: table.text("passphrase").unwrap_or_default(),
        }
    }

    /// Whether the entry applies to a host and a port. An entry without a port applies to any.
    pub fn is_for(&self, host: &str, port: u16) -> bool {
        let pattern = self.host.strip_suffix(&format!(":{port}")).unwrap_or(&self.host);
        match pattern.strip_prefix('*') {
            Some(ending) => ending.is_empty() || (ending.starts_with('.') && host.ends_with(ending)),
            None => host == pattern,
        }
    }
}
