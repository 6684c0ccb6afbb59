//! Answers what a server asks during a call: a form, a page to open, or a model reply.
//!
//! Both eras word a question as `{method, params}` and take the same result, so this knows neither.

use echolot_proto::inspect::call::{Answers, Field, Given, Reply, ServerQuestion};
use echolot_proto::send::Pair;
use serde_json::{Map, Value, json};
use url::Url;

use crate::arguments::{choices, typed};
use crate::failure::METHOD_NOT_FOUND;
use crate::{Attendant, Cause, Failure, Log, schema};

const MAX_QUESTIONS: usize = 100;
const ELICITATION: &str = "elicitation/create";
const SAMPLING: &str = "sampling/createMessage";

/// A JSON-RPC result or error.
type Response = Result<Value, Value>;

/// The answer to a request that comes outside of any call.
pub(crate) fn unattended(request: &Value) -> Response {
    match request["method"].as_str().unwrap_or_default() {
        "ping" => Ok(json!({})),
        "roots/list" => Ok(json!({"roots": []})),
        ELICITATION => Ok(json!({"action": "decline"})),
        SAMPLING => Err(json!({"code": -1, "message": "The request for a model reply was declined."})),
        _ => Err(json!({"code": METHOD_NOT_FOUND, "message": "The client does not have this method."})),
    }
}

/// The questions of one call.
pub(crate) struct Interview<'a, A> {
    answers: &'a Answers,
    attendant: &'a A,
    log: &'a Log,
    asked: usize,
    pub reports: Vec<String>,
}

impl<'a, A: Attendant> Interview<'a, A> {
    pub fn new(answers: &'a Answers, attendant: &'a A, log: &'a Log) -> Self {
        Self { answers, attendant, log, asked: 0, reports: Vec::new() }
    }

    pub async fn answer(&mut self, request: &Value) -> Result<Response, Failure> {
        let params = &request["params"];
        let message = params["message"].as_str().unwrap_or_default().to_owned();
        let question = match request["method"].as_str() {
            Some(ELICITATION) if params["mode"] == "url" => match web_address(&params["url"]) {
                Some((url, host)) => ServerQuestion::Page { message, url, host },
                None => {
                    let url = self.log.quote(&params["url"].to_string());
                    self.log
                        .warn("page", || format!("The server asked to open {url}, which is no web address. Declined."));
                    return Ok(unattended(request));
                }
            },
            Some(ELICITATION) => {
                ServerQuestion::Form { message, fields: fields(&params["requestedSchema"]), problems: Vec::new() }
            }
            Some(SAMPLING) => ServerQuestion::ModelReply { messages: conversation(params) },
            _ => return Ok(unattended(request)),
        };
        self.asked += 1;
        if self.asked > MAX_QUESTIONS {
            let message = format!("The server asked more than {MAX_QUESTIONS} questions in one call.");
            return Err(Failure::new(
                Cause::Limit,
                message,
                "It may not accept the answers it gets. --verbose shows them.",
            ));
        }
        let (reply, fate) = match self.answers {
            Answers::Ask => return Ok(self.ask(request, question).await),
            Answers::Given(answers) => {
                let answer = answers.get(self.asked - 1).or(answers.last());
                (answer.and_then(|answer| given(&question, answer)), "Answered from --answer.")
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
        let (what, wanted) = self.describe(&question);
        let unfit = |fix: String| {
            Failure::new(Cause::Unfit, format!("The server asked {what}, and --answer does not fit."), fix)
        };
        let response = respond(request, reply.ok_or_else(|| unfit(format!("Give {wanted}.")))?);
        let response = response.map_err(|problems| unfit(format!("Correct these: {}", problems.join("; "))))?;
        self.reports.push(format!("The server asked {what}. {fate}"));
        Ok(response)
    }

    async fn ask(&self, request: &Value, mut question: ServerQuestion) -> Response {
        if let Some(response) = self.attendant.relay(request).await {
            return response;
        }
        loop {
            match (respond(request, self.attendant.ask(question.clone()).await), &mut question) {
                (Ok(response), _) => return response,
                (Err(found), ServerQuestion::Form { problems, .. }) => *problems = found,
                (Err(_), _) => return unattended(request),
            }
        }
    }

    /// What is asked, and what kind of `--answer` fits.
    fn describe(&self, question: &ServerQuestion) -> (String, &'static str) {
        match question {
            ServerQuestion::Form { message, .. } => {
                (format!("for information (\"{}\")", self.log.quote(message)), "a JSON object with the form's fields")
            }
            ServerQuestion::Page { url, host, .. } => {
                (format!("to open a page on {host} ({})", self.log.quote(url)), "true or false")
            }
            ServerQuestion::ModelReply { .. } => ("for a model reply".to_owned(), "the reply as a JSON string"),
        }
    }
}

/// Reads a scripted answer. An MCP result with its `action` is understood too.
fn given(question: &ServerQuestion, answer: &Given) -> Option<Reply> {
    let answer = match (answer, question) {
        (Given::Decline, _) => return Some(Reply::Decline),
        (Given::Cancel, _) => return Some(Reply::Cancel),
        (Given::Accept, ServerQuestion::Form { .. }) => return Some(Reply::Fields(Map::new())),
        (Given::Accept, ServerQuestion::Page { .. }) => return Some(Reply::Done),
        (Given::Accept, ServerQuestion::ModelReply { .. }) => return None,
        (Given::Json(answer), _) => answer,
    };
    let has_action_field =
        matches!(question, ServerQuestion::Form { fields, .. } if fields.iter().any(|field| field.name == "action"));
    let action = answer["action"].as_str().filter(|_| !has_action_field);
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
        (ServerQuestion::ModelReply { .. }, _, _) => Reply::Text(
            [answer, &answer["text"], &answer["content"]["text"]].into_iter().find_map(Value::as_str)?.to_owned(),
        ),
        _ => return None,
    })
}

/// Fails with what is wrong with a form's fields.
fn respond(request: &Value, reply: Reply) -> Result<Response, Vec<String>> {
    let is_sampling = request["method"] == SAMPLING;
    Ok(match reply {
        Reply::Text(text) if is_sampling => Ok(
            json!({"role": "assistant", "content": {"type": "text", "text": text}, "model": "echolot-manual", "stopReason": "endTurn"}),
        ),
        _ if is_sampling => unattended(request),
        Reply::Fields(fields) => {
            Ok(json!({"action": "accept", "content": filled(&request["params"]["requestedSchema"], fields)?}))
        }
        Reply::Done => Ok(json!({"action": "accept"})),
        Reply::Cancel => Ok(json!({"action": "cancel"})),
        Reply::Decline | Reply::Text(_) => unattended(request),
    })
}

fn filled(form: &Value, mut fields: Map<String, Value>) -> Result<Value, Vec<String>> {
    for (name, property) in form["properties"].as_object().into_iter().flatten() {
        let value = match fields.get(name) {
            Some(Value::String(text)) => Some(typed(form, property, text)),
            value => value.or(property.get("default")).cloned(),
        };
        fields.extend(value.filter(|value| !value.is_null()).map(|value| (name.clone(), value)));
    }
    let content = Value::from(fields);
    match schema::violations(form, &content) {
        Ok(violations) if !violations.is_empty() => Err(violations),
        // The server will judge a form whose own schema is unusable.
        _ => Ok(content),
    }
}

fn fields(form: &Value) -> Vec<Field> {
    let field = |(name, property): (&String, &Value)| Field {
        name: name.clone(),
        description: property["description"].as_str().or(property["title"].as_str()).map(str::to_owned),
        expects: expects(form, property),
        choices: match property["type"].as_str() {
            Some("boolean") => vec!["true".to_owned(), "false".to_owned()],
            Some("array") => Vec::new(),
            _ => listed(form, property),
        },
        default: property.get("default").filter(|default| !default.is_null()).cloned(),
        required: form["required"].as_array().is_some_and(|names| names.iter().any(|required| required == name)),
    };
    form["properties"].as_object().into_iter().flatten().map(field).collect()
}

fn listed(form: &Value, property: &Value) -> Vec<String> {
    let variants = schema::variants(form, property.get("items").unwrap_or(property));
    choices(&variants).map(|choice| choice.as_str().map_or_else(|| choice.to_string(), str::to_owned)).collect()
}

fn expects(form: &Value, property: &Value) -> String {
    match (property["type"].as_str(), listed(form, property).join(", ")) {
        (Some("array"), listed) => format!("any of {listed}, separated by commas"),
        (_, listed) if !listed.is_empty() => format!("one of {listed}"),
        (Some("boolean"), _) => "yes or no".to_owned(),
        (Some("integer"), _) => "a whole number".to_owned(),
        (Some("number"), _) => "a number".to_owned(),
        _ => property["format"].as_str().unwrap_or("text").to_owned(),
    }
}

/// The address in its normal form, and its host. Anything but the web could start a program.
fn web_address(url: &Value) -> Option<(String, String)> {
    let url = Url::parse(url.as_str()?).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some((url.to_string(), url.host_str()?.to_owned()))
}

fn conversation(params: &Value) -> Vec<Pair> {
    let block = |block: &Value| match block["text"].as_str() {
        Some(text) => text.to_owned(),
        None => format!("[{}]", block["type"].as_str().unwrap_or("content")),
    };
    let message = |message: &Value| {
        let blocks = message["content"].as_array().map_or(std::slice::from_ref(&message["content"]), Vec::as_slice);
        Pair::new(message["role"].as_str().unwrap_or("user"), blocks.iter().map(block).collect::<Vec<_>>().join("\n"))
    };
    let system = params["systemPrompt"].as_str().map(|prompt| Pair::new("system", prompt));
    system.into_iter().chain(params["messages"].as_array().into_iter().flatten().map(message)).collect()
}
