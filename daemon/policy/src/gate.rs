//! Judges each effect of a tool call, and asks a person where the judgement is to ask.

use std::collections::BTreeSet;

use echolot_proto::approvals::Answer;
use echolot_proto::{Error, Result, lock};
use echolot_workspace::model::AgentRules;

use crate::approvals::Decision;
use crate::call::ToolCall;
use crate::concern::Concern;
use crate::effect::Effect;
use crate::judgement::{Circumstances, Judgement, judge};
use crate::permit::{ApprovedConcerns, Permit};
use crate::persistent::{always_allow, persistent_decision};
use crate::question::{ask_person, refusal};

/// Allows an effect, asks a person about it, or refuses it. Whichever it is goes into the call's record.
pub async fn pass(call: &ToolCall, effect: Effect) -> Result<Permit> {
    let outcome = decide(call, &effect).await;
    call.note_ruling(&effect, outcome.as_ref().map(|allowed| allowed.rests_on_approval));
    Ok(Permit::for_agent(call.cancel.clone(), outcome?.approved))
}

struct Allowed {
    approved: ApprovedConcerns,
    rests_on_approval: bool,
}

async fn decide(call: &ToolCall, effect: &Effect) -> Result<Allowed> {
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
            ask(call, &[(effect, &open)]).await?;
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
    if rests_on_approval && open.is_empty() {
        let of_connection = grant.as_ref().map(|grant| Decision { answer: Answer::Session, by: grant.by.clone() });
        if let Some(decision) = of_connection.or_else(|| persistent_decision(agent, effect)) {
            call.note_decision(decision);
        }
    }
    let mut concerns = &open | &effect.inherited;
    concerns.extend(grant.into_iter().flat_map(|grant| grant.concerns));
    Ok(Allowed { approved: ApprovedConcerns { origin: effect.origin.clone(), concerns }, rests_on_approval })
}

/// What a person would still have to approve. Fails if any part of the effect is refused.
pub fn open_concerns(call: &ToolCall, effect: &Effect, rules: &AgentRules) -> Result<BTreeSet<Concern>> {
    let agent = &call.agent;
    let granted = lock(&agent.grants).get(&effect.subject).map(|grant| grant.concerns).unwrap_or_default();
    let circumstances = Circumstances {
        rules: agent.rules(rules),
        declared: &call.declared,
        can_ask: agent.authority.can_ask(),
        approved: &(&granted | &effect.inherited),
        is_always_allowed: persistent_decision(agent, effect).is_some(),
    };
    match judge(&effect.concerns, &circumstances) {
        Judgement::Allow => Ok(BTreeSet::new()),
        Judgement::Ask(open) => Ok(open),
        Judgement::Refuse(refused) => Err(refusal(agent, effect, &refused, rules)),
        Judgement::Undeclared => Err(Error::internal("a tool tried to do more than it declares")),
    }
}

/// Asks one question about the open concerns of all `effects`, and keeps an answer that holds for longer.
pub async fn ask(call: &ToolCall, effects: &[(&Effect, &BTreeSet<Concern>)]) -> Result<()> {
    let Decision { answer, by } = ask_person(call, effects).await?;
    for (effect, open) in effects.iter().filter(|(_, open)| !open.is_empty()) {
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
