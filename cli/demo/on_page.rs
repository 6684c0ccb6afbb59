//! `echolot demo --ui`: a scripted agent gives the page something to show, and then stays connected.

use echolot_proto::Result;
use echolot_proto::text::visible_line;
use serde_json::json;

use super::agent::ScriptedAgent;
use crate::output;

/// Makes the agent's calls, and then waits for ever. It returns only if the agent's server fails.
pub async fn play(mut agent: ScriptedAgent) -> Result<()> {
    output::note("A scripted agent now reads from the sample API, and asks to book a berth. Ctrl-C ends the demo.");
    agent.call("list_requests", &json!({})).await?;
    for path in ["berths/list", "account/show", "soundings/list", "berths/find"] {
        agent.call("send_request", &json!({"path": path})).await?;
    }

    let mut answer = agent.call("send_request", &json!({"path": "bookings/create"})).await?;
    while let Some(id) = answer.get("pending") {
        answer = agent.call("await_approval", &json!({"id": id})).await?;
    }
    let told = match answer["error"]["message"].as_str() {
        Some(message) => message.to_owned(),
        None => format!("{} {}", answer["status"], answer["body"]),
    };
    output::note(visible_line(&format!("The agent was told: {told}")));
    std::future::pending().await
}
