//! Security schemes as auth, with a secret variable for each credential.

use std::collections::{BTreeSet, HashMap};

use echolot_openapi::{Flow, Operation, Place, Scheme, Spec};
use echolot_proto::text::literal_template;
use echolot_workspace::names;
use serde_json::{Value, json};

use super::folder::words;
use crate::Notes;

/// How one operation signs in.
pub(super) struct SignIn {
    /// Its `[auth]`.
    pub auth: Value,
    /// The API keys that `[auth]` has no room for, each with its secret.
    pub more_keys: Vec<(Place, String, String)>,
}

pub(super) struct Credentials<'a> {
    spec: &'a Spec,
    prefix: &'a str,
    /// By scheme, all that any operation needs, so that one sign-in serves them all.
    scopes: HashMap<&'a str, BTreeSet<&'a str>>,
    /// The names that were handed out.
    pub secrets: BTreeSet<String>,
}

impl SignIn {
    /// Whether it sends what a parameter describes once more.
    pub fn covers(&self, place: Place, name: &str) -> bool {
        let own = match self.auth["type"].as_str() {
            Some("none") => None,
            Some("api-key") if self.auth["in"] == "query" => self.auth["name"].as_str().map(|it| (Place::Query, it)),
            _ => Some((Place::Header, self.auth["name"].as_str().unwrap_or("authorization"))),
        };
        let mut keys = self.more_keys.iter().map(|(place, name, _)| (*place, name.as_str())).chain(own);
        keys.any(|(known_place, known)| known_place == place && known.eq_ignore_ascii_case(name))
    }
}

impl<'a> Credentials<'a> {
    pub fn new(spec: &'a Spec, prefix: &'a str) -> Self {
        let mut scopes = HashMap::<_, BTreeSet<_>>::new();
        for (scheme, needed) in spec.operations().flat_map(|operation| operation.security()).flatten() {
            scopes.entry(scheme).or_default().extend(needed);
        }
        Self { spec, prefix, scopes, secrets: BTreeSet::new() }
    }

    pub fn secret(&mut self, label: &str) -> String {
        let name = format!("{}-{}", self.prefix, names::slug(&words(label)));
        self.secrets.insert(name.clone());
        name
    }

    /// By the first of its ways that Echolot has.
    pub fn sign_in(&mut self, operation: Operation<'a>, notes: &mut Notes) -> SignIn {
        let (spec, ways) = (self.spec, operation.security());
        let usable = |name: &'a str| Some((name, spec.scheme(name).filter(|it| !matches!(it, Scheme::Other(_)))?));
        let mut chosen: Vec<_> =
            ways.iter().find_map(|way| way.iter().map(|(name, _)| usable(name)).collect()).unwrap_or_else(|| {
                if !ways.is_empty() {
                    notes.add(
                        &operation.key(),
                        "These have no auth: their security scheme is undefined, or is a certificate.",
                    );
                }
                Vec::new()
            });
        chosen.sort_by_key(|(_, scheme)| matches!(scheme, Scheme::ApiKey { .. }));
        let (mut auth, mut more_keys) = (None, Vec::new());
        for (label, scheme) in chosen {
            match scheme {
                Scheme::ApiKey { name, place } if auth.is_some() || place == Place::Cookie => {
                    more_keys.push((place, name.to_owned(), self.secret(label)));
                }
                _ if auth.is_some() => {
                    notes.add(&operation.key(), "These need two Authorization headers, and have one.")
                }
                _ => auth = Some(self.auth(label, &scheme, notes)),
            }
        }
        SignIn { auth: auth.unwrap_or(json!({"type": "none"})), more_keys }
    }

    fn auth(&mut self, label: &str, scheme: &Scheme, notes: &mut Notes) -> Value {
        let spec = self.spec;
        let scope = Vec::from_iter(self.scopes.get(label).into_iter().flatten().copied()).join(" ");
        let mut secret = |part: &str| format!("{{{{{}}}}}", self.secret(&format!("{label} {part}")));
        match (scheme, supported_flow(scheme)) {
            (Scheme::ApiKey { name, place: Place::Query }, _) => {
                json!({"type": "api-key", "name": literal_template(name), "value": secret(""), "in": "query"})
            }
            (Scheme::ApiKey { name, .. }, _) => {
                json!({"type": "api-key", "name": literal_template(name), "value": secret("")})
            }
            (Scheme::Http(kind), _) => match kind.as_str() {
                "basic" | "digest" => {
                    json!({"type": kind, "username": secret("username"), "password": secret("password")})
                }
                "bearer" => json!({"type": "bearer", "token": secret("")}),
                other => json!({"type": "bearer", "token": secret(""), "prefix": literal_template(other)}),
            },
            (_, Some((grant, flow))) => {
                let url = |url: Option<&str>| Value::from(literal_template(&spec.absolute(url.unwrap_or_default())));
                let mut auth = json!({"type": "oauth2", "grant": grant, "token-url": url(flow.token_url)});
                if grant == "authorization-code" {
                    auth["authorization-url"] = url(flow.authorization_url);
                }
                (auth["client-id"], auth["client-secret"]) =
                    (secret("client id").into(), secret("client secret").into());
                if !scope.is_empty() {
                    auth["scope"] = literal_template(&scope).into();
                }
                auth
            }
            _ => {
                notes.add(label, "Echolot has no grant for these security schemes. Get a token elsewhere, and set it as their secret.");
                json!({"type": "bearer", "token": secret("token")})
            }
        }
    }
}

/// The one that needs no browser comes first.
fn supported_flow<'a>(scheme: &'a Scheme) -> Option<(&'static str, &'a Flow<'a>)> {
    let Scheme::OAuth2(flows) = scheme else { return None };
    let find = |kind| flows.iter().find(|flow| flow.kind == kind && flow.token_url.is_some());
    let by_browser = find("authorizationCode").filter(|flow| flow.authorization_url.is_some());
    find("clientCredentials")
        .map(|flow| ("client-credentials", flow))
        .or(by_browser.map(|flow| ("authorization-code", flow)))
}

/// Whether it is of a type that only a person may write.
pub(super) fn is_persons(auth: &Value) -> bool {
    auth["type"] == "oauth2" || auth["type"] == "digest"
}
