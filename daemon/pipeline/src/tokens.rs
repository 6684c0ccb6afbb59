//! Hands a permitted request its token, and says what a refusal means.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use echolot_auth::OAuthTransport;
use echolot_auth::oauth::BearerChallenge;
use echolot_mcp_client::{AuthRefusal, TokenFuture, TokenSource};
use echolot_proto::text::{shorten, visible_line};
use echolot_proto::{Code, Error, Result, lock};
use echolot_request::Bearer;
use futures_util::future::BoxFuture;

pub const SIGN_IN_REQUIRED: &str = "Sign in required.";
/// How long a token that renewing did not help is left as it is.
const REST: Duration = Duration::from_secs(60);

/// It may outlive its call, with a connection that is held.
pub struct TokenProvider {
    bearer: Bearer,
    transport: Arc<dyn OAuthTransport>,
    /// The token of the last refusal that stood.
    futile: Mutex<Option<(String, Instant)>>,
}

impl TokenProvider {
    pub fn new(bearer: Bearer, transport: Arc<dyn OAuthTransport>) -> Self {
        Self { bearer, transport, futile: Mutex::default() }
    }

    /// For `oauth2` auth, whose request is never sent without one.
    pub async fn required(&self) -> Result<String> {
        self.fresh(None).await?.ok_or_else(|| {
            let message =
                format!("{SIGN_IN_REQUIRED} This request's oauth2 auth has no current token, so it was not sent.");
            Error::new(Code::SignInRequired, message).hint(self.bearer.advice())
        })
    }

    /// After an HTTP request got a 401. It is not repeated, so this only sees to it that the next one fares better.
    pub async fn after_refusal(&self, token: &str) -> String {
        let refused = "The server refused the OAuth token, and the request was not repeated.";
        match self.fresh(Some(token)).await {
            Ok(Some(_)) => format!("{refused} The next one has a new token."),
            Ok(None) => {
                self.bearer.slot().iter().for_each(|slot| slot.note_refusal(BearerChallenge::default(), true));
                format!("{refused} {}", self.bearer.advice())
            }
            Err(error) => format!("{refused} {error}"),
        }
    }

    async fn fresh(&self, refused: Option<&str>) -> Result<Option<String>> {
        let Some(slot) = self.bearer.slot() else { return Ok(None) };
        // Boxed, or the keyring's and OAuth's futures would become part of every send's.
        let finding: BoxFuture<_> = Box::pin(slot.fresh(&self.transport, refused));
        let found = finding.await.map_err(|error| match error.code {
            Code::SignInRequired => {
                let hint = format!("{} {}", error.hint.unwrap_or_default(), self.bearer.advice());
                Error::new(error.code, format!("{SIGN_IN_REQUIRED} The token was not renewed. {}", error.message))
                    .hint(hint)
            }
            _ => error,
        });
        let mask = |text: String| self.transport.mask(&text);
        let found =
            found.map_err(|error| Error { message: mask(error.message), hint: error.hint.map(mask), ..error })?;
        Ok(found.map(|found| found.sign_in.access_token))
    }
}

impl TokenSource for TokenProvider {
    fn token(&self) -> TokenFuture<'_> {
        match self.bearer {
            Bearer::Auth { .. } => Box::pin(async { self.required().await.map(Some) }),
            _ => Box::pin(self.fresh(None)),
        }
    }

    fn replace<'a>(&'a self, refused: &'a str) -> TokenFuture<'a> {
        let is_futile = lock(&self.futile).as_ref().is_some_and(|(token, at)| token == refused && at.elapsed() < REST);
        Box::pin(async move { if is_futile { Ok(None) } else { self.fresh(Some(refused)).await } })
    }

    fn explain(&self, AuthRefusal { status, challenge, token }: &AuthRefusal) -> Option<Error> {
        let (challenge, advice) = (BearerChallenge::parse(challenge), self.bearer.advice());
        let is_configured = matches!(self.bearer, Bearer::Server { has_settings: true, .. });
        let required = |why: &str| Error::new(Code::SignInRequired, format!("{SIGN_IN_REQUIRED}{why}")).hint(&advice);
        let otherwise = |hint: String| Error::new(Code::Server, "").hint(hint);
        let error = match (&self.bearer, token) {
            (Bearer::Auth { slot, .. }, _) if challenge.wants_more_scopes || slot.unattended.is_some() => {
                return Some(otherwise("The server refused the token. Check `scope` and `audience` in [auth].".into()));
            }
            (_, Some(_)) if challenge.wants_more_scopes => {
                let scopes = visible_line(&shorten(&challenge.scopes.join(" "), 300));
                required(&format!(" This takes more than the sign-in has granted: {scopes}"))
            }
            (_, Some(_)) if *status == 403 => {
                let hint = format!("The account may not do this. To use another, sign out first. {advice}");
                return Some(otherwise(hint));
            }
            (_, Some(token)) => {
                *lock(&self.futile) = Some(((*token).to_owned(), Instant::now()));
                required(" The server does not accept the sign-in.")
            }
            _ if challenge.resource_metadata.is_some() || is_configured => required(""),
            (Bearer::Server { command, .. }, None) => otherwise(format!(
                "If the server uses OAuth, a person can sign in with `{command}`. If it takes a key, add that to the \
                 [[headers]] in its file."
            )),
            _ => return None,
        };
        self.bearer.slot().iter().for_each(|slot| slot.note_refusal(challenge.clone(), token.is_some()));
        Some(error)
    }
}
