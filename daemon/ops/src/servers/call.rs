//! Calls a tool, a prompt or a resource for a command.

use echolot_mcp_client::{CallOutcome, PreparedCall, ServerRequestHandler};
use echolot_pipeline::{CallResult, McpCaller};
use echolot_proto::inspect::Server;
use echolot_proto::inspect::call::{AnswerServer, Argument, CallEvent, CallServer, Called, Reply, ServerQuestion};
use echolot_proto::text::shorten;
use echolot_proto::{Code, Error, Result};
use echolot_redact::{PLACEHOLDER_ADVICE, Redactor};
use echolot_request::{DraftProtocol, typo_warnings};
use echolot_workspace::model::Body;
use echolot_workspace::template::Syntax;
use tokio::sync::mpsc::UnboundedSender;

use super::save_call::request_file;
use crate::connecting::{draft_call, log_sink};
use crate::context::Context;
use crate::requests::send::with_typo_warnings;
use crate::writing::write_for_command;

/// Makes the call of `mcp call`, and saves it as a request if that is wanted.
pub async fn call_server(context: &Context, params: CallServer, events: UnboundedSender<CallEvent>) -> Result<Called> {
    if params.save.is_some() && !matches!(params.connect.server, Server::Saved(_)) {
        return Err(Error::usage("Only a call to one of the workspace's servers can be saved.")
            .hint("Add the server with `echolot mcp add`, and call it by its name."));
    }
    let named = params.named.iter().map(|(_, Argument::Text(text) | Argument::Json(text) | Argument::File(text))| text);
    context.refuse_typed_mask(named.chain(&params.arguments).map(String::as_str))?;
    let (scope, mut draft) = draft_call(context, &params.connect, params.subject.clone(), &params.variables)?;
    draft.request.body = params.arguments.clone().map(|text| Body { syntax: Syntax::Json, text });
    let DraftProtocol::Mcp(mcp) = &mut draft.protocol else {
        return Err(Error::internal("a call was drafted for HTTP"));
    };
    mcp.named = params.named.clone();
    mcp.unchecked = params.unchecked;
    let server = mcp.server.slug.clone();
    let typo_warnings = typo_warnings(&scope, &params.variables, &[&draft]);

    let handler = &PersonsHandler { context, events: &events };
    let pipeline = &context.pipeline(&scope);
    let caller = McpCaller { pipeline, scope: &scope, draft: &draft, answers: &params.answers, handler };
    // The file is worked out before the call, so that a wrong path does not show only after the tool has run.
    let mut change = None;
    let plan_file = |call: &PreparedCall| {
        if let Some(path) = &params.save {
            change = Some(request_file(&scope, &params, path, &server, call)?);
        }
        Ok(())
    };
    let log = log_sink(params.connect.verbose, &events, CallEvent::Log);
    let called = caller.run(log, plan_file).await;
    let called = called.map_err(|error| scope.redact_error(with_typo_warnings(error, &typo_warnings)))?;
    let masked_answer = if context.actor.is_person() { None } else { Some(called.masked_answer()?) };
    let CallResult { sent, outcome, reused } = called;

    let mut warnings = sent.exchange.warnings.clone();
    if sent.has_placeholder() {
        warnings.push(PLACEHOLDER_ADVICE.to_owned());
    }
    warnings.extend(typo_warnings);
    let mut saved = None;
    if let Some(change) = change {
        match write_for_command(context, &change).await {
            Ok(()) => saved = change.files().next().map(str::to_owned),
            Err(error) => warnings.push(format!("The call was not saved. {error}")),
        }
    }
    let failure = failure(&outcome, &scope.known_redactor()).map(|failure| scope.redact_error(failure));
    let raw_answer = || outcome.answer.unwrap_or_else(|failure| serde_json::json!({"error": failure.rpc_error()}));
    let answer = masked_answer.unwrap_or_else(raw_answer);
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

/// Passes a person's answer on to the server that waits for it.
pub fn answer_server(context: &Context, AnswerServer { id, reply }: AnswerServer) -> Result<()> {
    if !context.engine.server_questions.settle(&id, reply) {
        return Err(Error::new(Code::NotFound, "The server no longer waits for this answer."));
    }
    Ok(())
}

/// Passes what a server tells and asks during a call on to the person who made it.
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

/// Returns why a call counts as failed: the server's error, the tool's own, or a result that does not fit its schema.
fn failure(outcome: &CallOutcome, redactor: &Redactor) -> Option<Error> {
    let result = match &outcome.answer {
        Ok(result) => result,
        Err(failure) => return Some(failure.clone().into()),
    };
    if result["isError"] == true {
        let message = match result["content"][0]["text"].as_str() {
            Some(text) => format!("The tool reports an error: {}", shorten(&redactor.text(text), 500)),
            None => "The tool reports an error.".to_owned(),
        };
        return Some(Error::new(Code::Server, message));
    }
    let violations = outcome.output_violations.as_deref().filter(|violations| !violations.is_empty())?;
    let message = format!("The result does not fit the tool's outputSchema:\n  {}", violations.join("\n  "));
    Some(Error::new(Code::Server, message).hint("Clients on the official SDKs reject such a result."))
}
