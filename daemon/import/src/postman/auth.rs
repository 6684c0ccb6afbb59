use echolot_workspace::model::{Auth, GrantKind, OAuth2};
use serde_json::Value;

use super::{list, text};

/// The settings of one type: a list of keys and values in format 2.1, and an object in 2.0.
struct Settings<'a>(&'a Value);

impl Settings<'_> {
    fn raw(&self, key: &str) -> &Value {
        list(self.0).iter().rfind(|entry| entry["key"] == key).map_or(&self.0[key], |entry| &entry["value"])
    }

    fn text(&self, key: &str) -> String {
        text(self.raw(key))
    }

    fn filled(&self, key: &str) -> Option<String> {
        Some(self.text(key)).filter(|value| !value.is_empty())
    }
}

pub(super) fn read(json: &Value, note: &mut dyn FnMut(String)) -> Auth {
    let kind = text(&json["type"]);
    let settings = Settings(&json[&kind]);
    let (username, password) = (settings.text("username"), settings.text("password"));
    let auth = match kind.as_str() {
        "" | "inherit" => Auth::Inherit,
        "noauth" => Auth::None,
        "basic" => Auth::Basic { username, password },
        "digest" => Auth::Digest { username, password },
        "bearer" => settings.filled("token").map_or(Auth::None, |token| Auth::Bearer { token, prefix: None }),
        "apikey" => settings.filled("key").map_or(Auth::None, |name| Auth::ApiKey {
            name,
            value: settings.text("value"),
            in_query: settings.raw("in") == "query",
        }),
        "oauth2" => oauth2(&settings, note),
        _ => Auth::Unsupported(kind),
    };
    if let Auth::Unsupported(kind) = &auth {
        note(format!("Auth of type `{kind}` is not supported, so its settings were left out and these are not sent."));
    }
    auth
}

/// Postman's runner only sends the token that it is given. One in a variable is kept so, since a script may set it.
fn oauth2(settings: &Settings, note: &mut dyn FnMut(String)) -> Auth {
    let prefix = settings.raw("headerPrefix").as_str().map(str::trim).filter(|it| *it != "Bearer").map(str::to_owned);
    let in_query = settings.raw("addTokenTo") == "queryParams";
    match (settings.filled("accessToken"), grant(settings)) {
        (Some(token), grant) if grant.is_none() || token.contains("{{") => {
            note("OAuth 2.0 became the access token that was saved with it, which is not renewed.".into());
            match in_query {
                true => Auth::ApiKey { name: "access_token".into(), value: token, in_query },
                false => Auth::Bearer { token, prefix },
            }
        }
        (token, Some(grant)) => {
            if token.is_some() {
                note("A saved OAuth token was left out, since Echolot gets its own.".into());
            }
            if grant.grant == GrantKind::AuthorizationCode {
                note("Sign in with `echolot sign-in REQUEST`. The provider must allow a redirect to 127.0.0.1.".into());
            }
            if in_query || prefix.is_some() {
                note("The OAuth token is sent as `Authorization: Bearer`, and not in the way that was set.".into());
            }
            let extras = ["resource", "authRequestParams", "tokenRequestParams"];
            for key in extras.into_iter().filter(|key| !first_text(settings.raw(key)).is_empty()) {
                note(format!("The OAuth setting `{key}` has no counterpart."));
            }
            Auth::OAuth2(Box::new(grant))
        }
        (_, None) => match settings.text("grant_type").as_str() {
            grant @ ("implicit" | "password_credentials") => Auth::Unsupported(format!("oauth2-{grant}")),
            _ => {
                note("OAuth 2.0 had neither a token nor a token URL, so no auth is sent.".into());
                Auth::None
            }
        },
    }
}

fn grant(settings: &Settings) -> Option<OAuth2> {
    let (grant, start_url) = match settings.text("grant_type").as_str() {
        "client_credentials" => (GrantKind::ClientCredentials, String::new()),
        "" | "authorization_code" | "authorization_code_with_pkce" => {
            (GrantKind::AuthorizationCode, settings.filled("authUrl")?)
        }
        _ => return None,
    };
    // Postman's own callback page is of no use to another program.
    let is_loopback = |uri: &String| uri.starts_with("http://localhost") || uri.starts_with("http://127.0.0.1");
    Some(OAuth2 {
        grant,
        token_url: settings.filled("accessTokenUrl")?,
        start_url,
        client_id: settings.text("clientId"),
        client_secret: settings.filled("clientSecret"),
        secret_in_body: settings.raw("client_authentication") == "body",
        scope: settings.filled("scope"),
        audience: Some(first_text(settings.raw("audience"))).filter(|audience| !audience.is_empty()),
        redirect_uri: settings.filled("redirect_uri").filter(is_loopback),
    })
}

/// Some settings are a list of values, or an object of them by random keys.
fn first_text(json: &Value) -> String {
    match json {
        Value::Object(members) => members.values().next().map(text).unwrap_or_default(),
        Value::Array(items) => items.first().map(text).unwrap_or_default(),
        other => text(other),
    }
}

/// The header that Postman replaces with `auth`. Echolot would let the request's own header win.
pub(super) fn header_of(auth: &Auth) -> Option<&str> {
    match auth {
        Auth::Basic { .. } | Auth::Digest { .. } | Auth::Bearer { .. } | Auth::OAuth2(_) => Some("authorization"),
        Auth::ApiKey { name, in_query: false, .. } => Some(name),
        _ => None,
    }
}
