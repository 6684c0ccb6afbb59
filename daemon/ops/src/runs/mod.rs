//! Saved requests in order, once or for each row of a data file.

mod dry;
mod forecast;
mod group;
mod iteration;
mod lanes;
mod order;
mod question;
mod retry;
mod runner;
mod selection;

use std::sync::Mutex;

use echolot_common::blocking;
use echolot_proto::run::{Run, RunStep, RunSummary};
use echolot_proto::send::Pair;
use echolot_proto::text::shell_word;
use echolot_proto::workspace::Location;
use echolot_proto::{Code, Error, Result, lock};
use echolot_request::{
    Captures, ExampleUse, Scope, check_columns_are_used, ensure_columns_match_in_case, note_unused, typo_warnings,
};
use echolot_workspace::RunData;

use crate::context::Context;
use crate::requests::send::save_captures;
use runner::{RunOptions, Runner};
use selection::Selection;

/// What a run and a dry run both start from.
struct RunPlan {
    scope: Scope,
    selection: Selection,
    pace: RunOptions,
    warnings: Vec<String>,
}

/// The `run` command.
pub async fn run_command<Reported: Future<Output = ()>>(
    context: &Context,
    order: Run,
    report: impl FnMut(RunStep) -> Reported,
) -> Result<RunSummary> {
    let RunPlan { scope, selection, pace, mut warnings } = blocking(|| plan_run(context, &order))?;
    let kept = Mutex::<Captures>::default();
    let memory = context.memory(&scope);
    let runner = Runner::new(context.pipeline(&scope), scope, &kept, pace);
    let mut summary = runner.run(selection, report).await?;
    let captured: Vec<_> = lock(&kept).all().cloned().collect();
    lock(&memory.captures).keep(&captured);
    if order.save_captures {
        warnings.extend(save_captures(context, &runner.scope, &captured));
    }
    summary.warnings.extend(warnings);
    Ok(summary)
}

/// A tool's run of the requests at or under `paths`.
pub async fn run_requests(
    context: &Context,
    paths: &[String],
    environment: Option<&str>,
    variables: &[Pair],
    bail: bool,
    mut report: impl FnMut(RunStep),
) -> Result<RunSummary> {
    let mut scope = context.sending_scope(environment, variables)?;
    let selection = blocking(|| Selection::of(&scope, paths))?;
    note_unused(&mut scope, &selection.sendable());
    let memory = context.memory(&scope);
    let kept = context.lane.as_ref().map_or(&memory.captures, |lane| &lane.kept);
    let runner = Runner::new(context.pipeline(&scope), scope, kept, RunOptions::once(bail));
    let report = |step: RunStep| {
        if step.response.as_ref().is_none_or(|response| !response.captured.is_empty() || !response.passed()) {
            context.snapshot_captures();
        }
        context.snapshot_cookies();
        report(step);
        async {}
    };
    let summary = runner.run(selection, report).await?;
    // A script may have unset a variable, which no step shows.
    context.snapshot_captures();
    if !summary.ok
        && let Some(lane) = &context.lane
    {
        lane.note_failure(format!("Of its requests, {} passed and {} failed.", summary.passed, summary.failed));
    }
    Ok(summary)
}

pub async fn dry_run_command<Reported: Future<Output = ()>>(
    context: &Context,
    order: Run,
    report: impl FnMut(RunStep) -> Reported,
) -> Result<RunSummary> {
    let RunPlan { scope, selection, pace, warnings } = blocking(|| plan_run(context, &order))?;
    let mut summary = dry::dry_run(&scope, &selection, &pace, report).await;
    summary.warnings.extend(warnings);
    Ok(summary)
}

fn plan_run(context: &Context, order: &Run) -> Result<RunPlan> {
    let workspace = context.load(&order.workspace).map_err(|error| suggest_folder(context, error, &order.workspace))?;
    let mut scope = context.scope(workspace, order.environment.as_deref(), &order.variables)?;
    if order.trust {
        context.waive_reviews(&mut scope)?;
    }
    scope.examples = ExampleUse::on_command_line(order.examples);

    let data = order.data.as_ref().map(|file| RunData::read(&context.caller.resolve(file))).transpose()?;
    let RunData { rows, values, mut warnings } = data.unwrap_or_default();
    let selection = Selection::of(&scope, &order.paths)?;
    let drafts = selection.sendable();
    let columns = rows.iter().flatten().map(|cell| cell.name.as_str()).collect();
    ensure_columns_match_in_case(&scope, &columns, &drafts)?;
    warnings.extend(check_columns_are_used(&scope, &columns, &drafts)?);
    warnings.extend(typo_warnings(&scope, &order.variables, &drafts));
    warnings.extend(rows.first().map(|row| typo_warnings(&scope, row, &drafts)).unwrap_or_default());
    note_unused(&mut scope, &drafts);
    selection.ensure_examples_go_to_one_origin(&scope)?;
    let iterations = order.iterations.unwrap_or(rows.len() as u32).max(1);
    if order.concurrency > 1 && iterations == 1 {
        warnings.push("--concurrency runs iterations side by side, and this run had one. Add -n or --data.".into());
    }
    let concurrency = order.concurrency.clamp(1, iterations);
    let pace = RunOptions { bail: order.bail, rows, values, iterations, concurrency, retries: order.retries };
    Ok(RunPlan { scope, selection, pace, warnings })
}

/// `run` takes a workspace where `send` takes a request, which is easy to mix up.
fn suggest_folder(context: &Context, error: Error, named: &Location) -> Error {
    let Some(path) = named.as_ref().map(|path| path.to_string_lossy().into_owned()) else { return error };
    let selected = context.load(&None).and_then(|workspace| workspace.select(std::slice::from_ref(&path)));
    if error.code != Code::NoWorkspace || selected.is_err() {
        return error;
    }
    error.hint(format!("The argument names a workspace. To run a part of one, write --folder {}.", shell_word(&path)))
}
