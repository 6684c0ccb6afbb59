//! Hands a permitted request its OAuth token, and says what a server's refusal means.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use echolot_auth::OAuthTransport;
use echolot_auth::oauth::BearerChallenge;
use echolot_mcp_client::{AuthRefusal, TokenFuture, TokenSource};
use echolot_proto::text::{shorten, visible_line};
use echolot_proto::{Code, Error, Result, lock};
use echolot_request::Bearer;
use futures_util::future::BoxFuture;

/// The sentence that starts each error about a missing or refused sign-in.
pub const SIGN_IN_REQUIRED: &str = "Sign in required.";
/// How long a token is left as it is after renewing has not helped.
const RENEWAL_PAUSE: Duration = Duration::from_secs(60);

/// Looks up and renews the token of one sign-in. With a connection that is held, it may outlive its call.
pub struct TokenProvider {
    bearer: Bearer,
    transport: Arc<dyn OAuthTransport>,
    last_rejected: Mutex<Option<RejectedToken>>,
}

/// A token that the server has refused in the end, so that renewing it again at once is of no use.
struct RejectedToken {
    token: String,
    at: Instant,
}

impl TokenProvider {
    pub fn new(bearer: Bearer, transport: Arc<dyn OAuthTransport>) -> Self {
        Self { bearer, transport, last_rejected: Mutex::default() }
    }

    /// The token for `oauth2` auth, whose request is never sent without one.
    pub async fn required_token(&self) -> Result<String> {
        self.fresh_token(None).await?.ok_or_else(|| {
            let message =
                format!("{SIGN_IN_REQUIRED} This request's oauth2 auth has no current token, so it was not sent.");
            Error::new(Code::SignInRequired, message).hint(self.bearer.advice())
        })
    }

    /// Renews a token that got an HTTP request a 401, and returns the warning for that request.
    ///
    /// The request is not repeated, so this only sees to it that the next one fares better.
    pub async fn renew_after_refusal(&self, token: &str) -> String {
        let refused = "The server refused the OAuth token, and the request was not repeated.";
        match self.fresh_token(Some(token)).await {
            Ok(Some(_)) => format!("{refused} The next one has a new token."),
            Ok(None) => {
                if let Some(slot) = self.bearer.slot() {
                    slot.note_refusal(BearerChallenge::default(), true);
                }
                format!("{refused} {}", self.bearer.advice())
            }
            Err(error) => format!("{refused} {error}"),
        }
    }

    /// A current token other than `refused`, which is renewed if need be. `None` means that there is no sign-in to use.
    async fn fresh_token(&self, refused: Option<&str>) -> Result<Option<String>> {
        let Some(slot) = self.bearer.slot() else { return Ok(None) };
        // The future is boxed, or the keyring's and OAuth's futures would become part of every send's.
        let finding: BoxFuture<_> = Box::pin(slot.fresh(&self.transport, refused));
        let found = finding.await.map_err(|error| self.renewal_error(error))?;
        Ok(found.map(|found| found.sign_in.access_token))
    }

    /// Masks the error of a failed renewal, and adds how to sign in where that is the remedy.
    fn renewal_error(&self, mut error: Error) -> Error {
        if error.code == Code::SignInRequired {
            let message = format!("{SIGN_IN_REQUIRED} The token was not renewed. {}", error.message);
            let hint = format!("{} {}", error.hint.unwrap_or_default(), self.bearer.advice());
            error = Error::new(Code::SignInRequired, message).hint(hint);
        }
        let message = self.transport.mask(&error.message);
        let hint = error.hint.map(|hint| self.transport.mask(&hint));
        Error { message, hint, ..error }
    }

    fn was_just_rejected(&self, token: &str) -> bool {
        let last_rejected = lock(&self.last_rejected);
        last_rejected.as_ref().is_some_and(|rejected| rejected.token == token && rejected.at.elapsed() < RENEWAL_PAUSE)
    }
}

impl TokenSource for TokenProvider {
    fn token(&self) -> TokenFuture<'_> {
        match self.bearer {
            Bearer::Auth { .. } => Box::pin(async { self.required_token().await.map(Some) }),
            _ => Box::pin(self.fresh_token(None)),
        }
    }

    fn replace<'a>(&'a self, refused: &'a str) -> TokenFuture<'a> {
        if self.was_just_rejected(refused) {
            return Box::pin(async { Ok(None) });
        }
        Box::pin(self.fresh_token(Some(refused)))
    }

    fn explain(&self, refusal: &AuthRefusal) -> Option<Error> {
        let challenge = BearerChallenge::parse(refusal.challenge);
        let advice = self.bearer.advice();
        let is_configured = matches!(self.bearer, Bearer::Server { has_settings: true, .. });
        let sign_in_required =
            |why: &str| Error::new(Code::SignInRequired, format!("{SIGN_IN_REQUIRED}{why}")).hint(&advice);
        let hint_only = |hint: String| Error::new(Code::Server, "").hint(hint);

        // The arms that return early are those where signing in again would not help, so no refusal is noted.
        let error = match (&self.bearer, refusal.token) {
            (Bearer::Auth { slot, .. }, _) if challenge.wants_more_scopes || slot.unattended.is_some() => {
                return Some(hint_only("The server refused the token. Check `scope` and `audience` in [auth].".into()));
            }
            (_, Some(_)) if challenge.wants_more_scopes => {
                let scopes = visible_line(&shorten(&challenge.scopes.join(" "), 300));
                sign_in_required(&format!(" This takes more than the sign-in has granted: {scopes}"))
            }
            (_, Some(_)) if refusal.status == 403 => {
                let hint = format!("The account may not do this. To use another, sign out first. {advice}");
                return Some(hint_only(hint));
            }
            (_, Some(token)) => {
                *lock(&self.last_rejected) = Some(RejectedToken { token: token.to_owned(), at: Instant::now() });
                sign_in_required(" The server does not accept the sign-in.")
            }
            _ if challenge.resource_metadata.is_some() || is_configured => sign_in_required(""),
            (Bearer::Server { command, .. }, None) => hint_only(format!(
                "If the server uses OAuth, a person can sign in with `{command}`. If it takes a key, add that to the \
                 [[headers]] in its file."
            )),
            _ => return None,
        };
        if let Some(slot) = self.bearer.slot() {
            slot.note_refusal(challenge, refusal.token.is_some());
        }
        Some(error)
    }
}
