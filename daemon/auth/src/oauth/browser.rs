//! The authorization code flow, with PKCE.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use echolot_proto::sign_in::Invitation;
use echolot_proto::{Code, Error, Result};
use oauth2::basic::BasicClient;
use oauth2::{AuthUrl, ClientId, CsrfToken, PkceCodeChallenge, Scope};
use tokio::sync::mpsc::UnboundedReceiver;
use url::Url;

use super::redirect::{Expected, Redirect};
use super::{Client, Tokens};
use crate::Courier;
use crate::courier::quote;

/// The person who signs in.
pub struct Visitor<'a> {
    pub invite: &'a (dyn Fn(Invitation) + Sync),
    /// The addresses that they paste.
    pub pasted: UnboundedReceiver<String>,
    pub patience: Duration,
    /// Is told of the redirect's listener. Its result is kept for as long as that listens.
    pub shield: &'a (dyn Fn(SocketAddr) -> Arc<SocketAddr> + Sync),
}

pub(super) struct Authorization<'a> {
    pub url: &'a Url,
    pub client: &'a Client,
    pub scopes: &'a [String],
    pub issuer: Option<&'a str>,
    pub promises_issuer: bool,
}

impl Authorization<'_> {
    pub async fn run(self, courier: &dyn Courier, redirect: Redirect, visitor: &mut Visitor<'_>) -> Result<Tokens> {
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (url, state) = self.address(challenge, &redirect.uri);
        let (issuer, redirect_uri) = (self.issuer.map(str::to_owned), redirect.uri.clone());
        let expected = Expected { state, issuer, promises_issuer: self.promises_issuer };
        let _shielded = redirect.address().map(visitor.shield);
        courier.note(&format!("waiting for the redirect to {redirect_uri}"));
        (visitor.invite)(Invitation { url: url.into(), scopes: self.scopes.to_vec(), code: None });
        let answer = within(visitor.patience, redirect.answer(expected, &mut visitor.pasted)).await?;
        let code = answer.map_err(|said| {
            Error::new(Code::Denied, format!("The sign-in was refused: {}", quote(courier, &said)))
                .hint("Nothing was changed.")
        })?;
        courier.learn(&[&code, verifier.secret()])?;
        self.client.redeem(courier, code, verifier, &redirect_uri).await
    }

    fn address(&self, challenge: PkceCodeChallenge, redirect_uri: &str) -> (Url, CsrfToken) {
        let client =
            BasicClient::new(ClientId::new(self.client.id.clone())).set_auth_uri(AuthUrl::from_url(self.url.clone()));
        let mut request = client
            .authorize_url(CsrfToken::new_random)
            .set_pkce_challenge(challenge)
            .add_scopes(self.scopes.iter().cloned().map(Scope::new))
            .add_extra_param("redirect_uri", redirect_uri);
        for (name, value) in &self.client.parameters {
            request = request.add_extra_param(name, value);
        }
        // Without it, an OpenID Connect server ignores that scope and issues no refresh token.
        let has_prompt = self.url.query_pairs().any(|(name, _)| name == "prompt");
        if self.scopes.iter().any(|scope| scope == "offline_access") && !has_prompt {
            request = request.add_extra_param("prompt", "consent");
        }
        request.url()
    }
}

pub(super) async fn within<T>(patience: Duration, waiting: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(patience, waiting).await.unwrap_or_else(|_| {
        Err(Error::new(Code::Limit, format!("Nobody finished the sign-in within {} s.", patience.as_secs_f64()))
            .hint("Nothing was changed. To take longer, pass --timeout."))
    })
}
