//! A person signs in and out. Nothing here can be reached by an agent.

mod keep;
pub(crate) mod server;

use echolot_proto::sign_in;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use echolot_auth::oauth::SignInInteraction;
use echolot_auth::{FoundSignIn, OAuthTransport, SignInRecord, SignInSlot};
use echolot_mcp_client::{ConnectionLog, LogSink};
use echolot_pipeline::oauth_transport;
use echolot_proto::sign_in::{Account, PasteRedirect, SignInEvent, SignOut, SignedIn, SignedOut};
use echolot_proto::{Code, Error, Result};
use echolot_request::{Draft, Scope, oauth_grant, server_slot_name};
use echolot_workspace::model::Variable;
use echolot_workspace::template::{Renderer, Variables};
use tokio::sync::mpsc::UnboundedSender;

use crate::context::Context;
use server::hang_up_on;

/// One `sign-in` command.
struct Attempt<'a> {
    context: &'a Context,
    order: &'a sign_in::SignIn,
    events: &'a UnboundedSender<SignInEvent>,
}

enum SignInOutcome {
    Working(FoundSignIn),
    New(SignInRecord),
}

pub async fn sign_in(
    context: &Context,
    order: sign_in::SignIn,
    events: UnboundedSender<SignInEvent>,
) -> Result<SignedIn> {
    let (id, pasted) = context.engine.sign_ins.open();
    let visitor = SignInInteraction {
        invite: &|invitation| drop(events.send(SignInEvent::Invitation { id: id.clone(), invitation })),
        pasted,
        patience: Duration::from_millis(order.timeout_ms),
        shield: &|address| context.engine.shield_listener(address),
    };
    let attempt = Attempt { context, order: &order, events: &events };
    // These futures are large, and an unoptimised build copies each at every level. Hence the boxes.
    match &order.account {
        Account::Server(name) => Box::pin(attempt.to_server(name, visitor)).await,
        Account::Request(path) => Box::pin(attempt.for_request(path, visitor)).await,
    }
}

pub fn paste_redirect(context: &Context, PasteRedirect { id, url }: PasteRedirect) -> Result<()> {
    if !context.engine.sign_ins.offer(&id, url) {
        return Err(Error::new(Code::NotFound, "This sign-in no longer waits."));
    }
    Ok(())
}

pub async fn sign_out(context: &Context, order: SignOut) -> Result<SignedOut> {
    let scope = context.scope(context.load(&order.workspace)?, order.environment.as_deref(), &[])?;
    let (name, slots) = match &order.account {
        Account::Server(name) => {
            let slug = scope.workspace.server(name).map(|server| server.value.slug);
            // A sign-in can outlive its server's file.
            let slug = slug.or_else(|error| {
                scope.stored.shelf.holds(&server_slot_name(name)).then(|| name.clone()).ok_or(error)
            })?;
            (slug.clone(), BTreeSet::from([server_slot_name(&slug)]))
        }
        Account::Request(path) => slots_of_request(&scope, path).map_err(|error| scope.redact_error(error))?,
    };
    let is_wanted = |at: Option<&str>| scope.slug().is_none() || at == scope.slug();
    let shelf = &scope.stored.shelf;
    let forgotten = shelf.sign_out(|it| slots.contains(&it.name) && is_wanted(it.environment.as_deref())).await?;
    if forgotten > 0 && matches!(order.account, Account::Server(_)) {
        hang_up_on(context, &scope, &name).await;
    }
    let places = scope.workspace.environments.iter().map(|parsed| Some(parsed.value.slug.as_str())).chain([None]);
    let keys =
        places.filter(|at| is_wanted(*at)).flat_map(|at| slots.iter().map(move |it| Variable::secret_key(it, at)));
    Ok(SignedOut { name, forgotten, variables: keys.filter(|key| context.caller.variable(key).is_some()).collect() })
}

impl Attempt<'_> {
    async fn for_request(&self, path: &str, mut visitor: SignInInteraction<'_>) -> Result<SignedIn> {
        let Self { context, order, .. } = self;
        let scope = context.scope(context.load(&order.workspace)?, order.environment.as_deref(), &[])?;
        scope.open_keyring();
        let signing_in = async {
            let draft = Draft::for_inspection(&scope.workspace, &scope.workspace.request(path)?)?;
            let variables = scope.variables(Some(&draft));
            let (slot, grant) =
                oauth_grant(&draft, &scope, &Renderer::new(&variables, &|name| scope.remedy(name, &variables)))?;
            let (log, url) = (self.log(&scope), &grant.client.token_url);
            let transport = oauth_transport(
                &context.actor.permit_person()?,
                &context.engine.services,
                &scope,
                url,
                &draft.request.settings,
                move |it| log.event(it),
            );
            let obtaining = Box::pin(async {
                if slot.find().await.is_ok_and(|found| found.is_some())
                    && let Some(found) = self.working(&slot, &transport).await?
                {
                    return Ok(SignInOutcome::Working(found));
                }
                self.ensure_keepable(&slot).await?;
                grant.sign_in(&*transport, &slot.binding, &mut visitor).await.map(SignInOutcome::New)
            });
            let outcome = self.unless_cancelled(obtaining).await?;
            Ok(self.keep(&scope, draft.path.as_deref().unwrap_or(path), &slot, outcome).await)
        };
        signing_in.await.map_err(|error| scope.redact_error(error))
    }

    /// The sign-in that is there, if it still yields a token and the person does not want a new one anyway.
    async fn working(&self, slot: &SignInSlot, transport: &Arc<dyn OAuthTransport>) -> Result<Option<FoundSignIn>> {
        if self.order.force || slot.is_outgrown() {
            return Ok(None);
        }
        match slot.fresh(transport, None).await {
            // What cannot be read or renewed is what a new sign-in mends.
            Err(error) if error.code != Code::Network => Ok(None),
            found => found,
        }
    }

    async fn unless_cancelled(&self, work: impl Future<Output = Result<SignInOutcome>>) -> Result<SignInOutcome> {
        let cancelled = || Error::new(Code::Cancelled, "The sign-in was cancelled.").hint("Nothing was changed.");
        self.context.cancellation().run_until_cancelled(work).await.ok_or_else(cancelled)?
    }

    fn log(&self, scope: &Scope) -> ConnectionLog {
        let (facts, events) = (scope.facts.clone(), self.events.clone());
        let sink =
            self.order.verbose.then(|| Box::new(move |entry| drop(events.send(SignInEvent::Log(entry)))) as LogSink);
        ConnectionLog::new(move |text| facts.secrets.redactor().text(text), sink)
    }
}

/// The request's path, and what its auth's sign-in is called in each environment.
fn slots_of_request(scope: &Scope, path: &str) -> Result<(String, BTreeSet<String>)> {
    let saved = scope.workspace.request(path)?;
    let (draft, none) = (Draft::for_inspection(&scope.workspace, &saved)?, Variables::default());
    scope.open_keyring();
    let name = |scope: Scope| oauth_grant(&draft, &scope, &Renderer::lenient(&none)).map(|(slot, _)| slot.name);
    let names: BTreeSet<_> = scope.in_each_environment().flat_map(name).collect();
    if names.is_empty() {
        name(scope.clone())?;
    }
    Ok((saved.path, names))
}
