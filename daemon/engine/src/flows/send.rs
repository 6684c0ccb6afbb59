//! A flow's requests and plugin calls, on the pipeline that every send takes.

use std::borrow::Cow;

use echolot_flow::{BlockState, Outcome, text_of};
use echolot_proto::send::Pair;
use echolot_proto::text::child_path;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::{Capture, CaptureScope, CaptureSource};
use echolot_workspace::template::{Binding, variable_names};
use serde_json::{Map, Value};

use super::captures::warn_of_outranked;
use super::driver::{Actor, Driver};
use super::lanes::LaneLoan;
use super::response::{self, plugin_result};
use super::seals::{Piece, Sealed, template};
use super::variables::MASKED_REMEDY;
use crate::plugins::{Plugin, draft_call};
use crate::scope::{Definition, Place, Scope};
use crate::send::{self, Draft};
use crate::{blocking_if_large, lock};

/// Captures under this name only make a value a secret before its response is stored. No template can name it.
pub(super) const ONLY_MASKED: &str = "{kept by a flow}";

impl Driver<'_> {
    pub async fn send_request(
        &self,
        draft: &Draft,
        variables: &Map<String, Value>,
        secret_paths: &[String],
        block: &BlockState,
    ) -> Result<Outcome> {
        let loan = self.lend(block);
        let mut scope = self.scope();
        loan.lend_to(&mut scope);
        self.supply(&mut scope, variables);
        withhold_fallbacks(&mut scope, draft, variables);
        let mut draft = Cow::Borrowed(draft);
        for capture in secret_paths.iter().filter_map(|path| masking_capture(path)) {
            draft.to_mut().request.captures.push(capture);
        }
        self.deliver(scope, &draft, &loan, block).await
    }

    pub async fn call_plugin(
        &self,
        plugin: &Plugin,
        tool: &str,
        arguments: &Map<String, Value>,
        secret_paths: &[String],
        block: &BlockState,
    ) -> Result<Outcome> {
        let loan = self.lend(block);
        let mut scope = self.scope();
        loan.lend_to(&mut scope);
        let mut secrets = Vec::new();
        let template_of = |json: &str| {
            let seals = lock(&self.seals);
            let pieces = seals
                .open(json)
                .ok_or_else(|| Error::new(Code::Conflict, "An argument is masked.").hint(MASKED_REMEDY))?;
            Ok(template(&pieces, true, |tag, secret| refer(tag, secret, &scope, &Map::new(), &mut secrets)))
        };
        let mut draft = draft_call(plugin, &scope, tool, arguments, template_of)?;
        secrets.into_iter().for_each(|(name, binding)| scope.bind(&name, binding));
        let masking = secret_paths.iter().filter_map(|path| masking_capture(&format!("body.structuredContent.{path}")));
        draft.request.captures.extend(masking);
        if let Actor::Agent(call) = self.actor {
            call.agent.adopt_if_reviewed(&scope, &draft)?;
        }
        let mut outcome = self.deliver(scope, &draft, &loan, block).await?;
        outcome.value = plugin_result(outcome.value["body"].take());
        Ok(outcome)
    }

    /// Null is no value, so that the request's own default counts.
    pub fn supply(&self, scope: &mut Scope, variables: &Map<String, Value>) {
        let (seals, mut secrets) = (lock(&self.seals), Vec::new());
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
                    let by_person = scope.is_persons;
                    scope.supply(&[Pair::new(name, template)], by_person);
                }
            }
        }
        secrets.into_iter().for_each(|(name, binding)| scope.bind(&name, binding));
    }

    async fn deliver(&self, mut scope: Scope, draft: &Draft, loan: &LaneLoan, block: &BlockState) -> Result<Outcome> {
        let mut warnings = loan.check_cookies(&scope, draft)?;
        warnings.extend(warn_of_outranked(&block.lane(), &scope, draft));
        // Of a poll, only the last try counts.
        block.traces().warnings = warnings;
        block.traces().captured.retain(|name, _| draft.request.captures.iter().all(|it| it.variable != *name));
        let sent = Box::pin(send::send(self.engine, self.actor.sender(), &mut scope, draft, &loan.kept)).await;
        loan.note_outcome(&scope, draft, &sent);
        self.take_back(loan, block)?;
        let sent = sent?;
        let warnings = sent.exchange.warnings.iter().filter(|warning| !warning.contains(ONLY_MASKED));
        block.traces().warnings.extend(warnings.cloned());
        let value = blocking_if_large(sent.raw.size, || response::value(&sent, &self.seals))?;
        Ok(Outcome { failure: response::failure(&sent.exchange, &value), note: response::note(&sent), value })
    }
}

/// A variable that the flow meant to give and left null takes only the request's own default. A capture would name
/// another object, and for a request that changes data so would a value from the workspace's files.
fn withhold_fallbacks(scope: &mut Scope, draft: &Draft, variables: &Map<String, Value>) {
    for (name, _) in variables.iter().filter(|(_, value)| value.is_null()) {
        let fallback = scope.definitions(Some(draft)).into_iter().rfind(|it| it.name == name);
        let is_foreign =
            |it: Definition| it.place != Place::Request && (it.kept.is_some() || !draft.request.only_reads());
        if fallback.is_some_and(is_foreign) {
            let cause = format!("Not sent: the flow left `{name}` without a value, and no other is used in its place.");
            let remedy = "Look at where the value comes from, or leave the variable out.".to_owned();
            scope.bind(name, Binding::Unset { cause, remedy });
        }
    }
}

/// Whether a secret that was read from a variable is still that variable's value. It is not after another capture, or
/// outside of the lane in which it was read.
fn is_current(secret: &Sealed, scope: &Scope) -> bool {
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
    secret: &Sealed,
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
