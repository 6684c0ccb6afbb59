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
use crate::effect::{Effect, EffectDetail, JudgedEffect};
use crate::persistent::can_always_allow;
use crate::verdict::Rules;

const ACCEPTANCE_NOTE: &str =
    "If the workspace's files have this host, route or script, allowing accepts it for later sends too.";

/// Puts one question about `effects` to a person, and waits. Only an answer that allows them is returned.
pub async fn ask_person(call: &ToolCall, effects: &[JudgedEffect<'_>]) -> Result<Decision> {
    let agent = &call.agent;
    let approvals = agent.authority.approvals.as_ref().ok_or_else(|| Error::internal("there is nobody to ask"))?;
    let question = compose(agent, effects);
    let id = question.id.clone();
    let summary = question.summary.clone();
    if agent.gone.is_cancelled() {
        return Err(withdrawn());
    }
    let tuning = agent.authority.tuning();
    let mut blocked = agent.blocked.subscribe();
    let ticket = approvals.post(question, tuning)?;
    call.waiting.send_replace(Some(PendingQuestion { id: id.clone(), is_answered: false }));
    let answer = tokio::select! {
        answer = ticket.answer() => answer,
        () = call.cancel.cancelled() => return Err(withdrawn()),
        () = agent.gone.cancelled() => return Err(withdrawn()),
        _ = async { blocked.wait_for(|blocked| *blocked).await.is_ok() } => {
            agent.ensure_not_blocked()?;
            return Err(withdrawn());
        }
    };
    call.waiting.send_replace(Some(PendingQuestion { id, is_answered: true }));
    let Some(decision) = answer else {
        let seconds = tuning.expiry.as_secs_f64();
        return Err(Error::new(Code::Denied, format!("Denied, since nobody answered within {seconds} s: {summary}."))
            .hint("Ask the person to run `echolot approvals` in a terminal, then try again."));
    };
    call.note_decision(decision.clone());
    if decision.answer == Answer::Deny {
        return Err(Error::new(Code::Denied, format!("The person denied this: {summary}."))
            .hint("Do not try it another way. Ask them what they want instead."));
    }
    Ok(decision)
}

fn withdrawn() -> Error {
    Error::new(Code::Cancelled, "The question was withdrawn, and nothing was done.")
        .hint("That happens when its caller or the daemon stops. The call can be made again.")
}

fn compose(agent: &AgentConnection, effects: &[JudgedEffect]) -> Question {
    let secrets = effects.iter().flat_map(|judged| judged.effect.secrets());
    let redactor = Redactor::for_question(&agent.facts.secrets, secrets.map(|secret| secret.value.as_str()));
    let open: BTreeSet<_> = effects.iter().flat_map(|judged| judged.open).collect();
    let summary = summary_of(effects, &redactor);
    let mut paragraphs = paragraphs_of(effects, &redactor);
    let can_always = effects.iter().all(|judged| judged.open.is_empty() || can_always_allow(agent, judged.effect));
    if can_always && effects.len() > 1 {
        paragraphs.push("“Always” would allow each request that is shown whole by itself, in any call.".to_owned());
    }
    if effects.iter().any(|judged| !judged.open.is_empty() && judged.effect.unaccepted.is_some()) {
        paragraphs.push(ACCEPTANCE_NOTE.to_owned());
    }
    Question {
        id: short_id(),
        client: agent.client(),
        agent: agent.id.clone(),
        workspace: agent.root.path().to_owned(),
        environment: effects.first().and_then(|judged| judged.effect.environment.as_deref()).map(visible_line),
        actions: actions(open.iter().copied()),
        summary: visible_line(&summary),
        reasons: open.iter().map(|concern| visible_line(&redactor.text(&concern.reason))).collect(),
        detail: visible(&paragraphs.join("\n\n")),
        expires_in_seconds: agent.authority.tuning().expiry.as_secs(),
        can_always,
    }
}

/// The question in one line. That of a flow is its heading, and that of a run counts its requests.
fn summary_of(effects: &[JudgedEffect], redactor: &Redactor) -> String {
    match effects {
        [only] => only.effect.summary(redactor),
        [first, ..] if matches!(first.effect.detail, EffectDetail::Words { .. }) => first.effect.summary(redactor),
        several => {
            // The effect of a request's new scripts follows the request's own.
            let requests: Vec<_> = several.chunk_by(|_, next| is_of_scripts(next.effect)).collect();
            let held = requests.iter().filter(|effects| effects.iter().any(|judged| !judged.open.is_empty())).count();
            format!("Run {}, with approval needed for {held}", count(requests.len(), "request"))
        }
    }
}

/// The body of the question. What needs no approval is only named, and the rest is shown whole.
fn paragraphs_of(effects: &[JudgedEffect], redactor: &Redactor) -> Vec<String> {
    let mut paragraphs = Vec::new();
    for JudgedEffect { effect, open } in effects {
        if effects.len() == 1 || !is_of_scripts(effect) {
            let is_only_named = open.is_empty() && !matches!(effect.detail, EffectDetail::Words { .. });
            paragraphs.push(if is_only_named { effect.summary(redactor) } else { effect.full_text(redactor) });
        }
        if let EffectDetail::Send { request, .. } = &effect.detail
            && !open.is_empty()
        {
            let notes = request.notes.iter().map(|note| without_secrets(note, redactor));
            let new_notes: Vec<_> = notes.filter(|note| !paragraphs.contains(note)).collect();
            paragraphs.extend(new_notes);
        }
    }
    paragraphs
}

fn is_of_scripts(effect: &Effect) -> bool {
    effect.concerns.iter().any(|concern| concern.action == Action::NewScript)
}

/// Masks only the lines that have a known secret in them, since masking by a field's name could hide a script's code.
fn without_secrets(text: &str, redactor: &Redactor) -> String {
    let mask_line =
        |line: &str| if redactor.finds_secret(line.as_bytes()) { redactor.text(line) } else { line.to_owned() };
    text.lines().map(mask_line).collect::<Vec<_>>().join("\n")
}

/// The actions of the concerns, in order and each once.
fn actions<'a>(concerns: impl Iterator<Item = &'a Concern>) -> Vec<Action> {
    concerns.map(|concern| concern.action).collect::<BTreeSet<_>>().into_iter().collect()
}

/// The error for a refused effect. It names the actions, and what a person can do about them.
pub fn refusal(agent: &AgentConnection, effect: &Effect, refused: &BTreeSet<Concern>, rules: &AgentRules) -> Error {
    let actions = actions(refused.iter());
    let names = actions.iter().map(|action| action.name()).collect::<Vec<_>>().join(", ");
    let reasons = refused.iter().map(|concern| concern.reason.as_str()).collect::<Vec<_>>().join(" ");
    let summary = effect.summary(&agent.redactor());
    let hint = refusal_hint(agent, effect, &actions, agent.rules(rules));
    Error::new(Code::Refused, format!("Refused ({names}): {summary}. {reasons}")).hint(hint)
}

/// Says what refused the actions: the workspace's rules, the policy, or the lack of someone to ask.
fn refusal_hint(agent: &AgentConnection, effect: &Effect, actions: &[Action], rules: Rules) -> String {
    if actions.iter().any(|action| rules.of_workspace.rules.get(action) == Some(&Verdict::Refuse)) {
        return "The workspace's [agents.rules] refuse this. Only a person can change that, in workspace.toml and \
                with `echolot trust`."
            .into();
    }
    let is_by_policy = actions.iter().any(|action| rules.verdict(*action) == Verdict::Refuse);
    if agent.at_connect.caller.agent_mark().is_some() {
        return hint_for_shell(is_by_policy, rules.policy);
    }
    if is_by_policy {
        let policy = rules.policy;
        return format!(
            "The policy `{policy}` does not allow this. A person can start `echolot mcp serve` with \
             `--policy standard`, and run the daemon to approve what that policy asks about."
        );
    }
    let other_way = way_without_daemon(effect, actions, rules.of_workspace);
    format!(
        "It needs a person's approval, and this server is headless, so nobody can be asked. A person can run \
         `echolot daemon start`, which this server joins unless its standard error says otherwise{other_way}."
    )
}

/// A shell could run any command that a hint names, so this one names no other way to send.
fn hint_for_shell(is_by_policy: bool, policy: Policy) -> String {
    if is_by_policy {
        return format!(
            "The policy `{policy}` does not allow this. Only a person can change that, with `shell-policy` in the \
             state directory's config.toml."
        );
    }
    "It needs a person's approval, and without the daemon nobody can be asked. Ask the user to run \
     `echolot daemon start` and `echolot approvals` in their own terminal."
        .to_owned()
}

/// The end of a sentence that offers another way than starting the daemon, if there is one.
fn way_without_daemon(effect: &Effect, actions: &[Action], of_workspace: &AgentRules) -> &'static str {
    let permissive = Rules { policy: Policy::Permissive, of_workspace, trusts_workspace: false };
    if actions.iter().all(|action| permissive.verdict(*action) == Verdict::Allow) {
        ", or serve with `--policy permissive`"
    } else if actions.contains(&Action::NewScript) {
        ", or accept the script with `echolot trust`"
    } else if actions.contains(&Action::Consent) {
        ""
    } else if actions.contains(&Action::NewHost) {
        ", or accept what the workspace's files ask for with `echolot trust`"
    } else if matches!(effect.detail, EffectDetail::Write { .. }) {
        ", or change the files themselves"
    } else {
        ", or send it themselves with `echolot send`"
    }
}
