//! Lays out a body that carries files. The files themselves are read while they are sent.

use echolot_http::{Attachment, Outgoing};
use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use echolot_redact::names::is_credential_field;
use echolot_workspace::model::{BodyFile, Part, Upload};
use echolot_workspace::template::{Renderer, Syntax, is_optional};

use super::Draft;

pub(super) fn render(upload: &Upload, draft: &Draft, outgoing: &mut Outgoing, renderer: &mut Renderer) -> Result<()> {
    match upload {
        Upload::Parts(parts) => render_parts(parts, draft, outgoing, renderer)?,
        Upload::File(file) => {
            if outgoing.header("content-type").is_none() {
                outgoing.headers.push(Pair::new("Content-Type", content_type_of(file)));
            }
            (outgoing.body, outgoing.files) = (Some(String::new()), vec![attach(file, 0)]);
        }
    }
    Ok(())
}

fn render_parts(parts: &[Part], draft: &Draft, outgoing: &mut Outgoing, renderer: &mut Renderer) -> Result<()> {
    // Nobody can know it beforehand, so no value can end its part.
    let boundary = format!("echolot-{}", uuid::Uuid::new_v4().simple());
    let mut body = String::new();
    for part in parts {
        let (name, start) = (renderer.render(&part.name, Syntax::Text)?, body.len());
        body += &format!("--{boundary}\r\nContent-Disposition: form-data; name={}", quoted(&name));
        if let Some(file) = &part.file {
            body += &format!("; filename={}", quoted(file.name.rsplit('/').next().unwrap_or_default()));
        }
        let declared = part.content_type.as_ref().map(|text| renderer.render(text, Syntax::Text)).transpose()?;
        if declared.as_ref().is_some_and(|text| text.contains(char::is_control)) {
            return Err(Error::new(
                Code::Unresolved,
                format!("The content type of the part `{name}` holds a line break."),
            )
            .hint("Remove it from the value."));
        }
        if let Some(content_type) = declared.as_deref().or(part.file.as_ref().map(content_type_of)) {
            body += &format!("\r\nContent-Type: {content_type}");
        }
        body += "\r\n\r\n";
        let content = body.len();
        match &part.file {
            Some(file) => outgoing.files.push(attach(file, body.len())),
            // Masking by name does not see through a part's headers.
            None if is_credential_field(&name) => body += &draft.render_credential(&part.value, renderer)?,
            None => {
                body +=
                    &renderer.render(&part.value, declared.map_or(Syntax::Text, |it| Syntax::of_content_type(&it)))?
            }
        }
        if body.len() == content && is_optional(&part.value) {
            body.truncate(start);
        } else {
            body += "\r\n";
        }
    }
    outgoing.body = Some(format!("{body}--{boundary}--\r\n"));

    // A header that was copied from a browser has the boundary of another body.
    let declared = outgoing.header("content-type").unwrap_or("multipart/form-data").split(';').map(str::trim);
    let kept: Vec<_> = declared.filter(|it| !it.is_empty() && !it.to_lowercase().starts_with("boundary=")).collect();
    let content_type = format!("{}; boundary={boundary}", kept.join("; "));
    outgoing.headers.retain(|header| !header.name.eq_ignore_ascii_case("content-type"));
    outgoing.headers.push(Pair::new("Content-Type", content_type));
    Ok(())
}

/// As browsers write a name. A backslash is escaped too, which some servers take for the start of an escape.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A").replace('\\', "%5C"))
}

pub(super) fn content_type_of(file: &BodyFile) -> &'static str {
    mime_guess::from_path(&file.name).first_raw().unwrap_or("application/octet-stream")
}

fn attach(file: &BodyFile, at: usize) -> Attachment {
    let BodyFile { name, path, size, modified } = file.clone();
    Attachment { at, name, path, size, modified }
}
