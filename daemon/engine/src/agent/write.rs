mod import;
mod items;
mod mocks;
mod servers;
mod specs;
mod variables;

use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use echolot_query::JsonPath;
use echolot_redact::names::{holds_credential, is_credential_header, is_reference};
use echolot_redact::{Redactor, is_short};
use echolot_workspace::edit::{Change, RequestChange, RequestEdit};
use echolot_workspace::model::{Auth, Capture, CaptureSource, Request};
use echolot_workspace::template::variable_names;
use echolot_workspace::{Saved, Workspace};

use super::send::refuse_mask;
use crate::authorship::Authored;
use crate::captures::recipe;
use crate::gate::Effect;
use crate::validate::static_errors;
use crate::{Call, blocking};

impl Call {
    /// Returns the request, and the files that were written.
    pub async fn create_request(&self, folder: &str, edit: RequestEdit) -> Result<(Saved, Vec<String>)> {
        self.write_request(edit, |workspace, edit| workspace.create_request(folder, edit)).await
    }

    pub async fn update_request(&self, path: &str, edit: RequestEdit) -> Result<(Saved, Vec<String>)> {
        self.write_request(edit, |workspace, edit| workspace.update_request(path, edit)).await
    }

    async fn write_request(
        &self,
        edit: RequestEdit,
        work_out: impl FnOnce(&Workspace, RequestEdit) -> Result<RequestChange>,
    ) -> Result<(Saved, Vec<String>)> {
        let scope = self.agent.scope()?;
        let RequestChange { change, saved, before } = work_out(&scope.workspace, edit)?;
        refuse_unfit(&saved.request.value, &before)?;
        if change.files().next().is_none() {
            return self.pass(Effect::read(&saved.file)).await.map(|_| (saved, Vec::new()));
        }
        let permit = self.pass(Effect::write(&saved.file, &change)).await?;
        // Against the files as they are now, since the question may have waited.
        blocking(|| self.agent.note_written(&self.agent.scope()?, &saved, &before))?;
        permit.write(&change)?;
        Ok((saved, change.files().map(str::to_owned).collect()))
    }

    /// Passes the gate, and makes the change. `authored` is what in it can decide where a request or a secret goes.
    pub(crate) async fn write(&self, subject: &str, change: &Change, authored: &[Authored<'_>]) -> Result<()> {
        if change.is_empty() {
            return self.pass(Effect::read(subject)).await.map(drop);
        }
        let permit = self.pass(blocking(|| Effect::write(subject, change))).await?;
        // Against the files as they are now, since the question may have waited.
        blocking(|| self.agent.write_as_author(&self.agent.scope()?, authored, || permit.write(change)))
    }
}

/// For what no policy or approval allows.
fn refused(why: String) -> Error {
    Error::new(Code::Refused, format!("Refused: {why}."))
        .hint("Only a person can change that, in the workspace's files.")
}

fn literal_credential(place: &str) -> Error {
    Error::new(Code::Refused, format!("Refused: {place} holds a literal credential, and none is written to a file."))
        .hint("Use a {{variable}}, and ask the person to declare it as a secret.")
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

fn has_literal(auth: &Auth) -> bool {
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
