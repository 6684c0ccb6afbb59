//! The gate's words: its question to a person, and its refusal to an agent.

use std::collections::BTreeSet;

use echolot_common::short_id;
use echolot_proto::approvals::{Answer, Question};
use echolot_proto::policy::{Action, Policy, Verdict};
use echolot_proto::text::{count, visible, visible_line};
use echolot_proto::{Code, Error, Result};
use echolot_redact::Redactor;
use echolot_workspace::model::AgentRules;

use crate::approvals::Decision;
use crate::call::{PendingQuestion, ToolCall};
use crate::concern::Concern;
use crate::connection::AgentConnection;
use crate::effect::{Effect, EffectDetail};
use crate::persistent::can_always_allow;
use crate::verdict;

/// Waits for a person. Returns only an answer that allows.
pub async fn ask_person(call: &ToolCall, effects: &[(&Effect, &BTreeSet<Concern>)]) -> Result<Decision> {
    let agent = &call.agent;
    let approvals = agent.authority.approvals.as_ref().ok_or_else(|| Error::internal("there is nobody to ask"))?;
    let question = compose(agent, effects);
    let (id, summary) = (question.id.clone(), question.summary.clone());
    let withdrawn = || {
        Error::new(Code::Cancelled, "The question was withdrawn, and nothing was done.")
            .hint("That happens when the daemon stops. The call can be made again.")
    };
    if agent.gone.is_cancelled() {
        return Err(withdrawn());
    }
    let (tuning, mut blocked) = (agent.authority.tuning(), agent.blocked.subscribe());
    let ticket = approvals.post(question, tuning)?;
    call.waiting.send_replace(Some(PendingQuestion { id: id.clone(), is_answered: false }));
    let answer = tokio::select! {
        answer = ticket.answer() => answer,
        () = call.cancel.cancelled() => return Err(withdrawn()),
        () = agent.gone.cancelled() => return Err(withdrawn()),
        _ = async { blocked.wait_for(|blocked| *blocked).await.is_ok() } => {
            return agent.ensure_not_blocked().and(Err(withdrawn()));
        }
    };
    call.waiting.send_replace(Some(PendingQuestion { id, is_answered: true }));
    answer.iter().for_each(|decision| call.note_decision(decision.clone()));
    match answer {
        Some(Decision { answer: Answer::Deny, .. }) => {
            Err(Error::new(Code::Denied, format!("The person denied this: {summary}."))
                .hint("Do not try it another way. Ask them what they want instead."))
        }
        Some(allowed) => Ok(allowed),
        None => {
            let seconds = tuning.expiry.as_secs_f64();
            Err(Error::new(Code::Denied, format!("Denied, since nobody answered within {seconds} s: {summary}."))
                .hint("Ask the person to run `echolot approvals` in a terminal, then try again."))
        }
    }
}

fn compose(agent: &AgentConnection, effects: &[(&Effect, &BTreeSet<Concern>)]) -> Question {
    let redactor = agent.facts.secrets.redactor_for_question(effects.iter().flat_map(|(effect, _)| effect.secrets()));
    let open: BTreeSet<_> = effects.iter().flat_map(|(_, open)| *open).collect();
    let summary = match effects {
        [(only, _)] => only.summary(&redactor),
        [(first, _), ..] if matches!(first.what, EffectDetail::Words { .. }) => first.summary(&redactor),
        several => {
            // The effect of a request's new scripts follows the request's own.
            let requests: Vec<_> = several.chunk_by(|_, (next, _)| is_of_scripts(next)).collect();
            let held = requests.iter().filter(|effects| effects.iter().any(|(_, open)| !open.is_empty())).count();
            format!("Run {}, with approval needed for {held}", count(requests.len(), "request"))
        }
    };
    // What needs no approval is named, and the rest is shown whole.
    let mut paragraphs = Vec::new();
    for (effect, open) in effects {
        if effects.len() == 1 || !is_of_scripts(effect) {
            let is_named = open.is_empty() && !matches!(effect.what, EffectDetail::Words { .. });
            paragraphs.push(if is_named { effect.summary(&redactor) } else { effect.detail(&redactor) });
        }
        if let EffectDetail::Send { request, .. } = &effect.what
            && !open.is_empty()
        {
            let notes = request.notes.iter().map(|note| without_secrets(note, &redactor));
            paragraphs.extend(notes.filter(|note| !paragraphs.contains(note)).collect::<Vec<_>>());
        }
    }
    let can_always = effects.iter().all(|(effect, open)| open.is_empty() || can_always_allow(agent, effect));
    if can_always && effects.len() > 1 {
        paragraphs.push("“Always” would allow each request that is shown whole by itself, in any call.".to_owned());
    }
    Question {
        id: short_id(),
        client: agent.client(),
        agent: agent.id.clone(),
        workspace: agent.root.path().to_owned(),
        environment: effects.first().and_then(|(effect, _)| effect.environment.as_deref()).map(visible_line),
        actions: actions(open.iter().copied()),
        summary: visible_line(&summary),
        reasons: open.iter().map(|concern| visible_line(&redactor.text(&concern.reason))).collect(),
        detail: visible(&paragraphs.join("\n\n")),
        expires_in_seconds: agent.authority.tuning().expiry.as_secs(),
        can_always,
    }
}

fn is_of_scripts(effect: &Effect) -> bool {
    effect.concerns.iter().any(|concern| concern.action == Action::NewScript)
}

/// Masking by a field's name could hide a script's code, so only a line with a known secret in it is masked.
fn without_secrets(text: &str, redactor: &Redactor) -> String {
    let line = |line: &str| if redactor.finds_secret(line.as_bytes()) { redactor.text(line) } else { line.to_owned() };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

fn actions<'a>(concerns: impl Iterator<Item = &'a Concern>) -> Vec<Action> {
    concerns.map(|concern| concern.action).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Names the actions, and what a person can do about them.
pub fn refusal(agent: &AgentConnection, effect: &Effect, refused: &BTreeSet<Concern>, rules: &AgentRules) -> Error {
    let actions = actions(refused.iter());
    let names = actions.iter().map(|action| action.name()).collect::<Vec<_>>().join(", ");
    let reasons = refused.iter().map(|concern| concern.reason.as_str()).collect::<Vec<_>>().join(" ");
    let policy = agent.options.policy;
    let by_rule = |action: &Action| rules.rules.get(action) == Some(&Verdict::Refuse);
    let by_policy = |action: &Action| agent.rules(rules).verdict(*action) == Verdict::Refuse;
    let hint = if actions.iter().any(by_rule) {
        "The workspace's [agents.rules] refuse this. Only a person can change that, in workspace.toml.".to_owned()
    } else if actions.iter().any(by_policy) {
        format!(
            "The policy `{policy}` does not allow this. A person can start `echolot mcp serve` with `--policy standard`, and run the daemon to approve what that policy asks about."
        )
    } else {
        let permissive_allows =
            |action: &Action| verdict::of(Policy::Permissive, *action, rules, false) == Verdict::Allow;
        let other_way = if actions.iter().all(permissive_allows) {
            ", or serve with `--policy permissive`"
        } else if actions.contains(&Action::NewScript) {
            ", or review the script with `echolot trust`"
        } else if actions.contains(&Action::Consent) {
            ""
        } else if actions.contains(&Action::NewHost) {
            ", or save a request to that host (or list it in `allowed-hosts`, if no secret goes there) and reconnect"
        } else if matches!(effect.what, EffectDetail::Write { .. }) {
            ", or change the files themselves"
        } else {
            ", or send it themselves with `echolot send`"
        };
        format!(
            "It needs a person's approval, and this server is headless, so nobody can be asked. \
             A person can run `echolot daemon start`, which this server joins unless its standard error says otherwise{other_way}."
        )
    };
    Error::new(Code::Refused, format!("Refused ({names}): {}. {reasons}", effect.summary(&agent.redactor()))).hint(hint)
}
