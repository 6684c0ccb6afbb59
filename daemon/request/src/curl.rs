//! Writes a request as a cURL command.

use echolot_proto::Result;
use echolot_redact::MASK;
use echolot_redact::names::{is_credential_field, is_reference};
use echolot_workspace::model::Upload;
use echolot_workspace::template::{Renderer, Syntax, encode_component};

use crate::auth::CredentialSlot;
use crate::draft::Draft;
use crate::scope::Scope;
use crate::upload::content_type_of;

/// The request as a cURL command. Secrets, credentials and what has no value stay as `{{name}}`.
pub fn as_curl(scope: &Scope, draft: &Draft) -> Result<String> {
    let mut variables = scope.variables(Some(draft));
    variables.veil_secrets();
    let redactor = scope.redactor(&[])?;
    let mut renderer = Renderer::lenient(&variables);
    let request = &draft.request;
    let mut url = renderer.render(&request.url, Syntax::Url)?;
    let query = url.split_once('?').unwrap_or_default().1;
    let has_parameter = |name: &str| url::form_urlencoded::parse(query.as_bytes()).any(|(present, _)| present == name);
    let slot = CredentialSlot::of(&draft.auth, &request.headers, has_parameter, &mut renderer)?;
    let mut render = |template: &str, syntax| renderer.render(template, syntax);

    let mut options = Vec::new();
    for header in &request.headers {
        let value = redactor.header(&header.name, &render(&header.value, Syntax::Text)?);
        options.push(("-H", format!("{}: {value}", header.name)));
    }
    let credential = draft.auth.credential().map(|it| if is_reference(it) { it } else { MASK }).unwrap_or_default();
    let has_header = |name: &str| request.headers.iter().any(|header| header.name.eq_ignore_ascii_case(name));
    match slot {
        Some(CredentialSlot::Basic { before, after }) => options.push(("-u", format!("{before}{credential}{after}"))),
        Some(CredentialSlot::Digest { username }) => options.push(("--digest -u", format!("{username}:{credential}"))),
        Some(CredentialSlot::Header { name, before }) => options.push(("-H", format!("{name}: {before}{credential}"))),
        Some(CredentialSlot::OAuth2) => options.push(("-H", format!("Authorization: Bearer {MASK}"))),
        Some(CredentialSlot::Parameter { name }) => {
            url = format!("{url}{}{}={credential}", if url.contains('?') { '&' } else { '?' }, encode_component(&name));
        }
        None => {}
    }
    if let Some(body) = &request.body {
        if !has_header("content-type") {
            options.push(("-H", format!("Content-Type: {}", body.syntax.content_type())));
        }
        options.push(("--data-raw", render(&body.text, body.syntax)?));
    }
    if let Some(Upload::File(file)) = &request.upload {
        if !has_header("content-type") {
            options.push(("-H", format!("Content-Type: {}", content_type_of(file))));
        }
        options.push(("--data-binary", format!("@{}", file.name)));
    }
    for part in request.upload.iter().flat_map(Upload::parts) {
        let name = render(&part.name, Syntax::Text)?;
        let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let value = if is_credential_field(&name) && !is_reference(&part.value) {
            MASK.to_owned()
        } else {
            redactor.text(&render(&part.value, Syntax::Text)?)
        };
        let kind = part.content_type.as_ref().map(|kind| render(kind, Syntax::Text)).transpose()?;
        options.push(match (&part.file, kind.map(|kind| format!(";type={kind}"))) {
            (Some(file), kind) => ("-F", format!("{name}=@{}{}", quoted(&file.name), kind.unwrap_or_default())),
            (None, Some(kind)) => ("-F", format!("{name}={}{kind}", quoted(&value))),
            (None, None) => ("--form-string", format!("{name}={value}")),
        });
    }

    // Redacted before quoting, which would spell a secret in a way that nothing else does.
    let quote = |text: &str| shlex::try_quote(&redactor.text(text).replace('\0', "")).unwrap_or_default().into_owned();
    let method = match request.method.as_str() {
        "GET" if request.body.is_none() && request.upload.is_none() => String::new(),
        "HEAD" => " -I".to_owned(),
        method => format!(" -X {}", quote(method)),
    };
    let options: String = options.iter().map(|(option, value)| format!(" {option} {}", quote(value))).collect();
    Ok(format!("curl -g{method} --url {}{options}", quote(&url)))
}
