//! A person signs in and out. Nothing here can be reached by an agent.

mod attempt;
pub(crate) mod discovery;
mod request;
mod server;
mod storing;

use std::collections::BTreeSet;
use std::time::Duration;

use echolot_auth::oauth::SignInInteraction;
use echolot_proto::sign_in::{Account, PasteRedirect, SignIn, SignInEvent, SignOut, SignedIn, SignedOut};
use echolot_proto::{Code, Error, Result};
use echolot_request::{Scope, server_slot_name};
use echolot_workspace::model::Variable;
use tokio::sync::mpsc::UnboundedSender;

use crate::context::Context;
use attempt::SignInAttempt;
use request::{sign_in_for_request, slots_of_request};
use server::{close_connections, sign_in_to_server};

/// Signs a person in to an MCP server, or for a request's `oauth2` auth.
pub async fn sign_in(context: &Context, params: SignIn, events: UnboundedSender<SignInEvent>) -> Result<SignedIn> {
    let (id, pasted) = context.engine.sign_ins.open();
    let interaction = SignInInteraction {
        invite: &|invitation| {
            let _ = events.send(SignInEvent::Invitation { id: id.clone(), invitation });
        },
        pasted,
        timeout: Duration::from_millis(params.timeout_ms),
        shield: &|address| context.engine.shield_listener(address),
    };
    let attempt = SignInAttempt { context, params: &params, events: &events };
    // These futures are boxed since they are large, and an unoptimised build copies each at every level.
    match &params.account {
        Account::Server(name) => Box::pin(sign_in_to_server(&attempt, name, interaction)).await,
        Account::Request(path) => Box::pin(sign_in_for_request(&attempt, path, interaction)).await,
    }
}

/// Gives a waiting sign-in the address that the browser was sent to, for a browser that cannot reach this machine.
pub fn paste_redirect(context: &Context, PasteRedirect { id, url }: PasteRedirect) -> Result<()> {
    if !context.engine.sign_ins.offer(&id, url) {
        return Err(Error::new(Code::NotFound, "This sign-in no longer waits."));
    }
    Ok(())
}

/// Forgets the sign-ins of a server or a request, in one environment or in all.
pub async fn sign_out(context: &Context, params: SignOut) -> Result<SignedOut> {
    let scope = context.load_scope(&params.workspace, params.environment.as_deref())?;
    let (name, slots) = match &params.account {
        Account::Server(name) => {
            let slug = slug_to_sign_out(&scope, name)?;
            let slots = BTreeSet::from([server_slot_name(&slug)]);
            (slug, slots)
        }
        Account::Request(path) => slots_of_request(&scope, path).map_err(|error| scope.redact_error(error))?,
    };
    let keyring = &scope.stored.secrets;
    let forgotten =
        keyring.sign_out(|key| slots.contains(&key.name) && is_meant(&scope, key.environment.as_deref())).await?;
    if forgotten > 0 && matches!(params.account, Account::Server(_)) {
        close_connections(context, &scope, &name).await;
    }
    Ok(SignedOut { name, forgotten, variables: variables_with_sign_in(&scope, &slots) })
}

fn slug_to_sign_out(scope: &Scope, name: &str) -> Result<String> {
    match scope.workspace.server(name) {
        Ok(server) => Ok(server.value.slug),
        // A sign-in can outlive its server's file.
        Err(_) if scope.stored.secrets.holds(&server_slot_name(name)) => Ok(name.to_owned()),
        Err(error) => Err(error),
    }
}

/// Says whether signing out in this scope concerns an environment. A scope outside of any concerns them all.
fn is_meant(scope: &Scope, environment: Option<&str>) -> bool {
    scope.slug().is_none() || environment == scope.slug()
}

/// Returns the variables of the caller's process that still hold one of these sign-ins.
fn variables_with_sign_in(scope: &Scope, slots: &BTreeSet<String>) -> Vec<String> {
    let environments = scope.workspace.environments.iter().map(|parsed| Some(parsed.value.slug.as_str()));
    let mut variables = Vec::new();
    for environment in environments.chain([None]).filter(|environment| is_meant(scope, *environment)) {
        for slot in slots {
            let key = Variable::secret_key(slot, environment);
            if scope.caller.variable(&key).is_some() {
                variables.push(key);
            }
        }
    }
    variables
}
