//! The proxies and certificates with which a request reaches its server.

use std::path::PathBuf;

use echolot_proto::Caller;
use url::Url;

use crate::{ClientCertificate, PemFile};

/// The proxies and trusted certificates that a caller's environment names, and what a workspace adds.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct NetworkSettings {
    pub(crate) http_proxy: Option<String>,
    pub(crate) https_proxy: Option<String>,
    pub(crate) no_proxy: Option<String>,
    pub(crate) certificate_file: Option<PathBuf>,
    pub(crate) certificate_folder: Option<PathBuf>,
    pub trusted: Vec<PemFile>,
    pub client_certificate: Option<ClientCertificate>,
}

impl NetworkSettings {
    /// Reads the variables as curl does, which ignores an upper-case `HTTP_PROXY`.
    pub fn of(caller: &Caller) -> Self {
        let first_set = |names: &[&str]| names.iter().find_map(|name| caller.variable(name)).map(str::to_owned);
        Self {
            http_proxy: first_set(&["http_proxy", "all_proxy", "ALL_PROXY"]),
            https_proxy: first_set(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]),
            no_proxy: first_set(&["no_proxy", "NO_PROXY"]),
            certificate_file: caller.variable("SSL_CERT_FILE").map(|path| caller.resolve(path)),
            certificate_folder: caller.variable("SSL_CERT_DIR").map(|path| caller.resolve(path)),
            ..Self::default()
        }
    }

    /// Puts a workspace's proxy in the place of the environment's. `bypass` is written like `NO_PROXY`.
    #[must_use]
    pub fn with_proxy(self, proxy: &Url, bypass: String) -> Self {
        Self {
            http_proxy: Some(proxy.to_string()),
            https_proxy: Some(proxy.to_string()),
            no_proxy: Some(bypass),
            ..self
        }
    }

    #[must_use]
    pub fn without_proxies(self) -> Self {
        Self { http_proxy: None, https_proxy: None, ..self }
    }
}
