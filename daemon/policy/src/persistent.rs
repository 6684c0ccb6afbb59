//! Gives and finds the approvals that hold for always.

use std::collections::BTreeSet;

use echolot_common::{now, short_id};
use echolot_proto::Result;
use echolot_proto::approvals::PersistentApproval;
use echolot_workspace::Workspace;

use crate::concern::Concern;
use crate::connection::AgentConnection;
use crate::digest::Fingerprint;
use crate::effect::Effect;
use crate::fingerprint::{Repeatable, fingerprint_of_saved};
use crate::grants::Allowance;
use crate::store::persistent::{ApprovalTerms, StoredApproval};

/// Whether what a call has sent is still what its file says, so that an approval for always would hold.
pub fn is_as_in_file(agent: &AgentConnection, repeatable: &Repeatable) -> bool {
    let saved = fingerprint_of_saved(&Workspace::load(agent.root.clone()), &repeatable.path);
    remove_lapsed(agent, &repeatable.path, saved);
    saved == Some(repeatable.request)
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

/// Stores an allowance for always. `words` say what it covers, and are kept with their credentials masked.
pub fn always_allow(
    agent: &AgentConnection,
    repeatable: &Repeatable,
    environment: Option<&str>,
    allowance: Allowance,
    words: &str,
) -> Result<()> {
    let redactor = agent.redactor();
    let terms = ApprovalTerms {
        subject: digest(&allowance.subject),
        reasons: reasons_of(&allowance.concerns),
        coverage: allowance.coverage,
        words: redactor.text(words),
    };
    let approval = PersistentApproval {
        id: short_id(),
        workspace: agent.root.path().to_owned(),
        path: repeatable.path.clone(),
        environment: environment.map(str::to_owned),
        address: redactor.text(&repeatable.address),
        covers: terms.words.clone(),
        approved_by: allowance.by,
        time: now(),
    };
    let send = Fingerprint::of([serde_json::json!(terms).to_string().as_str()]);
    agent.authority.trust.add_persistent(&StoredApproval {
        approval,
        request: repeatable.request,
        send,
        terms: Some(terms),
    })
}

/// The approval for always that covers this effect, if there is one. If the store cannot be read, the person is only
/// asked again.
pub fn persistent_approval(agent: &AgentConnection, effect: &Effect) -> Option<PersistentApproval> {
    let repeatable = effect.repeatable.as_ref()?;
    let persons = agent.authority.trust.persons_rules().ok()?;
    let subject = digest(&effect.subject);
    let reasons = reasons_of(&effect.concerns);
    let covers = |stored: &&StoredApproval| match &stored.terms {
        _ if stored.approval.workspace != agent.root.path() => false,
        Some(terms) => {
            terms.subject == subject && reasons.is_subset(&terms.reasons) && terms.coverage.covers(&effect.values)
        }
        None => Some(stored.send) == repeatable.send,
    };
    persons.approvals_for(repeatable.request).iter().find(covers).map(|stored| stored.approval.clone())
}

fn reasons_of(concerns: &BTreeSet<Concern>) -> BTreeSet<String> {
    concerns.iter().map(|concern| digest(&concern.reason)).collect()
}

fn digest(text: &str) -> String {
    Fingerprint::of([text]).to_string()
}
