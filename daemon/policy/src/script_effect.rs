//! Whether an agent's send may run its scripts: those that were there when it connected, or that a person reviewed.

use std::collections::BTreeSet;

use echolot_http::OutgoingRequest;
use echolot_proto::policy::Action;
use echolot_proto::{Error, Result, lock};
use echolot_request::{Draft, PreparedRequest, Scope};
use url::Url;

use crate::call::ToolCall;
use crate::concern::Concern;
use crate::effect::{Effect, EffectDetail};
use crate::reviews::{Reviews, script_digest};

/// The effect of running a draft's new scripts, or `None` if every script is trusted.
pub fn script_effect(call: &ToolCall, scope: &Scope, draft: &Draft) -> Result<Option<Effect>> {
    let hosts = call.agent.known_hosts()?;
    let mut subject = "run".to_owned();
    let mut concerns = BTreeSet::new();
    let mut notes = Vec::new();
    for script in draft.scripts.all() {
        let digest = script_digest(&scope.workspace.root, script);
        let was_there_at_connect = lock(hosts).scripts.contains(&digest);
        if was_there_at_connect || Reviews::of(&call.agent.authority.home).has(&digest) {
            continue;
        }
        subject += &format!(" {digest}");
        let reason = format!("The script {} is new or has changed since this agent connected.", script.file);
        concerns.insert(Concern::new(Action::NewScript, reason));
        notes.push(format!("The script {}:\n{}", script.file, script.source));
    }
    if concerns.is_empty() {
        return Ok(None);
    }

    let mut request = match draft.sketch(scope) {
        Some(request) => request,
        None => without_address(draft)?,
    };
    request.notes = notes;
    Ok(Some(Effect {
        subject,
        concerns,
        inherited: BTreeSet::new(),
        environment: scope.slug().map(str::to_owned),
        origin: None,
        repeatable: None,
        detail: EffectDetail::Send { label: draft.path.clone(), request: Box::new(request) },
    }))
}

/// What is shown of a request whose host only its script knows.
fn without_address(draft: &Draft) -> Result<PreparedRequest> {
    let mut url = Url::parse("unresolved:").map_err(Error::internal)?;
    url.set_path(&draft.request.url);
    Ok(PreparedRequest::bare(OutgoingRequest::new(&draft.request.method, url, Vec::new())))
}
