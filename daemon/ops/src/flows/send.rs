//! A flow's requests and plugin calls, on the pipeline that every send takes.

use std::borrow::Cow;

use echolot_common::blocking_if_large;
use echolot_flow::{BlockState, SendOutcome, text_of};
use echolot_pipeline::{Plugin, send};
use echolot_proto::send::Pair;
use echolot_proto::text::child_path;
use echolot_proto::{Code, Error, Result, lock};
use echolot_request::{DefinitionSite, Draft, Scope, VariableDefinition};
use echolot_workspace::model::{Capture, CaptureScope, CaptureSource};
use echolot_workspace::template::{Binding, variable_names};
use serde_json::{Map, Value};

use super::captures::warn_of_outranked;
use super::driver::Driver;
use super::lanes::{ONLY_MASKED, lend, take_back};
use super::placeholders::{HiddenSecret, Piece, template};
use super::response;
use super::response::plugin_result;
use super::variables::MASKED_REMEDY;
use crate::lane_loan::LaneLoan;
use crate::plugins::call::{adopt_plugin, draft_plugin_call};

pub async fn send_block(
    driver: &Driver<'_>,
    draft: &Draft,
    variables: &Map<String, Value>,
    secret_paths: &[String],
    block: &BlockState,
) -> Result<SendOutcome> {
    let loan = lend(driver, block);
    let mut scope = driver.scope();
    loan.lend_to(&mut scope);
    supply(driver, &mut scope, variables);
    withhold_fallbacks(&mut scope, draft, variables);
    let mut draft = Cow::Borrowed(draft);
    for capture in secret_paths.iter().filter_map(|path| masking_capture(path)) {
        draft.to_mut().request.captures.push(capture);
    }
    deliver(driver, scope, &draft, &loan, block).await
}

pub async fn call_plugin_block(
    driver: &Driver<'_>,
    plugin: &Plugin,
    tool: &str,
    arguments: &Map<String, Value>,
    secret_paths: &[String],
    block: &BlockState,
) -> Result<SendOutcome> {
    let loan = lend(driver, block);
    let mut scope = driver.scope();
    loan.lend_to(&mut scope);
    let mut secrets = Vec::new();
    let template_of = |json: &str| {
        let seals = lock(&driver.seals);
        let pieces =
            seals.open(json).ok_or_else(|| Error::new(Code::Conflict, "An argument is masked.").hint(MASKED_REMEDY))?;
        Ok(template(&pieces, true, |tag, secret| refer(tag, secret, &scope, &Map::new(), &mut secrets)))
    };
    let mut draft = draft_plugin_call(plugin, &scope, tool, arguments, template_of)?;
    secrets.into_iter().for_each(|(name, binding)| scope.bind(&name, binding));
    let masking = secret_paths.iter().filter_map(|path| masking_capture(&format!("body.structuredContent.{path}")));
    draft.request.captures.extend(masking);
    adopt_plugin(driver.context, &scope, &draft)?;
    let mut outcome = deliver(driver, scope, &draft, &loan, block).await?;
    outcome.value = plugin_result(outcome.value["body"].take());
    Ok(outcome)
}

/// Null is no value, so that the request's own default counts.
pub fn supply(driver: &Driver<'_>, scope: &mut Scope, variables: &Map<String, Value>) {
    let (seals, mut secrets) = (lock(&driver.seals), Vec::new());
    for (name, value) in variables.iter().filter(|(_, value)| !value.is_null()) {
        let text = text_of(value);
        match seals.open(&text).as_deref() {
            None => scope.bind(name, Binding::unset_secret(name, MASKED_REMEDY.to_owned())),
            Some([Piece::Secret(_, secret)]) if secret.name == *name && is_current(secret, scope) => {
                // It keeps its name, by which the gate knows it.
                if let Some(current) = scope.variables(None).get(name) {
                    scope.bind(name, current.clone());
                }
            }
            Some(pieces) => {
                let template = template(pieces, !value.is_string(), |tag, secret| {
                    refer(tag, secret, scope, variables, &mut secrets)
                });

                scope.supply(&[Pair::new(name, template)]);
            }
        }
    }
    secrets.into_iter().for_each(|(name, binding)| scope.bind(&name, binding));
}

async fn deliver(
    driver: &Driver<'_>,
    mut scope: Scope,
    draft: &Draft,
    loan: &LaneLoan,
    block: &BlockState,
) -> Result<SendOutcome> {
    let mut warnings = loan.check_cookies(&scope, draft)?;
    warnings.extend(warn_of_outranked(&block.lane(), &scope, draft));
    // Of a poll, only the last try counts.
    block.traces().warnings = warnings;
    block.traces().captured.retain(|name, _| draft.request.captures.iter().all(|it| it.variable != *name));
    let mut pipeline = driver.pipeline.clone();
    pipeline.changes_sent = Some(loan.changes_sent.clone());
    let sent = Box::pin(send(&mut pipeline, &mut scope, draft, &loan.kept)).await;
    loan.note_outcome(&pipeline, &scope, draft, &sent);
    take_back(driver, loan, block)?;
    let sent = sent?;
    let warnings = sent.exchange.warnings.iter().filter(|warning| !warning.contains(ONLY_MASKED));
    block.traces().warnings.extend(warnings.cloned());
    let value = blocking_if_large(sent.raw.size, || response::value(&sent, &driver.seals))?;
    Ok(SendOutcome { failure: response::failure(&sent.exchange, &value), note: response::note(&sent), value })
}

/// A variable that the flow meant to give and left null takes only the request's own default. A capture would name
/// another object, and for a request that changes data so would a value from the workspace's files.
fn withhold_fallbacks(scope: &mut Scope, draft: &Draft, variables: &Map<String, Value>) {
    for (name, _) in variables.iter().filter(|(_, value)| value.is_null()) {
        let fallback = scope.definitions(Some(draft)).into_iter().rfind(|it| it.name == name);
        let is_foreign = |it: VariableDefinition| {
            it.place != DefinitionSite::Request && (it.kept.is_some() || !draft.request.only_reads())
        };
        if fallback.is_some_and(is_foreign) {
            let cause = format!("Not sent: the flow left `{name}` without a value, and no other is used in its place.");
            let remedy = "Look at where the value comes from, or leave the variable out.".to_owned();
            scope.bind(name, Binding::Unset { cause, remedy });
        }
    }
}

/// Whether a secret that was read from a variable is still that variable's value. It is not after another capture, or
/// outside of the lane in which it was read.
fn is_current(secret: &HiddenSecret, scope: &Scope) -> bool {
    let is_replaced = || match scope.variables(None).get(&secret.name) {
        Some(Binding::Data { text, .. }) => *text != secret.text,
        Some(Binding::Unset { .. }) => true,
        _ => false,
    };
    secret.is_variable && !is_replaced()
}

/// A workspace's secret goes by its own name, unless one of `supplied` hides that. Any other gets a name that no
/// saved request sends, so the gate lets it go unasked only to its issuer.
fn refer(
    tag: &str,
    secret: &HiddenSecret,
    scope: &Scope,
    supplied: &Map<String, Value>,
    bindings: &mut Vec<(String, Binding)>,
) -> String {
    let expression = format!("{{{{{}}}}}", secret.name);
    if is_current(secret, scope)
        && variable_names(&expression).is_ok_and(|names| names.iter().all(|it| !supplied.contains_key(*it)))
    {
        return secret.name.clone();
    }
    let name: String = secret.name.chars().filter(|c| c.is_alphanumeric() || "_-".contains(*c)).take(40).collect();
    let name = format!("{name}_{tag}");
    bindings.push((
        name.clone(),
        Binding::Data { text: secret.text.clone(), secret: true, issuer: secret.issuer.clone(), scripted: false },
    ));
    name
}

/// `path` leads into a response, with dots between its steps.
fn masking_capture(path: &str) -> Option<Capture> {
    let step = |path: String, step: &str| {
        step.parse::<isize>().map_or_else(|_| child_path(&path, step), |index| format!("{path}[{index}]"))
    };
    let (from, path) = match path.split_once('.').unwrap_or((path, "")) {
        ("body", "") => (CaptureSource::Body, None),
        ("body", steps) => (CaptureSource::Json, Some(steps.split('.').fold("$".to_owned(), step))),
        ("headers", name) => (CaptureSource::Header, Some(name.to_owned())),
        _ => return None,
    };
    Some(Capture {
        variable: ONLY_MASKED.to_owned(),
        from,
        path,
        scope: CaptureScope::Environment,
        secret: true,
        line: None,
    })
}
