//! Puts credentials on a request. Whatever serves as one is a secret, also when it was typed into a file.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use echolot_http::Outgoing;
use echolot_proto::Result;
use echolot_proto::send::Pair;
use echolot_redact::is_short;
use echolot_redact::names::{holds_credential, is_credential_field, split_scheme};
use echolot_workspace::model::Auth;
use echolot_workspace::template::{Renderer, SecretUse, Syntax, encode_component, variable_names};
use percent_encoding::percent_decode_str;
use url::Url;

use super::digest::Login;

/// A header that the request has already is left as it is, and the auth's secret is then not read at all.
pub(super) fn apply(auth: &Auth, file: &str, outgoing: &mut Outgoing, renderer: &mut Renderer) -> Result<()> {
    match auth {
        Auth::Basic { username, password } if outgoing.header("authorization").is_none() => {
            let first_use = renderer.secrets.len();
            let pair = if password.is_empty() {
                format!("{}:", render_credential(renderer, username, file)?)
            } else {
                format!("{}:{}", renderer.render(username, Syntax::Text)?, render_credential(renderer, password, file)?)
            };
            add_basic(outgoing, renderer, &pair, first_use);
        }
        Auth::Bearer { token, prefix } if outgoing.header("authorization").is_none() => {
            let prefix = renderer.render(prefix.as_deref().unwrap_or("Bearer"), Syntax::Text)?;
            let token = render_credential(renderer, token, file)?;
            outgoing.headers.push(Pair::new("Authorization", format!("{} {token}", prefix.trim()).trim()));
        }
        Auth::ApiKey { name, value, in_query } => {
            let name = renderer.render(name, Syntax::Text)?;
            if *in_query && !outgoing.url.query_pairs().any(|(present, _)| present == name) {
                let key = format!(
                    "{}={}",
                    encode_component(&name),
                    encode_component(&render_credential(renderer, value, file)?)
                );
                let query = outgoing.url.query().filter(|query| !query.is_empty());
                outgoing.url.set_query(Some(&query.map_or(key.clone(), |query| format!("{query}&{key}"))));
            } else if !*in_query && outgoing.header(&name).is_none() {
                let value = render_credential(renderer, value, file)?;
                outgoing.headers.push(Pair::new(name, value));
            }
        }
        _ => {}
    }
    Ok(())
}

/// The password counts as going to the request's origin, although only a proof of it does.
pub(super) fn digest_login(
    auth: &Auth,
    file: &str,
    outgoing: &Outgoing,
    renderer: &mut Renderer,
) -> Result<Option<Login>> {
    match auth {
        Auth::Digest { username, password } if outgoing.header("authorization").is_none() => Ok(Some(Login {
            username: renderer.render(username, Syntax::Text)?,
            password: render_credential(renderer, password, file)?,
        })),
        _ => Ok(None),
    }
}

/// Turns `user:password@` in the URL into the header that it stands for, so that the gate and the person see it.
pub(super) fn apply_user_info(outgoing: &mut Outgoing, renderer: &mut Renderer, file: &str) {
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (user, password) = (decode(outgoing.url.username()), outgoing.url.password().map(decode));
    if user.is_empty() && password.is_none() {
        return;
    }
    let _ = (outgoing.url.set_username(""), outgoing.url.set_password(None));
    if outgoing.header("authorization").is_none() {
        let pair = format!("{user}:{}", password.as_deref().unwrap_or_default());
        if renderer.secrets.is_empty() {
            treat_as_secret(renderer, format!("the credential in {file}"), password.as_deref().unwrap_or(&user), false);
        }
        add_basic(outgoing, renderer, &pair, 0);
    }
}

pub(super) fn render_credential(renderer: &mut Renderer, template: &str, file: &str) -> Result<String> {
    let first_use = renderer.secrets.len();
    let value = renderer.render(template, Syntax::Text)?;
    let credential = split_scheme(value.trim()).1;
    if renderer.secrets.len() == first_use && holds_credential("x-api-key", credential) && !credential.contains("{{") {
        let variable = variable_names(template)?.first().map(|name| (*name).to_owned());
        match variable {
            // What a call supplied is the caller's own, and came from no file.
            Some(name) if renderer.is_supplied(&name) => {}
            // An agent can name any variable here, so its value does not count as declared.
            Some(name) => treat_as_secret(renderer, name, credential, true),
            None => treat_as_secret(renderer, format!("the credential in {file}"), credential, false),
        }
    }
    Ok(value)
}

/// As in `?api_key=…`, typed into a file.
pub(super) fn note_keys_in_query(url: &Url, template: &str, renderer: &mut Renderer, file: &str) {
    let is_key = |name: &str, value: &str| is_credential_field(name) && !is_short(value) && !value.contains("{{");
    let typed = percent_decode_str(template).decode_utf8_lossy();
    for (_, value) in url.query_pairs().filter(|(name, value)| is_key(name, value) && typed.contains(&**value)) {
        treat_as_secret(renderer, format!("the credential in {file}"), &value, false);
    }
}

fn treat_as_secret(renderer: &mut Renderer, name: String, value: &str, derived: bool) {
    let issuer = renderer.issuer_of(&name);
    renderer.names.insert(name.clone());
    renderer.masked.extend(derived.then(|| format!("{{{{{name}}}}}, as a credential")));
    renderer.secrets.push(SecretUse { name, value: value.to_owned(), issuer, derived });
}

fn add_basic(outgoing: &mut Outgoing, renderer: &mut Renderer, pair: &str, first_use: usize) {
    outgoing.headers.push(Pair::new("Authorization", format!("Basic {}", note_basic(renderer, pair, first_use))));
}

/// Returns `pair` in Base64.
pub(super) fn note_basic(renderer: &mut Renderer, pair: &str, first_use: usize) -> String {
    // A short password is not found inside a longer text, but the whole pair is, in any of its forms.
    let encoded = STANDARD.encode(pair);
    let uses = first_use..renderer.secrets.len();
    renderer.derive(uses.clone(), pair);
    renderer.derive(uses, &encoded);
    encoded
}
