//! Signing in to an MCP server, and telling a person who checks one what stands in the way of that.

use std::sync::{Arc, Mutex};

use echolot_auth::oauth::{AuthorizationServer, BearerChallenge, SignInInteraction, discover};
use echolot_mcp_client::{ConnectionLog, LogSink, check};
use echolot_pipeline::{ConnectParams, SIGN_IN_REQUIRED, oauth_transport};
use echolot_proto::inspect::check::{Report, Status, Step, StepName};
use echolot_proto::inspect::{Connect, LogEntry, Server};
use echolot_proto::sign_in::SignedIn;
use echolot_proto::{Code, Error, Result, lock};
use echolot_request::{Bearer, Draft, PreparedRequest, Scope, Sharing, server_settings};
use echolot_workspace::model::Settings;

use super::{Attempt, SignInOutcome};
use crate::connecting::draft_listing;
use crate::context::Context;

/// A server, as one attempt sees it.
struct ServerSignIn<'a> {
    attempt: &'a Attempt<'a>,
    scope: &'a Scope,
    draft: &'a Draft,
    log: ConnectionLog,
}

impl Attempt<'_> {
    pub async fn to_server(&self, name: &str, mut visitor: SignInInteraction<'_>) -> Result<SignedIn> {
        let Self { context, order, .. } = self;
        let (workspace, environment) = (order.workspace.clone(), order.environment.clone());
        // No tool is called, so a protected environment takes no confirmation.
        let connect = Connect { workspace, environment, confirmed: true, ..Connect::to(Server::Saved(name.into())) };
        let (scope, mut draft) = draft_listing(context, &connect)?;
        draft.share(Sharing::None);
        let meeting = ServerSignIn { attempt: self, scope: &scope, draft: &draft, log: self.log(&scope) };
        meeting.sign_in(&mut visitor).await.map_err(|error| scope.redact_error(error))
    }
}

impl ServerSignIn<'_> {
    async fn sign_in(&self, visitor: &mut SignInInteraction<'_>) -> Result<SignedIn> {
        let Self { attempt, scope, draft, log } = self;
        let (request, context) = (draft.prepare(scope)?, attempt.context);
        let server = &draft.mcp().expect("it was drafted as a call").server;
        let Some(slot) = request.bearer.as_ref().and_then(Bearer::slot) else {
            let (what, hint) = match request.mcp().is_some_and(|mcp| mcp.command.is_some()) {
                true => {
                    ("is a local server, and those do not use OAuth", "Give it its credentials under [[environment]].")
                }
                false => ("has an Authorization or Host header of its own", "To use OAuth, remove that from its file."),
            };
            return Err(Error::new(Code::Unsupported, format!("`{}` {what}.", server.slug)).hint(hint));
        };
        let (settings, log) = (server_settings(scope, server)?, log.clone());
        let url = &request.outgoing.url;
        let transport = oauth_transport(
            &context.actor.permit_person()?,
            &context.engine.services,
            scope,
            url,
            &Settings::default(),
            move |it| log.event(it),
        );
        let obtaining = Box::pin(async {
            if let Some(found) = attempt.working(slot, &transport).await?.filter(|it| settings.are_met_by(&it.sign_in))
                && self.probe(&request).await?.steps.iter().all(|step| step.challenge.is_none())
            {
                // The probe may have had to renew it.
                return Ok(SignInOutcome::Working(slot.find().await?.unwrap_or(found)));
            }
            attempt.ensure_keepable(slot).await?;
            let (challenge, found) = self.discover(&request, |latest| slot.challenge(latest)).await?;
            let previous = slot.find().await.ok().flatten().map(|found| found.sign_in);
            let signing_in =
                slot.sign_in_to_server(&*transport, &found, &settings, &challenge, previous.as_ref(), visitor);
            signing_in.await.map(SignInOutcome::New)
        });
        let outcome = attempt.unless_cancelled(obtaining).await?;
        let signed_in = attempt.keep(scope, &server.slug, slot, outcome).await;
        if !signed_in.already {
            hang_up_on(context, scope, &server.slug).await;
        }
        Ok(signed_in)
    }

    /// Metadata is looked for also when the server lets everybody in, since many ask for a token only on a call.
    async fn discover(
        &self,
        request: &PreparedRequest,
        widen: impl Fn(BearerChallenge) -> BearerChallenge,
    ) -> Result<(BearerChallenge, AuthorizationServer)> {
        let report = self.probe(&PreparedRequest { bearer: None, ..request.clone() }).await?;
        let asked = report.steps.iter().find_map(|step| step.challenge.as_deref());
        let challenge = widen(BearerChallenge::parse(asked.unwrap_or_default()));
        let (found, steps) =
            discover_with_steps(self.attempt.context, self.scope, request, &challenge, &self.log).await;
        let error = match (found, asked, report.steps.iter().find(|step| step.status == Status::Failed)) {
            (Ok(Some(found)), ..) => return Ok((challenge, found)),
            (Err(error), ..) => error,
            (_, Some(_), _) => {
                Error::new(Code::Authorization, "The server wants credentials, but has no OAuth metadata.")
                    .hint("If it takes a key, add that to the [[headers]] in its file.")
            }
            (.., Some(failed)) if report.protocol.is_none() => failure(Code::Server, failed),
            _ => Error::new(Code::Authorization, "The server does not ask for OAuth, and has no OAuth metadata.")
                .hint("It can be used without signing in."),
        };
        let steps = if self.attempt.order.verbose { String::new() } else { steps };
        Err(Error { message: error.message + &steps, ..error })
    }

    /// Fails only when the server cannot be reached.
    async fn probe(&self, request: &PreparedRequest) -> Result<Report> {
        let (Self { attempt, scope, draft, .. }, permit) = (self, self.attempt.context.actor.permit_person()?);
        let approach =
            ConnectParams { pipeline: &attempt.context.pipeline(scope), permit: &permit, scope, draft, request };
        let log = self.log.clone();
        let sink = attempt.order.verbose.then(|| Box::new(move |entry: LogEntry| log.pass_on(&entry)) as LogSink);
        let lease = approach.connect(sink).await?;
        let report = Box::pin(check(lease.opened.as_ref(), false)).await;
        lease.release().await;
        match report.steps.iter().find(|step| step.name == StepName::Reachable && step.status == Status::Failed) {
            Some(unreachable) => Err(failure(Code::Network, unreachable)),
            None => Ok(report),
        }
    }
}

fn failure(code: Code, step: &Step) -> Error {
    Error { code, message: step.detail.clone(), hint: step.fix.clone() }
}

/// A held connection's session and streams are those of the account that opened it.
pub async fn hang_up_on(context: &Context, scope: &Scope, server: &str) {
    context
        .engine
        .services
        .connections
        .close(|place| place.root == scope.workspace.root && place.server == server)
        .await;
}

/// When a check was refused, adds what a sign-in would find. It registers nothing.
pub async fn explain_refusal(
    context: &Context,
    scope: &Scope,
    request: &PreparedRequest,
    log: &ConnectionLog,
    report: &mut Report,
) {
    let Some(bearer @ (Bearer::Typed | Bearer::Server { .. })) = &request.bearer else { return };
    let Some(step) = report.steps.iter_mut().find(|step| step.challenge.is_some()) else { return };
    let challenge = BearerChallenge::parse(step.challenge.as_deref().unwrap_or_default());
    let discovering = discover_with_steps(context, scope, request, &challenge, log);
    let Some((found, steps)) = context.cancellation().run_until_cancelled(discovering).await else { return };
    step.detail += &format!("\nLooking for its authorization server:{steps}");
    if !matches!(found, Ok(None)) && !step.detail.starts_with(SIGN_IN_REQUIRED) && step.http_status == Some(401) {
        (step.detail, step.fix) = (format!("{SIGN_IN_REQUIRED}\n{}", step.detail), Some(bearer.advice()));
    }
    if let Err(Error { message, hint, .. }) = found.map_err(|error| scope.redact_error(error)) {
        step.detail += &format!("\nA sign-in would fail. {message}");
        step.fix = hint;
    }
}

/// Also returns the steps, each on a line of its own.
async fn discover_with_steps(
    context: &Context,
    scope: &Scope,
    request: &PreparedRequest,
    challenge: &BearerChallenge,
    log: &ConnectionLog,
) -> (Result<Option<AuthorizationServer>>, String) {
    let (steps, url) = (Arc::new(Mutex::new(String::new())), &request.outgoing.url);
    let (noted, log) = (steps.clone(), log.clone());
    let permit = match context.actor.permit_person() {
        Ok(permit) => permit,
        Err(refusal) => return (Err(refusal), String::new()),
    };
    let transport = oauth_transport(&permit, &context.engine.services, scope, url, &Settings::default(), move |step| {
        log.event(step);
        *lock(&noted) += &format!("\n  {step}");
    });
    let found = discover(&*transport, url, challenge).await;
    (found, lock(&steps).clone())
}
