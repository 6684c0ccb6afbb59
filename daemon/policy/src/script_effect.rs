//! Whether an agent's send may run its scripts: those that were there when it connected, or that a person reviewed.

use std::collections::BTreeSet;

use echolot_http::OutgoingRequest;
use echolot_proto::policy::Action;
use echolot_proto::{Error, Result, lock};
use echolot_request::{Draft, PreparedRequest, Scope};
use echolot_script::Script;
use url::Url;

use crate::call::ToolCall;
use crate::concern::Concern;
use crate::effect::{Effect, EffectDetail};
use crate::reviews::{Reviews, script_digest};

/// `None` if every script is trusted.
pub fn script_effect(call: &ToolCall, scope: &Scope, draft: &Draft) -> Result<Option<Effect>> {
    let (root, survey) = (&scope.workspace.root, call.agent.known_hosts()?);
    let mut new: Vec<_> = draft.scripts.all().map(|script| (script, script_digest(root, script))).collect();
    new.retain(|(_, digest)| {
        !lock(survey).scripts.contains(digest) && !Reviews::of(&call.agent.authority.home).has(digest)
    });
    if new.is_empty() {
        return Ok(None);
    }
    let concern = |(script, _): &(&Script, _)| Concern {
        action: Action::NewScript,
        reason: format!("The script {} is new or has changed since this agent connected.", script.file),
    };
    let mut request = draft.sketch(scope).map_or_else(|| without_address(draft), Ok)?;
    request.notes = new.iter().map(|(script, _)| format!("The script {}:\n{}", script.file, script.source)).collect();
    Ok(Some(Effect {
        subject: new.iter().fold("run".to_owned(), |subject, (_, digest)| format!("{subject} {digest}")),
        concerns: new.iter().map(concern).collect(),
        inherited: BTreeSet::new(),
        environment: scope.slug().map(str::to_owned),
        origin: None,
        repeatable: None,
        what: EffectDetail::Send { label: draft.path.clone(), request: Box::new(request) },
    }))
}

/// For a request whose host only its script knows.
fn without_address(draft: &Draft) -> Result<PreparedRequest> {
    let mut url = Url::parse("unresolved:").map_err(Error::internal)?;
    url.set_path(&draft.request.url);
    Ok(PreparedRequest::bare(OutgoingRequest::new(&draft.request.method, url, Vec::new())))
}
