//! A person's `secret` commands.

use std::collections::BTreeSet;

use echolot_auth::store::{ItemKey, ItemKind, WorkspaceSecrets};
use echolot_common::{block_on, blocking};
use echolot_pipeline::permitted;
use echolot_proto::inspect::servers::NewSecret;
use echolot_proto::secrets::{ChangedSecret, ListSecrets, ListedSecret, MAX_SECRET, SecretName, SetSecret};
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_request::{Scope, StoredSecrets};
use echolot_workspace::edit::Change;
use echolot_workspace::model::{Environment, Variable};
use echolot_workspace::{MANIFEST, Workspace, names};

use crate::context::Context;

const MAX_NAME: usize = 200;

pub async fn set_secret(context: &Context, SetSecret { secret, value }: SetSecret) -> Result<ChangedSecret> {
    let scope = context.scope(context.load(&secret.workspace)?, secret.environment.as_deref(), &[])?;
    let (name, environment, shelf) = (checked_name(&secret.name)?, scope.slug(), &scope.stored.shelf);
    let stored = match value {
        None => shelf.probe().await.map_err(Error::from),
        Some(value) => shelf.set_secret(environment, name, checked_value(&value)?).await,
    };
    stored.map_err(|error| {
        let key = Variable::secret_key(name, environment);
        let hint = format!("{} Or set {key} where Echolot is started.", error.hint.as_deref().unwrap_or_default());
        error.hint(hint.trim_start())
    })?;
    let overriding = overriding_variable(&scope, name, environment);
    let overridden = overriding.map(|key| format!("{key} is set, and wins over the keyring."));
    let warnings = blocking(|| undeclared(&scope, name)).into_iter().chain(overridden).collect();
    Ok(ChangedSecret { name: name.to_owned(), environment: environment.map(str::to_owned), warnings })
}

pub async fn remove_secret(context: &Context, secret: SecretName) -> Result<ChangedSecret> {
    let scope = context.scope(context.load(&secret.workspace)?, None, &[])?;
    let (name, shelf, stored) =
        (checked_name(&secret.name)?, &scope.stored.shelf, stored_secrets(&scope.stored.shelf)?);
    // A secret can outlive its environment's file.
    let environment = match secret.environment {
        Some(slug) if stored.iter().any(|(at, _)| at.as_ref() == Some(&slug)) => Some(slug),
        wanted => wanted.map(|it| scope.workspace.environment(&it).map(|found| found.slug.clone())).transpose()?,
    };
    if !shelf.remove(&ItemKey::new(ItemKind::Secret, environment.as_deref(), name)).await? {
        shelf.ensure_on()?;
        let within = environment.map(|slug| format!(" for `{slug}`")).unwrap_or_default();
        let hint = match stored.iter().find(|(_, stored)| stored == name) {
            Some((Some(slug), _)) => format!("It holds one for `{slug}`. Name that with --env."),
            Some((None, _)) => "It holds one for the whole workspace. Leave --env out.".to_owned(),
            None => names::did_you_mean(name, stored.iter().map(|(_, name)| name))
                .unwrap_or_else(|| "`echolot secret list` shows what it holds.".to_owned()),
        };
        return Err(Error::new(Code::NotFound, format!("The keyring holds no secret `{name}`{within}.")).hint(hint));
    }
    let overriding = overriding_variable(&scope, name, environment.as_deref());
    let warnings = overriding.map(|key| format!("{key} is set, and still gives it a value.")).into_iter().collect();
    Ok(ChangedSecret { name: name.to_owned(), environment, warnings })
}

/// Does not open the keyring.
pub fn list_secrets(context: &Context, order: &ListSecrets) -> Result<Vec<ListedSecret>> {
    let scope = context.scope(context.load(&order.workspace)?, order.environment.as_deref(), &[])?;
    let (declared, stored) = (declared_secrets(&scope.workspace), stored_secrets(&scope.stored.shelf)?);
    let is_wanted = |(at, _): &&Named| scope.slug().is_none() || at.is_none() || at.as_deref() == scope.slug();
    let describe = |secret @ (environment, name): &Named| ListedSecret {
        name: name.clone(),
        environment: environment.clone(),
        declared: counts(&declared, environment.as_deref(), name),
        keyring: stored.contains(secret),
        variable: overriding_variable(&scope, name, environment.as_deref().or(scope.slug())),
    };
    Ok(declared.union(&stored).filter(is_wanted).map(describe).collect())
}

/// Runs `store` first, so that a kill never leaves files whose secrets have lost their values. If the change then
/// fails, the new values that no file declares are removed again.
pub fn write_after_secrets<T>(
    context: &Context,
    workspace: &Workspace,
    change: &Change,
    store: impl FnOnce() -> T,
) -> Result<T> {
    let shelf = StoredSecrets::of(&context.engine.vault, workspace, &context.caller).shelf;
    let before = stored_secrets(&shelf).unwrap_or_default();
    let stored = store();
    let after = stored_secrets(&shelf).unwrap_or_default();
    if let Err(error) = context.actor.permit_person().and_then(|permit| permitted::write(permit, change)) {
        let declared = declared_secrets(&Workspace::load(workspace.root.clone()));
        for (environment, name) in after.difference(&before).filter(|secret| !declared.contains(secret)) {
            // One that stays shows in `secret list`.
            let _ = block_on(shelf.remove(&ItemKey::new(ItemKind::Secret, environment.as_deref(), name)));
        }
        return Err(error);
    }
    Ok(stored)
}

/// Moves the credentials that were taken out of a new server's settings to the keyring.
pub fn store_new_secrets(
    context: &Context,
    workspace: &Workspace,
    new: Vec<(NewSecret, Option<String>)>,
) -> Vec<NewSecret> {
    let shelf = StoredSecrets::of(&context.engine.vault, workspace, &context.caller).shelf;
    let store = |(secret, value): (NewSecret, Option<String>)| {
        let outcome = value.map(|value| block_on(shelf.set_secret(None, &secret.name, &value)));
        let trouble = outcome.clone().unwrap_or_else(|| shelf.ensure_on().map_err(Error::from)).err();
        let not_stored = trouble.map(|error| error.message);
        NewSecret { stored: outcome == Some(Ok(())), not_stored, ..secret }
    };
    new.into_iter().map(store).collect()
}

/// An environment, or none for the whole workspace, and a name.
type Named = (Option<String>, String);

fn stored_secrets(shelf: &WorkspaceSecrets) -> Result<BTreeSet<Named>> {
    let places = shelf.entries()?.into_iter().map(|entry| entry.place);
    Ok(places.filter(|place| place.kind == ItemKind::Secret).map(|place| (place.environment, place.name)).collect())
}

fn declared_secrets(workspace: &Workspace) -> BTreeSet<Named> {
    let tree = workspace.tree();
    let of_folders = tree.folders.iter().flat_map(|folder| &folder.value.variables);
    let of_requests = tree.requests.iter().flat_map(|saved| &saved.request.value.variables);
    let shared = workspace.manifest.value.variables.iter().chain(of_folders).chain(of_requests).map(|it| (None, it));
    let environments = workspace.environments.iter().map(|parsed| &parsed.value);
    let own = environments.flat_map(|environment| environment.variables.iter().map(|it| (Some(&environment.slug), it)));
    shared.chain(own).filter(|(_, it)| it.secret).map(|(slug, it)| (slug.cloned(), it.name.clone())).collect()
}

/// Whether a value that is set in `environment` would ever be read.
fn counts(declared: &BTreeSet<Named>, environment: Option<&str>, name: &str) -> bool {
    declared
        .iter()
        .any(|(at, it)| it == name && (at.is_none() || environment.is_none() || at.as_deref() == environment))
}

fn undeclared(scope: &Scope, name: &str) -> Option<String> {
    let declared = declared_secrets(&scope.workspace);
    if counts(&declared, scope.slug(), name) {
        return None;
    }
    let file = scope.slug().map_or_else(|| MANIFEST.to_owned(), Environment::file_of);
    let others = declared.iter().map(|(_, other)| other).filter(|other| *other != name);
    let suggestion = names::did_you_mean(name, others).map(|it| format!(" {it}")).unwrap_or_default();
    Some(format!(
        "No secret `{name}` is declared here, so nothing uses this value yet.{suggestion} \
         To declare it, add it to the [[variables]] in {file}, with `secret = true`."
    ))
}

fn overriding_variable(scope: &Scope, name: &str, environment: Option<&str>) -> Option<String> {
    let mut keys = [environment, None].into_iter().map(|place| Variable::secret_key(name, place));
    keys.find(|key| scope.caller.variable(key).is_some())
}

/// The error does not quote it: what was typed as `NAME=VALUE` holds the secret.
fn checked_name(name: &str) -> Result<&str> {
    let name = name.trim();
    if name.is_empty() || name.len() > MAX_NAME || name.contains(|c: char| c.is_control() || "={}".contains(c)) {
        return Err(Error::usage("That is not the name of a variable.")
            .hint("Give the name alone, such as apiKey. The value is asked for, or read from standard input."));
    }
    Ok(name)
}

fn checked_value(value: &str) -> Result<&str> {
    match value.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']) {
        "" => Err(Error::usage("The value is empty, so nothing was stored.")
            .hint("Type it at the prompt, or pipe it in. To take a secret out, use `echolot secret remove`.")),
        long if long.len() > MAX_SECRET => {
            Err(Error::new(Code::Limit, format!("The value is longer than the limit of {}.", bytes(MAX_SECRET as u64))))
        }
        value => Ok(value),
    }
}
