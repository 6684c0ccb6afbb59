//! Mocks' files, and what is made of them.

use echolot_common::blocking;
use echolot_import::Plan;
use echolot_mock::Definition;
use echolot_proto::import::Imported;
use echolot_proto::text::{count, literal_template};
use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_proto::{Code, Error, Result};
use echolot_redact::MASK;
use echolot_request::Scope;
use echolot_workspace::edit::{Change, MockEdit, MockSettings};
use echolot_workspace::model::{Mock, MockResponse, Route};
use echolot_workspace::template::calls_take;
use echolot_workspace::{Parsed, names};
use url::Url;

use crate::context::Context;
use crate::history::open_exchange;
use crate::import::tool::{add_staged, stage};
use crate::refusals::{refuse_mask, refused};
use crate::writing::write_change;

const MAX_EXAMPLE: usize = 200_000;
/// Stands in an example where a secret was.
const PLACEHOLDER: &str = "placeholder";

/// A mock's slug, and what is doubtful in its file.
pub type Edited = (String, Vec<String>);

/// Makes the mock if there is none of that name.
pub async fn save_mock(context: &Context, name: &str, mut settings: MockSettings) -> Result<Edited> {
    refuse_mask([name].into_iter())?;
    let scope = context.session_scope()?;
    settings.spec = settings.spec.map(|spec| scope.workspace.spec_file(&spec)).transpose()?;
    let existing = scope.workspace.mock(name).or_else(|_| scope.workspace.mock(&names::slug(name))).ok();
    settings.name = existing.is_none().then(|| name.trim().to_owned());
    let slug = existing.map_or_else(|| names::slug(name), |mock| mock.value.slug);
    edit_mock_file(context, &scope, slug, MockEdit::Settings(settings)).await
}

pub async fn edit_mock(context: &Context, name: &str, edit: MockEdit) -> Result<Edited> {
    if let MockEdit::Route(route) = &edit {
        let texts = route.responses.iter().flat_map(|it| it.headers.iter().map(|it| &it.value).chain([&it.body]));
        refuse_mask(texts.clone().map(String::as_str))?;
        // Another process may serve the mock, and not know the secret that a request brings.
        if texts.clone().any(|text| calls_take(text, |name| name.starts_with("request."))) {
            return Err(refused("a response passes a part of the request to a call".into()));
        }
    }
    let scope = context.session_scope()?;
    edit_mock_file(context, &scope, scope.workspace.mock(name)?.value.slug, edit).await
}

/// Also stops it. Returns its slug.
pub async fn delete_mock(context: &Context, name: &str) -> Result<String> {
    let workspace = context.session_scope()?.workspace;
    let (slug, mut change) = (workspace.mock(name)?.value.slug, Change::new(&workspace.root));
    change.delete(&Mock::file_of(&slug), &context.engine.trash()?)?;
    write_change(context, &change.summary(), &change, &[]).await?;
    context.engine.stop_mocks(|it| it.name == slug && it.workspace.as_deref() == Some(workspace.root.path())).await;
    Ok(slug)
}

pub async fn create_requests_from_mock(context: &Context, name: &str) -> Result<Imported> {
    let scope = context.session_scope()?;
    let parsed = scope.workspace.mock(name)?;
    let (mock, running) = (parsed.usable()?, context.open_workspace(&scope).mocks.summary(&parsed).url);
    if mock.routes.is_empty() {
        return Err(Error::usage(format!("The mock {} has no routes.", mock.slug))
            .hint("Add some with save_mock_route. For a spec's operations, use link_spec."));
    }
    let url = running.or((mock.port != 0).then(|| format!("http://127.0.0.1:{}", mock.port)));
    let url =
        url.ok_or_else(|| Error::usage("This mock has no port until it runs.").hint("Start it with run_mock."))?;
    add_staged(context, &scope.workspace, blocking(|| stage(Plan::of_mock(mock, &url), &scope.workspace))?).await
}

/// Makes a past response one of a route's. Also returns that route, as `GET /users/{id}`.
pub async fn save_example(
    context: &Context,
    handle: &str,
    mock: &str,
    path: Option<&str>,
    name: Option<String>,
) -> Result<(Edited, String)> {
    let opened = open_exchange(context, handle, MAX_EXAMPLE).await?;
    let (url, status) = (Url::parse(&opened.exchange.url).ok(), opened.exchange.status);
    let (Some(url), Some(status), Some(body), false, None) =
        (url, status, opened.body, opened.is_cut, opened.exchange.subject)
    else {
        return Err(Error::new(Code::Unsupported, "That exchange has no HTTP response that can be an example.")
            .hint(format!("It must be text of at most {}.", count(MAX_EXAMPLE, "character"))));
    };
    let content_type = opened.response_headers.iter().find(|it| it.name == "content-type");
    // History has it in UTF-8, whichever charset it came in.
    let content_type = content_type.and_then(|it| it.value.split(';').next()).map(str::to_owned);
    let (name, body) = (Some(name.unwrap_or(status.to_string())), literal_template(&body.replace(MASK, PLACEHOLDER)));
    let mut route = Route::at(&opened.exchange.method, &path.unwrap_or(url.path()).replace(MASK, "{secret}"));
    route.responses.push(MockResponse { name, status, content_type, body, ..MockResponse::default() });
    let key = route.key();
    Ok((edit_mock(context, mock, MockEdit::Responses(route)).await?, key))
}

async fn edit_mock_file(context: &Context, scope: &Scope, slug: String, edit: MockEdit) -> Result<Edited> {
    let root = &scope.workspace.root;
    let (change, after) = edit.work_out(root, &slug)?;
    let problems = |mock: Parsed<Mock>| {
        let spec = mock.value.spec.as_ref().and_then(|file| scope.facts.specs.get(root, file).ok());
        [mock.diagnostics, Definition { mock: mock.value, spec }.problems()].concat()
    };
    let (before, after) = blocking(|| (problems(Mock::load(root, &slug)), problems(after)));
    // One that is broken in two places can be mended step by step.
    let is_new =
        |it: &&Diagnostic| it.severity == Severity::Error && before.iter().all(|old| old.message != it.message);
    if let Some(Diagnostic { message, remedy, .. }) = after.iter().find(is_new) {
        return Err(Error::usage(format!("Nothing was written. {message}")).hint(remedy));
    }
    write_change(context, &Mock::file_of(&slug), &change, &[]).await?;
    Ok((slug, after.iter().map(ToString::to_string).collect()))
}
