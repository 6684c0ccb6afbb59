//! Renders what serves as a credential, and notes it as a secret.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use echolot_proto::Result;
use echolot_redact::is_short;
use echolot_redact::names::{holds_credential, is_credential_field, is_credential_header, split_scheme};
use echolot_workspace::template::{Renderer, SecretUse, Syntax, variable_names};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::draft::Draft;
use crate::prepared::PreparedRequest;

pub fn render_credential(renderer: &mut Renderer, template: &str, file: &str) -> Result<String> {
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

/// Renders a credential among a request's own headers or parts. One that a script wrote is accounted for already.
pub fn render_own_credential(draft: &Draft, template: &str, renderer: &mut Renderer) -> Result<String> {
    if draft.scripts.credentials.iter().any(|it| it == template) {
        return renderer.render(template, Syntax::Text);
    }
    render_credential(renderer, template, draft.source())
}

/// As in `?api_key=…`, typed into a file.
pub fn note_keys_in_query(url: &Url, template: &str, renderer: &mut Renderer, file: &str) {
    let is_key = |name: &str, value: &str| is_credential_field(name) && !is_short(value) && !value.contains("{{");
    let typed = percent_decode_str(template).decode_utf8_lossy();
    for (_, value) in url.query_pairs().filter(|(name, value)| is_key(name, value) && typed.contains(&**value)) {
        treat_as_secret(renderer, format!("the credential in {file}"), &value, false);
    }
}

pub fn treat_as_secret(renderer: &mut Renderer, name: String, value: &str, derived: bool) {
    let issuer = renderer.issuer_of(&name);
    renderer.names.insert(name.clone());
    renderer.masked.extend(derived.then(|| format!("{{{{{name}}}}}, as a credential")));
    renderer.secrets.push(SecretUse { name, value: value.to_owned(), issuer, derived });
}

/// Returns `pair` in Base64.
pub fn note_basic(renderer: &mut Renderer, pair: &str, first_use: usize) -> String {
    // A short password is not found inside a longer text, but the whole pair is, in any of its forms.
    let encoded = STANDARD.encode(pair);
    let uses = first_use..renderer.secrets.len();
    renderer.derive(uses.clone(), pair);
    renderer.derive(uses, &encoded);
    encoded
}

/// A likely cause of a refusal. Of a request with secrets it says nothing, or an agent could test a guess at one.
pub fn empty_credential(request: &PreparedRequest) -> Option<String> {
    let is_empty = |value: &str| split_scheme(&format!("{} ", value.trim())).1.trim().is_empty();
    let header = request.outgoing.headers.iter().find(|it| is_credential_header(&it.name) && is_empty(&it.value))?;
    let warning =
        format!("`{}` was sent without a credential. Give its variable a value, or sign in first.", header.name);
    request.secrets.is_empty().then_some(warning)
}
