use std::collections::HashMap;
use std::sync::Mutex;

use echolot_mcp_client::{Attendant, Outcome, Prepared};
use echolot_proto::inspect::Server;
use echolot_proto::inspect::call::{
    AnswerServer, Argument, CallEvent, CallServer, Called, Reply, SaveCall, ServerQuestion, Subject,
};
use echolot_proto::text::{literal_template, shorten};
use echolot_proto::{Code, Error, Result};
use echolot_redact::{Redactor, names};
use echolot_workspace::edit::Change;
use echolot_workspace::model::Body;
use echolot_workspace::template::{Renderer, Syntax};
use serde_json::{Map, Value};
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

use super::log_sink;
use crate::gate::Sender;
use crate::person::with_slips;
use crate::scope::Scope;
use crate::send::mcp::{Calling, Made};
use crate::{Person, lock};

/// By an id that only the person who made the call is told.
pub(crate) type Questions = Mutex<HashMap<String, oneshot::Sender<Reply>>>;

impl Person {
    pub async fn call_server(&self, order: CallServer, events: UnboundedSender<CallEvent>) -> Result<Called> {
        if order.save.is_some() && !matches!(order.connect.server, Server::Saved(_)) {
            return Err(Error::usage("Only a call to one of the workspace's servers can be saved.")
                .hint("Add the server with `echolot mcp add`, and call it by its name."));
        }
        let (scope, mut draft) = self.draft_call(&order.connect, order.subject.clone(), &order.variables)?;
        draft.request.body = order.arguments.clone().map(|text| Body { syntax: Syntax::Json, text });
        let mcp = draft.mcp.as_mut().expect("it was drafted as a call");
        (mcp.named, mcp.unchecked) = (order.named.clone(), order.unchecked);
        let server = mcp.server.slug.clone();
        let slips = scope.typo_warnings(&order.variables, &[&draft]);

        let (sender, attendant) = (Sender::Person(&self.cancel), &Caller { person: self, events: &events });
        let calling =
            Calling { engine: &self.engine, sender, scope: &scope, draft: &draft, answers: &order.answers, attendant };
        // Worked out before the call, so that a wrong path does not show only after the tool has run.
        let mut change = None;
        let plan_file = |call: &Prepared| {
            change = order.save.as_deref().map(|path| request_file(&scope, &order, path, &server, call)).transpose()?;
            Ok(())
        };
        let called = calling.run(log_sink(&order.connect, &events, CallEvent::Log), plan_file).await;
        let Made { sent, outcome, reused } = called.map_err(|error| scope.redact_error(with_slips(error, &slips)))?;

        let (mut warnings, mut saved) = ([sent.exchange.warnings, slips].concat(), None);
        if let Some(change) = change {
            match self.permit().write(&change) {
                Ok(()) => saved = change.files().next().map(str::to_owned),
                Err(error) => warnings.push(format!("The call was not saved. {error}")),
            }
        }
        let failure = failure(&outcome, &scope.open.secrets.redactor());
        let answer = outcome.answer.unwrap_or_else(|failure| serde_json::json!({"error": failure.rpc_error()}));
        Ok(Called {
            handle: sent.exchange.handle,
            answer,
            time_ms: sent.exchange.time_ms,
            failure,
            warnings,
            saved,
            reused,
        })
    }

    pub fn save_call(&self, order: SaveCall) -> Result<String> {
        let scope = self.scope(self.load(&order.workspace)?, None, &[])?;
        let server = scope.workspace.server(&order.server)?.value.slug;
        let arguments = order.arguments.as_deref().map(str::trim).filter(|text| !["", "{}"].contains(text));
        if let Some(text) = arguments.filter(|template| !template.contains("{{")) {
            serde_json::from_str::<Map<_, _>>(text)
                .map_err(|cause| Error::usage(format!("The arguments are not a JSON object: {cause}.")))?;
        }
        refuse_credentials(&scope.redactor(&[])?, &order.subject, arguments)?;
        let change =
            scope.workspace.save_call(&order.path, &server, &order.subject, arguments, order.has_output_schema)?;
        self.permit().write(&change).map(|()| change.files().collect())
    }

    pub fn answer_server(&self, AnswerServer { id, reply }: AnswerServer) -> Result<()> {
        let waiting = lock(&self.engine.server_questions).remove(&id);
        let delivered = waiting.and_then(|waiting| waiting.send(reply).ok());
        delivered.ok_or_else(|| Error::new(Code::NotFound, "The server no longer waits for this answer."))
    }
}

struct Caller<'a> {
    person: &'a Person,
    events: &'a UnboundedSender<CallEvent>,
}

impl Attendant for Caller<'_> {
    fn tell(&self, event: CallEvent) {
        let _ = self.events.send(event);
    }

    async fn ask(&self, question: ServerQuestion) -> Reply {
        let (id, (answer, answered)) = (uuid::Uuid::new_v4().to_string(), oneshot::channel());
        {
            let mut questions = lock(&self.person.engine.server_questions);
            questions.retain(|_, waiting| !waiting.is_closed());
            questions.insert(id.clone(), answer);
        }
        self.tell(CallEvent::Question { id, question });
        answered.await.unwrap_or(Reply::Cancel)
    }
}

fn failure(outcome: &Outcome, redactor: &Redactor) -> Option<Error> {
    match (&outcome.answer, outcome.output_violations.as_deref()) {
        (Err(failure), _) => Some(failure.clone().into()),
        (Ok(result), _) if result["isError"] == true => {
            let said = result["content"][0]["text"].as_str().map(|text| shorten(&redactor.text(text), 500));
            Some(Error::new(
                Code::Server,
                format!("The tool reports an error{}", said.map_or(".".into(), |said| format!(": {said}"))),
            ))
        }
        (_, Some(violations @ [_, ..])) => {
            let message = format!("The result does not fit the tool's outputSchema:\n  {}", violations.join("\n  "));
            Some(
                Error::new(Code::Server, redactor.text(&message))
                    .hint("Clients on the official SDKs reject such a result."),
            )
        }
        _ => None,
    }
}

fn request_file(scope: &Scope, order: &CallServer, path: &str, server: &str, call: &Prepared) -> Result<Change> {
    let arguments = saved_arguments(scope, order, call)?;
    refuse_credentials(&scope.open.secrets.redactor(), &order.subject, arguments.as_deref())?;
    let is_credential = |(name, argument): &(String, Argument)| {
        names::looks_like_credential(name)
            && !matches!(argument, Argument::Text(text) | Argument::Json(text) if text.contains("{{"))
    };
    if order.named.iter().any(is_credential) {
        return Err(holds_credential());
    }
    let has_schema = call.definition["outputSchema"].is_object();
    scope.workspace.save_call(path, server, &order.subject, arguments.as_deref(), has_schema)
}

fn refuse_credentials(redactor: &Redactor, subject: &Subject, arguments: Option<&str>) -> Result<()> {
    let mut texts = arguments.into_iter().chain([subject.name()]);
    if texts.any(|text| redactor.text(text) != text) { Err(holds_credential()) } else { Ok(()) }
}

fn holds_credential() -> Error {
    Error::new(Code::Refused, "The call holds a credential, and none is written to a file. Nothing was sent.")
        .hint("Use a {{variable}} that is declared as a secret.")
}

/// The arguments as one template of JSON text: variables stay variables, and typed text keeps the type it got.
fn saved_arguments(scope: &Scope, order: &CallServer, call: &Prepared) -> Result<Option<String>> {
    let variables = scope.variables(None);
    let as_json = |template: &str| {
        serde_json::from_str::<Value>(&Renderer::lenient(&variables).render(template, Syntax::Json).ok()?).ok()
    };
    let member = |(name, argument): &(String, Argument)| {
        let value = match (argument, &call.arguments[name]) {
            (Argument::Json(template), _) => template.clone(),
            (Argument::Text(template), typed) if template.contains("{{") => match typed {
                Value::String(_) => Value::from(template.as_str()).to_string(),
                _ if as_json(template).as_ref() == Some(typed) => template.clone(),
                // Such as a list with commas, or `yes`: only the schema made JSON of it.
                _ => {
                    return Err(Error::usage(format!(
                        "The argument `{name}` cannot be saved like this. Nothing was sent."
                    ))
                    .hint(format!("Write it as {name}:=JSON, with values that are JSON too.")));
                }
            },
            (_, typed) => literal_template(&typed.to_string()),
        };
        Ok(format!("{}: {value}", Value::from(name.as_str())))
    };
    let members = order.named.iter().map(member).collect::<Result<Vec<_>>>()?;
    let given = order.arguments.as_deref().map(str::trim);
    let without_overridden = given.and_then(|text| serde_json::from_str::<Map<_, _>>(text).ok()).and_then(|mut all| {
        let overridden = order.named.iter().filter_map(|(name, _)| all.shift_remove(name)).count();
        (overridden > 0).then(|| Value::from(all).to_string())
    });
    let given = without_overridden.as_deref().or(given);
    if members.is_empty() {
        return Ok(given.map(str::to_owned));
    }
    let inside = given
        .unwrap_or("{}")
        .strip_prefix('{')
        .and_then(|rest| rest.strip_suffix('}'))
        .filter(|inside| !inside.starts_with('{'));
    let inside = inside.ok_or_else(|| {
        Error::usage("A variable as --args cannot be saved together with -a.").hint("Use one of them.")
    })?;
    let all: Vec<_> =
        [inside.trim().to_owned()].into_iter().filter(|inside| !inside.is_empty()).chain(members).collect();
    Ok(Some(format!("{{ {} }}", all.join(", "))))
}
