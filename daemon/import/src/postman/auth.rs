//! Reads the auth of a collection, a folder or a request.

use echolot_workspace::model::{Auth, GrantKind, OAuth2};
use serde_json::Value;

use super::json::{list, non_empty_text, text};

/// Reads an `auth` object. `note` gets a message for each thing that does not carry over.
pub(super) fn read(json: &Value, note: &mut dyn FnMut(&str)) -> Auth {
    let kind = text(&json["type"]);
    let settings = PostmanAuthSettings(&json[&kind]);
    let auth = match kind.as_str() {
        "" | "inherit" => Auth::Inherit,
        "noauth" => Auth::None,
        "basic" => Auth::Basic { username: settings.text("username"), password: settings.text("password") },
        "digest" => Auth::Digest { username: settings.text("username"), password: settings.text("password") },
        "bearer" => match settings.non_empty("token") {
            Some(token) => Auth::Bearer { token, prefix: None },
            None => Auth::None,
        },
        "apikey" => match settings.non_empty("key") {
            Some(name) => Auth::ApiKey { name, value: settings.text("value"), in_query: settings.get("in") == "query" },
            None => Auth::None,
        },
        "oauth2" => read_oauth2(&settings, note),
        _ => Auth::Unsupported(kind),
    };
    if let Auth::Unsupported(kind) = &auth {
        note(&format!("Auth of type `{kind}` is not supported, so its settings were left out and these are not sent."));
    }
    auth
}

/// The header that Postman replaces with `auth`. Echolot would let the request's own header win.
pub(super) fn replaced_header(auth: &Auth) -> Option<&str> {
    match auth {
        Auth::Basic { .. } | Auth::Digest { .. } | Auth::Bearer { .. } | Auth::OAuth2(_) => Some("authorization"),
        Auth::ApiKey { name, in_query: false, .. } => Some(name),
        _ => None,
    }
}

/// The settings of one type of auth: a list of keys and values in format 2.1, and an object in 2.0.
struct PostmanAuthSettings<'a>(&'a Value);

impl PostmanAuthSettings<'_> {
    fn get(&self, key: &str) -> &Value {
        match list(self.0).iter().rfind(|entry| entry["key"] == key) {
            Some(entry) => &entry["value"],
            None => &self.0[key],
        }
    }

    fn text(&self, key: &str) -> String {
        text(self.get(key))
    }

    fn non_empty(&self, key: &str) -> Option<String> {
        non_empty_text(self.get(key))
    }

    /// The first value of a setting that may be a list of values, or an object of them by random keys.
    fn first_non_empty(&self, key: &str) -> Option<String> {
        let first = match self.get(key) {
            Value::Object(members) => members.values().next()?,
            Value::Array(items) => items.first()?,
            single => single,
        };
        non_empty_text(first)
    }
}

/// Reads OAuth as a grant, or else as its saved token. Postman's runner only sends the token that it is given, so a
/// token in a variable is kept even beside a grant, since a script may set it.
fn read_oauth2(settings: &PostmanAuthSettings, note: &mut dyn FnMut(&str)) -> Auth {
    let prefix = settings.get("headerPrefix").as_str().map(str::trim).filter(|prefix| *prefix != "Bearer");
    let in_query = settings.get("addTokenTo") == "queryParams";
    let grant = read_grant(settings);
    if let Some(token) = settings.non_empty("accessToken") {
        if grant.is_none() || token.contains("{{") {
            note("OAuth 2.0 became the access token that was saved with it, which is not renewed.");
            return if in_query {
                Auth::ApiKey { name: "access_token".into(), value: token, in_query }
            } else {
                Auth::Bearer { token, prefix: prefix.map(str::to_owned) }
            };
        }
        note("A saved OAuth token was left out, since Echolot gets its own.");
    }
    let Some(grant) = grant else { return without_token_or_grant(settings, note) };
    if grant.grant == GrantKind::AuthorizationCode {
        note("Sign in with `echolot sign-in REQUEST`. The provider must allow a redirect to 127.0.0.1.");
    }
    if in_query || prefix.is_some() {
        note("The OAuth token is sent as `Authorization: Bearer`, and not in the way that was set.");
    }
    for key in ["resource", "authRequestParams", "tokenRequestParams"] {
        if settings.first_non_empty(key).is_some() {
            note(&format!("The OAuth setting `{key}` has no counterpart."));
        }
    }
    Auth::OAuth2(Box::new(grant))
}

fn without_token_or_grant(settings: &PostmanAuthSettings, note: &mut dyn FnMut(&str)) -> Auth {
    let grant_type = settings.text("grant_type");
    if matches!(grant_type.as_str(), "implicit" | "password_credentials") {
        return Auth::Unsupported(format!("oauth2-{grant_type}"));
    }
    note("OAuth 2.0 had neither a token nor a token URL, so no auth is sent.");
    Auth::None
}

/// The settings for getting a token, if Echolot has their grant and they name the URLs that it needs.
fn read_grant(settings: &PostmanAuthSettings) -> Option<OAuth2> {
    let grant = match settings.text("grant_type").as_str() {
        "client_credentials" => GrantKind::ClientCredentials,
        "" | "authorization_code" | "authorization_code_with_pkce" => GrantKind::AuthorizationCode,
        _ => return None,
    };
    let start_url = if grant == GrantKind::AuthorizationCode { settings.non_empty("authUrl")? } else { String::new() };
    // Postman's own callback page is of no use to another program.
    let is_loopback = |uri: &String| uri.starts_with("http://localhost") || uri.starts_with("http://127.0.0.1");
    Some(OAuth2 {
        grant,
        token_url: settings.non_empty("accessTokenUrl")?,
        start_url,
        client_id: settings.text("clientId"),
        client_secret: settings.non_empty("clientSecret"),
        secret_in_body: settings.get("client_authentication") == "body",
        scope: settings.non_empty("scope"),
        audience: settings.first_non_empty("audience"),
        redirect_uri: settings.non_empty("redirect_uri").filter(is_loopback),
    })
}
