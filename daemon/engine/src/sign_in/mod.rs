//! A person signs in and out. Nothing here can be reached by an agent.

mod keep;
mod server;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use echolot_auth::oauth::Visitor;
use echolot_auth::{Courier, Found, SignIn, Slot};
use echolot_mcp_client::{Log, Sink};
use echolot_proto::sign_in::{self, Account, PasteRedirect, SignInEvent, SignOut, SignedIn, SignedOut};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::Variable;
use echolot_workspace::template::{Renderer, Variables};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::scope::Scope;
use crate::send::Draft;
use crate::send::bearer::server_slot_name;
use crate::{Person, lock};

/// The sign-ins that wait for their redirect, by an id that only the person who started one is told.
pub(crate) type Waiting = Mutex<HashMap<String, UnboundedSender<String>>>;

/// One `sign-in` command.
struct Attempt<'a> {
    person: &'a Person,
    order: &'a sign_in::SignIn,
    events: &'a UnboundedSender<SignInEvent>,
}

enum Outcome {
    Working(Found),
    New(SignIn),
}

impl Person {
    pub async fn sign_in(&self, order: sign_in::SignIn, events: UnboundedSender<SignInEvent>) -> Result<SignedIn> {
        let (id, (paste, pasted)) = (uuid::Uuid::new_v4().to_string(), unbounded_channel());
        {
            let mut waiting = lock(&self.engine.sign_ins);
            waiting.retain(|_, paste| !paste.is_closed());
            waiting.insert(id.clone(), paste);
        }
        let visitor = Visitor {
            invite: &|invitation| drop(events.send(SignInEvent::Invitation { id: id.clone(), invitation })),
            pasted,
            patience: Duration::from_millis(order.timeout_ms),
            shield: &|address| self.engine.shield_listener(address),
        };
        let attempt = Attempt { person: self, order: &order, events: &events };
        // These futures are large, and an unoptimised build copies each at every level. Hence the boxes.
        match &order.account {
            Account::Server(name) => Box::pin(attempt.to_server(name, visitor)).await,
            Account::Request(path) => Box::pin(attempt.for_request(path, visitor)).await,
        }
    }

    pub fn paste_redirect(&self, PasteRedirect { id, url }: PasteRedirect) -> Result<()> {
        let delivered = lock(&self.engine.sign_ins).get(&id).and_then(|paste| paste.send(url).ok());
        delivered.ok_or_else(|| Error::new(Code::NotFound, "This sign-in no longer waits."))
    }

    pub async fn sign_out(&self, order: SignOut) -> Result<SignedOut> {
        let scope = self.scope(self.load(&order.workspace)?, order.environment.as_deref(), &[])?;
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
            self.hang_up_on(&scope, &name).await;
        }
        let places = scope.workspace.environments.iter().map(|parsed| Some(parsed.value.slug.as_str())).chain([None]);
        let keys =
            places.filter(|at| is_wanted(*at)).flat_map(|at| slots.iter().map(move |it| Variable::secret_key(it, at)));
        Ok(SignedOut { name, forgotten, variables: keys.filter(|key| self.caller.variable(key).is_some()).collect() })
    }
}

impl Attempt<'_> {
    async fn for_request(&self, path: &str, mut visitor: Visitor<'_>) -> Result<SignedIn> {
        let Self { person, order, .. } = self;
        let scope = person.scope(person.load(&order.workspace)?, order.environment.as_deref(), &[])?;
        scope.open_keyring();
        let signing_in = async {
            let draft = Draft::for_inspection(&scope, &scope.workspace.request(path)?)?;
            let variables = scope.variables(Some(&draft));
            let (slot, grant) =
                draft.grant(&scope, &Renderer::new(&variables, &|name| scope.remedy(name, &variables)))?;
            let (log, url) = (self.log(&scope), &grant.client.token_url);
            let courier =
                person.permit().courier(&person.engine, &scope, url, &draft.request.settings, move |it| log.event(it));
            let obtaining = Box::pin(async {
                if slot.find().await.is_ok_and(|found| found.is_some())
                    && let Some(found) = self.working(&slot, &courier).await?
                {
                    return Ok(Outcome::Working(found));
                }
                self.ensure_keepable(&slot).await?;
                grant.sign_in(&*courier, &slot.binding, &mut visitor).await.map(Outcome::New)
            });
            let outcome = self.unless_cancelled(obtaining).await?;
            Ok(self.keep(&scope, draft.path.as_deref().unwrap_or(path), &slot, outcome).await)
        };
        signing_in.await.map_err(|error| scope.redact_error(error))
    }

    /// The sign-in that is there, if it still yields a token and the person does not want a new one anyway.
    async fn working(&self, slot: &Slot, courier: &Arc<dyn Courier>) -> Result<Option<Found>> {
        if self.order.force || slot.is_outgrown() {
            return Ok(None);
        }
        match slot.fresh(courier, None).await {
            // What cannot be read or renewed is what a new sign-in mends.
            Err(error) if error.code != Code::Network => Ok(None),
            found => found,
        }
    }

    async fn unless_cancelled(&self, work: impl Future<Output = Result<Outcome>>) -> Result<Outcome> {
        let cancelled = || Error::new(Code::Cancelled, "The sign-in was cancelled.").hint("Nothing was changed.");
        self.person.cancel.run_until_cancelled(work).await.ok_or_else(cancelled)?
    }

    fn log(&self, scope: &Scope) -> Log {
        let (open, events) = (scope.open.clone(), self.events.clone());
        let sink =
            self.order.verbose.then(|| Box::new(move |entry| drop(events.send(SignInEvent::Log(entry)))) as Sink);
        Log::new(move |text| open.secrets.redactor().text(text), sink)
    }
}

/// The request's path, and what its auth's sign-in is called in each environment.
fn slots_of_request(scope: &Scope, path: &str) -> Result<(String, BTreeSet<String>)> {
    let saved = scope.workspace.request(path)?;
    let (draft, none) = (Draft::for_inspection(scope, &saved)?, Variables::default());
    scope.open_keyring();
    let name = |scope: Scope| draft.grant(&scope, &Renderer::lenient(&none)).map(|(slot, _)| slot.name);
    let names: BTreeSet<_> = scope.in_each_environment().flat_map(name).collect();
    if names.is_empty() {
        name(scope.clone())?;
    }
    Ok((saved.path, names))
}
