//! A client at one token endpoint, and the grants that it presents there.

use std::time::Duration;

use echolot_proto::{Code, Error, Result};
use oauth2::basic::{BasicClient, BasicErrorResponseType, BasicTokenResponse, BasicTokenType};
use oauth2::{
    AuthType, AuthorizationCode, ClientId, ClientSecret, DeviceAuthorizationUrl, EndpointNotSet, EndpointSet,
    ErrorResponse, PkceCodeVerifier, RefreshToken, RequestTokenError, Scope, StandardDeviceAuthorizationResponse,
    TokenResponse, TokenUrl,
};
use serde::{Deserialize, Serialize};
use url::Url;

use super::answers::Tidying;
use super::failure;
use crate::Courier;
use crate::courier::{quote, shown};

/// A server that asks to be polled without a pause still gets one.
const MIN_POLL: Duration = Duration::from_secs(1);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Client {
    pub id: String,
    pub secret: Option<String>,
    /// Otherwise it goes in a Basic header.
    pub secret_in_body: bool,
    pub token_url: Url,
    /// `resource` or `audience`. They go with every request.
    pub parameters: Vec<(String, String)>,
}

pub(crate) struct Tokens {
    pub access_token: String,
    pub refresh_token: Option<String>,
    pub lifetime: Option<Duration>,
}

type WithTokenUrl = BasicClient<EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet>;

/// The crate's requests have this method in common, but no trait.
macro_rules! with_parameters {
    ($client:expr, $request:expr) => {
        $client.parameters.iter().fold($request, |request, (name, value)| request.add_extra_param(name, value))
    };
}

impl Client {
    pub(super) async fn redeem(
        &self,
        courier: &dyn Courier,
        code: String,
        verifier: PkceCodeVerifier,
        redirect_uri: &str,
    ) -> Result<Tokens> {
        let client = self.prepared(courier)?;
        let request = client.exchange_code(AuthorizationCode::new(code)).set_pkce_verifier(verifier);
        let request = with_parameters!(self, request).add_extra_param("redirect_uri", redirect_uri);
        self.tokens(courier, request.request_async(&Tidying(courier)).await)
    }

    /// `None` when the refresh token is no good any more.
    pub(crate) async fn refresh(&self, courier: &dyn Courier, refresh_token: &str) -> Result<Option<Tokens>> {
        courier.note("renewing the token");
        let (client, token) = (self.prepared(courier)?, RefreshToken::new(refresh_token.to_owned()));
        match with_parameters!(self, client.exchange_refresh_token(&token)).request_async(&Tidying(courier)).await {
            Err(RequestTokenError::ServerResponse(said)) if *said.error() == BasicErrorResponseType::InvalidGrant => {
                Ok(None)
            }
            // Such as a registration that the server has dropped, or a secret that was changed.
            refused @ Err(RequestTokenError::ServerResponse(_)) => {
                self.tokens(courier, refused).map(Some).map_err(|error| Error { code: Code::SignInRequired, ..error })
            }
            answer => self.tokens(courier, answer).map(Some),
        }
    }

    pub(super) async fn by_own_credentials(&self, courier: &dyn Courier, scopes: &[String]) -> Result<Tokens> {
        let client = self.prepared(courier)?;
        let request = client.exchange_client_credentials().add_scopes(scopes.iter().cloned().map(Scope::new));
        self.tokens(courier, with_parameters!(self, request).request_async(&Tidying(courier)).await)
    }

    pub(super) async fn device_code(
        &self,
        courier: &dyn Courier,
        url: &Url,
        scopes: &[String],
    ) -> Result<StandardDeviceAuthorizationResponse> {
        let client =
            self.prepared(courier)?.set_device_authorization_url(DeviceAuthorizationUrl::from_url(url.clone()));
        let request = client.exchange_device_code().add_scopes(scopes.iter().cloned().map(Scope::new));
        let answer = with_parameters!(self, request).request_async(&Tidying(courier)).await;
        answer.map_err(|error| explain(courier, url, error))
    }

    /// Polls until the person has answered, or the code has expired.
    pub(super) async fn await_device(
        &self,
        courier: &dyn Courier,
        code: &StandardDeviceAuthorizationResponse,
    ) -> Result<Tokens> {
        let (client, http) = (self.prepared(courier)?, Tidying(courier));
        let pause = |interval: Duration| tokio::time::sleep(interval.max(MIN_POLL));
        self.tokens(courier, client.exchange_device_access_token(code).request_async(&http, pause, None).await)
    }

    fn prepared(&self, courier: &dyn Courier) -> Result<WithTokenUrl> {
        courier.learn(self.secret.as_deref().as_slice())?;
        let client = BasicClient::new(ClientId::new(self.id.clone()))
            .set_token_uri(TokenUrl::from_url(self.token_url.clone()))
            .set_auth_type(if self.secret_in_body { AuthType::RequestBody } else { AuthType::BasicAuth });
        Ok(match &self.secret {
            Some(secret) => client.set_client_secret(ClientSecret::new(secret.clone())),
            None => client,
        })
    }

    fn tokens(
        &self,
        courier: &dyn Courier,
        answer: Result<BasicTokenResponse, RequestTokenError<Error, impl ErrorResponse>>,
    ) -> Result<Tokens> {
        let answer = answer.map_err(|error| explain(courier, &self.token_url, error))?;
        let access_token = answer.access_token().secret().trim().to_owned();
        let is_bound = matches!(answer.token_type(), BasicTokenType::Mac) || answer.token_type().as_ref() == "dpop";
        if is_bound || access_token.is_empty() || access_token.chars().any(char::is_control) {
            let message = format!("{} issued a token that cannot be sent as a bearer token.", shown(&self.token_url));
            return Err(failure(message, "Set the client up for plain bearer tokens."));
        }
        let refresh_token = answer.refresh_token().map(|token| token.secret().clone());
        Ok(Tokens { access_token, refresh_token, lifetime: answer.expires_in() })
    }
}

fn explain(courier: &dyn Courier, url: &Url, error: RequestTokenError<Error, impl ErrorResponse>) -> Error {
    let unreadable = |why: &str| {
        failure(format!("The answer of {} cannot be read: {why}.", shown(url)), "Check that this is the right URL.")
    };
    let said = match error {
        RequestTokenError::Request(error) => return error,
        RequestTokenError::Parse(cause, _) => return unreadable(&quote(courier, &cause.to_string())),
        RequestTokenError::Other(cause) => return unreadable(&quote(courier, &cause)),
        RequestTokenError::ServerResponse(said) => said.to_string(),
    };
    let hint = match said.split([':', ' ']).next().unwrap_or_default() {
        "invalid_client" => "Check `client-id` and `client-secret`, and how the server wants them sent.",
        "invalid_scope" => "Check `scope`.",
        "unauthorized_client" | "unsupported_grant_type" => "Allow this grant for the client, at the server.",
        "access_denied" | "expired_token" => "Nothing was changed. Sign in again when you are ready.",
        _ => "Check the client's settings, here and at the server.",
    };
    failure(format!("{} refused: {}", shown(url), quote(courier, &said)), hint)
}
