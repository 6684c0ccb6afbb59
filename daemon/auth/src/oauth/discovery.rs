//! From an MCP server to its authorization server, in the order that the specification gives.

use echolot_proto::{Error, Result};
use http::header::{ACCEPT, LOCATION};
use serde_json::Value;
use url::Url;

use super::{Challenge, failure, is_loopback};
use crate::Courier;
use crate::courier::{quote, shown};

const MAX_REDIRECTS: usize = 3;
const MAX_ISSUERS: usize = 5;
const SERVERS_FAULT: &str = "Only whoever runs the server can mend this.";

/// An authorization server that can be used, and what to ask it for.
pub struct Discovered {
    pub(super) resource: String,
    pub(super) resource_scopes: Vec<String>,
    pub(super) issuer: String,
    pub(super) authorization_url: Url,
    pub(super) token_url: Url,
    pub(super) registration_url: Option<Url>,
    metadata: Value,
}

impl Discovered {
    pub(super) fn says(&self, key: &str) -> bool {
        self.metadata[key] == true
    }

    pub(super) fn list(&self, key: &str) -> Vec<&str> {
        texts(&self.metadata[key])
    }
}

/// `None` if the server publishes no OAuth metadata at all. Only GETs without credentials are sent.
pub async fn discover(courier: &dyn Courier, server: &Url, challenge: &Challenge) -> Result<Option<Discovered>> {
    let search = Search { courier, server };
    let Some(protected) = search.resource_metadata(challenge).await? else {
        // Under revision 2025-03-26, the server's own origin is the authorization server.
        let (origin, resource) = (server.origin().ascii_serialization(), shown(server));
        let resource = if server.path() == "/" { origin.clone() } else { resource };
        let metadata = search.server_metadata(&origin, true).await?;
        return metadata.map(|metadata| search.usable(metadata, resource, Vec::new())).transpose();
    };
    let resource = protected["resource"].as_str().unwrap_or_default();
    if !Url::parse(resource).is_ok_and(|resource| covers(&resource, server)) {
        let (resource, server) = (quote(courier, resource), shown(server));
        return Err(failure(
            format!("The server's metadata is for the resource \"{resource}\", and not for {server}."),
            "A token for another resource must not go here. If that is this server's real address, use it as `url`.",
        ));
    }
    let offered = texts(&protected["scopes_supported"]).into_iter().flat_map(str::split_whitespace);
    let scopes = super::scopes(offered.take(super::challenge::MAX_SCOPES));
    let issuers = texts(&protected["authorization_servers"]);
    let mut first_error = None;
    for issuer in issuers.iter().take(MAX_ISSUERS) {
        let usable = |metadata| search.usable(metadata, resource.to_owned(), scopes.clone());
        match search.server_metadata(issuer, false).await.and_then(|found| found.map(usable).transpose()) {
            Ok(None) => {}
            Err(error) => drop(first_error.get_or_insert(error)),
            found => return found,
        }
    }
    Err(first_error.unwrap_or_else(|| {
        let issuers = quote(courier, &issuers.join(", "));
        failure(
            format!("No metadata was found for the authorization server {issuers}."),
            "Check that it runs, and that it publishes RFC 8414 or OpenID Connect metadata.",
        )
    }))
}

struct Search<'a> {
    courier: &'a dyn Courier,
    server: &'a Url,
}

impl Search<'_> {
    async fn resource_metadata(&self, challenge: &Challenge) -> Result<Option<Value>> {
        let named = challenge.resource_metadata.as_ref().and_then(|named| self.server.join(named).ok());
        let named = named.map(|url| self.address("The resource metadata", url.as_str())).transpose()?;
        let at = |path: &str| with_path(self.server, &format!("/.well-known/oauth-protected-resource{path}"));
        let path = self.server.path();
        let usual = [at(path.trim_end_matches('/')), at(if path == "/" { "" } else { path }), at("")];
        let is_it = |document: &Value| !texts(&document["authorization_servers"]).is_empty();
        Ok(self.first(named.into_iter().chain(usual).collect(), "names no authorization server", is_it).await)
    }

    /// With `is_guess`, nothing has named this issuer, so its metadata may name one further down its origin.
    async fn server_metadata(&self, issuer: &str, is_guess: bool) -> Result<Option<Value>> {
        let base = self.address("The authorization server", issuer)?;
        let path = base.path().trim_end_matches('/');
        let paths = [
            format!("/.well-known/oauth-authorization-server{path}"),
            format!("/.well-known/openid-configuration{path}"),
            format!("{path}/.well-known/openid-configuration"),
        ];
        let urls = paths.iter().map(|path| with_path(&base, path)).collect();
        let Some(metadata) = self.first(urls, "names no issuer", |it| it["issuer"].is_string()).await else {
            return Ok(None);
        };
        let named = metadata["issuer"].as_str().unwrap_or_default();
        // The specification wants them identical, but many servers differ from their own metadata by a closing slash.
        let is_same = named.trim_end_matches('/') == issuer.trim_end_matches('/');
        if is_same || (is_guess && named.starts_with(&format!("{issuer}/"))) {
            return Ok(Some(metadata));
        }
        let (issuer, named) = (quote(self.courier, issuer), quote(self.courier, named));
        Err(failure(format!("The metadata of {issuer} is that of another issuer, {named}."), SERVERS_FAULT))
    }

    fn usable(&self, metadata: Value, resource: String, resource_scopes: Vec<String>) -> Result<Discovered> {
        let issuer = metadata["issuer"].as_str().unwrap_or_default().to_owned();
        let name = quote(self.courier, &issuer);
        if !texts(&metadata["code_challenge_methods_supported"]).contains(&"S256") {
            return Err(failure(
                format!("The authorization server {name} does not offer PKCE with S256, which MCP requires."),
                format!("Its metadata must list S256 in code_challenge_methods_supported. {SERVERS_FAULT}"),
            ));
        }
        let endpoint = |key: &str| metadata[key].as_str().map(|url| self.address(&format!("The {key}"), url));
        let required = |key: &str| {
            endpoint(key)
                .unwrap_or_else(|| Err(failure(format!("The metadata of {name} has no {key}."), SERVERS_FAULT)))
        };
        let (authorization_url, token_url) = (required("authorization_endpoint")?, required("token_endpoint")?);
        // Only a client that has to register is held up by a bad address for that.
        let registration_url = endpoint("registration_endpoint")
            .and_then(|url| url.inspect_err(|error| self.courier.note(&error.message)).ok());
        self.courier.note(&format!("the authorization server is {name}"));
        Ok(Discovered { resource, resource_scopes, issuer, authorization_url, token_url, registration_url, metadata })
    }

    /// The first document that `is_it`. `lack` says what is wrong with the others.
    async fn first(&self, urls: Vec<Url>, lack: &str, is_it: impl Fn(&Value) -> bool) -> Option<Value> {
        for (index, url) in urls.iter().enumerate() {
            if urls[..index].contains(url) {
                continue;
            }
            let note = |outcome: &str| self.courier.note(&format!("GET {}: {outcome}", shown(url)));
            match self.get(url.clone()).await {
                Ok(document) if is_it(&document) => {
                    note("found");
                    return Some(document);
                }
                Ok(_) => note(&format!("it {lack}")),
                Err(error) => note(&error.message),
            }
        }
        None
    }

    async fn get(&self, mut url: Url) -> Result<Value> {
        for _ in 0..=MAX_REDIRECTS {
            let request = http::Request::get(url.as_str()).header(ACCEPT, "application/json").body(Vec::new());
            let response = self.courier.send(request.map_err(Error::internal)?).await?;
            let location = response.headers().get(LOCATION).and_then(|to| url.join(to.to_str().ok()?).ok());
            match (response.status(), location) {
                (status, Some(next)) if status.is_redirection() => url = self.address("A redirect", next.as_str())?,
                (status, _) if !status.is_success() => return Err(failure(format!("HTTP {status}"), "")),
                _ => return serde_json::from_slice(response.body()).map_err(|_| failure("it is not JSON", "")),
            }
        }
        Err(failure(format!("it redirects more than {MAX_REDIRECTS} times"), ""))
    }

    /// The server chooses these addresses, and a browser or a token goes there.
    fn address(&self, what: &str, text: &str) -> Result<Url> {
        let refused = |why: &str| failure(format!("{what} at \"{}\" {why}.", quote(self.courier, text)), SERVERS_FAULT);
        let url = Url::parse(text).map_err(|_| refused("is not a URL"))?;
        flaw(&url, self.server).map_or(Ok(url), |why| Err(refused(why)))
    }
}

/// Plain HTTP is for development: on this machine, or on the host of a server that uses it itself.
fn flaw(url: &Url, server: &Url) -> Option<&'static str> {
    let is_beside_server = server.scheme() == "http" && url.host() == server.host();
    match url.scheme() {
        _ if is_loopback(url) && !is_loopback(server) => Some("is on this machine, and the server is not"),
        "https" => None,
        "http" if is_loopback(url) || is_beside_server => None,
        _ => Some("does not use HTTPS"),
    }
}

/// Whether `server` is the resource or lies below it.
fn covers(resource: &Url, server: &Url) -> bool {
    let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
    resource.origin() == server.origin() && folder(server).starts_with(&folder(resource))
}

fn with_path(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(path);
    url.set_query(None);
    url.set_fragment(None);
    url
}

fn texts(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(text: &str) -> Url {
        Url::parse(text).unwrap()
    }

    #[test]
    fn a_server_can_name_only_addresses_as_safe_as_its_own() {
        for (server, named, is_fine) in [
            ("https://mcp.example", "https://id.example", true),
            ("https://mcp.example", "http://mcp.example", false),
            ("https://mcp.example", "https://localhost:8443", false),
            ("https://mcp.example", "http://[::ffff:127.0.0.1]", false),
            ("http://127.0.0.1:1", "http://localhost:2", true),
            ("http://127.0.0.1:1", "http://id.example", false),
            ("http://127.0.0.1:1", "file:///etc/passwd", false),
            ("http://127.0.0.1:1", "javascript://localhost/%0aalert(1)", false),
            ("http://dev.example:1", "http://dev.example:2", true),
        ] {
            assert_eq!(flaw(&url(named), &url(server)).is_none(), is_fine, "{server} names {named}");
        }
    }

    #[test]
    fn a_resource_covers_whole_segments_of_its_own_origin() {
        let server = url("https://a.example/team/mcp?key=1");
        for fitting in ["https://a.example", "https://A.example:443/team/", "https://a.example/team/mcp/"] {
            assert!(covers(&url(fitting), &server), "{fitting}");
        }
        for other in ["https://a.example/tea", "https://a.example/team/mcp/x", "http://a.example", "https://b.example"]
        {
            assert!(!covers(&url(other), &server), "{other}");
        }
    }
}
