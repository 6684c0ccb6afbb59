use echolot_proto::{Code, Error, Result};
use echolot_query::JsonPath;
use echolot_redact::names::{is_credential_header, is_reference};
use echolot_workspace::edit::{RequestChange, RequestEdit};
use echolot_workspace::model::{Auth, Capture, CaptureSource};
use echolot_workspace::template::variable_names;
use echolot_workspace::{Saved, Workspace};

use super::send::refuse_mask;
use crate::gate::Effect;
use crate::validate::query_errors;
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
        refuse_unfit(&edit)?;
        let RequestChange { change, saved } = work_out(&scope.workspace, edit)?;
        if let Some((_, error)) = query_errors(&saved.request.value).pop() {
            return Err(error);
        }
        let permit = self.pass(Effect::write(&saved.file, &change)).await?;
        // Against the files as they are now, since the question may have waited.
        blocking(|| self.agent.note_written(&self.agent.scope()?, &saved))?;
        permit.write(&change)?;
        Ok((saved, change.files().map(str::to_owned).collect()))
    }
}

fn refuse_unfit(edit: &RequestEdit) -> Result<()> {
    let headers = || edit.headers.iter().flatten();
    let templates = || {
        let auth = edit.auth.iter().flat_map(Auth::fields).map(|(_, value)| value);
        let expected = edit.assertions.iter().flatten().filter_map(|assertion| assertion.expected.as_ref());
        let texts = edit.url.iter().chain(headers().flat_map(|it| [&it.name, &it.value])).chain(expected);
        texts.chain(&edit.body).map(String::as_str).chain(auth)
    };
    refuse_mask(templates().chain(edit.name.as_deref()).chain(edit.docs.as_deref()))?;
    templates().try_for_each(|template| variable_names(template).map(drop))?;

    let is_literal_header = |name: &str, value: &str| match name.eq_ignore_ascii_case("cookie") {
        true => !value.split(';').all(|cookie| is_reference(cookie.split_once('=').map_or(cookie, |(_, value)| value))),
        false => is_credential_header(name.trim()) && !is_reference(value),
    };
    let in_header =
        headers().find(|it| is_literal_header(&it.name, &it.value)).map(|it| format!("the header {}", it.name));
    let in_auth =
        edit.auth.as_ref().and_then(Auth::credential).filter(|it| !is_reference(it)).map(|_| "auth".to_owned());
    if let Some(place) = in_header.or(in_auth) {
        return Err(Error::new(
            Code::Refused,
            format!("Refused: {place} holds a literal credential, and none is written to a file."),
        )
        .hint("Use a {{variable}}, and ask the person to declare it as a secret."));
    }
    if edit.captures.iter().flatten().any(searches_values) {
        return Err(Error::new(Code::Refused, "Refused: an agent's capture cannot use a filter or a pattern.")
            .hint("Captures read the response before it is masked. Use a plain path, such as $.items[0].id."));
    }
    Ok(())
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
