//! A flow's requests and plugin calls, on the pipeline that every send takes.

use std::borrow::Cow;
use std::sync::Mutex;

use echolot_flow::{Lanes, Outcome, text_of};
use echolot_proto::send::Pair;
use echolot_proto::text::child_path;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::{Capture, CaptureScope, CaptureSource};
use echolot_workspace::template::{Binding, variable_names};
use serde_json::{Map, Value};

use super::driver::{Actor, Driver};
use super::response::{self, plugin_result};
use super::seals::{Piece, Sealed, template};
use super::variables::MASKED_REMEDY;
use crate::captures::Captures;
use crate::plugins::{Plugin, draft_call};
use crate::scope::Scope;
use crate::send::{self, Draft};
use crate::{blocking_if_large, lock};

/// Captures under this name only make a value a secret before its response is stored. No template can name it.
const ONLY_MASKED: &str = "(kept by a flow)";

impl Driver<'_> {
    pub async fn send_request(
        &self,
        draft: &Draft,
        variables: &Map<String, Value>,
        secret_paths: &[String],
        lanes: Lanes<'_>,
    ) -> Result<Outcome> {
        let mut scope = self.scope_in(lanes);
        self.supply(&mut scope, variables);
        let mut draft = Cow::Borrowed(draft);
        for capture in secret_paths.iter().filter_map(|path| masking_capture(path)) {
            draft.to_mut().request.captures.push(capture);
        }
        self.deliver(scope, &draft, lanes).await
    }

    pub async fn call_plugin(
        &self,
        plugin: &Plugin,
        tool: &str,
        arguments: &Map<String, Value>,
        secret_paths: &[String],
        lanes: Lanes<'_>,
    ) -> Result<Outcome> {
        let (mut scope, mut secrets) = (self.scope_in(lanes), Vec::new());
        let template_of = |json: &str| {
            let seals = lock(&self.seals);
            let pieces = seals
                .open(json)
                .ok_or_else(|| Error::new(Code::Conflict, "An argument is masked.").hint(MASKED_REMEDY))?;
            Ok(template(&pieces, true, |tag, secret| refer(tag, secret, &Map::new(), &mut secrets)))
        };
        let mut draft = draft_call(plugin, &scope, tool, arguments, template_of)?;
        secrets.into_iter().for_each(|(name, binding)| scope.bind(&name, binding));
        let masking = secret_paths.iter().filter_map(|path| masking_capture(&format!("body.structuredContent.{path}")));
        draft.request.captures.extend(masking);
        if let Actor::Agent(call) = self.actor {
            call.agent.adopt_if_reviewed(&scope, &draft)?;
        }
        let mut outcome = self.deliver(scope, &draft, lanes).await?;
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
                Some([Piece::Secret(_, secret)]) if secret.is_variable && secret.name == *name => {}
                Some(pieces) => {
                    let template =
                        template(pieces, !value.is_string(), |tag, secret| refer(tag, secret, variables, &mut secrets));
                    let by_person = scope.is_persons;
                    scope.supply(&[Pair::new(name, template)], by_person);
                }
            }
        }
        secrets.into_iter().for_each(|(name, binding)| scope.bind(&name, binding));
    }

    async fn deliver(&self, mut scope: Scope, draft: &Draft, lanes: Lanes<'_>) -> Result<Outcome> {
        let kept = Mutex::<Captures>::default();
        let sent = Box::pin(send::send(self.engine, self.actor.sender(), &mut scope, draft, &kept)).await;
        let captured: Vec<_> = lock(&kept).all().filter(|it| it.variable != ONLY_MASKED).cloned().collect();
        self.keep(&captured, true, lanes);
        if let Actor::Agent(call) = self.actor {
            call.agent.keep_cookies();
        }
        let sent = sent?;
        let value = blocking_if_large(sent.raw.size, || response::value(&sent, &self.seals))?;
        let captured =
            captured.into_iter().filter(|it| !it.is_unset()).map(|it| (it.variable, it.text.filter(|_| !it.secret)));
        Ok(Outcome {
            failure: response::failure(&sent.exchange, &value),
            note: response::note(&sent),
            captured: captured.collect(),
            value,
        })
    }
}

/// A workspace's secret goes by its own name, unless one of `supplied` hides that. Any other gets a name that no
/// saved request sends, so the gate lets it go unasked only to its issuer.
fn refer(tag: &str, secret: &Sealed, supplied: &Map<String, Value>, bindings: &mut Vec<(String, Binding)>) -> String {
    let expression = format!("{{{{{}}}}}", secret.name);
    if secret.is_variable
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
