use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use echolot_proto::{Caller, Code, Error, Result, VERSION, lock};
use reqwest::{Certificate, Client, NoProxy, Proxy};
use url::Url;

use crate::{ClientCertificate, PemFile};

const MAX_CLIENTS: usize = 64;

/// One client, and so one pool of open connections, for each way of connecting.
#[derive(Default)]
pub struct Clients(Mutex<HashMap<(ClientOptions, bool), Client>>);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ClientOptions {
    pub network: Network,
    pub verify_tls: bool,
    pub decompress: bool,
    pub protocol: Protocol,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Protocol {
    Negotiated,
    Http1,
    Http2,
}

/// The proxies and trusted certificates that a caller's environment names, and what a workspace adds.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Network {
    http_proxy: Option<String>,
    https_proxy: Option<String>,
    no_proxy: Option<String>,
    certificate_file: Option<PathBuf>,
    certificate_folder: Option<PathBuf>,
    pub trusted: Vec<PemFile>,
    pub client_certificate: Option<ClientCertificate>,
}

impl Network {
    /// Reads the variables as curl does, which ignores an upper-case `HTTP_PROXY`.
    pub fn of(caller: &Caller) -> Self {
        let first = |names: &[&str]| names.iter().find_map(|name| caller.variable(name)).map(str::to_owned);
        Self {
            http_proxy: first(&["http_proxy", "all_proxy", "ALL_PROXY"]),
            https_proxy: first(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]),
            no_proxy: first(&["no_proxy", "NO_PROXY"]),
            certificate_file: caller.variable("SSL_CERT_FILE").map(|path| caller.resolve(path)),
            certificate_folder: caller.variable("SSL_CERT_DIR").map(|path| caller.resolve(path)),
            ..Self::default()
        }
    }

    /// `bypass` is written like `NO_PROXY`.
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

impl ClientOptions {
    pub fn new(network: Network) -> Self {
        Self { network, verify_tls: true, decompress: true, protocol: Protocol::Negotiated }
    }
}

impl Clients {
    /// Closes the connections that no request is using.
    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    /// A client for URLs of the same scheme as `url`. It follows no redirect and retries nothing.
    pub fn for_url(&self, url: &Url, options: &ClientOptions) -> Result<Client> {
        let proxy_has_tls = options.network.http_proxy.as_ref().is_some_and(|proxy| proxy.starts_with("https:"));
        let key = (options.clone(), url.scheme() == "https" || proxy_has_tls);
        let mut clients = lock(&self.0);
        if let Some(client) = clients.get(&key) {
            return Ok(client.clone());
        }
        if clients.len() >= MAX_CLIENTS {
            clients.clear();
        }
        let client = build(options, key.1)?;
        clients.insert(key, client.clone());
        Ok(client)
    }
}

fn build(options: &ClientOptions, needs_roots: bool) -> Result<Client> {
    // Fails only when it is installed already.
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let network = &options.network;
    let mut builder = Client::builder()
        .user_agent(format!("echolot/{VERSION}"))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .tls_danger_accept_invalid_certs(!options.verify_tls)
        .no_proxy();
    if network.no_proxy.as_deref() != Some("*") {
        let proxies = [network.http_proxy.as_ref().map(Proxy::http), network.https_proxy.as_ref().map(Proxy::https)];
        for proxy in proxies.into_iter().flatten() {
            // The cause is left out, since it would quote the proxy's password.
            let proxy = proxy.map_err(|_| {
                Error::new(Code::Network, "A proxy variable does not hold a URL.")
                    .hint("Check http_proxy, HTTPS_PROXY and ALL_PROXY.")
            })?;
            builder = builder.proxy(proxy.no_proxy(network.no_proxy.as_deref().and_then(NoProxy::from_string)));
        }
    }
    let trusted = network.trusted.iter().map(PemFile::certificates).collect::<Result<Vec<_>>>()?.concat();
    if let Some(certificate) = &network.client_certificate {
        builder = builder.identity(certificate.identity()?);
    }
    // Loading root certificates takes longer than a whole request on loopback, so plain HTTP does without.
    if !needs_roots {
        builder = builder.tls_certs_only([]);
    } else if network.certificate_file.is_some() || network.certificate_folder.is_some() {
        builder = builder.tls_certs_only(named_roots(network).into_iter().chain(trusted));
    } else {
        builder = builder.tls_certs_merge(trusted);
    }
    if !options.decompress {
        builder = builder.no_gzip().no_brotli().no_deflate().no_zstd();
    }
    builder = match options.protocol {
        Protocol::Negotiated => builder,
        Protocol::Http1 => builder.http1_only(),
        Protocol::Http2 => builder.http2_prior_knowledge(),
    };
    builder.build().map_err(|cause| {
        let hint = match network.client_certificate {
            Some(_) => "Check that the `key` of [[certificates]] belongs to its `certificate`.",
            None => "Install the system's CA certificates, or name a PEM file in SSL_CERT_FILE.",
        };
        Error::new(Code::Network, format!("Could not set up TLS: {}.", crate::failure::root_cause(&cause))).hint(hint)
    })
}

fn named_roots(network: &Network) -> Vec<Certificate> {
    let (file, folder) = (network.certificate_file.as_deref(), network.certificate_folder.as_deref());
    let found = rustls_native_certs::load_certs_from_paths(file, folder).certs;
    // One certificate that rustls cannot read must not spoil the rest.
    let readable = found.iter().filter(|der| rustls::RootCertStore::empty().add((*der).clone()).is_ok());
    readable.filter_map(|der| Certificate::from_der(der).ok()).collect()
}
