//! The proxy and the certificates for one address. Only the files decide them, and nothing that a call supplied.

use echolot_http::{ClientCertificate, NetworkSettings, PemFile};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::Proxy;
use echolot_workspace::template::{Renderer, Syntax, encode_component};
use echolot_workspace::{MANIFEST, read_named};
use url::Url;

use crate::auth::credentials::{note_basic, render_credential};
use crate::scope::Scope;
use crate::scope::remedies::remedy_for_variable;

/// The proxy and the certificates for a request to `url`: the caller's, with what the workspace sets over them.
pub fn network_for(scope: &Scope, url: &Url) -> Result<NetworkSettings> {
    let manifest = &scope.workspace.manifest.value;
    let of_caller = NetworkSettings::of(&scope.caller);
    if url.scheme() == "stdio" || (manifest.certificates.is_empty() && matches!(manifest.proxy, Proxy::Environment)) {
        return Ok(of_caller);
    }
    scope.open_keyring();
    let variables = scope.without_call().variables(None);
    let remedy = |name: &str| remedy_for_variable(scope, name, &variables);
    let mut renderer = Renderer::new(&variables, &remedy);
    let network = with_proxy(of_caller, &manifest.proxy, &mut renderer)
        .and_then(|network| with_certificates(network, scope, url, &mut renderer));
    // An error may quote what was rendered, so the secrets in it must be known first.
    scope.redactor(&renderer.secrets)?;
    network
}

fn with_proxy(network: NetworkSettings, proxy: &Proxy, renderer: &mut Renderer) -> Result<NetworkSettings> {
    let Proxy::Manual { url, username, password, bypass } = proxy else {
        return Ok(if matches!(proxy, Proxy::None) { network.without_proxies() } else { network });
    };
    let typed = renderer.render(url.trim(), Syntax::Text)?;
    let mut url = parse_proxy_url(typed)?;
    let username = renderer.render(username, Syntax::Text)?;
    let first_use = renderer.secrets.len();
    if !username.is_empty() {
        let password = render_credential(renderer, password, MANIFEST)?;
        note_basic(renderer, &format!("{username}:{password}"), first_use);
        // These fail only for a URL without a host.
        let _ = url.set_username(&encode_component(&username));
        let _ = url.set_password(Some(&encode_component(&password)));
    }
    let bypass = renderer.render(&bypass.join(","), Syntax::Text)?;
    Ok(network.with_proxy(&url, bypass.replace("*.", ".")))
}

/// Reads a proxy's address. The error does not quote it, since it may hold a password.
pub fn parse_proxy_url(typed: String) -> Result<Url> {
    let with_scheme = if typed.contains("://") { typed } else { format!("http://{typed}") };
    match Url::parse(&with_scheme) {
        Ok(url) if url.has_host() && matches!(url.scheme(), "http" | "https" | "socks5" | "socks5h") => Ok(url),
        _ => {
            Err(Error::new(Code::InvalidFile, format!("The `url` of [proxy] in {MANIFEST} is not a proxy's address."))
                .hint("Write it as http://proxy.example.com:3128, or with https:// or socks5://."))
        }
    }
}

/// Adds the workspace's certificates. Every entry for the host adds its trust, and the first with a client certificate
/// gives that.
fn with_certificates(
    mut network: NetworkSettings,
    scope: &Scope,
    url: &Url,
    renderer: &mut Renderer,
) -> Result<NetworkSettings> {
    if url.scheme() != "https" {
        return Ok(network);
    }
    let host = url.host_str().unwrap_or_default();
    let port = url.port_or_known_default().unwrap_or_default();
    let entries = &scope.workspace.manifest.value.certificates;
    for entry in entries.iter().filter(|entry| entry.is_for(host, port)) {
        for file in &entry.trust {
            network.trusted.push(read_pem(scope, file, renderer)?);
        }
        if network.client_certificate.is_none()
            && let Some(file) = &entry.certificate
        {
            network.client_certificate = Some(ClientCertificate {
                certificate: read_pem(scope, file, renderer)?,
                key: read_pem(scope, entry.key.as_ref().unwrap_or(file), renderer)?,
                passphrase: render_credential(renderer, &entry.passphrase, MANIFEST)?,
            });
        }
    }
    Ok(network)
}

/// Reads the PEM file that `template` names. The file may lie outside the workspace, as a key should.
fn read_pem(scope: &Scope, template: &str, renderer: &mut Renderer) -> Result<PemFile> {
    let name = renderer.render(template, Syntax::Text)?;
    let path = scope.workspace.root.path().join(scope.expand_home(&name));
    let text = read_named(&path).map_err(|cause| {
        Error::new(Code::InvalidFile, format!("`{name}` of [[certificates]] cannot be read: {cause}."))
            .hint("Name a PEM file, relative to the workspace. Convert a .p12 file with `openssl pkcs12`.")
    })?;
    Ok(PemFile { name, text })
}
