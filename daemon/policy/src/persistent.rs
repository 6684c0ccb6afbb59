//! Gives and finds the approvals that hold for always.

use echolot_common::{now, short_id};
use echolot_proto::Result;
use echolot_proto::approvals::{Answer, PersistentApproval};
use echolot_workspace::Workspace;

use crate::approvals::Decision;
use crate::connection::AgentConnection;
use crate::effect::Effect;
use crate::fingerprint::{Repeatable, fingerprint_of_saved};
use crate::store::persistent::Fingerprint;

/// Whether a person may allow this effect for always.
///
/// They may not if the call changed the request, since they could not tell later what they had allowed.
pub fn can_always_allow(agent: &AgentConnection, effect: &Effect) -> bool {
    let Some(Repeatable { path, request, .. }) = &effect.repeatable else { return false };
    let saved = fingerprint_of_saved(&Workspace::load(agent.root.clone()), path);
    remove_lapsed(agent, path, saved);
    saved == Some(*request)
}

/// Removes the approvals that were given for another form of the request at `path` than the `saved` one. What has
/// lapsed must not come back when the change is undone.
fn remove_lapsed(agent: &AgentConnection, path: &str, saved: Option<Fingerprint>) {
    let trust = &agent.authority.trust;
    for (approval, given_for) in trust.all_persistent().unwrap_or_default() {
        if approval.workspace == agent.root.path() && approval.path == path && Some(given_for) != saved {
            let _ = trust.remove_persistent(&approval.id);
        }
    }
}

/// Stores that the person `by` has allowed this effect for always.
pub fn always_allow(agent: &AgentConnection, effect: &Effect, by: &str) -> Result<()> {
    let Some(Repeatable { path, address, request, send }) = &effect.repeatable else { return Ok(()) };
    let approval = PersistentApproval {
        id: short_id(),
        workspace: agent.root.path().to_owned(),
        path: path.clone(),
        environment: effect.environment.clone(),
        address: agent.redactor().text(address),
        approved_by: by.to_owned(),
        time: now(),
    };
    agent.authority.trust.add_persistent(&approval, *request, *send)
}

/// The approval for always that covers this effect, if there is one. If the record cannot be read, the person is only
/// asked again.
pub fn persistent_decision(agent: &AgentConnection, effect: &Effect) -> Option<Decision> {
    let Repeatable { request, send, .. } = effect.repeatable.as_ref()?;
    let workspace = agent.root.path().to_string_lossy();
    let approval = agent.authority.trust.find_persistent(&workspace, *request, *send).ok().flatten()?;
    Some(Decision { answer: Answer::Always, by: approval.approved_by })
}
