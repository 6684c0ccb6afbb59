//! The settings that let someone other than a request's server see it: proxies, and what counts as a good certificate.

use std::collections::BTreeSet;

use echolot_auth::digest;
use echolot_http::NetworkSettings;
use echolot_proto::Caller;
use echolot_workspace::model::Proxy;
use echolot_workspace::read_named;
use echolot_workspace::template::{Renderer, Syntax, Variables};
use url::Url;

use crate::address::origin;
use crate::network::parse_proxy_url;
use crate::scope::Scope;

/// One setting that bears on the way to a server.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    /// What people know the setting by.
    pub name: String,
    /// What it does, as a clause.
    pub clause: String,
    /// All that tells it from any other setting.
    pub identity: Vec<String>,
    /// The origin of the proxy, if it is one.
    pub proxy: Option<String>,
    /// The variables that the proxy gets.
    pub variables: BTreeSet<String>,
}

/// The settings on the way to `url`: the workspace's, and with `with_callers` also those of the caller's environment.
///
/// It needs no secret's value, so a setting is the same before and after its secrets are set.
pub fn routes(scope: &Scope, url: &Url, verifies_tls: bool, with_callers: bool) -> Vec<Route> {
    let manifest = &scope.workspace.manifest.value;
    let is_secure = url.scheme() == "https";
    if url.scheme() == "stdio" {
        // A local server inherits the caller's settings, and may send its secrets anywhere.
        return if with_callers { callers_routes(&scope.caller) } else { Vec::new() };
    }
    let mut routes = Vec::new();
    if with_callers {
        let of_caller = NetworkSettings::of(&scope.caller);
        if matches!(manifest.proxy, Proxy::Environment) {
            routes.extend(of_caller.proxy_for(url).map(|proxy| proxy_route(proxy, BTreeSet::new())));
        }
        if is_secure {
            routes.extend(root_routes(&of_caller));
        }
    }
    routes.extend(workspace_proxy(scope, url));
    if is_secure {
        routes.extend(certificate_routes(scope, url));
    }
    if is_secure && !verifies_tls {
        let origin = origin(url);
        let clause = format!("the certificate of {origin} is not checked");
        routes.push(plain_route("verify-tls = false".to_owned(), clause, &["unverified", &origin]));
    }
    routes
}

/// The proxies and the root certificates that a caller's environment names, whatever the address.
pub fn callers_routes(caller: &Caller) -> Vec<Route> {
    let network = NetworkSettings::of(caller);
    network.proxies().map(|proxy| proxy_route(proxy, BTreeSet::new())).chain(root_routes(&network)).collect()
}

/// A system's bundle of certificates changes with its updates, so these count by their path.
fn root_routes(network: &NetworkSettings) -> impl Iterator<Item = Route> {
    network.root_paths().map(|path| {
        let path = path.to_string_lossy().into_owned();
        let clause = format!("the certificates in {path} are trusted, as SSL_CERT_FILE or SSL_CERT_DIR says");
        plain_route(path.clone(), clause, &["roots", &path])
    })
}

fn workspace_proxy(scope: &Scope, target: &Url) -> Option<Route> {
    let Proxy::Manual { url, username, password, bypass } = &scope.workspace.manifest.value.proxy else { return None };
    let variables = scope.without_call().variables(None);
    let mut renderer = Renderer::lenient(&variables);
    // A proxy whose address cannot be read gets nothing, since no request is sent then.
    let proxy = parse_proxy_url(renderer.render(url.trim(), Syntax::Text).ok()?).ok()?;
    for login in [username, password] {
        let _ = renderer.render(login, Syntax::Text);
    }
    let bypass = render(&variables, &bypass.join(",")).replace("*.", ".");
    let proxy = NetworkSettings::default().with_proxy(&proxy, bypass).proxy_for(target)?;
    Some(proxy_route(proxy, renderer.names))
}

fn proxy_route(proxy: String, variables: BTreeSet<String>) -> Route {
    let mut clause = format!("requests go through the proxy {proxy}");
    if !variables.is_empty() {
        let names: Vec<_> = variables.iter().map(|name| format!("`{name}`")).collect();
        clause += &format!(", which gets {}", names.join(" and "));
    }
    let identity = ["proxy".to_owned(), proxy.clone()].into_iter().chain(variables.iter().cloned()).collect();
    Route { name: format!("the proxy {proxy}"), clause, identity, proxy: Some(proxy), variables }
}

/// The entries of `[[certificates]]` for `url`. An authority counts by its file's content, and a client's own
/// certificate by its file's name, since that is renewed.
fn certificate_routes(scope: &Scope, url: &Url) -> Vec<Route> {
    let host = url.host_str().unwrap_or_default();
    let port = url.port_or_known_default().unwrap_or_default();
    let entries = &scope.workspace.manifest.value.certificates;
    let origin = origin(url);
    let mut routes = Vec::new();
    for entry in entries.iter().filter(|entry| entry.is_for(host, port)) {
        let variables = scope.without_call().variables(None);
        for name in entry.trust.iter().map(|template| render(&variables, template)) {
            let path = scope.workspace.root.path().join(scope.expand_home(&name));
            let content = digest(&[&read_named(&path).unwrap_or_default()]);
            let clause = format!("the authority in {name} ({}) is trusted for {origin}", &content[..8]);
            routes.push(plain_route(name, clause, &["authority", &origin, &content]));
        }
        if let Some(template) = &entry.certificate {
            let name = render(&variables, template);
            let clause = format!("the client certificate {name} is shown to {origin}");
            routes.push(plain_route(name.clone(), clause, &["client", &origin, &name]));
        }
    }
    routes
}

fn plain_route(name: String, clause: String, identity: &[&str]) -> Route {
    let identity = identity.iter().map(|part| (*part).to_owned()).collect();
    Route { name, clause, identity, proxy: None, variables: BTreeSet::new() }
}

fn render(variables: &Variables, template: &str) -> String {
    Renderer::lenient(variables).render(template, Syntax::Text).unwrap_or_default()
}
