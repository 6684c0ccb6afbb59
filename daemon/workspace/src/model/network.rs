//! `[proxy]` and `[[certificates]]`. Their texts are templates, except for `host`.

use crate::table::Table;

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

#[derive(Clone, Debug)]
pub struct Certificates {
    host: String,
    /// PEM files with authorities to trust beside the usual ones.
    pub trust: Vec<String>,
    pub certificate: Option<String>,
    /// Without it, the key is in the certificate's file.
    pub key: Option<String>,
    pub passphrase: String,
}

impl Proxy {
    pub(crate) fn read(table: &mut Table) -> Self {
        table.allow(&["username", "password", "bypass"]);
        let has_url = table.has("url");
        let modes = [("manual", "manual"), ("environment", "environment"), ("system", "environment"), ("none", "none")];
        match table.choice("mode", &modes).unwrap_or(if has_url { "manual" } else { "environment" }) {
            "manual" => Self::Manual {
                url: table.required_text("url"),
                username: table.text("username").unwrap_or_default(),
                password: table.text("password").unwrap_or_default(),
                bypass: table.texts("bypass").unwrap_or_default(),
            },
            "none" => Self::None,
            _ => Self::Environment,
        }
    }
}

impl Certificates {
    pub(crate) fn read(table: &mut Table) -> Self {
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

    /// An entry without a port is for any.
    pub fn is_for(&self, host: &str, port: u16) -> bool {
        let pattern = self.host.strip_suffix(&format!(":{port}")).unwrap_or(&self.host);
        match pattern.strip_prefix('*') {
            Some(ending) => ending.is_empty() || (ending.starts_with('.') && host.ends_with(ending)),
            None => host == pattern,
        }
    }
}
