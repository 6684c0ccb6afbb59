use echolot_proto::agents::{AgentCall, AgentStatus, Ruling};
use echolot_proto::approvals::Answer;
use echolot_proto::text::{count, visible_line};

use super::time;
use crate::output::{BAD, CAUTION, FAINT, GOOD, STRONG, paint};

pub fn list(agents: &[AgentStatus]) -> String {
    if agents.is_empty() {
        return "No agent is connected to the daemon. `echolot mcp setup` shows how to connect one.".to_owned();
    }
    agents.iter().map(agent).collect::<Vec<_>>().join("\n")
}

pub fn agent(AgentStatus { id, client, workspace, environment, policy, sends, blocked, .. }: &AgentStatus) -> String {
    let environment = environment.as_ref().map(|slug| format!(", environment {slug}")).unwrap_or_default();
    let about =
        format!("{client}, policy {policy}, {}, in {}{environment}", count(*sends, "send"), workspace.display());
    let blocked = if *blocked { paint(BAD, "  blocked") } else { String::new() };
    format!("{}  {}{blocked}", paint(STRONG, id), visible_line(&about))
}

pub fn blocked(agent: &AgentStatus) -> String {
    let state = if agent.blocked { "is blocked for as long as its connection lasts" } else { "may go on" };
    visible_line(&format!("{} ({}) {state}.", agent.client, agent.id))
}

pub fn log(calls: &[AgentCall]) -> String {
    if calls.is_empty() {
        return "No calls are on record.".to_owned();
    }
    calls.iter().map(call).collect::<Vec<_>>().join("\n")
}

fn call(call: &AgentCall) -> String {
    let style = match call.verdict {
        Ruling::Allowed | Ruling::Approved => GOOD,
        Ruling::Refused | Ruling::Denied => BAD,
        Ruling::Invalid | Ruling::Withdrawn | Ruling::Expired => CAUTION,
    };
    let approval = call.approved_by.as_ref().map(|person| match call.approval {
        Some(Answer::Session) => format!("approved by {person} for this connection"),
        Some(Answer::Always) => format!("approved by {person} for always"),
        _ => format!("approved by {person}"),
    });
    let has_passed = matches!(call.verdict, Ruling::Allowed | Ruling::Approved | Ruling::Invalid);
    let code = call.error.filter(|_| has_passed).and_then(|code| serde_json::to_value(code).ok());
    let remarks = [
        (call.effects > 1).then(|| format!("one of {} effects", call.effects)),
        approval,
        code.map(|code| format!("failed: {}", code.as_str().unwrap_or_default())),
        call.time_ms.is_none().then(|| "no end on record".to_owned()),
    ];
    let remarks: String = remarks.iter().flatten().map(|remark| format!("  ({remark})")).collect();
    let what = format!("{}  {}", call.tool, call.summary.as_deref().unwrap_or_default());
    format!(
        "{}  {}  {}  {}{}",
        paint(FAINT, time(&call.time, "%F %T")),
        visible_line(&format!("{} {}", call.agent, call.client)),
        paint(style, format_args!("{:<9}", call.verdict.name())),
        visible_line(what.trim_end()),
        paint(FAINT, remarks),
    )
}
