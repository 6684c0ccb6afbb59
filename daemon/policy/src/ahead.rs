//! Approvals that are given before their effects come.

use std::collections::BTreeSet;

use echolot_proto::policy::Action;
use echolot_proto::{Result, lock};
use echolot_redact::Redactor;
use echolot_request::{Draft, PreparedRequest, Scope};
use echolot_workspace::model::AgentRules;

use crate::call::{Clearance, ToolCall};
use crate::concern::Concern;
use crate::effect::{Effect, EffectDetail, JudgedEffect};
use crate::gate::{ask, open_concerns};
use crate::grants::PreApproval;
use crate::script_effect::script_effect;
use crate::send_effect::send_effect;

/// Something that a flow may do.
pub struct PlannedEffect {
    pub effect: Effect,
    /// Whether the flow may do it any number of times.
    pub repeats: bool,
}

/// Asks once for all that a run will send, and says whether a person was asked.
///
/// Each request still passes the gate when its turn comes.
pub async fn ask_for_run(call: &ToolCall, scope: &Scope, requests: &[(&Draft, PreparedRequest)]) -> Result<bool> {
    let rules = call.agent.workspace_rules()?;
    let mut effects = Vec::new();
    for (draft, request) in requests {
        let of_scripts = script_effect(call, scope, draft)?;
        let mut of_request = vec![send_effect(call, scope, draft, request, None)?];
        of_request.extend(of_scripts);
        // What the policy refuses fails by itself later, and is nothing to ask about.
        if let Ok(judged) = judge_all(call, of_request, &rules) {
            effects.extend(judged);
        }
    }
    let Some(first_open) = effects.iter().find(|judged| !judged.open.is_empty()) else { return Ok(false) };
    if let Err(error) = ask_within_limit(call, &effects, &rules).await {
        call.note_ruling(&first_open.planned.effect, Err(&error));
        return Err(error);
    }
    for judged in effects {
        judged.pre_approve(call);
    }
    Ok(true)
}

/// Judges effects that each come once. It fails if any of them is refused.
fn judge_all(call: &ToolCall, effects: Vec<Effect>, rules: &AgentRules) -> Result<Vec<JudgedPlan>> {
    let mut judged = Vec::new();
    for effect in effects {
        let open = open_concerns(call, &effect, rules)?;
        judged.push(JudgedPlan { planned: PlannedEffect { effect, repeats: false }, open });
    }
    Ok(judged)
}

/// Asks about a run, unless the connection's limit would stop its sends anyway.
async fn ask_within_limit(call: &ToolCall, effects: &[JudgedPlan], rules: &AgentRules) -> Result<()> {
    let sends = effects.iter().filter(|judged| judged.planned.effect.is_send()).count();
    lock(&call.agent.sends).ensure_room(sends, rules)?;
    ask_about(call, effects).await
}

async fn ask_about(call: &ToolCall, effects: &[JudgedPlan]) -> Result<()> {
    let effects: Vec<_> =
        effects.iter().map(|judged| JudgedEffect { effect: &judged.planned.effect, open: &judged.open }).collect();
    ask(call, &effects).await
}

/// Takes back what was approved ahead for a request that will no longer go out as it was shown.
pub fn withdraw_pre_approval(call: &ToolCall, scope: &Scope, draft: &Draft, shown: &PreparedRequest) -> Result<()> {
    let subject = send_effect(call, scope, draft, shown, None)?.subject;
    lock(&call.pre_approvals).withdraw(&subject);
    Ok(())
}

/// The effect of a request that a flow may send, once or any number of times.
pub fn planned_send(
    call: &ToolCall,
    scope: &Scope,
    draft: &Draft,
    request: &PreparedRequest,
    repeats: bool,
) -> Result<PlannedEffect> {
    let mut effect = send_effect(call, scope, draft, request, None)?;
    if repeats && let EffectDetail::Send { label, request } = &mut effect.detail {
        let name = label.as_deref().unwrap_or_default();
        request.notes.push(format!("`{name}` may be sent ANY NUMBER OF TIMES."));
    }
    Ok(PlannedEffect { effect, repeats })
}

/// Asks once for what a flow will send and write, if any of it needs a person. `heading` may need one itself.
///
/// Its values are not known yet, so new hosts, protected sends and deletes are only named, and ask when they come.
pub async fn ask_for_flow(call: &ToolCall, heading: Effect, parts: Vec<PlannedEffect>) -> Result<()> {
    let rules = call.agent.workspace_rules()?;
    let redactor = call.agent.redactor();
    let open = open_concerns(call, &heading, &rules).inspect_err(|error| call.note_ruling(&heading, Err(error)))?;

    // The heading stays the first of these.
    let mut effects = vec![JudgedPlan { planned: PlannedEffect { effect: heading, repeats: false }, open }];
    for part in parts {
        effects.push(judge_part_of_flow(call, part, &rules, &redactor));
    }
    if effects.iter().any(JudgedPlan::is_repeated_send_to_approve)
        && let EffectDetail::Words { summary, .. } = &mut effects[0].planned.effect.detail
    {
        summary.push_str(", which may repeat its requests");
    }

    let heading = &effects[0].planned.effect;
    if effects.iter().all(|judged| judged.open.is_empty()) {
        call.note_ruling(heading, Ok(Clearance::ByRules));
        return Ok(());
    }
    let answer = ask_about(call, &effects).await;
    call.note_ruling(heading, answer.as_ref().map(|()| Clearance::ByApproval));
    answer?;
    for judged in effects.into_iter().filter(|judged| !judged.open.is_empty()) {
        judged.pre_approve(call);
    }
    Ok(())
}

/// Judges one part of a flow. A part that cannot be approved ahead becomes a remark on what will happen to it.
fn judge_part_of_flow(call: &ToolCall, part: PlannedEffect, rules: &AgentRules, redactor: &Redactor) -> JudgedPlan {
    let fate = match open_concerns(call, &part.effect, rules) {
        Ok(open) if open.iter().all(can_be_approved_ahead) => return JudgedPlan { planned: part, open },
        Ok(_) => "asks again when it comes",
        Err(_) => "will be refused",
    };
    let remark = format!("{}, which {fate}.", part.effect.summary(redactor));
    let effect = Effect::remark(remark.clone(), remark);
    JudgedPlan { planned: PlannedEffect { effect, repeats: part.repeats }, open: BTreeSet::new() }
}

fn can_be_approved_ahead(concern: &Concern) -> bool {
    matches!(concern.action, Action::SafeSend | Action::UnsafeSend | Action::WorkspaceWrite)
}

/// A planned effect, with the concerns of it that a person has yet to approve.
struct JudgedPlan {
    planned: PlannedEffect,
    open: BTreeSet<Concern>,
}

impl JudgedPlan {
    fn is_repeated_send_to_approve(&self) -> bool {
        self.planned.repeats && self.planned.effect.is_send() && !self.open.is_empty()
    }

    /// Lets the effect pass with these concerns when it comes, for as long as `call` goes on.
    fn pre_approve(self, call: &ToolCall) {
        let PlannedEffect { effect, repeats } = self.planned;
        lock(&call.pre_approvals).add(PreApproval { subject: effect.subject, concerns: self.open, repeats });
    }
}
