//! How tools change mocks' files, and make requests and examples for them.

use echolot_common::blocking;
use echolot_import::plan_of_mock;
use echolot_mock::MockDefinition;
use echolot_proto::history::OpenedExchange;
use echolot_proto::import::Imported;
use echolot_proto::text::{count, literal_template};
use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_proto::{Code, Error, Result};
use echolot_redact::replace_masks;
use echolot_request::Scope;
use echolot_workspace::edit::{self, MockEdit, MockSettings};
use echolot_workspace::model::{Mock, MockResponse, Route};
use echolot_workspace::template::calls_take;
use echolot_workspace::{Parsed, names, spec_file};
use url::Url;

use crate::context::Context;
use crate::history::open_exchange;
use crate::import::tool::{add_staged, stage_for_agent};
use crate::refusals::{refuse_mask, refused};
use crate::writing::{plan_deletion, write_change};

const MAX_EXAMPLE: usize = 200_000;
/// The word that stands in an example where a secret was.
const PLACEHOLDER: &str = "placeholder";

/// A mock's slug, and what is doubtful in its file.
pub type EditedMock = (String, Vec<String>);

/// Changes a mock's settings, or makes the mock if there is none of that name.
pub async fn save_mock(context: &Context, name: &str, mut settings: MockSettings) -> Result<EditedMock> {
    refuse_mask([name])?;
    let scope = context.session_scope()?;
    settings.spec = settings.spec.map(|spec| spec_file(&scope.workspace, &spec)).transpose()?;
    let existing = scope.workspace.mock(name).or_else(|_| scope.workspace.mock(&names::slug(name))).ok();
    settings.name = existing.is_none().then(|| name.trim().to_owned());
    let slug = existing.map_or_else(|| names::slug(name), |mock| mock.value.slug);
    edit_mock_file(context, &scope, slug, MockEdit::Settings(settings)).await
}

/// Changes the routes of a mock.
pub async fn edit_mock(context: &Context, name: &str, edit: MockEdit) -> Result<EditedMock> {
    if let MockEdit::Route(route) = &edit {
        refuse_unfit_responses(&route.responses)?;
    }
    let scope = context.session_scope()?;
    let slug = scope.workspace.mock(name)?.value.slug;
    edit_mock_file(context, &scope, slug, edit).await
}

fn refuse_unfit_responses(responses: &[MockResponse]) -> Result<()> {
    let mut templates = Vec::new();
    for response in responses {
        templates.extend(response.headers.iter().map(|header| header.value.as_str()));
        templates.push(response.body.as_str());
    }
    refuse_mask(templates.iter().copied())?;
    // Another process may serve the mock, and not know the secret that a request brings.
    if templates.iter().any(|template| calls_take(template, |name| name.starts_with("request."))) {
        return Err(refused("a response passes a part of the request to a call".into()));
    }
    Ok(())
}

/// Moves a mock's file to the trash folder, and stops the mock. Returns its slug.
pub async fn delete_mock(context: &Context, name: &str) -> Result<String> {
    let workspace = context.session_scope()?.workspace;
    let slug = workspace.mock(name)?.value.slug;
    let change = plan_deletion(context, &workspace, &Mock::file_of(&slug))?;
    write_change(context, &change.summary(), &change).await?;
    let folder = workspace.root.path();
    context.engine.stop_mocks(|mock| mock.name == slug && mock.workspace.as_deref() == Some(folder)).await;
    Ok(slug)
}

/// Makes a folder with a request for each of a mock's routes.
pub async fn create_requests_from_mock(context: &Context, name: &str) -> Result<Imported> {
    let scope = context.session_scope()?;
    let parsed = scope.workspace.mock(name)?;
    let mock = parsed.usable()?;
    if mock.routes.is_empty() {
        return Err(Error::usage(format!("The mock {} has no routes.", mock.slug))
            .hint("Add some with save_mock_route. For a spec's operations, use link_spec."));
    }
    let url = match context.open_workspace(&scope).mocks.summary(&parsed).url {
        Some(running_at) => running_at,
        None if mock.port != 0 => format!("http://127.0.0.1:{}", mock.port),
        None => return Err(Error::usage("This mock has no port until it runs.").hint("Start it with run_mock.")),
    };
    let staged = blocking(|| stage_for_agent(plan_of_mock(mock, &url), &scope.workspace))?;
    add_staged(context, &scope.workspace, staged).await
}

/// Makes a past response one of a route's. Also returns that route, as `GET /users/{id}`.
pub async fn save_example(
    context: &Context,
    handle: &str,
    mock: &str,
    path: Option<&str>,
    name: Option<String>,
) -> Result<(EditedMock, String)> {
    let opened = open_exchange(context, handle, MAX_EXAMPLE).await?;
    let Some(route) = route_of_exchange(opened, path, name) else {
        return Err(Error::new(Code::Unsupported, "That exchange has no HTTP response that can be an example.")
            .hint(format!("It must be text of at most {}.", count(MAX_EXAMPLE, "character"))));
    };
    let key = route.key();
    let edited = edit_mock(context, mock, MockEdit::Responses(route)).await?;
    Ok((edited, key))
}

/// Returns a route that answers as the exchange was answered, if that was over HTTP and with a whole text.
fn route_of_exchange(opened: OpenedExchange, path: Option<&str>, name: Option<String>) -> Option<Route> {
    let exchange = opened.exchange;
    if opened.is_cut || exchange.subject.is_some() {
        return None;
    }
    let url = Url::parse(&exchange.url).ok()?;
    let status = exchange.status?;
    let body = literal_template(&replace_masks(&opened.body?, PLACEHOLDER));
    let content_type = opened.response_headers.iter().find(|header| header.name == "content-type");
    // The charset is left out, since history has the body in UTF-8 whichever it came in.
    let content_type = content_type.and_then(|header| header.value.split(';').next()).map(str::to_owned);
    let name = Some(name.unwrap_or(status.to_string()));

    let path = replace_masks(path.unwrap_or(url.path()), "{secret}");
    let mut route = Route::at(&exchange.method, &path);
    route.responses.push(MockResponse { name, status, content_type, body, ..MockResponse::default() });
    Some(route)
}

/// Writes an edit, unless it brings a new error. A mock that is broken in two places can so be mended step by step.
async fn edit_mock_file(context: &Context, scope: &Scope, slug: String, edit: MockEdit) -> Result<EditedMock> {
    let root = &scope.workspace.root;
    let planned = edit::edit_mock(root, &slug, edit)?;
    let before = blocking(|| problems_of(scope, Mock::load(root, &slug)));
    let after = blocking(|| problems_of(scope, planned.after));
    let mut errors = after.iter().filter(|problem| problem.severity == Severity::Error);
    if let Some(new) = errors.find(|error| before.iter().all(|old| old.message != error.message)) {
        return Err(Error::usage(format!("Nothing was written. {}", new.message)).hint(&new.remedy));
    }
    write_change(context, &Mock::file_of(&slug), &planned.change).await?;
    Ok((slug, after.iter().map(ToString::to_string).collect()))
}

fn problems_of(scope: &Scope, mock: Parsed<Mock>) -> Vec<Diagnostic> {
    let spec = mock.value.spec.as_ref().and_then(|file| scope.facts.specs.get(&scope.workspace.root, file).ok());
    let mut problems = mock.diagnostics;
    problems.extend(MockDefinition { mock: mock.value, spec }.problems());
    problems
}
