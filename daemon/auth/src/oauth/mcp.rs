//! Signing in to an MCP server.

use echolot_proto::{Code, Result};

use super::browser::Authorization;
use super::redirect::Redirect;
use super::{Challenge, Discovered, Visitor, failure, registration};
use crate::courier::quote;
use crate::{Courier, SignIn, Slot};

const OFFLINE: &str = "offline_access";

/// A server file's `[oauth]`, filled in.
#[derive(Default)]
pub struct ServerSettings {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub client_metadata_url: Option<String>,
    pub scopes: Vec<String>,
    pub redirect_uri: Option<String>,
}

impl ServerSettings {
    /// Whether `sign_in` is what these settings ask for.
    pub fn are_met_by(&self, sign_in: &SignIn) -> bool {
        self.client_id.as_ref().is_none_or(|id| *id == sign_in.client.id)
            && self.scopes.iter().all(|scope| sign_in.scopes.contains(scope))
    }
}

impl Slot {
    /// `latest`, and all that the server has asked for since the last sign-in.
    pub fn challenge(&self, latest: Challenge) -> Challenge {
        latest.after(&self.demand().challenge)
    }

    /// Returns the new sign-in, and keeps nothing. `previous` gives the scopes that it should not lose.
    pub async fn sign_in_to_server(
        &self,
        courier: &dyn Courier,
        found: &Discovered,
        settings: &ServerSettings,
        challenge: &Challenge,
        previous: Option<&SignIn>,
        visitor: &mut Visitor<'_>,
    ) -> Result<SignIn> {
        let (same_issuer, other_issuer) = match previous {
            Some(it) if it.issuer.trim_end_matches('/') != found.issuer.trim_end_matches('/') => (None, previous),
            _ => (previous, None),
        };
        if let Some(old) = other_issuer.filter(|old| settings.client_id.as_ref() == Some(&old.client.id)) {
            let (old, new) = (quote(courier, &old.issuer), quote(courier, &found.issuer));
            return Err(failure(
                format!("The server now names the authorization server {new}, and its [oauth] client is from {old}."),
                "Put a client of the new one in the server's file. If this client is good there too, sign out first.",
            ));
        }
        let scopes = choose_scopes(found, settings, challenge, same_issuer);
        let redirect = Redirect::open(settings.redirect_uri.as_deref()).await?;
        let client = registration::client(courier, found, settings, &redirect.uri, &scopes).await?;
        let authorization = Authorization {
            url: &found.authorization_url,
            client: &client,
            scopes: &scopes,
            issuer: Some(&found.issuer),
            promises_issuer: found.says("authorization_response_iss_parameter_supported"),
        };
        let tokens = authorization.run(courier, redirect, visitor).await;
        // Scopes that were refused once must not keep every later sign-in from succeeding.
        if tokens.as_ref().is_err_and(|error| error.code == Code::Denied) {
            self.settle_demand();
        }
        Ok(SignIn::new(&self.binding, &found.issuer, client, scopes, tokens?))
    }
}

/// The file's scopes, or else the challenge's, or else all that the resource lists. A 403 adds to what there was.
fn choose_scopes(
    found: &Discovered,
    settings: &ServerSettings,
    challenge: &Challenge,
    previous: Option<&SignIn>,
) -> Vec<String> {
    let none = Vec::new();
    let before = previous.map_or(&none, |previous| &previous.scopes);
    let chosen = if challenge.wants_more_scopes {
        [before, &settings.scopes, &challenge.scopes]
    } else if !settings.scopes.is_empty() {
        [&settings.scopes, &none, &none]
    } else if challenge.scopes.is_empty() && before.is_empty() {
        [&found.resource_scopes, &none, &none]
    } else {
        [before, &challenge.scopes, &none]
    };
    let chosen: Vec<_> = chosen.into_iter().flatten().map(String::as_str).collect();
    // By itself it would take the place of the server's default scopes.
    let offline = (!chosen.is_empty() && found.list("scopes_supported").contains(&OFFLINE)).then_some(OFFLINE);
    super::scopes(chosen.into_iter().chain(offline))
}
