//! Calls a tool, a prompt or a resource for a person.

use echolot_mcp_client::{CallOutcome, PreparedCall, ServerRequestHandler};
use echolot_pipeline::{CallResult, McpCaller, permitted};
use echolot_proto::inspect::Server;
use echolot_proto::inspect::call::{AnswerServer, CallEvent, CallServer, Called, Reply, ServerQuestion};
use echolot_proto::text::shorten;
use echolot_proto::{Code, Error, Result};
use echolot_redact::Redactor;
use echolot_request::{DraftProtocol, typo_warnings};
use echolot_workspace::model::Body;
use echolot_workspace::template::Syntax;
use tokio::sync::mpsc::UnboundedSender;

use super::save_call::request_file;
use crate::connecting::{draft_call, log_sink};
use crate::context::Context;
use crate::requests::send::with_typo_warnings;

pub async fn call_server(context: &Context, order: CallServer, events: UnboundedSender<CallEvent>) -> Result<Called> {
    if order.save.is_some() && !matches!(order.connect.server, Server::Saved(_)) {
        return Err(Error::usage("Only a call to one of the workspace's servers can be saved.")
            .hint("Add the server with `echolot mcp add`, and call it by its name."));
    }
    let (scope, mut draft) = draft_call(context, &order.connect, order.subject.clone(), &order.variables)?;
    draft.request.body = order.arguments.clone().map(|text| Body { syntax: Syntax::Json, text });
    let DraftProtocol::Mcp(mcp) = &mut draft.protocol else {
        return Err(Error::internal("a call was drafted for HTTP"));
    };
    (mcp.named, mcp.unchecked) = (order.named.clone(), order.unchecked);
    let server = mcp.server.slug.clone();
    let typo_warnings = typo_warnings(&scope, &order.variables, &[&draft]);

    let handler = &PersonsHandler { context, events: &events };
    let pipeline = &context.pipeline(&scope);
    let calling = McpCaller { pipeline, scope: &scope, draft: &draft, answers: &order.answers, handler };
    // Worked out before the call, so that a wrong path does not show only after the tool has run.
    let mut change = None;
    let plan_file = |call: &PreparedCall| {
        change = order.save.as_deref().map(|path| request_file(&scope, &order, path, &server, call)).transpose()?;
        Ok(())
    };
    let called = calling.run(log_sink(&order.connect, &events, CallEvent::Log), plan_file).await;
    let CallResult { sent, outcome, reused } =
        called.map_err(|error| scope.redact_error(with_typo_warnings(error, &typo_warnings)))?;

    let (mut warnings, mut saved) = ([sent.exchange.warnings, typo_warnings].concat(), None);
    if let Some(change) = change {
        match permitted::write(context.actor.permit_person()?, &change) {
            Ok(()) => saved = change.files().next().map(str::to_owned),
            Err(error) => warnings.push(format!("The call was not saved. {error}")),
        }
    }
    let failure = failure(&outcome, &scope.known_redactor());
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

pub fn answer_server(context: &Context, AnswerServer { id, reply }: AnswerServer) -> Result<()> {
    if !context.engine.server_questions.settle(&id, reply) {
        return Err(Error::new(Code::NotFound, "The server no longer waits for this answer."));
    }
    Ok(())
}

struct PersonsHandler<'a> {
    context: &'a Context,
    events: &'a UnboundedSender<CallEvent>,
}

impl ServerRequestHandler for PersonsHandler<'_> {
    fn tell(&self, event: CallEvent) {
        let _ = self.events.send(event);
    }

    async fn ask(&self, question: ServerQuestion) -> Reply {
        let (id, mut answers) = self.context.engine.server_questions.open();
        self.tell(CallEvent::Question { id, question });
        answers.recv().await.unwrap_or(Reply::Cancel)
    }
}

fn failure(outcome: &CallOutcome, redactor: &Redactor) -> Option<Error> {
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
