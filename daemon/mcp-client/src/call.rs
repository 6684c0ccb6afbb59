//! One call, with its progress and the server's questions.

use std::time::{Duration, Instant};

use echolot_proto::inspect::call::{Answers, CallEvent, Progress, Reply, ServerQuestion, Subject};
use serde_json::{Map, Value, json};
use tokio::sync::mpsc;

use crate::inbox::Answer;
use crate::link::{Extras, Pending};
use crate::questions::Interview;
use crate::{Cause, Connection, Failure, Prepared, param_headers, schema, shape};

const MAX_ROUNDS: usize = 32;
const MAX_EVENTS: usize = 10_000;
/// Progress restarts the timeout, until this many have passed.
const MAX_TIMEOUTS: u32 = 20;
/// Revision 2025-11-25's way to say "send the person to these pages, then ask again".
const PAGES_REQUIRED: i64 = -32042;
const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";

/// Whoever made a call and hears from the server while it runs.
pub trait Attendant: Sync {
    fn tell(&self, event: CallEvent);
    /// Only used with [`Answers::Ask`].
    fn ask(&self, question: ServerQuestion) -> impl Future<Output = Reply> + Send;

    /// Comes before [`Self::ask`], for an attendant that has a client of its own to hand the server's request to.
    fn relay(&self, _request: &Value) -> impl Future<Output = Option<Result<Value, Value>>> + Send {
        async { None }
    }
}

pub struct Outcome {
    /// The result, or the server's JSON-RPC error as a failure.
    pub answer: Result<Value, Failure>,
    pub time: Duration,
    /// Where the result breaks the tool's `outputSchema`. `None` when that was not checked.
    pub output_violations: Option<Vec<String>>,
    /// What became of the questions that no person saw.
    pub reports: Vec<String>,
}

impl Connection {
    /// Fails when no answer came. Dropping the future cancels the call.
    pub async fn call(
        &self,
        call: &Prepared,
        answers: &Answers,
        attendant: &impl Attendant,
    ) -> Result<Outcome, Failure> {
        self.listen().await;
        let started = Instant::now();
        let interview = Interview::new(answers, attendant, self.log());
        let mut calling = Calling { connection: self, call, attendant, interview, events: 0 };
        let answer = match calling.rounds().await {
            Err(failure) if failure.rpc_error().is_none() => return Err(failure),
            answer => answer,
        };
        let time = started.elapsed();
        let output_violations = answer.as_ref().ok().and_then(|result| self.judge(call, result));
        Ok(Outcome { answer, time, output_violations, reports: calling.interview.reports })
    }

    fn judge(&self, call: &Prepared, result: &Value) -> Option<Vec<String>> {
        let (method, log) = (call.subject.method(), self.log());
        self.check_result(method, result);
        if let Some(flaw) = shape::result_flaw(method, result) {
            log.warn("result", || {
                format!("The result is malformed, and most clients reject it: {}.", log.quote(&flaw))
            });
        }
        let schema =
            call.definition.get("outputSchema").filter(|schema| schema.is_object() && result["isError"] != true)?;
        let Some(content) = result.get("structuredContent") else {
            return Some(vec!["$: the result has no structuredContent".to_owned()]);
        };
        let unchecked = |why: String| {
            log.warn("output-schema", || {
                format!("The result was not checked against outputSchema: {}.", log.quote(&why))
            });
        };
        schema::violations(schema, content).map_err(unchecked).ok()
    }
}

struct Calling<'a, A> {
    connection: &'a Connection,
    call: &'a Prepared,
    attendant: &'a A,
    interview: Interview<'a, A>,
    events: usize,
}

enum Heard {
    Answer(Answer),
    Question(Value),
    Progress,
}

impl<A: Attendant> Calling<'_, A> {
    /// Repeats the request only where the server said that it has not handled it.
    async fn rounds(&mut self) -> Answer {
        let (mut params, mut reopened) = (self.call.params(), false);
        for _ in 0..MAX_ROUNDS {
            let answer = self.send(params.clone()).await;
            if !reopened && self.connection.recover(&answer).await? {
                reopened = true;
                continue;
            }
            match answer {
                Ok(result) if result["resultType"] == "input_required" => params = self.with_inputs(&result).await?,
                Err(failure) if failure.rpc_code() == Some(PAGES_REQUIRED) && self.visit_pages(&failure).await? => {}
                answer => return answer,
            }
        }
        let message = format!("The server still asks for more after {MAX_ROUNDS} rounds.");
        Err(Failure::new(Cause::Limit, message, "It may not accept the answers it gets. --verbose shows them."))
    }

    async fn with_inputs(&mut self, result: &Value) -> Result<Value, Failure> {
        let mut responses = Map::new();
        for (key, request) in result["inputRequests"].as_object().into_iter().flatten() {
            // Here a refusal has no form of its own: the request is just not repeated.
            let response = self.answer(request).await?.map_err(|error| {
                let message = format!("The server cannot go on. {}", error["message"].as_str().unwrap_or_default());
                Failure::new(Cause::Declined, message, "Answer on a terminal, or with --answer '\"the reply\"'.")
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

    async fn visit_pages(&mut self, failure: &Failure) -> Result<bool, Failure> {
        let pages = failure.rpc_error().and_then(|error| error["data"]["elicitations"].as_array());
        for page in pages.into_iter().flatten() {
            let response = self.answer(&json!({"method": "elicitation/create", "params": page})).await?;
            if !response.is_ok_and(|response| response["action"] == "accept") {
                return Ok(false);
            }
        }
        Ok(pages.is_some_and(|pages| !pages.is_empty()))
    }

    async fn answer(&mut self, request: &Value) -> Result<Result<Value, Value>, Failure> {
        let cancel = &self.connection.link.options.cancel;
        cancel.run_until_cancelled(self.interview.answer(request)).await.ok_or_else(Failure::cancelled)?
    }

    async fn send(&mut self, params: Value) -> Answer {
        let (link, method) = (&self.connection.link, self.call.subject.method());
        let (sender, mut asides) = mpsc::channel(256);
        let mut extras = Extras { asides: Some(sender), ..Extras::default() };
        if self.connection.is_stateless() && matches!(self.call.subject, Subject::Tool(_)) {
            extras.headers = param_headers::mirrored(&self.call.definition["inputSchema"], &params["arguments"]);
        }
        let mut params = self.connection.stamped(params);
        // A stateless server logs only for a request that asks for it.
        if self.connection.is_stateless() && self.connection.greeting.capabilities["logging"].is_object() {
            params["_meta"][LOG_LEVEL] = params["_meta"].get(LOG_LEVEL).cloned().unwrap_or("debug".into());
        }
        let mut pending = link.start(method, params, extras);
        let mut since = Instant::now();
        loop {
            match link.bounded(method, async { Ok(self.hear(&mut pending, &mut asides).await) }).await? {
                Heard::Answer(answer) => return answer,
                Heard::Question(request) => {
                    // The server may give up on its question and answer anyway.
                    let response = tokio::select! {
                        response = self.answer(&request) => response?,
                        answer = pending.answer() => return answer,
                    };
                    link.respond(&request, response).await?;
                    since = Instant::now();
                }
                Heard::Progress if since.elapsed() > link.options.timeout * MAX_TIMEOUTS => {
                    let message =
                        format!("The server reported progress for {} s without an answer.", since.elapsed().as_secs());
                    return Err(Failure::new(Cause::Silent, message, "If it needs that long, raise the timeout."));
                }
                Heard::Progress => {}
            }
        }
    }

    async fn hear(&mut self, pending: &mut Pending<'_>, asides: &mut mpsc::Receiver<Value>) -> Heard {
        loop {
            let message = tokio::select! {
                biased;
                Some(message) = asides.recv() => message,
                answer = pending.answer() => return Heard::Answer(answer),
            };
            let params = &message["params"];
            let text = |value: &Value| {
                self.connection.log().quote(&value.as_str().map_or_else(|| value.to_string(), str::to_owned))
            };
            match (message["method"].as_str(), params["progress"].as_number()) {
                _ if !message["id"].is_null() => return Heard::Question(message),
                (Some("notifications/progress"), Some(progress)) => {
                    let (progress, total) = (progress.clone(), params["total"].as_number().cloned());
                    let message = params.get("message").filter(|message| message.is_string()).map(text);
                    self.tell(CallEvent::Progress(Progress { progress, total, message }));
                    return Heard::Progress;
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
            self.attendant.tell(event);
        }
    }
}
