//! The sample API's MCP endpoint, for clients of both eras. It keeps no session and only reads.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::marina::{BERTHS, Bookings};

const STATELESS_VERSION: &str = "2026-07-28";
/// The versions of the protocol that begin with `initialize`, newest first.
const SESSION_VERSIONS: [&str; 3] = ["2025-11-25", "2025-06-18", "2025-03-26"];
const RULES_URI: &str = "marina://rules";
const RULES: &str = "Keep under 3 knots inside the breakwater. Berths are free from 14:00, and must be left by 11:00.";

const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

/// The error in the answer to a request that the marina cannot serve.
struct MarinaError {
    code: i32,
    message: &'static str,
}

/// Answers one JSON-RPC message.
pub async fn endpoint(State(bookings): State<Bookings>, Json(request): Json<Value>) -> Response {
    let is_notification = request["id"].is_null();
    if is_notification {
        return StatusCode::ACCEPTED.into_response();
    }
    let method = request["method"].as_str().unwrap_or_default();
    let params = &request["params"];
    let bookings = bookings.lock().await;

    let mut response = json!({"jsonrpc": "2.0", "id": request["id"]});
    match answer(method, params, &bookings) {
        Ok(mut result) => {
            if params["_meta"]["io.modelcontextprotocol/protocolVersion"] == STATELESS_VERSION {
                result["resultType"] = "complete".into();
                result["ttlMs"] = 0.into();
                result["cacheScope"] = "private".into();
            }
            response["result"] = result;
        }
        Err(error) => response["error"] = json!({"code": error.code, "message": error.message}),
    }
    Json(response).into_response()
}

fn answer(method: &str, params: &Value, bookings: &BTreeMap<u64, Value>) -> Result<Value, MarinaError> {
    let name_or_uri = params["name"].as_str().or(params["uri"].as_str());
    let arguments = &params["arguments"];
    match (method, name_or_uri) {
        ("server/discover", _) => Ok(discover()),
        ("initialize", _) => Ok(initialize(params)),
        ("ping", _) => Ok(json!({})),
        ("tools/list", _) => Ok(json!({"tools": tools()})),
        ("tools/call", Some("find_berths")) => Ok(tool_result(find_berths(arguments, bookings))),
        ("tools/call", Some("get_booking")) => Ok(tool_result(get_booking(arguments, bookings))),
        ("resources/list", _) => {
            Ok(json!({"resources": [{"uri": RULES_URI, "name": "rules", "mimeType": "text/plain"}]}))
        }
        ("resources/templates/list", _) => Ok(json!({"resourceTemplates": []})),
        ("resources/read", Some(RULES_URI)) => {
            Ok(json!({"contents": [{"uri": RULES_URI, "mimeType": "text/plain", "text": RULES}]}))
        }
        ("prompts/list", _) => Ok(json!({"prompts": prompts()})),
        ("prompts/get", Some("plan_arrival")) => plan_arrival(arguments),
        ("tools/call" | "resources/read" | "prompts/get", _) => {
            Err(MarinaError { code: INVALID_PARAMS, message: "There is nothing by that name." })
        }
        _ => Err(MarinaError { code: METHOD_NOT_FOUND, message: "Method not found" }),
    }
}

fn discover() -> Value {
    let mut result = capabilities_and_instructions();
    result["supportedVersions"] = [STATELESS_VERSION].into_iter().chain(SESSION_VERSIONS).collect();
    result["_meta"] = json!({"io.modelcontextprotocol/serverInfo": server_info()});
    result
}

fn initialize(params: &Value) -> Value {
    let requested_version = SESSION_VERSIONS.into_iter().find(|version| params["protocolVersion"] == *version);
    let mut result = capabilities_and_instructions();
    result["protocolVersion"] = requested_version.unwrap_or(SESSION_VERSIONS[0]).into();
    result["serverInfo"] = server_info();
    result
}

fn capabilities_and_instructions() -> Value {
    json!({
        "capabilities": {"tools": {}, "resources": {}, "prompts": {}},
        "instructions": "A sample marina. Find a berth that fits a boat, or look a booking up.",
    })
}

fn server_info() -> Value {
    json!({"name": "marina", "version": echolot_proto::VERSION})
}

fn prompts() -> Value {
    let boat = json!({"name": "boat", "description": "The boat's name and length.", "required": true});
    json!([{"name": "plan_arrival", "description": "Plans a boat's arrival.", "arguments": [boat]}])
}

fn plan_arrival(arguments: &Value) -> Result<Value, MarinaError> {
    let boat = arguments["boat"].as_str().ok_or(MarinaError { code: INVALID_PARAMS, message: "`boat` is missing." })?;
    let text = format!("Find a free berth for {boat}, and sum up the marina's rules for its skipper.");
    Ok(json!({"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}))
}

fn tools() -> Value {
    json!([
        {
            "name": "find_berths",
            "description": "Lists the free berths that are long enough for a boat.",
            "inputSchema": schema_with_property("metres", "number", "The boat's length overall."),
            "outputSchema": schema_with_property("berths", "array", "The ids of the berths, shortest first."),
            "annotations": {"readOnlyHint": true},
        },
        {
            "name": "get_booking",
            "description": "Returns one booking with its berth, boat and number of nights.",
            "inputSchema": schema_with_property("id", "integer", "The number that the booking was given."),
            "annotations": {"readOnlyHint": true},
        },
    ])
}

/// The schema of an object with one required property.
fn schema_with_property(name: &str, json_type: &str, description: &str) -> Value {
    json!({"type": "object", "properties": {name: {"type": json_type, "description": description}}, "required": [name]})
}

fn find_berths(arguments: &Value, bookings: &BTreeMap<u64, Value>) -> Result<Value, &'static str> {
    let boat_length = arguments["metres"].as_f64().ok_or("Give `metres` as a number.")?;
    let fitting = BERTHS.iter().filter(|berth| f64::from(berth.metres) >= boat_length && berth.is_free(bookings));
    let ids: Vec<_> = fitting.map(|berth| berth.id).collect();
    Ok(json!({"berths": ids}))
}

fn get_booking(arguments: &Value, bookings: &BTreeMap<u64, Value>) -> Result<Value, &'static str> {
    let booking = bookings.values().find(|booking| booking["id"] == arguments["id"]);
    booking.cloned().ok_or("There is no such booking.")
}

fn tool_result(outcome: Result<Value, &str>) -> Value {
    match outcome {
        Ok(content) => {
            json!({"content": [{"type": "text", "text": content.to_string()}], "structuredContent": content})
        }
        Err(problem) => json!({"content": [{"type": "text", "text": problem}], "isError": true}),
    }
}
