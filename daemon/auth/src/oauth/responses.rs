//! Hands the `oauth2` crate a server's responses in the form that the RFCs describe, which is the only one that it
//! reads.

use echolot_proto::{Code, Error, Result};
use futures_util::future::BoxFuture;
use http::StatusCode;
use oauth2::{AsyncHttpClient, HttpRequest, HttpResponse};
use serde_json::{Map, Value};

use super::oauth_error;
use crate::OAuthTransport;
use crate::transport::quote;

const SECRET_FIELDS: [&str; 4] = ["access_token", "refresh_token", "id_token", "device_code"];

/// The HTTP client for the `oauth2` crate. It sends through the transport, and normalizes each response.
pub(super) struct NormalizingClient<'a>(pub &'a dyn OAuthTransport);

impl<'c> AsyncHttpClient<'c> for NormalizingClient<'_> {
    type Error = Error;
    type Future = BoxFuture<'c, Result<HttpResponse>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(exchange(self.0, request))
    }
}

async fn exchange(transport: &dyn OAuthTransport, request: HttpRequest) -> Result<HttpResponse> {
    let uri = request.uri();
    let endpoint = format!("{}://{}{}", uri.scheme_str().unwrap_or_default(), host_of(uri), uri.path());
    let response = transport.send(request).await.map_err(|error| {
        // Whatever became of this exchange, the request that needs the token has not gone out.
        Error::new(Code::Network, format!("No token could be had. {}", error.message))
            .hint("Check that the authorization server runs and can be reached.")
    })?;
    let status = response.status();
    transport.note(&format!("POST {endpoint}: HTTP {status}"));
    let fields = normalized_fields(response.body());
    transport.learn(&SECRET_FIELDS.map(|name| fields.get(name).and_then(Value::as_str).unwrap_or_default()))?;
    let has_result = ["access_token", "device_code"].iter().any(|name| fields.contains_key(*name));
    let status = match fields.get("error") {
        _ if status.is_success() && has_result => StatusCode::OK,
        Some(Value::String(_)) if !status.is_server_error() => StatusCode::BAD_REQUEST,
        _ => {
            let body = quote(transport, &String::from_utf8_lossy(response.body()));
            let hint = if status.is_server_error() { "Try again later." } else { "Check that this is the right URL." };
            return Err(oauth_error(format!("{endpoint} answered HTTP {status} without a token: \"{body}\""), hint));
        }
    };
    let normalized = http::Response::builder().status(status).body(Value::Object(fields).to_string().into_bytes());
    normalized.map_err(Error::internal)
}

fn host_of(uri: &http::Uri) -> &str {
    uri.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default()
}

/// Reads a response's fields leniently. Real servers answer with a form, send numbers as text, and leave out or null
/// what is required.
fn normalized_fields(body: &[u8]) -> Map<String, Value> {
    let as_form = || url::form_urlencoded::parse(body).map(|(name, value)| (name.into(), value.into())).collect();
    let mut fields: Map<String, Value> = serde_json::from_slice(body).unwrap_or_else(|_| as_form());
    // The granted `scope` is never looked at, and some send it as a list.
    fields.retain(|name, value| !value.is_null() && value != "" && name != "scope");
    for name in ["expires_in", "interval"] {
        if let Some(seconds) = fields.remove(name).as_ref().and_then(whole_seconds) {
            fields.insert(name.into(), seconds.into());
        }
    }
    if fields.contains_key("verification_uri") {
        fields.remove("verification_url");
    }
    fields.entry("token_type").or_insert("Bearer".into());
    fields
}

fn whole_seconds(value: &Value) -> Option<u32> {
    let seconds = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    (seconds >= 0.0).then_some(seconds as u32)
}

#[cfg(test)]
mod tests {
    use oauth2::TokenResponse;
    use oauth2::basic::BasicTokenResponse;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(body: &str) -> BasicTokenResponse {
        serde_json::from_str(&Value::Object(normalized_fields(body.as_bytes())).to_string()).unwrap()
    }

    #[test]
    fn loose_answers_are_read() {
        for body in [
            r#"{"access_token":"a b","expires_in":"60","refresh_token":null,"scope":["x"],"more":1.5}"#,
            r#"{"access_token":"a b","expires_in":60.4,"refresh_token":"","token_type":"bearer"}"#,
            "access_token=a+b&expires_in=60&scope=",
        ] {
            let answer = read(body);
            assert_eq!(answer.access_token().secret(), "a b");
            assert_eq!(answer.expires_in().map(|life| life.as_secs()), Some(60));
            assert!(answer.refresh_token().is_none());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_lifetime_costs_the_token(life in r#"-?[1-9][0-9]{0,30}(\.[0-9])?(e[0-9]{1,3})?|"[a-zN0-9 -]*"|true|\[\]"#) {
            let answer = read(&format!(r#"{{"access_token":"a","expires_in":{life}}}"#));
            prop_assert_eq!(answer.access_token().secret(), "a");
        }
    }
}
