//! The sample API's MCP endpoint, for clients of both eras. It keeps no session and only reads.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::api::{BERTHS, Bookings};

const STATELESS: &str = "2026-07-28";
const SESSIONS: [&str; 3] = ["2025-11-25", "2025-06-18", "2025-03-26"];
const RULES_URI: &str = "marina://rules";
const RULES: &str = "Keep under 3 knots inside the breakwater. Berths are free from 14:00, and must be left by 11:00.";

pub async fn endpoint(State(bookings): State<Bookings>, Json(request): Json<Value>) -> Response {
    if request["id"].is_null() {
        return StatusCode::ACCEPTED.into_response();
    }
    let (method, params) = (request["method"].as_str().unwrap_or_default(), &request["params"]);
    let bookings: Vec<_> = bookings.lock().await.values().cloned().collect();
    let mut response = json!({"jsonrpc": "2.0", "id": request["id"]});
    match answer(method, params, &bookings) {
        Ok(mut result) => {
            if params["_meta"]["io.modelcontextprotocol/protocolVersion"] == STATELESS {
                (result["resultType"], result["ttlMs"], result["cacheScope"]) =
                    ("complete".into(), 0.into(), "private".into());
            }
            response["result"] = result;
        }
        Err((code, message)) => response["error"] = json!({"code": code, "message": message}),
    }
    Json(response).into_response()
}

fn answer(method: &str, params: &Value, bookings: &[Value]) -> Result<Value, (i32, &'static str)> {
    let info = json!({"name": "marina", "version": echolot_proto::VERSION});
    let mut about = json!({
        "capabilities": {"tools": {}, "resources": {}, "prompts": {}},
        "instructions": "A sample marina. Find a berth that fits a boat, or look a booking up.",
    });
    let arguments = &params["arguments"];
    Ok(match (method, params["name"].as_str().or(params["uri"].as_str())) {
        ("server/discover", _) => {
            about["supportedVersions"] = [STATELESS].into_iter().chain(SESSIONS).collect();
            about["_meta"] = json!({"io.modelcontextprotocol/serverInfo": info});
            about
        }
        ("initialize", _) => {
            let version = SESSIONS.into_iter().find(|version| params["protocolVersion"] == *version);
            (about["protocolVersion"], about["serverInfo"]) = (version.unwrap_or(SESSIONS[0]).into(), info);
            about
        }
        ("ping", _) => json!({}),
        ("tools/list", _) => json!({"tools": tools()}),
        ("tools/call", Some("find_berths")) => tool_result(find_berths(arguments, bookings)),
        ("tools/call", Some("get_booking")) => tool_result(
            bookings
                .iter()
                .find(|booking| booking["id"] == arguments["id"])
                .cloned()
                .ok_or("There is no such booking."),
        ),
        ("resources/list", _) => json!({"resources": [{"uri": RULES_URI, "name": "rules", "mimeType": "text/plain"}]}),
        ("resources/templates/list", _) => json!({"resourceTemplates": []}),
        ("resources/read", Some(RULES_URI)) => {
            json!({"contents": [{"uri": RULES_URI, "mimeType": "text/plain", "text": RULES}]})
        }
        ("prompts/list", _) => {
            let boat = json!({"name": "boat", "description": "The boat's name and length.", "required": true});
            json!({"prompts": [{"name": "plan_arrival", "description": "Plans a boat's arrival.", "arguments": [boat]}]})
        }
        ("prompts/get", Some("plan_arrival")) => {
            let boat = arguments["boat"].as_str().ok_or((-32602, "`boat` is missing."))?;
            let text = format!("Find a free berth for {boat}, and sum up the marina's rules for its skipper.");
            json!({"messages": [{"role": "user", "content": {"type": "text", "text": text}}]})
        }
        ("tools/call" | "resources/read" | "prompts/get", _) => return Err((-32602, "There is nothing by that name.")),
        _ => return Err((-32601, "Method not found")),
    })
}

fn tools() -> Value {
    let taking = |name: &str, kind: &str, description: &str| json!({"type": "object", "properties": {name: {"type": kind, "description": description}}, "required": [name]});
    json!([
        {
            "name": "find_berths",
            "description": "Lists the free berths that are long enough for a boat.",
            "inputSchema": taking("metres", "number", "The boat's length overall."),
            "outputSchema": taking("berths", "array", "The ids of the berths, shortest first."),
            "annotations": {"readOnlyHint": true},
        },
        {
            "name": "get_booking",
            "description": "Returns one booking with its berth, boat and number of nights.",
            "inputSchema": taking("id", "integer", "The number that the booking was given."),
            "annotations": {"readOnlyHint": true},
        },
    ])
}

fn find_berths(arguments: &Value, bookings: &[Value]) -> Result<Value, &'static str> {
    let length = arguments["metres"].as_f64().ok_or("Give `metres` as a number.")?;
    let fitting = BERTHS
        .iter()
        .filter(|(id, metres)| f64::from(*metres) >= length && bookings.iter().all(|it| it["berth"] != *id));
    Ok(json!({"berths": fitting.map(|(id, _)| id).collect::<Vec<_>>()}))
}

fn tool_result(outcome: Result<Value, &str>) -> Value {
    match outcome {
        Ok(content) => {
            json!({"content": [{"type": "text", "text": content.to_string()}], "structuredContent": content})
        }
        Err(problem) => json!({"content": [{"type": "text", "text": problem}], "isError": true}),
    }
}
