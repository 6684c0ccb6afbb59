//! Gives and finds the approvals that hold for always.

use echolot_common::{now, short_id};
use echolot_proto::Result;
use echolot_proto::approvals::{Answer, PersistentApproval};
use echolot_workspace::Workspace;

use crate::approvals::Decision;
use crate::connection::AgentConnection;
use crate::effect::Effect;
use crate::fingerprint::{Repeatable, fingerprint_of_saved};

/// Not if the call changed the request: the person could not tell later what they had allowed.
pub fn can_always_allow(agent: &AgentConnection, effect: &Effect) -> bool {
    effect.repeatable.as_ref().is_some_and(|Repeatable { path, request, .. }| {
        let saved = fingerprint_of_saved(&Workspace::load(agent.root.clone()), path);
        // What has lapsed must not come back when the change is undone.
        let all = agent.authority.trust.all_persistent().unwrap_or_default();
        let has_lapsed = |(it, was): &&(PersistentApproval, _)| {
            it.workspace == agent.root.path() && it.path == *path && Some(*was) != saved
        };
        all.iter().filter(has_lapsed).for_each(|(it, _)| drop(agent.authority.trust.remove_persistent(&it.id)));
        saved == Some(*request)
    })
}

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

/// If the record cannot be read, the person is only asked again.
pub fn persistent_decision(agent: &AgentConnection, effect: &Effect) -> Option<Decision> {
    let Repeatable { request, send, .. } = effect.repeatable.as_ref()?;
    let found = agent.authority.trust.find_persistent(&agent.root.path().to_string_lossy(), *request, *send);
    Some(Decision { answer: Answer::Always, by: found.ok()??.approved_by })
}
