//! Judges each effect of a tool call, and asks a person where the judgement is to ask.

use std::collections::BTreeSet;

use echolot_common::blocking;
use echolot_proto::approvals::Answer;
use echolot_proto::{Error, Result, lock};
use echolot_workspace::model::AgentRules;

use crate::acceptance::changes::accept_allowed;
use crate::approvals::Decision;
use crate::call::{Clearance, ToolCall};
use crate::concern::Concern;
use crate::effect::{Effect, JudgedEffect};
use crate::judgement::{Circumstances, Judgement, judge};
use crate::permit::{ApprovedConcerns, Permit};
use crate::persistent::{always_allow, persistent_decision};
use crate::question::{ask_person, refusal};

/// Allows an effect, asks a person about it, or refuses it. Whichever it is goes into the call's record.
pub async fn pass(call: &ToolCall, effect: Effect) -> Result<Permit> {
    let outcome = decide(call, &effect).await;
    call.note_ruling(&effect, outcome.as_ref().map(|allowed| allowed.clearance));
    Ok(Permit::for_agent(call.cancel.clone(), outcome?.approved))
}

/// An effect that may happen.
struct AllowedEffect {
    approved: ApprovedConcerns,
    clearance: Clearance,
}

/// Judges an effect, asks a person if that is needed, and counts a send against the limits.
async fn decide(call: &ToolCall, effect: &Effect) -> Result<AllowedEffect> {
    let agent = &call.agent;
    let mut rules = agent.workspace_rules()?;
    let mut open = open_concerns(call, effect, &rules)?;
    let is_settled = open.is_empty() || lock(&call.pre_approvals).redeem(&effect.subject, &open);
    if !is_settled {
        // A flow's blocks ask one at a time, and an answer for the connection may settle the next.
        let _turn = call.asking.lock().await;
        open = open_concerns(call, effect, &rules)?;
        if !open.is_empty() {
            lock(&agent.sends).ensure_room(usize::from(effect.is_send()), &rules)?;
            ask(call, &[JudgedEffect { effect, open: &open }]).await?;
            // Minutes may have passed, and a rule that was tightened meanwhile counts at once.
            rules = agent.workspace_rules()?;
            open_concerns(call, effect, &rules)?;
        }
    }
    if effect.is_send() {
        lock(&agent.sends).count(&rules)?;
        agent.keep_sends();
    }

    let grant = lock(&agent.grants).get(&effect.subject);
    let rests_on_approval = agent.rules(&rules).asks_about(&effect.concerns);
    // Nobody was asked just now, so the record names the earlier approval that the effect draws on.
    if rests_on_approval && open.is_empty() {
        let of_connection = grant.as_ref().map(|grant| Decision { answer: Answer::Session, by: grant.by.clone() });
        if let Some(decision) = of_connection.or_else(|| persistent_decision(agent, effect)) {
            call.note_decision(decision);
        }
    }
    let mut concerns = &open | &effect.inherited;
    if let Some(grant) = grant {
        concerns.extend(grant.concerns);
    }
    let clearance = if rests_on_approval { Clearance::ByApproval } else { Clearance::ByRules };
    Ok(AllowedEffect { approved: ApprovedConcerns { origin: effect.origin.clone(), concerns }, clearance })
}

/// The concerns of an effect that a person would still have to approve. This fails if any part of the effect is
/// refused.
pub fn open_concerns(call: &ToolCall, effect: &Effect, rules: &AgentRules) -> Result<BTreeSet<Concern>> {
    let agent = &call.agent;
    let granted = lock(&agent.grants).get(&effect.subject).map(|grant| grant.concerns).unwrap_or_default();
    let approved = &granted | &effect.inherited;
    let circumstances = Circumstances {
        rules: agent.rules(rules),
        declared: &call.declared,
        can_ask: agent.authority.can_ask(),
        approved: &approved,
        is_always_allowed: persistent_decision(agent, effect).is_some(),
    };
    match judge(&effect.concerns, &circumstances) {
        Judgement::Allow => Ok(BTreeSet::new()),
        Judgement::Ask(open) => Ok(open),
        Judgement::Refuse(refused) => Err(refusal(agent, effect, &refused, rules)),
        Judgement::Undeclared => Err(Error::internal("a tool tried to do more than it declares")),
    }
}

/// Asks one question about the open concerns of all `effects`, and keeps what of the answer holds for longer.
pub async fn ask(call: &ToolCall, effects: &[JudgedEffect<'_>]) -> Result<()> {
    let Decision { answer, by } = ask_person(call, effects).await?;
    if let Err(cause) = blocking(|| accept_unaccepted(call, effects)) {
        tracing::warn!("What a person has allowed could not be accepted, and will be asked again. {cause}");
    }
    for JudgedEffect { effect, open } in effects.iter().filter(|judged| !judged.open.is_empty()) {
        match answer {
            Answer::Session => lock(&call.agent.grants).add(&effect.subject, open, &by),
            Answer::Always => {
                if let Err(cause) = always_allow(&call.agent, effect, &by) {
                    tracing::warn!("An approval for always could not be stored, and counts once. {cause}");
                }
            }
            Answer::Once | Answer::Deny => {}
        }
    }
    Ok(())
}

/// Accepts what the workspace's record lacked for the effects that a person has just allowed.
fn accept_unaccepted(call: &ToolCall, effects: &[JudgedEffect<'_>]) -> Result<()> {
    let asked_about = effects.iter().filter(|judged| !judged.open.is_empty());
    let all: Vec<_> = asked_about.filter_map(|judged| judged.effect.unaccepted.as_deref()).collect();
    let Some(first) = all.first() else { return Ok(()) };
    let allowed: Vec<_> = all.iter().flat_map(|unaccepted| unaccepted.needs.clone()).collect();
    accept_allowed(&call.agent.authority.trust, &first.scope, &allowed)
}
