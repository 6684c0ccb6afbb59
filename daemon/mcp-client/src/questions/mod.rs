//! Answers what a server asks during a call: a form, a page to open, or a model reply.
//!
//! Both eras word a question as `{method, params}` and take the same result, so this module knows neither.

mod forms;

use echolot_proto::inspect::call::{Answers, CallEvent, Given, Reply, ServerQuestion};
use echolot_proto::send::Pair;
use serde_json::{Map, Value, json};
use url::Url;

use crate::protocol::METHOD_NOT_FOUND;
use crate::{ConnectionLog, FailureCause, McpFailure, json};

const MAX_QUESTIONS: usize = 100;
const ELICITATION: &str = "elicitation/create";
const SAMPLING: &str = "sampling/createMessage";

/// The caller's side of a running call: it is told of the server's progress, and gets the server's questions.
pub trait ServerRequestHandler: Sync {
    /// Takes a progress report or a log message of the server.
    fn tell(&self, event: CallEvent);

    /// Puts a question of the server to a person. It is only used with [`Answers::Ask`].
    fn ask(&self, question: ServerQuestion) -> impl Future<Output = Reply> + Send;

    /// Hands the server's request to an MCP client of the handler's own, and returns that one's result or error. With
    /// `None`, the request goes to [`Self::ask`].
    fn relay(&self, _request: &Value) -> impl Future<Output = Option<Result<Value, Value>>> + Send {
        async { None }
    }

    /// The members that the call's `_meta` gets from the handler's own client.
    fn call_meta(&self) -> Map<String, Value> {
        Map::new()
    }
}

/// The handler of a call that nobody watches. It ignores events and declines questions.
pub struct DecliningHandler;

impl ServerRequestHandler for DecliningHandler {
    fn tell(&self, _: CallEvent) {}

    async fn ask(&self, _: ServerQuestion) -> Reply {
        Reply::Decline
    }
}

/// The JSON-RPC result or error with which the client answers a request of the server.
pub(crate) type RpcReply = Result<Value, Value>;

/// Answers a request that nobody can be asked about, such as one that comes outside of any call.
pub(crate) fn default_reply(request: &Value) -> RpcReply {
    match request["method"].as_str().unwrap_or_default() {
        "ping" => Ok(json!({})),
        "roots/list" => Ok(json!({"roots": []})),
        ELICITATION => Ok(json!({"action": "decline"})),
        SAMPLING => Err(json!({"code": -1, "message": "The request for a model reply was declined."})),
        _ => Err(json!({"code": METHOD_NOT_FOUND, "message": "The client does not have this method."})),
    }
}

/// Answers the questions of one call, in the way that its caller chose.
pub(crate) struct QuestionResponder<'a, H> {
    answers: &'a Answers,
    handler: &'a H,
    log: &'a ConnectionLog,
    asked: usize,
    /// What became of each question that no person saw.
    pub reports: Vec<String>,
}

impl<'a, H: ServerRequestHandler> QuestionResponder<'a, H> {
    pub fn new(answers: &'a Answers, handler: &'a H, log: &'a ConnectionLog) -> Self {
        Self { answers, handler, log, asked: 0, reports: Vec::new() }
    }

    pub async fn answer(&mut self, request: &Value) -> Result<RpcReply, McpFailure> {
        let Some(question) = self.read_question(request) else { return Ok(default_reply(request)) };
        self.asked += 1;
        if self.asked > MAX_QUESTIONS {
            let message = format!("The server asked more than {MAX_QUESTIONS} questions in one call.");
            return Err(McpFailure::new(
                FailureCause::Limit,
                message,
                "It may not accept the answers it gets. --verbose shows them.",
            ));
        }
        let (reply, handling) = match self.answers {
            Answers::Ask => return Ok(self.ask(request, question).await),
            Answers::Given(answers) => {
                let answer = answers.get(self.asked - 1).or(answers.last());
                (answer.and_then(|answer| given_reply(&question, answer)), "Answered from --answer.")
            }
            Answers::Defaults if matches!(question, ServerQuestion::Form { .. }) => {
                (Some(Reply::Fields(Map::new())), "Answered with its defaults.")
            }
            Answers::Defaults | Answers::Decline => (Some(Reply::Decline), "Declined."),
            Answers::Nobody => (
                Some(Reply::Decline),
                "Declined, as nobody can be asked. `echolot mcp call` answers on a terminal or with --answer.",
            ),
        };
        let what = self.describe(&question);
        let unfit = |fix: String| {
            McpFailure::new(FailureCause::Unfit, format!("The server asked {what}, and --answer does not fit."), fix)
        };
        let reply = reply.ok_or_else(|| unfit(format!("Give {}.", fitting_answer(&question))))?;
        let response = respond(request, reply);
        let response = response.map_err(|problems| unfit(format!("Correct these: {}", problems.join("; "))))?;
        self.reports.push(format!("The server asked {what}. {handling}"));
        Ok(response)
    }

    /// Reads a request as a question. Returns `None` for one that is not put to anybody.
    fn read_question(&self, request: &Value) -> Option<ServerQuestion> {
        let params = &request["params"];
        let message = params["message"].as_str().unwrap_or_default().to_owned();
        let question = match request["method"].as_str() {
            Some(ELICITATION) if params["mode"] == "url" => match web_address(&params["url"]) {
                Some((url, host)) => ServerQuestion::Page { message, url, host },
                None => {
                    let url = self.log.quote(&params["url"].to_string());
                    self.log
                        .warn("page", || format!("The server asked to open {url}, which is no web address. Declined."));
                    return None;
                }
            },
            Some(ELICITATION) => ServerQuestion::Form {
                message,
                fields: forms::fields(&params["requestedSchema"]),
                problems: Vec::new(),
            },
            Some(SAMPLING) => ServerQuestion::ModelReply { messages: conversation(params) },
            _ => return None,
        };
        Some(question)
    }

    /// Asks the handler, and asks again for as long as a form is filled in wrongly.
    async fn ask(&self, request: &Value, mut question: ServerQuestion) -> RpcReply {
        if let Some(response) = self.handler.relay(request).await {
            return response;
        }
        loop {
            let reply = self.handler.ask(question.clone()).await;
            match (respond(request, reply), &mut question) {
                (Ok(response), _) => return response,
                (Err(found), ServerQuestion::Form { problems, .. }) => *problems = found,
                (Err(_), _) => return default_reply(request),
            }
        }
    }

    /// Words what is asked, to follow "The server asked".
    fn describe(&self, question: &ServerQuestion) -> String {
        match question {
            ServerQuestion::Form { message, .. } => format!("for information (\"{}\")", self.log.quote(message)),
            ServerQuestion::Page { url, host, .. } => format!("to open a page on {host} ({})", self.log.quote(url)),
            ServerQuestion::ModelReply { .. } => "for a model reply".to_owned(),
        }
    }
}

/// Says what kind of `--answer` fits `question`.
fn fitting_answer(question: &ServerQuestion) -> &'static str {
    match question {
        ServerQuestion::Form { .. } => "a JSON object with the form's fields",
        ServerQuestion::Page { .. } => "true or false",
        ServerQuestion::ModelReply { .. } => "the reply as a JSON string",
    }
}

/// Reads an answer that was given in advance, or returns `None` if it does not fit `question`.
fn given_reply(question: &ServerQuestion, answer: &Given) -> Option<Reply> {
    match (answer, question) {
        (Given::Decline, _) => Some(Reply::Decline),
        (Given::Cancel, _) => Some(Reply::Cancel),
        (Given::Accept, ServerQuestion::Form { .. }) => Some(Reply::Fields(Map::new())),
        (Given::Accept, ServerQuestion::Page { .. }) => Some(Reply::Done),
        (Given::Accept, ServerQuestion::ModelReply { .. }) => None,
        (Given::Json(answer), _) => reply_from_json(question, answer),
    }
}

/// Reads an answer that was given as JSON. An MCP result with its `action` is understood too.
fn reply_from_json(question: &ServerQuestion, answer: &Value) -> Option<Reply> {
    let has_action_field =
        matches!(question, ServerQuestion::Form { fields, .. } if fields.iter().any(|field| field.name == "action"));
    let action = if has_action_field { None } else { answer["action"].as_str() };
    Some(match (question, action, answer) {
        (_, Some("decline"), _) | (_, _, Value::Bool(false)) => Reply::Decline,
        (_, Some("cancel"), _) => Reply::Cancel,
        (ServerQuestion::Page { .. }, Some("accept"), _) | (ServerQuestion::Page { .. }, _, Value::Bool(true)) => {
            Reply::Done
        }
        (ServerQuestion::Form { .. }, Some("accept"), _) => {
            Reply::Fields(answer["content"].as_object().cloned().unwrap_or_default())
        }
        (ServerQuestion::Form { .. }, _, Value::Object(fields)) => Reply::Fields(fields.clone()),
        (ServerQuestion::ModelReply { .. }, _, _) => {
            let places = [answer, &answer["text"], &answer["content"]["text"]];
            Reply::Text(places.into_iter().find_map(Value::as_str)?.to_owned())
        }
        _ => return None,
    })
}

/// Turns a reply into the response to `request`. Fails with what is wrong with the fields of a form.
fn respond(request: &Value, reply: Reply) -> Result<RpcReply, Vec<String>> {
    let is_sampling = request["method"] == SAMPLING;
    Ok(match reply {
        Reply::Text(text) if is_sampling => {
            let content = json!({"type": "text", "text": text});
            Ok(json!({"role": "assistant", "content": content, "model": "echolot-manual", "stopReason": "endTurn"}))
        }
        _ if is_sampling => default_reply(request),
        Reply::Fields(fields) => {
            let content = forms::fill(&request["params"]["requestedSchema"], fields)?;
            Ok(json!({"action": "accept", "content": content}))
        }
        Reply::Done => Ok(json!({"action": "accept"})),
        Reply::Cancel => Ok(json!({"action": "cancel"})),
        Reply::Decline | Reply::Text(_) => default_reply(request),
    })
}

/// Returns the address in its normal form, and its host. Only the web is allowed, since other schemes could start a
/// program.
fn web_address(url: &Value) -> Option<(String, String)> {
    let url = Url::parse(url.as_str()?).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some((url.to_string(), url.host_str()?.to_owned()))
}

/// Lists the messages of a request for a model reply, each as its role and its text.
fn conversation(params: &Value) -> Vec<Pair> {
    let mut messages = Vec::new();
    if let Some(prompt) = params["systemPrompt"].as_str() {
        messages.push(Pair::new("system", prompt));
    }
    for message in json::items(&params["messages"]) {
        let content = &message["content"];
        let blocks = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
        let texts: Vec<_> = blocks.iter().map(text_of_block).collect();
        messages.push(Pair::new(message["role"].as_str().unwrap_or("user"), texts.join("\n")));
    }
    messages
}

fn text_of_block(block: &Value) -> String {
    match block["text"].as_str() {
        Some(text) => text.to_owned(),
        None => format!("[{}]", block["type"].as_str().unwrap_or("content")),
    }
}
