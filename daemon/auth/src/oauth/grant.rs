//! A request's `oauth2` auth, whose endpoints and client a person wrote down.

use echolot_proto::Result;
use echolot_proto::sign_in::Invitation;
use url::Url;

use super::browser::{Authorization, within};
use super::redirect::Redirect;
use super::{Client, Tokens, Visitor, failure};
use crate::{Courier, SignIn};

#[derive(Clone, PartialEq)]
pub struct Grant {
    pub client: Client,
    pub scopes: Vec<String>,
    pub flow: Flow,
}

#[derive(Clone, PartialEq)]
pub enum Flow {
    ClientCredentials,
    AuthorizationCode { url: Url, redirect_uri: Option<String> },
    DeviceCode { url: Url },
}

impl Grant {
    pub async fn sign_in(&self, courier: &dyn Courier, binding: &str, visitor: &mut Visitor<'_>) -> Result<SignIn> {
        let Self { client, scopes, flow } = self;
        let tokens = match flow {
            Flow::ClientCredentials => return self.as_client(courier, binding).await,
            Flow::AuthorizationCode { url, redirect_uri } => {
                let redirect = Redirect::open(redirect_uri.as_deref()).await?;
                let authorization = Authorization { url, client, scopes, issuer: None, promises_issuer: false };
                authorization.run(courier, redirect, visitor).await?
            }
            Flow::DeviceCode { url } => {
                let code = client.device_code(courier, url, scopes).await?;
                let complete = code.verification_uri_complete().and_then(|url| Url::parse(url.secret()).ok());
                let page = complete.unwrap_or_else(|| code.verification_uri().url().clone());
                // It goes to a program that opens files and starts applications too.
                if !matches!(page.scheme(), "http" | "https") {
                    let hint = "Check `device-authorization-url`.";
                    return Err(failure("The server's verification_uri is not a web page.", hint));
                }
                let typed = Some(code.user_code().secret().clone());
                (visitor.invite)(Invitation { url: page.into(), scopes: scopes.clone(), code: typed });
                within(visitor.patience, client.await_device(courier, &code)).await?
            }
        };
        Ok(self.signed_in(binding, tokens))
    }

    /// The client credentials grant, which takes no person.
    pub(crate) async fn as_client(&self, courier: &dyn Courier, binding: &str) -> Result<SignIn> {
        let mut sign_in = self.signed_in(binding, self.client.by_own_credentials(courier, &self.scopes).await?);
        // The next token is fetched from the settings too, so neither is worth keeping.
        (sign_in.client.secret, sign_in.refresh_token) = (None, None);
        Ok(sign_in)
    }

    fn signed_in(&self, binding: &str, tokens: Tokens) -> SignIn {
        let issuer = self.client.token_url.origin().ascii_serialization();
        SignIn::new(binding, &issuer, self.client.clone(), self.scopes.clone(), tokens)
    }
}
