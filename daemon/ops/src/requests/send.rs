//! Sends one request.

use std::io::Read;

use echolot_common::blocking;
use echolot_pipeline::{Pipeline, Sent, mark_outdated, send};
use echolot_proto::send::{Exchange, SendRequest};
use echolot_proto::{Code, Error, Result};
use echolot_redact::PLACEHOLDER_ADVICE;
use echolot_request::{
    Captured, Draft, ExampleUse, Overrides, Scope, SendTarget, draft_send, note_unused, typo_warnings,
};
use echolot_workspace::model::Kind;
use echolot_workspace::{Root, Workspace, edit};

use crate::context::Context;
use crate::moves::load_workspace;
use crate::workspace_files::enclosing_workspace;
use crate::writing::write_as_person;

/// Sends a request for a command. A person gets the response's body as it came, or in UTF-8 for `as_text`, and an agent
/// gets it masked.
pub async fn send_command(context: &Context, params: SendRequest) -> Result<(Exchange, Box<dyn Read + Send>)> {
    let header_values = params.headers.iter().map(|header| header.value.as_str());
    context.refuse_typed_mask(header_values.chain(params.body.as_deref()).chain([params.target.as_str()]))?;
    let (workspace, target) = blocking(|| find_target(context, &params))?;
    let mut scope = context.scope(workspace, params.environment.as_deref(), &params.variables)?;
    if params.trust {
        context.waive_reviews(&mut scope)?;
    }
    scope.examples = ExampleUse::on_command_line(params.examples);
    let mut pipeline = context.pipeline(&scope);
    pipeline.enforces_spec = true;

    let overrides = Overrides { method: params.method, headers: params.headers, body: params.body, files: Vec::new() };
    let draft = blocking(|| draft_send(&scope, &target, overrides)).map_err(|error| scope.redact_error(error))?;
    let warnings = typo_warnings(&scope, &params.variables, &[&draft]);
    let sent = send_draft(context, &mut pipeline, &mut scope, &draft).await;
    let mut sent = sent.map_err(|error| scope.redact_error(with_typo_warnings(error, &warnings)))?;
    sent.exchange.warnings.extend(warnings);
    if sent.has_placeholder() {
        sent.exchange.warnings.push(PLACEHOLDER_ADVICE.to_owned());
    }
    if params.save_captures {
        sent.exchange.warnings.extend(save_captures(context, &scope, &sent.captured));
    }
    let body = if params.as_text || !context.actor.is_person() { sent.body.reader() } else { sent.body.body.reader() };
    Ok((sent.exchange, body))
}

/// Sends a draft, and keeps what it gains for the actor's later sends, or for the lane of the flow that it is in.
pub async fn send_draft(context: &Context, pipeline: &mut Pipeline, scope: &mut Scope, draft: &Draft) -> Result<Sent> {
    note_unused(scope, &[draft]);
    let memory = context.memory(scope);
    let capture_store = context.capture_store(&memory);
    let sent = send(pipeline, scope, draft, capture_store).await;
    match &context.lane {
        Some(lane) => lane.note_outcome(pipeline, scope, draft, &sent),
        None => mark_outdated(pipeline, scope, draft, &sent, capture_store),
    }
    if !draft.request.captures.is_empty() || !draft.scripts.is_empty() {
        context.snapshot_captures();
    }
    context.snapshot_cookies();
    sent
}

/// Tells a URL from a request's file and from its path, and loads the workspace that goes with it.
pub fn find_target(context: &Context, params: &SendRequest) -> Result<(Workspace, SendTarget)> {
    let target = params.target.trim();
    if target.contains("://") || target.starts_with("{{") {
        let is_workspace_optional = params.workspace.is_none() && params.environment.is_none();
        let workspace = match context.load(&params.workspace) {
            Err(error) if error.code == Code::NoWorkspace && is_workspace_optional => Workspace::empty(),
            loaded => loaded?,
        };
        return Ok((workspace, SendTarget::Url(target.to_owned())));
    }
    // A file, as the shell completes it, says itself which workspace it is in.
    let file = context.caller.resolve(target);
    if Kind::of_file(target).is_some()
        && file.is_file()
        && let Some(folder) = enclosing_workspace(&file)
    {
        let path = file.strip_prefix(folder).unwrap_or(&file).to_string_lossy().into_owned();
        let workspace = load_workspace(&context.engine, Root::at(folder)?)?;
        return Ok((workspace, SendTarget::Saved(path)));
    }
    let workspace = context.load(&params.workspace).map_err(|error| suggest_scheme(error, target))?;
    workspace.request(target).map_err(|error| suggest_scheme(error, target))?;
    Ok((workspace, SendTarget::Saved(target.to_owned())))
}

/// Adds a hint if a target that was not found looks like a URL without its scheme.
fn suggest_scheme(error: Error, target: &str) -> Error {
    let first_part = target.split('/').next().unwrap_or_default();
    if first_part.contains([':', '.']) && !first_part.ends_with(".toml") {
        return error.hint(format!("A URL starts with its scheme, as in https://{target}."));
    }
    error
}

/// Writes captured values into the workspace's files, and returns a warning for each that was not saved.
pub fn save_captures(context: &Context, scope: &Scope, captures: &[Captured]) -> Vec<String> {
    // A capture is taken from the response as it came, so a file could show an agent what is masked for it.
    if !context.actor.is_person() {
        return vec!["Nothing was saved: only a person's own command writes captured values into files.".to_owned()];
    }
    let mut warnings = Vec::new();
    for captured in captures {
        // Scripts keep working state in variables, which has no place in a file.
        if captured.scripted.is_some() || captured.outdated_by.is_some() {
            continue;
        }
        let name = &captured.variable;
        if captured.secret {
            warnings.push(format!("`{name}` was not saved: it is a secret, and no secret is written to a file."));
            continue;
        }
        let Some(text) = &captured.text else { continue };
        let change = edit::save_variable(&scope.workspace.root, captured.environment.as_deref(), name, text);
        if let Err(cause) = change.and_then(|change| write_as_person(context, &change)) {
            warnings.push(format!("`{name}` was not saved. {cause}"));
        }
    }
    warnings
}

/// Puts warnings about mistyped variables before an error's hint, since one may be why the request failed.
pub fn with_typo_warnings(error: Error, typo_warnings: &[String]) -> Error {
    let hints: Vec<_> = typo_warnings.iter().chain(&error.hint).map(String::as_str).collect();
    Error { hint: (!hints.is_empty()).then(|| hints.join(" ")), ..error }
}
