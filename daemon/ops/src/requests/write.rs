//! Creates and changes saved requests, and refuses what a tool must not write into one.

use std::sync::Arc;

use echolot_common::blocking;
use echolot_pipeline::permitted;
use echolot_policy::{Effect, note_written};
use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use echolot_query::JsonPath;
use echolot_redact::names::{holds_credential, is_credential_header, is_reference};
use echolot_redact::{Redactor, is_short};
use echolot_request::recipe;
use echolot_workspace::edit::{RequestChange, RequestEdit};
use echolot_workspace::model::{Auth, Capture, CaptureSource, Request};
use echolot_workspace::template::variable_names;
use echolot_workspace::{SavedRequest, Workspace};

use super::static_errors::static_errors;
use crate::context::Context;
use crate::refusals::{literal_credential, refuse_mask};

/// Returns the request, and the files that were written.
pub async fn create_request(context: &Context, folder: &str, edit: RequestEdit) -> Result<(SavedRequest, Vec<String>)> {
    write_request(context, edit, |workspace, edit| workspace.create_request(folder, edit)).await
}

pub async fn update_request(context: &Context, path: &str, edit: RequestEdit) -> Result<(SavedRequest, Vec<String>)> {
    write_request(context, edit, |workspace, edit| workspace.update_request(path, edit)).await
}

async fn write_request(
    context: &Context,
    edit: RequestEdit,
    work_out: impl FnOnce(&Workspace, RequestEdit) -> Result<RequestChange>,
) -> Result<(SavedRequest, Vec<String>)> {
    let scope = context.session_scope()?;
    let RequestChange { change, saved, before } = work_out(&scope.workspace, edit)?;
    refuse_unfit(&saved.request.value, &before)?;
    if change.files().next().is_none() {
        return context.permit(Effect::read(&saved.file)).await.map(|_| (saved, Vec::new()));
    }
    let permit = context.permit(Effect::write(&saved.file, &change)).await?;
    // Against the files as they are now, since the question may have waited.
    blocking(|| {
        note_written(
            context.engine.trust(),
            context.actor.agent().map(Arc::as_ref),
            &context.session_scope()?,
            &saved,
            &before,
        )
    })?;
    permitted::write(permit, &change)?;
    Ok((saved, change.files().map(str::to_owned).collect()))
}

/// Judges only what is new: a list is replaced whole, so what a person wrote comes back with the agent's change.
fn refuse_unfit(request: &Request, before: &Request) -> Result<()> {
    let old: Vec<_> = texts(before).collect();
    let new = || texts(request).filter(|text| !old.contains(text));
    refuse_mask(new())?;
    request.templates().filter(|text| !old.contains(text)).try_for_each(|text| variable_names(text).map(drop))?;
    let old_errors = static_errors(before);
    if let Some((_, error)) =
        static_errors(request).into_iter().find(|(_, it)| old_errors.iter().all(|(_, old)| old != it))
    {
        return Err(error);
    }

    let new_headers = request.headers.iter().filter(|header| !before.headers.contains(header));
    let in_header = new_headers.filter(|it| is_literal(it)).map(|it| format!("the header {}", it.name)).next();
    let in_auth = (request.auth != before.auth && has_literal(&request.auth)).then(|| "auth".to_owned());
    let in_url = (request.url != before.url && Redactor::default().text(&request.url) != request.url)
        .then(|| "the URL".to_owned());
    if let Some(place) = in_header.or(in_auth).or(in_url) {
        return Err(literal_credential(&place));
    }
    let is_new = |capture: &&Capture| before.captures.iter().all(|old| recipe(old) != recipe(capture));
    if request.captures.iter().filter(is_new).any(searches_values) {
        return Err(Error::new(Code::Refused, "Refused: an agent's capture cannot use a filter or a pattern.")
            .hint("Captures read the response before it is masked. Use a plain path, such as $.items[0].id."));
    }
    Ok(())
}

fn texts(request: &Request) -> impl Iterator<Item = &str> {
    let expected = request.assertions.iter().filter_map(|assertion| assertion.expected.as_deref());
    let auth = request.auth.fields().into_iter().map(|(_, value)| value);
    request.templates().chain(expected).chain(auth).chain([request.name.as_str()]).chain(request.docs.as_deref())
}

fn is_literal(Pair { name, value }: &Pair) -> bool {
    let is_literal_cookie = |cookie: &str| {
        let (name, value) = cookie.split_once('=').unwrap_or(("session", cookie));
        let is_session = ["sid", "sess", "auth", "token"].iter().any(|word| name.to_lowercase().contains(word));
        !is_reference(value) && (is_session || !is_short(value.trim()))
    };
    if name.eq_ignore_ascii_case("cookie") {
        return value.split(';').any(is_literal_cookie);
    }
    is_credential_header(name) && holds_credential(name, value)
}

pub fn has_literal(auth: &Auth) -> bool {
    let is_scheme =
        |prefix: &str| prefix.len() <= 20 && prefix.trim().chars().all(|c| c.is_ascii_alphabetic() || c == '-');
    let hides_in_prefix = matches!(auth, Auth::Bearer { prefix: Some(prefix), .. } if !is_scheme(prefix));
    hides_in_prefix || auth.credential().is_some_and(|credential| !is_reference(credential))
}

/// Whether such a capture finds anything would tell an agent about a masked value.
fn searches_values(capture: &Capture) -> bool {
    let path = capture.path.as_deref().unwrap_or_default();
    match capture.from {
        CaptureSource::Json => JsonPath::parse(path).is_ok_and(|path| path.has_filter()),
        CaptureSource::Body => !path.is_empty(),
        _ => false,
    }
}
