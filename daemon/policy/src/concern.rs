//! The actions that an effect is, each with its reason.

use std::collections::BTreeSet;

use echolot_proto::inspect::servers::ChangedTool;
use echolot_proto::policy::Action;
use echolot_request::{HttpIntent, McpRequest, ToolEffect};

/// One of the actions that an effect is, and why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Concern {
    pub action: Action,
    /// Names the method, host or secret, so that approving one approves no other.
    pub reason: String,
}

impl Concern {
    pub fn new(action: Action, reason: impl Into<String>) -> Self {
        Self { action, reason: reason.into() }
    }
}

/// The concerns of an HTTP request whose own method is `method`.
pub fn http_concerns(method: &str, intents: Vec<HttpIntent>) -> BTreeSet<Concern> {
    let mut concerns = BTreeSet::new();
    for intent in intents {
        match intent {
            HttpIntent::Method(asked) => concerns.extend(method_concerns(&asked, method)),
            HttpIntent::GraphqlQuery => {
                concerns.insert(Concern::new(Action::SafeSend, "A GraphQL query reads from the server."));
            }
            HttpIntent::GraphqlChange(field) => {
                concerns.insert(Concern::new(Action::UnsafeSend, format!("The GraphQL {field} can change data.")));
            }
            HttpIntent::GraphqlUnknown => {
                let reason = "Its GraphQL operation cannot be told, and may change data.";
                concerns.insert(Concern::new(Action::UnsafeSend, reason));
            }
        }
    }
    concerns
}

fn method_concerns(asked: &str, own: &str) -> Vec<Concern> {
    // An override can be any text, also part of a secret, so it is quoted only when it is a well-known method.
    let is_known = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"].contains(&asked);
    let name = if is_known || asked == own { asked } else { "The method that it asks for" };
    let concern = |action, does: &str| Concern::new(action, format!("{name} {does}."));
    match asked {
        "GET" | "HEAD" | "OPTIONS" => vec![concern(Action::SafeSend, "reads from the server")],
        "DELETE" => vec![concern(Action::UnsafeSend, "can change data"), concern(Action::Destructive, "removes data")],
        _ => vec![concern(Action::UnsafeSend, "can change data")],
    }
}

/// The concerns of an MCP call, as far as its tool is known.
///
/// Only the server can say whether a tool is read-only, and reaching the server is an effect itself. So a call passes the
/// gate before it connects, and again if its tool turns out to do more than read.
pub fn mcp_concerns(request: &McpRequest) -> BTreeSet<Concern> {
    let (kind, name) = (request.call.subject.key(), request.call.subject.name());
    let all = [
        (ToolEffect::Unknown, Action::SafeSend, format!("It connects to the MCP server `{}`.", request.server)),
        (ToolEffect::Changes, Action::UnsafeSend, format!("The {kind} `{name}` is not known to be read-only.")),
        (ToolEffect::Destroys, Action::Destructive, format!("The {kind} `{name}` says that it is destructive.")),
    ];
    let applying = all.into_iter().filter(|(from, ..)| request.effect >= *from);
    applying
        .map(|(_, action, reason)| Concern { action, reason })
        .chain(request.changed.as_ref().map(concern_of_change))
        .collect()
}

pub fn concern_of_change(ChangedTool { tool, digest, .. }: &ChangedTool) -> Concern {
    let reason = format!("The server has changed the tool `{tool}` since a person saw it (to {digest}).");
    Concern { action: Action::UnsafeSend, reason }
}
