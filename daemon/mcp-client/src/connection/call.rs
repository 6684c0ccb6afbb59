//! Runs one call, with its progress and the server's questions.

use std::time::{Duration, Instant};

use echolot_proto::inspect::call::{Answers, CallEvent, Progress, Subject};
use serde_json::{Map, Value, json};
use tokio::sync::mpsc;

use super::{Connection, PreparedCall};
use crate::inbox::RpcAnswer;
use crate::link::{PendingRequest, RequestExtras};
use crate::questions::{QuestionResponder, RpcReply};
use crate::{ConnectionLog, FailureCause, McpFailure, ServerRequestHandler, json, param_headers, schema, shape};

/// How often one call is sent, when the server keeps asking for input.
const MAX_ROUNDS: usize = 32;
/// How many progress and log events of one call are passed on.
const MAX_EVENTS: usize = 10_000;
/// Progress restarts the timeout, until this many timeouts have passed.
const MAX_TIMEOUTS: u32 = 20;
/// The error code with which revision 2025-11-25 says "send the person to these pages, then ask again".
const PAGES_REQUIRED: i64 = -32042;
const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";

/// What came of a call that the server answered.
pub struct CallOutcome {
    /// The result, or the server's JSON-RPC error as a failure.
    pub answer: Result<Value, McpFailure>,
    pub time: Duration,
    /// The places where the result breaks the tool's `outputSchema`, or `None` when that was not checked.
    pub output_violations: Option<Vec<String>>,
    /// What became of the questions that no person saw.
    pub reports: Vec<String>,
}

pub(super) async fn run(
    connection: &Connection,
    call: &PreparedCall,
    answers: &Answers,
    handler: &impl ServerRequestHandler,
) -> Result<CallOutcome, McpFailure> {
    connection.listen().await;
    let started = Instant::now();
    let interview = QuestionResponder::new(answers, handler, connection.log());
    let mut running = CallInFlight { connection, call, handler, interview, events: 0 };
    let answer = match running.send_until_answered().await {
        Err(failure) if failure.rpc_error().is_none() => return Err(failure),
        answer => answer,
    };
    let time = started.elapsed();
    let mut output_violations = None;
    if let Ok(result) = &answer {
        warn_of_malformed_result(connection, call.subject.method(), result);
        output_violations = check_output_schema(call, result, connection.log());
    }
    Ok(CallOutcome { answer, time, output_violations, reports: running.interview.reports })
}

fn warn_of_malformed_result(connection: &Connection, method: &str, result: &Value) {
    connection.check_result(method, result);
    if let Some(flaw) = shape::result_flaw(method, result) {
        let log = connection.log();
        log.warn("result", || format!("The result is malformed, and most clients reject it: {}.", log.quote(&flaw)));
    }
}

/// Lists where `result` breaks the tool's `outputSchema`. Returns `None` if there is nothing to check it against.
fn check_output_schema(call: &PreparedCall, result: &Value, log: &ConnectionLog) -> Option<Vec<String>> {
    let schema = &call.definition["outputSchema"];
    if !schema.is_object() || result["isError"] == true {
        return None;
    }
    let Some(content) = result.get("structuredContent") else {
        return Some(vec!["$: the result has no structuredContent".to_owned()]);
    };
    match schema::violations(schema, content) {
        Ok(violations) => Some(violations),
        Err(why) => {
            log.warn("output-schema", || {
                format!("The result was not checked against outputSchema: {}.", log.quote(&why))
            });
            None
        }
    }
}

/// A call that has gone out, and may have to go out again with the input that the server asks for.
struct CallInFlight<'a, H> {
    connection: &'a Connection,
    call: &'a PreparedCall,
    handler: &'a H,
    interview: QuestionResponder<'a, H>,
    /// How many progress and log events the server has sent.
    events: usize,
}

/// A message of the server that restarts the timeout of a call, or ends it.
enum CallSignal {
    Answer(RpcAnswer),
    Question(Value),
    Progress,
}

impl<H: ServerRequestHandler> CallInFlight<'_, H> {
    /// Sends the request until it has its answer. It is repeated only where the server said that it has not handled it.
    async fn send_until_answered(&mut self) -> RpcAnswer {
        let mut params = self.call.params();
        let mut reopened = false;
        for _ in 0..MAX_ROUNDS {
            let answer = self.send(params.clone()).await;
            if !reopened && self.connection.reopen_lost_session(&answer).await? {
                reopened = true;
                continue;
            }
            match answer {
                Ok(result) if result["resultType"] == "input_required" => {
                    params = self.params_with_inputs(&result).await?
                }
                Err(failure) if failure.rpc_code() == Some(PAGES_REQUIRED) && self.visit_pages(&failure).await? => {}
                answer => return answer,
            }
        }
        let message = format!("The server still asks for more after {MAX_ROUNDS} rounds.");
        Err(McpFailure::new(
            FailureCause::Limit,
            message,
            "It may not accept the answers it gets. --verbose shows them.",
        ))
    }

    /// Answers the questions in a stateless server's `input_required` result, and returns the parameters for the next
    /// round.
    async fn params_with_inputs(&mut self, result: &Value) -> Result<Value, McpFailure> {
        let mut responses = Map::new();
        for (key, request) in json::entries(&result["inputRequests"]) {
            // Here a refusal has no form of its own: the request is just not repeated.
            let response = self.answer_question(request).await?.map_err(|error| {
                let message = format!("The server cannot go on. {}", error["message"].as_str().unwrap_or_default());
                McpFailure::new(
                    FailureCause::Declined,
                    message,
                    "Answer on a terminal, or with --answer '\"the reply\"'.",
                )
            })?;
            responses.insert(key.clone(), response);
        }
        let mut params = self.call.params();
        if responses.is_empty() {
            // The server only wants to be asked again later.
            tokio::time::sleep(Duration::from_millis(250)).await;
        } else {
            params["inputResponses"] = responses.into();
        }
        if let Some(state) = result.get("requestState") {
            params["requestState"] = state.clone();
        }
        Ok(params)
    }

    /// Sends the person to the pages that `failure` names, and says whether they accepted all of them.
    async fn visit_pages(&mut self, failure: &McpFailure) -> Result<bool, McpFailure> {
        let Some(error) = failure.rpc_error() else { return Ok(false) };
        let pages = json::items(&error["data"]["elicitations"]);
        for page in pages {
            let response = self.answer_question(&json!({"method": "elicitation/create", "params": page})).await?;
            if !response.is_ok_and(|response| response["action"] == "accept") {
                return Ok(false);
            }
        }
        Ok(!pages.is_empty())
    }

    async fn answer_question(&mut self, request: &Value) -> Result<RpcReply, McpFailure> {
        let options = &self.connection.link.options;
        if let Some(roots) = options.answer_about_roots(request) {
            return Ok(Ok(roots));
        }
        options.cancel.run_until_cancelled(self.interview.answer(request)).await.ok_or_else(McpFailure::cancelled)?
    }

    /// Sends the request once, and deals with what the server sends until it answers.
    async fn send(&mut self, mut params: Value) -> RpcAnswer {
        let link = &self.connection.link;
        let method = self.call.subject.method();
        let (sender, mut side_messages) = mpsc::channel(256);
        let mut extras = RequestExtras { side_messages: Some(sender), ..RequestExtras::default() };
        if self.connection.is_stateless() && matches!(self.call.subject, Subject::Tool(_)) {
            extras.headers = param_headers::mirrored(&self.call.definition["inputSchema"], &params["arguments"]);
        }
        for (key, value) in self.handler.call_meta() {
            params["_meta"][key] = value;
        }
        let mut params = self.connection.params_for_era(params);
        // A stateless server logs only for a request that asks for it.
        if self.connection.is_stateless() && self.connection.greeting.capabilities["logging"].is_object() {
            params["_meta"][LOG_LEVEL_KEY] = params["_meta"].get(LOG_LEVEL_KEY).cloned().unwrap_or("debug".into());
        }
        let mut pending = link.start(method, params, extras);
        let mut waiting_since = Instant::now();
        loop {
            match link.bounded(method, async { Ok(self.next_signal(&mut pending, &mut side_messages).await) }).await? {
                CallSignal::Answer(answer) => return answer,
                CallSignal::Question(request) => {
                    // The server may give up on its question and answer anyway.
                    let response = tokio::select! {
                        response = self.answer_question(&request) => response?,
                        answer = pending.answer() => return answer,
                    };
                    link.respond(&request, response).await?;
                    waiting_since = Instant::now();
                }
                CallSignal::Progress if waiting_since.elapsed() > link.options.timeout * MAX_TIMEOUTS => {
                    let message = format!(
                        "The server reported progress for {} s without an answer.",
                        waiting_since.elapsed().as_secs()
                    );
                    return Err(McpFailure::new(
                        FailureCause::Silent,
                        message,
                        "If it needs that long, raise the timeout.",
                    ));
                }
                CallSignal::Progress => {}
            }
        }
    }

    /// Waits for the answer, a question or progress. Log messages are passed on meanwhile, and do not count as a sign
    /// of life.
    async fn next_signal(
        &mut self,
        pending: &mut PendingRequest<'_>,
        side_messages: &mut mpsc::Receiver<Value>,
    ) -> CallSignal {
        loop {
            let message = tokio::select! {
                biased;
                Some(message) = side_messages.recv() => message,
                answer = pending.answer() => return CallSignal::Answer(answer),
            };
            let params = &message["params"];
            let text = |value: &Value| self.connection.log().quote(&json::plain_text(value));
            match (message["method"].as_str(), params["progress"].as_number()) {
                _ if !message["id"].is_null() => return CallSignal::Question(message),
                (Some("notifications/progress"), Some(progress)) => {
                    let progress = progress.clone();
                    let total = params["total"].as_number().cloned();
                    let message = params.get("message").filter(|message| message.is_string()).map(text);
                    self.tell(CallEvent::Progress(Progress { progress, total, message }));
                    return CallSignal::Progress;
                }
                (Some("notifications/message"), _) => {
                    self.tell(CallEvent::Message { level: text(&params["level"]), text: text(&params["data"]) });
                }
                _ => {}
            }
        }
    }

    fn tell(&mut self, event: CallEvent) {
        self.events += 1;
        if self.events <= MAX_EVENTS {
            self.handler.tell(event);
        }
    }
}
