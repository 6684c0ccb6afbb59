//! What must have been accepted for one send.

use echolot_auth::oauth::OAuthGrant;
use echolot_auth::store::{ItemKey, ItemKind};
use echolot_request::{Bearer, Draft, PreparedRequest, Scope, oauth_variables, origin, routes, split_user};
use echolot_workspace::template::SecretUse;
use url::Url;

use super::acceptable::{Acceptable, OAUTH_CLIENT};
use super::origins::target_urls;
use super::record::Record;

/// Something that a send needs to have been accepted.
pub struct Need {
    pub acceptable: Acceptable,
    /// What does in its place.
    alternative: Option<Acceptable>,
    /// Whether a stored secret or sign-in is at stake, so that a person's own send needs it too.
    pub guards_stored: bool,
}

impl Need {
    pub fn new(acceptable: Acceptable, guards_stored: bool) -> Self {
        Self { acceptable, alternative: None, guards_stored }
    }

    pub fn is_met(&self, record: &Record) -> bool {
        record.accepts(&self.acceptable) || self.alternative.as_ref().is_some_and(|other| record.accepts(other))
    }
}

/// The needs of a request: its hosts, each secret at each of those, its OAuth client, and the way there.
pub fn needs_of_send(scope: &Scope, draft: &Draft, request: &PreparedRequest) -> Vec<Need> {
    let mut needs = Vec::new();
    for url in target_urls(&request.outgoing) {
        let origin = origin(&url);
        if !scope.facts.mocks.answers_at(&origin) && !is_in_allowed_hosts(scope, &url) {
            needs.push(Need::new(Acceptable::host(scope, &origin), false));
        }
        // An origin may have back what it has issued.
        for secret in request.secrets.iter().filter(|secret| secret.issuer.as_ref() != Some(&origin)) {
            needs.push(need_of_secret(scope, draft, request, &origin, secret));
        }
    }
    needs.extend(needs_of_bearer(scope, draft, request));

    let carries_stored = request.secrets.iter().any(|secret| is_stored(scope, secret))
        || request.bearer.as_ref().is_some_and(|bearer| has_stored_token(scope, draft, bearer));
    needs.extend(needs_of_routes(scope, &request.outgoing.url, draft.request.settings.verify_tls, carries_stored));
    needs
}

/// Whether a stored secret is in this value, or went into it.
pub fn is_stored(scope: &Scope, secret: &SecretUse) -> bool {
    match secret.issuer {
        Some(_) => scope.stored.is_within(&secret.value),
        None => stored_key_of(scope, secret).is_some(),
    }
}

fn need_of_secret(scope: &Scope, draft: &Draft, request: &PreparedRequest, origin: &str, secret: &SecretUse) -> Need {
    if let Some(recipe) = scope.captures.recipe_of(secret, scope.slug()) {
        let issuer = secret.issuer.clone().unwrap_or_default();
        let captured = Acceptable::Captured { origin: origin.to_owned(), recipe: recipe.to_owned(), issuer };
        return Need::new(captured, is_stored(scope, secret));
    }
    let (name, script) = split_user(&secret.name);
    let stored = stored_key_of(scope, secret).or_else(|| stored_token_key(scope, draft, request, name));
    let guards_stored = stored.is_some() || is_stored(scope, secret);
    let by_name = Acceptable::value(scope, origin, name, stored.clone());
    let Some(file) = script else { return Need::new(by_name, guards_stored) };
    // A script's file stands for the values that it comes by. A declared secret is accepted for that script by itself.
    let is_declared = stored.is_some() || scope.declared().any(|variable| variable.masked && variable.name == name);
    let through_script = Acceptable::value(scope, origin, if is_declared { &secret.name } else { file }, stored);
    Need { acceptable: through_script, alternative: Some(by_name), guards_stored }
}

/// The stored secret that a value was taken from.
fn stored_key_of(scope: &Scope, secret: &SecretUse) -> Option<ItemKey> {
    let (name, script) = split_user(&secret.name);
    // A script can read past a value that came with the call.
    let is_supplied = script.is_none() && scope.supplied_names().iter().any(|supplied| *supplied == name);
    let is_own_value = (is_supplied || secret.issuer.is_some()) && !scope.stored.is_within(&secret.value);
    if is_own_value && !secret.value.is_empty() { None } else { scope.stored_key(name) }
}

/// The key that stands for the request's OAuth token, if `name` is that token's and it counts as stored.
pub fn stored_token_key(scope: &Scope, draft: &Draft, request: &PreparedRequest, name: &str) -> Option<ItemKey> {
    let bearer = request.bearer.as_ref()?;
    let is_token = matches!(bearer, Bearer::Auth { name: of_token, .. } if of_token == name);
    (is_token && has_stored_token(scope, draft, bearer)).then(|| ItemKey::new(ItemKind::SignIn, scope.slug(), name))
}

/// Whether a token comes from a stored sign-in, or is fetched with a stored secret.
fn has_stored_token(scope: &Scope, draft: &Draft, bearer: &Bearer) -> bool {
    let Some(slot) = bearer.slot() else { return false };
    let is_signed_in = slot.unattended.is_none() && slot.secrets.holds(&slot.name);
    is_signed_in || !stored_in_oauth_settings(scope, draft).is_empty()
}

/// The needs of fetching or renewing the request's OAuth token.
pub fn needs_of_bearer(scope: &Scope, draft: &Draft, request: &PreparedRequest) -> Vec<Need> {
    match &request.bearer {
        Some(bearer @ Bearer::Auth { grant, .. }) => {
            needs_of_grant(scope, draft, grant, has_stored_token(scope, draft, bearer))
        }
        // A server names its own authorization server, and so decides where its client's secret goes.
        Some(Bearer::Server { has_settings: true, .. }) => needs_of_settings(scope, draft, &request.origin()),
        Some(Bearer::Server { .. } | Bearer::Typed) | None => Vec::new(),
    }
}

/// The needs of running an OAuth grant. `is_stored` says whether its token counts as stored.
pub fn needs_of_grant(scope: &Scope, draft: &Draft, grant: &OAuthGrant, is_stored: bool) -> Vec<Need> {
    let token_url = &grant.client.token_url;
    let mut needs = vec![Need::new(Acceptable::value(scope, &origin(token_url), OAUTH_CLIENT, None), false)];
    for url in grant.endpoints() {
        needs.extend(needs_of_settings(scope, draft, &origin(url)));
        needs.extend(needs_of_routes(scope, url, draft.request.settings.verify_tls, is_stored));
    }
    needs
}

/// The needs of sending the stored secrets in a draft's OAuth settings to `origin`.
fn needs_of_settings(scope: &Scope, draft: &Draft, origin: &str) -> Vec<Need> {
    let need = |key: ItemKey| Need::new(Acceptable::value(scope, origin, &key.name, Some(key.clone())), true);
    stored_in_oauth_settings(scope, draft).into_iter().map(need).collect()
}

fn stored_in_oauth_settings(scope: &Scope, draft: &Draft) -> Vec<ItemKey> {
    if !scope.stored.has_secrets() {
        return Vec::new();
    }
    oauth_variables(draft, scope).iter().filter_map(|name| scope.stored_key(name)).collect()
}

/// The needs of the way to `url`. The caller's own proxy and certificates matter only to a stored secret.
pub fn needs_of_routes(scope: &Scope, url: &Url, verifies_tls: bool, carries_stored: bool) -> Vec<Need> {
    let mut needs = Vec::new();
    for route in routes(scope, url, verifies_tls, carries_stored) {
        let guards_stored = carries_stored || route.variables.iter().any(|name| scope.stored_key(name).is_some());
        needs.push(Need::new(Acceptable::Route(route), guards_stored));
    }
    needs
}

fn is_in_allowed_hosts(scope: &Scope, url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let port = url.port_or_known_default().unwrap_or_default();
    scope.workspace.manifest.value.agents.allowed_hosts.iter().any(|entry| entry.matches(url.scheme(), host, port))
}
