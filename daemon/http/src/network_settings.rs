//! The proxies and certificates with which a request reaches its server.

use std::path::PathBuf;

use echolot_proto::Caller;
use hyper_util::client::proxy::matcher::Matcher;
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

    /// The origin of the proxy that a request to `url` goes through, if it goes through one.
    pub fn proxy_for(&self, url: &Url) -> Option<String> {
        let proxy = if url.scheme() == "https" { self.https_proxy.as_ref() } else { self.http_proxy.as_ref() }?;
        let bypass = self.no_proxy.as_deref().unwrap_or_default();
        let matcher = Matcher::builder().all("http://any.proxy".to_owned()).no(bypass.to_owned()).build();
        // An address that the matcher cannot read is taken to go through the proxy.
        let is_bypassed = url.origin().ascii_serialization().parse().is_ok_and(|uri| matcher.intercept(&uri).is_none());
        if is_bypassed || bypass == "*" { None } else { Some(proxy_origin(proxy)) }
    }

    /// The origins of all proxies, whatever the address.
    pub fn proxies(&self) -> impl Iterator<Item = String> {
        self.http_proxy.iter().chain(&self.https_proxy).map(|proxy| proxy_origin(proxy))
    }

    /// The file and the folder that take the place of the system's root certificates.
    pub fn root_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.certificate_file.iter().chain(&self.certificate_folder)
    }

    #[must_use]
    pub fn without_proxies(self) -> Self {
        Self { http_proxy: None, https_proxy: None, ..self }
    }
}

/// A proxy's scheme, host and port, without the login that its address may hold.
fn proxy_origin(proxy: &str) -> String {
    let address = if proxy.contains("://") { proxy.to_owned() } else { format!("http://{proxy}") };
    match Url::parse(&address) {
        Ok(url) => format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPort]),
        Err(_) => "at an address that is no URL".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_has_the_proxy_of_its_scheme_unless_its_host_is_bypassed() {
        let settings = NetworkSettings {
            https_proxy: Some("ann:hunter2@proxy.example:3128".into()),
            no_proxy: Some("127.0.0.1,.inside.example".into()),
            ..NetworkSettings::default()
        };
        for (url, expected) in [
            ("https://api.example/a?b", Some("http://proxy.example:3128")),
            ("http://api.example", None),
            ("https://127.0.0.1:8443", None),
            ("https://a.inside.example", None),
        ] {
            assert_eq!(settings.proxy_for(&Url::parse(url).unwrap()).as_deref(), expected, "{url}");
        }
    }
}
