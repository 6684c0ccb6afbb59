//! `echolot demo --ui`: a scripted agent gives the page something to show, and then stays connected.

use echolot_proto::text::visible_line;
use echolot_proto::{Error, Result};
use serde_json::{Value, json};

use super::Agent;
use crate::output;

/// Never returns, unless the agent's server fails.
pub async fn play(mut agent: Agent) -> Result<()> {
    output::note("A scripted agent now reads from the sample API, and asks to book a berth. Ctrl-C ends the demo.");
    agent.call("list_requests", &json!({})).await?;
    for path in ["berths/list", "account/show", "soundings/list", "berths/find"] {
        agent.call("send_request", &json!({"path": path})).await?;
    }
    let mut next = ("send_request", json!({"path": "bookings/create"}));
    let outcome = loop {
        let answer: Value = serde_json::from_str(&agent.call(next.0, &next.1).await?).map_err(Error::internal)?;
        match answer.get("pending") {
            Some(id) => next = ("await_approval", json!({"id": id})),
            None => break answer,
        }
    };
    let told = outcome["error"]["message"]
        .as_str()
        .map_or_else(|| format!("{} {}", outcome["status"], outcome["body"]), str::to_owned);
    output::note(visible_line(&format!("The agent was told: {told}")));
    std::future::pending().await
}
