//! Approvals that are given before their effects come.

use std::collections::BTreeSet;

use echolot_proto::policy::Action;
use echolot_proto::{Result, lock};
use echolot_request::{Draft, PreparedRequest, Scope};

use crate::call::ToolCall;
use crate::concern::Concern;
use crate::effect::{Effect, EffectDetail};
use crate::gate::{ask, open_concerns};
use crate::grants::PreApproval;
use crate::script_effect::script_effect;
use crate::send_effect::send_effect;

/// Something that a flow may do.
pub struct PlannedEffect {
    pub effect: Effect,
    pub repeats: bool,
}

/// Asks once for all that a run will send. Each request still passes the gate when its turn comes.
/// Says whether a person was asked.
pub async fn ask_for_run(call: &ToolCall, scope: &Scope, requests: &[(&Draft, PreparedRequest)]) -> Result<bool> {
    let rules = call.agent.workspace_rules()?;
    let mut effects = Vec::new();
    for (draft, request) in requests {
        let of_scripts = script_effect(call, scope, draft)?;
        let both = [send_effect(call, scope, draft, request, None)?].into_iter().chain(of_scripts);
        let judged = both.map(|effect| open_concerns(call, &effect, &rules).map(|open| (effect, open)));
        // What the policy refuses fails by itself later, and is nothing to ask about.
        effects.extend(judged.collect::<Result<Vec<_>>>().unwrap_or_default());
    }
    let Some((first, _)) = effects.iter().find(|(_, open)| !open.is_empty()) else { return Ok(false) };
    let asked = async {
        lock(&call.agent.sends).ensure_room(effects.iter().filter(|(effect, _)| effect.is_send()).count(), &rules)?;
        ask(call, &effects.iter().map(|(effect, open)| (effect, open)).collect::<Vec<_>>()).await
    };
    asked.await.inspect_err(|error| call.note_ruling(first, Err(error)))?;
    for (effect, concerns) in effects {
        lock(&call.pre_approvals).add(PreApproval { subject: effect.subject, concerns, repeats: false });
    }
    Ok(true)
}

/// Takes back what was approved ahead for a request that will no longer go out as it was shown.
pub fn withdraw_pre_approval(call: &ToolCall, scope: &Scope, draft: &Draft, shown: &PreparedRequest) -> Result<()> {
    let subject = send_effect(call, scope, draft, shown, None)?.subject;
    lock(&call.pre_approvals).withdraw(&subject);
    Ok(())
}

pub fn planned_send(
    call: &ToolCall,
    scope: &Scope,
    draft: &Draft,
    request: &PreparedRequest,
    repeats: bool,
) -> Result<PlannedEffect> {
    let mut effect = send_effect(call, scope, draft, request, None)?;
    if let EffectDetail::Send { label, request } = &mut effect.what {
        let name = label.as_deref().unwrap_or_default();
        request.notes.extend(repeats.then(|| format!("`{name}` may be sent ANY NUMBER OF TIMES.")));
    }
    Ok(PlannedEffect { effect, repeats })
}

/// Asks once for what a flow will send and write, if any of it needs a person. `heading` may need one itself.
///
/// Its values are not known yet, so new hosts, protected sends and deletes are only named, and ask when they come.
pub async fn ask_for_flow(call: &ToolCall, heading: Effect, parts: Vec<PlannedEffect>) -> Result<()> {
    let (rules, redactor) = (call.agent.workspace_rules()?, call.agent.redactor());
    let open = open_concerns(call, &heading, &rules).inspect_err(|error| call.note_ruling(&heading, Err(error)))?;
    let mut all = vec![(PlannedEffect { effect: heading, repeats: false }, open)];
    let can_be_ahead =
        |it: &Concern| matches!(it.action, Action::SafeSend | Action::UnsafeSend | Action::WorkspaceWrite);
    for part in parts {
        let fate = match open_concerns(call, &part.effect, &rules) {
            Ok(open) if open.iter().all(can_be_ahead) => {
                all.push((part, open));
                continue;
            }
            Ok(_) => "asks again when it comes",
            Err(_) => "will be refused",
        };
        let remark = format!("{}, which {fate}.", part.effect.summary(&redactor));
        all.push((PlannedEffect { effect: Effect::remark(remark.clone(), remark), ..part }, BTreeSet::new()));
    }
    let repeats = all.iter().any(|(part, open)| part.repeats && part.effect.is_send() && !open.is_empty());
    if let EffectDetail::Words { summary, .. } = &mut all[0].0.effect.what {
        summary.push_str(if repeats { ", which may repeat its requests" } else { "" });
    }
    let (heading, is_asked) = (&all[0].0.effect, all.iter().any(|(_, open)| !open.is_empty()));
    let effects: Vec<_> = all.iter().map(|(part, open)| (&part.effect, open)).collect();
    let asked = if is_asked { ask(call, &effects).await } else { Ok(()) };
    call.note_ruling(heading, asked.as_ref().map(|()| is_asked));
    asked?;
    for (part, concerns) in all.into_iter().filter(|(_, open)| !open.is_empty()) {
        lock(&call.pre_approvals).add(PreApproval { subject: part.effect.subject, concerns, repeats: part.repeats });
    }
    Ok(())
}
