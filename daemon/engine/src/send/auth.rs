//! Puts credentials on a request. Whatever serves as one is a secret, also when it was typed into a file.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use echolot_http::Outgoing;
use echolot_proto::Result;
use echolot_proto::send::Pair;
use echolot_redact::is_short;
use echolot_redact::names::{holds_credential, is_credential_field, is_credential_header, split_scheme};
use echolot_workspace::model::Auth;
use echolot_workspace::template::{Renderer, SecretUse, Syntax, encode_component, variable_names};
use percent_encoding::percent_decode_str;
use url::Url;

use super::Prepared;
use super::digest::Login;

/// Where an auth's [`Auth::credential`] goes, with what stands around it.
pub(super) enum Slot {
    /// In the pair of a user and a password.
    Basic {
        before: String,
        after: &'static str,
    },
    Digest {
        username: String,
    },
    Header {
        name: String,
        before: String,
    },
    Parameter {
        name: String,
    },
    /// A token is fetched with it.
    OAuth2,
}

impl Slot {
    /// `None` without auth, or if the request has that header or parameter already. Its secret is then not read at all.
    pub fn of(
        auth: &Auth,
        headers: &[Pair],
        has_parameter: impl Fn(&str) -> bool,
        renderer: &mut Renderer,
    ) -> Result<Option<Self>> {
        let has_header = |name: &str| headers.iter().any(|header| header.name.eq_ignore_ascii_case(name));
        let mut render = |template: &str| renderer.render(template, Syntax::Text);
        Ok(match auth {
            Auth::Inherit | Auth::None | Auth::Unsupported(_) => None,
            Auth::ApiKey { name, in_query: true, .. } => {
                Some(render(name)?).filter(|name| !has_parameter(name)).map(|name| Self::Parameter { name })
            }
            Auth::ApiKey { name, .. } => Some(render(name)?)
                .filter(|name| !has_header(name))
                .map(|name| Self::Header { name, before: String::new() }),
            _ if has_header("authorization") => None,
            Auth::Basic { password, .. } if password.is_empty() => {
                Some(Self::Basic { before: String::new(), after: ":" })
            }
            Auth::Basic { username, .. } => Some(Self::Basic { before: render(username)? + ":", after: "" }),
            Auth::Digest { username, .. } => Some(Self::Digest { username: render(username)? }),
            Auth::Bearer { prefix, .. } => {
                let before = format!("{} ", render(prefix.as_deref().unwrap_or("Bearer"))?.trim());
                Some(Self::Header { name: "Authorization".to_owned(), before })
            }
            Auth::OAuth2(_) => Some(Self::OAuth2),
        })
    }

    fn on(outgoing: &Outgoing, auth: &Auth, renderer: &mut Renderer) -> Result<Option<Self>> {
        let has_parameter = |name: &str| outgoing.url.query_pairs().any(|(present, _)| present == name);
        Self::of(auth, &outgoing.headers, has_parameter, renderer)
    }
}

pub(super) fn apply(auth: &Auth, file: &str, outgoing: &mut Outgoing, renderer: &mut Renderer) -> Result<()> {
    let first_use = renderer.secrets.len();
    let credential = |renderer: &mut Renderer| render_credential(renderer, auth.credential().unwrap_or_default(), file);
    match Slot::on(outgoing, auth, renderer)? {
        Some(Slot::Basic { before, after }) => {
            let pair = format!("{before}{}{after}", credential(renderer)?);
            add_basic(outgoing, renderer, &pair, first_use);
        }
        Some(Slot::Header { name, before }) => {
            outgoing.headers.push(Pair::new(name, (before + &credential(renderer)?).trim()))
        }
        Some(Slot::Parameter { name }) => {
            let key = format!("{}={}", encode_component(&name), encode_component(&credential(renderer)?));
            let query = outgoing.url.query().filter(|query| !query.is_empty());
            outgoing.url.set_query(Some(&query.map_or(key.clone(), |query| format!("{query}&{key}"))));
        }
        Some(Slot::Digest { .. } | Slot::OAuth2) | None => {}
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
    let Auth::Digest { password, .. } = auth else { return Ok(None) };
    let Some(Slot::Digest { username }) = Slot::on(outgoing, auth, renderer)? else { return Ok(None) };
    Ok(Some(Login { username, password: render_credential(renderer, password, file)? }))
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

/// A likely cause of a refusal. Of a request with secrets it says nothing, or an agent could test a guess at one.
pub(super) fn empty_credential(request: &Prepared) -> Option<String> {
    let is_empty = |value: &str| split_scheme(&format!("{} ", value.trim())).1.trim().is_empty();
    let header = request.outgoing.headers.iter().find(|it| is_credential_header(&it.name) && is_empty(&it.value))?;
    let warning =
        format!("`{}` was sent without a credential. Give its variable a value, or sign in first.", header.name);
    request.secrets.is_empty().then_some(warning)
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
