//! How large a request and the copy of its spec may be. Past that the import fails, since a request that lacks a part is another one.

use std::collections::HashSet;

use echolot_openapi::{Operation, Spec, media};
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::MAX_FILE;

const MAX_PARAMETERS: usize = 2_000;
const MAX_FORM_FIELDS: usize = 2_000;

pub(super) fn ensure_importable(operation: Operation) -> Result<()> {
    let past = |limit: usize, what: &str| {
        Error::new(Code::Limit, format!("{} has more than {limit} {what}, which is past the limit.", operation.key()))
            .hint("Nothing was written. Take those that you do not need out of the spec.")
    };
    if operation.parameters().len() > MAX_PARAMETERS {
        return Err(past(MAX_PARAMETERS, "parameters"));
    }
    if form_fields(operation) > MAX_FORM_FIELDS {
        return Err(past(MAX_FORM_FIELDS, "form fields"));
    }
    Ok(())
}

/// The files of a spec's copy. Those of a URL become one file, which can be too large to be read again.
pub(super) fn copy_of(spec: &Spec, stem: &str) -> Result<Vec<(String, String)>> {
    let files = spec.copy(stem);
    if files.iter().any(|(_, text)| text.len() as u64 > MAX_FILE) {
        let message = format!("As one file, the spec is larger than the limit of {}.", bytes(MAX_FILE));
        return Err(Error::new(Code::Limit, message).hint("Download its files, and import the main one."));
    }
    Ok(files)
}

fn form_fields(operation: Operation) -> usize {
    let body = operation.body();
    let is_form = |name| media::is_form(name) || media::is_multipart(name);
    let Some(form) = body.first().filter(|first| is_form(media::concrete(first.name))) else { return 0 };
    let shape = operation.spec.shape(&form.schema);
    shape.properties().map(|(name, _)| name).chain(shape.required()).collect::<HashSet<_>>().len()
}
