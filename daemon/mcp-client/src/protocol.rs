//! The revisions and error codes of MCP, and what this client says about itself in each era.

use echolot_proto::VERSION;
use serde_json::{Value, json};

use crate::{ConnectionLog, ConnectionOptions};

pub(crate) const STATELESS_REVISION: &str = "2026-07-28";
/// The revisions that have sessions, the newest first.
pub(crate) const SESSION_REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// The key in `_meta` under which a stateless request names its revision.
pub(crate) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

pub(crate) const METHOD_NOT_FOUND: i64 = -32601;
pub(crate) const INTERNAL_ERROR: i64 = -32603;
pub(crate) const UNSUPPORTED_VERSION: i64 = -32022;

/// Whether `method` is the first request of either era.
pub(crate) fn is_opening(method: &str) -> bool {
    matches!(method, "initialize" | "server/discover")
}

/// Whether these are the parameters of a stateless request.
pub(crate) fn is_stateless(params: &Value) -> bool {
    params["_meta"][VERSION_KEY].is_string()
}

/// Adds what every stateless request must say about its client.
pub(crate) fn with_client_meta(mut params: Value, options: &ConnectionOptions) -> Value {
    let meta = &mut params["_meta"];
    meta[VERSION_KEY] = STATELESS_REVISION.into();
    meta["io.modelcontextprotocol/clientInfo"] = client_info();
    meta["io.modelcontextprotocol/clientCapabilities"] = client_capabilities(options);
    params
}

pub(crate) fn initialize_params(options: &ConnectionOptions) -> Value {
    let capabilities = client_capabilities(options);
    json!({"protocolVersion": SESSION_REVISIONS[0], "capabilities": capabilities, "clientInfo": client_info()})
}

fn client_info() -> Value {
    json!({"name": "echolot", "version": VERSION})
}

/// Returns the same capabilities for a check and a call, because some servers list a tool only to clients that can
/// answer its questions.
fn client_capabilities(options: &ConnectionOptions) -> Value {
    let mut capabilities = json!({"elicitation": {"form": {}, "url": {}}, "sampling": {}});
    if options.roots.is_some() {
        capabilities["roots"] = json!({});
    }
    capabilities
}

/// Warns when a stateless result lacks a field that its revision requires.
pub(crate) fn check_stateless_fields(method: &str, result: &Value, log: &ConnectionLog) {
    let cacheable = method.ends_with("/list") || matches!(method, "server/discover" | "resources/read");
    let required = if cacheable { &["resultType", "ttlMs", "cacheScope"][..] } else { &["resultType"] };
    let missing: Vec<_> = required.iter().copied().filter(|field| result[*field].is_null()).collect();
    if !missing.is_empty() {
        let topic = if method == "tools/list" { "stateless-tool-fields" } else { "stateless-fields" };
        log.warn(topic, || {
            let who = if method == "tools/list" { "Claude Code drops every tool" } else { "Strict clients reject it" };
            format!(
                "The result of {method} lacks {}, which MCP {STATELESS_REVISION} requires. {who}.",
                missing.join(", ")
            )
        });
    }
}
