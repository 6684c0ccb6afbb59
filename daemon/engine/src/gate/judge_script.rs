//! Whether an agent's send may run its scripts: those that were there when it connected, or that a person reviewed.

use std::collections::BTreeSet;

use echolot_http::Outgoing;
use echolot_proto::policy::Action;
use echolot_proto::{Error, Result};
use echolot_script::Script;
use url::Url;

use super::effect::What;
use super::{Concern, Effect, Sender};
use crate::scope::Scope;
use crate::send::scripts::digest;
use crate::send::{Draft, Prepared};
use crate::{Call, lock};

impl Sender<'_> {
    /// It covers running them. What they send passes the gate by itself.
    pub async fn permit_scripts(self, scope: &Scope, draft: &Draft) -> Result<()> {
        let Self::Agent(call) = self else { return Ok(()) };
        match effect(call, scope, draft)? {
            Some(effect) => call.pass(effect).await.map(drop),
            None => Ok(()),
        }
    }
}

/// `None` if every script is trusted.
pub(super) fn effect(call: &Call, scope: &Scope, draft: &Draft) -> Result<Option<Effect>> {
    let (root, survey) = (&scope.workspace.root, call.agent.survey()?);
    let mut new: Vec<_> = draft.scripts.all().map(|script| (script, digest(root, script))).collect();
    new.retain(|(_, digest)| !lock(survey).scripts.contains(digest) && !scope.reviews.has(digest));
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
        what: What::Send { label: draft.path.clone(), request: Box::new(request) },
    }))
}

/// For a request whose host only its script knows.
fn without_address(draft: &Draft) -> Result<Prepared> {
    let mut url = Url::parse("unresolved:").map_err(Error::internal)?;
    url.set_path(&draft.request.url);
    Ok(Prepared::bare(Outgoing::new(&draft.request.method, url, Vec::new())))
}
