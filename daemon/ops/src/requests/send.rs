//! Sends one request.

use std::io::Read;

use echolot_common::blocking;
use echolot_pipeline::{Pipeline, Sent, mark_outdated, permitted, send};
use echolot_proto::send::{Exchange, Pair, SendRequest};
use echolot_proto::{Code, Error, Result};
use echolot_request::{
    Captured, Draft, ExampleUse, Overrides, Scope, SendTarget, draft_send, note_unused, typo_warnings, unused_by,
    unused_sentence,
};
use echolot_workspace::model::Kind;
use echolot_workspace::{MANIFEST, Root, Workspace, edit};

use crate::context::Context;
use crate::moves::load_workspace;
use crate::opened_body::OpenedBody;
use crate::refusals::refuse_mask;

pub struct SendOrder {
    pub target: SendTarget,
    pub overrides: Overrides,
    pub variables: Vec<Pair>,
    pub environment: Option<String>,
}

/// The `send` command. It returns the response's body as it came, or in UTF-8 for `as_text`.
pub async fn send_command(context: &Context, order: SendRequest) -> Result<(Exchange, Box<dyn Read + Send>)> {
    let (workspace, target) = blocking(|| find_target(context, &order))?;
    let mut scope = context.scope(workspace, order.environment.as_deref(), &order.variables)?;
    if order.trust {
        context.waive_reviews(&mut scope)?;
    }
    scope.examples = ExampleUse::on_command_line(order.examples);
    let mut pipeline = context.pipeline(&scope);
    pipeline.enforces_spec = true;

    let overrides = Overrides { method: order.method, headers: order.headers, body: order.body };
    let draft = blocking(|| draft_send(&scope, &target, overrides)).map_err(|error| scope.redact_error(error))?;
    let warnings = typo_warnings(&scope, &order.variables, &[&draft]);
    let sent = send_draft(context, &mut pipeline, &mut scope, &draft).await;
    let mut sent = sent.map_err(|error| scope.redact_error(with_typo_warnings(error, &warnings)))?;
    sent.exchange.warnings.extend(warnings);
    if order.save_captures {
        sent.exchange.warnings.extend(save_captures(context, &scope, &sent.captured));
    }
    let body = if order.as_text { sent.body.reader() } else { sent.body.body.reader() };
    Ok((sent.exchange, body))
}

/// A tool's send. It returns the response's body masked.
pub async fn send_request(context: &Context, order: SendOrder) -> Result<(Exchange, OpenedBody)> {
    let mut scope = context.sending_scope(order.environment.as_deref(), &order.variables)?;
    let (SendTarget::Saved(target) | SendTarget::Url(target)) = &order.target;
    let headers = order.overrides.headers.iter().map(|header| &header.value);
    refuse_mask([target].into_iter().chain(headers).chain(&order.overrides.body).map(String::as_str))?;

    let draft = blocking(|| draft_send(&scope, &order.target, order.overrides))?;
    let unused = unused_by(&scope, &draft);
    let mut sent = send_draft(context, &mut context.pipeline(&scope), &mut scope, &draft).await?;
    if !unused.is_empty() {
        sent.exchange.warnings.push(unused_sentence(&unused));
    }
    Ok((sent.exchange, OpenedBody::new(context, sent.masked.body)))
}

/// Sends a draft, and keeps what it gains for the actor's later sends, or for the lane of the flow that it is in.
pub async fn send_draft(context: &Context, pipeline: &mut Pipeline, scope: &mut Scope, draft: &Draft) -> Result<Sent> {
    note_unused(scope, &[draft]);
    let memory = context.memory(scope);
    let kept = context.lane.as_ref().map_or(&memory.captures, |lane| &lane.kept);
    let sent = send(pipeline, scope, draft, kept).await;
    match &context.lane {
        Some(lane) => lane.note_outcome(pipeline, scope, draft, &sent),
        None => mark_outdated(pipeline, scope, draft, &sent, kept),
    }
    if !draft.request.captures.is_empty() || !draft.scripts.is_empty() {
        context.snapshot_captures();
    }
    context.snapshot_cookies();
    sent
}

fn find_target(context: &Context, order: &SendRequest) -> Result<(Workspace, SendTarget)> {
    let target = order.target.trim();
    if target.contains("://") || target.starts_with("{{") {
        let workspace = match context.load(&order.workspace) {
            Err(error)
                if error.code == Code::NoWorkspace && order.workspace.is_none() && order.environment.is_none() =>
            {
                Workspace::empty()
            }
            loaded => loaded?,
        };
        return Ok((workspace, SendTarget::Url(target.to_owned())));
    }
    // A file, as the shell completes it, says itself which workspace it is in.
    let file = context.caller.resolve(target);
    let folder = file.ancestors().find(|folder| folder.join(MANIFEST).is_file());
    if let Some(folder) = folder.filter(|_| Kind::of_file(target).is_some() && file.is_file()) {
        let path = file.strip_prefix(folder).unwrap_or(&file).to_string_lossy().into_owned();
        return Ok((load_workspace(&context.engine, Root::at(folder)?)?, SendTarget::Saved(path)));
    }
    let looks_like_host =
        target.split('/').next().is_some_and(|first| first.contains([':', '.']) && !first.ends_with(".toml"));
    let found = context.load(&order.workspace).and_then(|workspace| workspace.request(target).map(|_| workspace));
    match found {
        Err(error) if looks_like_host => {
            Err(error.hint(format!("A URL starts with its scheme, as in https://{target}.")))
        }
        found => Ok((found?, SendTarget::Saved(target.to_owned()))),
    }
}

/// Returns a warning for each value that was not saved.
pub fn save_captures(context: &Context, scope: &Scope, captured: &[Captured]) -> Vec<String> {
    let save = |captured: &Captured| {
        let (name, environment) = (&captured.variable, captured.environment.as_deref());
        // Scripts keep working state in variables, which has no place in a file.
        if captured.scripted.is_some() || captured.outdated_by.is_some() {
            return None;
        }
        if captured.secret {
            return Some(format!("`{name}` was not saved: it is a secret, and no secret is written to a file."));
        }
        let change = edit::save_variable(&scope.workspace.root, environment, name, captured.text.as_deref()?);
        let written = change.and_then(|change| permitted::write(context.actor.permit_person()?, &change));
        written.err().map(|cause| format!("`{name}` was not saved. {cause}"))
    };
    captured.iter().filter_map(save).collect()
}

/// A mistyped variable may be why it failed.
pub fn with_typo_warnings(error: Error, typo_warnings: &[String]) -> Error {
    let hints: Vec<_> = typo_warnings.iter().chain(&error.hint).map(String::as_str).collect();
    Error { hint: (!hints.is_empty()).then(|| hints.join(" ")), ..error }
}
