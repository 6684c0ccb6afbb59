//! Renders what serves as a credential, and notes it as a secret.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use echolot_proto::Result;
use echolot_redact::is_short;
use echolot_redact::names::{holds_credential, is_credential_name, split_scheme};
use echolot_workspace::template::{Renderer, SecretUse, Syntax, variable_names};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::draft::Draft;
use crate::prepared::PreparedRequest;

/// Renders a template whose value serves as a credential. That value becomes a secret, if no secret went into it.
/// `file` is where the template is written.
pub fn render_credential(renderer: &mut Renderer, template: &str, file: &str) -> Result<String> {
    let first_use = renderer.secrets.len();
    let value = renderer.render(template, Syntax::Text)?;
    let (_, credential) = split_scheme(value.trim());
    if renderer.secrets.len() == first_use && holds_credential("x-api-key", credential) && !credential.contains("{{") {
        let variable = variable_names(template)?.first().map(|name| (*name).to_owned());
        match variable {
            // What a call supplied is the caller's own, and came from no file.
            Some(name) if renderer.is_supplied(&name) => {}
            // An agent can name any variable here, so its value does not count as declared.
            Some(name) => note_variable_as_credential(renderer, name, credential),
            None => note_written_credential(renderer, file, credential),
        }
    }
    Ok(value)
}

/// Renders a credential among a request's own headers or parts. One that a script wrote is accounted for already.
pub fn render_own_credential(draft: &Draft, template: &str, renderer: &mut Renderer) -> Result<String> {
    if draft.scripts.credentials.iter().any(|credential| credential == template) {
        return renderer.render(template, Syntax::Text);
    }
    render_credential(renderer, template, draft.source())
}

/// Notes the credentials that were typed into the query of a URL's `template`, as in `?api_key=…`.
pub fn note_keys_in_query(url: &Url, template: &str, renderer: &mut Renderer, file: &str) {
    let typed = percent_decode_str(template).decode_utf8_lossy();
    for (name, value) in url.query_pairs() {
        let is_key = is_credential_name(&name) && !is_short(&value) && !value.contains("{{");
        if is_key && typed.contains(&*value) {
            note_written_credential(renderer, file, &value);
        }
    }
}

/// Makes a secret of a credential that is written out in `file`.
pub fn note_written_credential(renderer: &mut Renderer, file: &str, value: &str) {
    let name = format!("the credential in {file}");
    let issuer = renderer.issuer_of(&name);
    renderer.names.insert(name.clone());
    renderer.secrets.push(SecretUse { name, value: value.to_owned(), issuer, derived: false });
}

/// Makes a secret of a plain variable's value, since it serves as a credential.
fn note_variable_as_credential(renderer: &mut Renderer, name: String, value: &str) {
    let issuer = renderer.issuer_of(&name);
    renderer.names.insert(name.clone());
    renderer.masked.insert(format!("{{{{{name}}}}}, as a credential"));
    renderer.secrets.push(SecretUse { name, value: value.to_owned(), issuer, derived: true });
}

/// Returns a `user:password` pair in Base64, and notes both forms as computed from the renderer's secrets from the
/// index `first_use` on.
pub fn note_basic(renderer: &mut Renderer, pair: &str, first_use: usize) -> String {
    // A short password is not found inside a longer text, but the whole pair is, in any of its forms.
    let encoded = STANDARD.encode(pair);
    let uses = first_use..renderer.secrets.len();
    renderer.derive(uses.clone(), pair);
    renderer.derive(uses, &encoded);
    encoded
}

/// A warning about a credential header that has no credential in it, which is a likely cause of a refusal.
///
/// A request with secrets gets no such warning, or an agent could test a guess at one.
pub fn empty_credential(request: &PreparedRequest) -> Option<String> {
    if !request.secrets.is_empty() {
        return None;
    }
    let mut headers = request.outgoing.headers.iter();
    let header = headers.find(|header| is_credential_name(&header.name) && lacks_credential(&header.value))?;
    Some(format!("`{}` was sent without a credential. Give its variable a value, or sign in first.", header.name))
}

/// Whether a header's value is empty, or only a scheme such as `Bearer`.
fn lacks_credential(value: &str) -> bool {
    let with_separator = format!("{} ", value.trim());
    let (_, credential) = split_scheme(&with_separator);
    credential.trim().is_empty()
}
