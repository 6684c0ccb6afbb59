//! Builds HTTP clients, and keeps them so that their connections are used again.

use std::collections::HashMap;
use std::sync::Mutex;

use echolot_proto::{Code, Error, Result, VERSION, lock};
use reqwest::{Certificate, Client, NoProxy, Proxy};
use url::Url;

use crate::{NetworkSettings, root_cause};

const MAX_CLIENTS: usize = 64;

/// Keeps one client, and so one pool of open connections, for each way of connecting.
#[derive(Default)]
pub struct ClientCache(Mutex<HashMap<ClientKey, Client>>);

impl ClientCache {
    /// Returns a client for URLs of the same scheme as `url`. The client follows no redirect and retries nothing.
    pub fn for_url(&self, url: &Url, options: &ClientOptions) -> Result<Client> {
        let proxy_has_tls = options.network.http_proxy.as_ref().is_some_and(|proxy| proxy.starts_with("https:"));
        let key = ClientKey { options: options.clone(), needs_roots: url.scheme() == "https" || proxy_has_tls };
        let mut clients = lock(&self.0);
        if let Some(client) = clients.get(&key) {
            return Ok(client.clone());
        }
        if clients.len() >= MAX_CLIENTS {
            clients.clear();
        }
        let client = build_client(&key)?;
        clients.insert(key, client.clone());
        Ok(client)
    }

    /// Closes the connections that no request is using.
    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}

/// The settings of a request that belong to its client, and so to the connections that it may share.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ClientOptions {
    pub network: NetworkSettings,
    pub verify_tls: bool,
    pub decompress: bool,
    pub protocol: HttpVersion,
}

impl ClientOptions {
    pub fn new(network: NetworkSettings) -> Self {
        Self { network, verify_tls: true, decompress: true, protocol: HttpVersion::Negotiated }
    }
}

/// The version of HTTP that a client speaks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum HttpVersion {
    Negotiated,
    Http1,
    Http2,
}

#[derive(PartialEq, Eq, Hash)]
struct ClientKey {
    options: ClientOptions,
    /// Loading root certificates takes longer than a whole request on loopback, so plain HTTP does without them.
    needs_roots: bool,
}

fn build_client(ClientKey { options, needs_roots }: &ClientKey) -> Result<Client> {
    // Installing fails only when a provider is installed already.
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let network = &options.network;
    let mut builder = Client::builder()
        .user_agent(format!("echolot/{VERSION}"))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .tls_danger_accept_invalid_certs(!options.verify_tls)
        .no_proxy();
    for proxy in proxies(network)? {
        builder = builder.proxy(proxy);
    }
    let mut trusted = Vec::new();
    for file in &network.trusted {
        trusted.extend(file.certificates()?);
    }
    if let Some(certificate) = &network.client_certificate {
        builder = builder.identity(certificate.identity()?);
    }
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
        HttpVersion::Negotiated => builder,
        HttpVersion::Http1 => builder.http1_only(),
        HttpVersion::Http2 => builder.http2_prior_knowledge(),
    };
    builder.build().map_err(|cause| {
        let hint = match network.client_certificate {
            Some(_) => "Check that the `key` of [[certificates]] belongs to its `certificate`.",
            None => "Install the system's CA certificates, or name a PEM file in SSL_CERT_FILE.",
        };
        Error::new(Code::Network, format!("Could not set up TLS: {}.", root_cause(&cause))).hint(hint)
    })
}

fn proxies(network: &NetworkSettings) -> Result<Vec<Proxy>> {
    let mut proxies = Vec::new();
    let bypass = network.no_proxy.as_deref();
    if bypass == Some("*") {
        return Ok(proxies);
    }
    // The cause is left out, since it would quote the proxy's password.
    let not_a_url = |_| {
        Error::new(Code::Network, "A proxy variable does not hold a URL.")
            .hint("Check http_proxy, HTTPS_PROXY and ALL_PROXY.")
    };
    let bypass = bypass.and_then(NoProxy::from_string);
    if let Some(url) = &network.http_proxy {
        proxies.push(Proxy::http(url).map_err(not_a_url)?.no_proxy(bypass.clone()));
    }
    if let Some(url) = &network.https_proxy {
        proxies.push(Proxy::https(url).map_err(not_a_url)?.no_proxy(bypass));
    }
    Ok(proxies)
}

/// Loads the root certificates that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
fn named_roots(network: &NetworkSettings) -> Vec<Certificate> {
    let file = network.certificate_file.as_deref();
    let folder = network.certificate_folder.as_deref();
    let found = rustls_native_certs::load_certs_from_paths(file, folder).certs;
    // One certificate that rustls cannot read must not spoil the rest.
    let readable = found.iter().filter(|der| rustls::RootCertStore::empty().add((*der).clone()).is_ok());
    readable.filter_map(|der| Certificate::from_der(der).ok()).collect()
}
