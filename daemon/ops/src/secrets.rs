//! A person's `secret` commands, and how other commands put the credentials that they find in the keyring.

use std::collections::BTreeSet;

use echolot_auth::store::{ItemKey, ItemKind, WorkspaceSecrets};
use echolot_common::{block_on, blocking};
use echolot_proto::encoding::without_bom;
use echolot_proto::inspect::servers::NewSecret;
use echolot_proto::secrets::{ChangedSecret, ListSecrets, ListedSecret, MAX_SECRET, SecretName, SetSecret};
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_request::{Scope, StoredSecrets};
use echolot_workspace::edit::{Change, NewSecrets};
use echolot_workspace::model::{Environment, Variable};
use echolot_workspace::{MANIFEST, Workspace, names};

use crate::context::Context;
use crate::workspace_files::shared_variables;
use crate::writing::write_as_person;

const MAX_NAME: usize = 200;

/// Stores a secret's value in the keyring. Without a value, it only finds out whether that would work.
pub async fn set_secret(context: &Context, SetSecret { secret, value }: SetSecret) -> Result<ChangedSecret> {
    let scope = context.load_scope(&secret.workspace, secret.environment.as_deref())?;
    let name = checked_name(&secret.name)?;
    let environment = scope.slug();
    let keyring = &scope.stored.secrets;
    let stored = match value {
        None => keyring.probe().await.map_err(Error::from),
        Some(value) => keyring.set_secret(environment, name, checked_value(&value)?).await,
    };
    if let Err(error) = stored {
        let key = Variable::secret_key(name, environment);
        let hint = format!("{} Or set {key} where Echolot is started.", error.hint.as_deref().unwrap_or_default());
        return Err(error.hint(hint.trim_start()));
    }

    let mut warnings = Vec::new();
    warnings.extend(blocking(|| undeclared_warning(&scope, name)));
    if let Some(key) = overriding_variable(&scope, name, environment) {
        warnings.push(format!("{key} is set, and wins over the keyring."));
    }
    Ok(ChangedSecret { name: name.to_owned(), environment: environment.map(str::to_owned), warnings })
}

/// Takes a secret's value out of the keyring.
pub async fn remove_secret(context: &Context, secret: SecretName) -> Result<ChangedSecret> {
    let scope = context.load_scope(&secret.workspace, None)?;
    let name = checked_name(&secret.name)?;
    let keyring = &scope.stored.secrets;
    let stored = stored_secrets(keyring)?;
    let environment = match secret.environment {
        // A secret can outlive its environment's file.
        Some(slug) if stored.iter().any(|id| id.environment.as_ref() == Some(&slug)) => Some(slug),
        Some(wanted) => Some(scope.workspace.environment(&wanted)?.slug.clone()),
        None => None,
    };
    let was_there = keyring.remove(&ItemKey::new(ItemKind::Secret, environment.as_deref(), name)).await?;
    if !was_there {
        keyring.ensure_on()?;
        return Err(not_stored(name, environment.as_deref(), &stored));
    }

    let mut warnings = Vec::new();
    if let Some(key) = overriding_variable(&scope, name, environment.as_deref()) {
        warnings.push(format!("{key} is set, and still gives it a value."));
    }
    Ok(ChangedSecret { name: name.to_owned(), environment, warnings })
}

fn not_stored(name: &str, environment: Option<&str>, stored: &BTreeSet<SecretId>) -> Error {
    let within = environment.map(|slug| format!(" for `{slug}`")).unwrap_or_default();
    let hint = match stored.iter().find(|id| id.name == name) {
        Some(SecretId { environment: Some(slug), .. }) => format!("It holds one for `{slug}`. Name that with --env."),
        Some(_) => "It holds one for the whole workspace. Leave --env out.".to_owned(),
        None => names::did_you_mean(name, stored.iter().map(|id| &id.name))
            .unwrap_or_else(|| "`echolot secret list` shows what it holds.".to_owned()),
    };
    Error::new(Code::NotFound, format!("The keyring holds no secret `{name}`{within}.")).hint(hint)
}

/// Lists the secrets that are declared or stored, without opening the keyring.
pub fn list_secrets(context: &Context, params: &ListSecrets) -> Result<Vec<ListedSecret>> {
    let scope = context.load_scope(&params.workspace, params.environment.as_deref())?;
    let declared = declared_secrets(&scope.workspace);
    let stored = stored_secrets(&scope.stored.secrets)?;
    let mut listed = Vec::new();
    for id in declared.union(&stored).filter(|id| id.applies_in(scope.slug())) {
        let environment = id.environment.as_deref();
        listed.push(ListedSecret {
            name: id.name.clone(),
            environment: id.environment.clone(),
            declared: is_declared(&declared, environment, &id.name),
            keyring: stored.contains(id),
            variable: overriding_variable(&scope, &id.name, environment.or(scope.slug())),
        });
    }
    Ok(listed)
}

/// Makes a person's change after `store` has put its secrets in the keyring, so that a kill never leaves files whose
/// secrets have lost their values. If the change then fails, the new values that no file declares are removed again.
pub(crate) fn write_after_secrets<T>(
    context: &Context,
    workspace: &Workspace,
    change: &Change,
    store: impl FnOnce() -> T,
) -> Result<T> {
    let keyring = keyring_of(context, workspace);
    let before = stored_secrets(&keyring).unwrap_or_default();
    let stored = store();
    let after = stored_secrets(&keyring).unwrap_or_default();
    if let Err(error) = write_as_person(context, change) {
        let declared = declared_secrets(&Workspace::load(workspace.root.clone()));
        for id in after.difference(&before).filter(|id| !declared.contains(id)) {
            // A value that cannot be removed shows in `secret list`.
            let _ = block_on(keyring.remove(&ItemKey::new(ItemKind::Secret, id.environment.as_deref(), &id.name)));
        }
        return Err(error);
    }
    Ok(stored)
}

/// Moves the credentials that were taken out of a new server's settings to the keyring, and says how each fared.
pub(crate) fn store_new_secrets(context: &Context, workspace: &Workspace, new: NewSecrets) -> Vec<NewSecret> {
    let keyring = keyring_of(context, workspace);
    let mut secrets = Vec::new();
    for (secret, value) in new {
        let outcome = match &value {
            Some(value) => block_on(keyring.set_secret(None, &secret.name, value)),
            None => keyring.ensure_on().map_err(Error::from),
        };
        let stored = value.is_some() && outcome.is_ok();
        secrets.push(NewSecret { stored, not_stored: outcome.err().map(|error| error.message), ..secret });
    }
    secrets
}

fn keyring_of(context: &Context, workspace: &Workspace) -> WorkspaceSecrets {
    StoredSecrets::of(&context.engine.secret_store, workspace, &context.caller).secrets
}

/// Tells one of a workspace's secrets from the others. The order of the fields is that of `secret list`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SecretId {
    /// The slug of an environment, or `None` for the whole workspace.
    environment: Option<String>,
    name: String,
}

impl SecretId {
    /// Says whether the secret matters in an environment. Without one, every secret does.
    fn applies_in(&self, environment: Option<&str>) -> bool {
        self.environment.is_none() || environment.is_none() || self.environment.as_deref() == environment
    }
}

fn stored_secrets(keyring: &WorkspaceSecrets) -> Result<BTreeSet<SecretId>> {
    let keys = keyring.entries()?.into_iter().map(|entry| entry.place);
    let secrets = keys.filter(|key| key.kind == ItemKind::Secret);
    Ok(secrets.map(|key| SecretId { environment: key.environment, name: key.name }).collect())
}

fn declared_secrets(workspace: &Workspace) -> BTreeSet<SecretId> {
    let tree = workspace.tree();
    let mut declared = BTreeSet::new();
    for variable in shared_variables(workspace, &tree).filter(|variable| variable.secret) {
        declared.insert(SecretId { environment: None, name: variable.name.clone() });
    }
    for environment in workspace.environments.iter().map(|parsed| &parsed.value) {
        for variable in environment.variables.iter().filter(|variable| variable.secret) {
            declared.insert(SecretId { environment: Some(environment.slug.clone()), name: variable.name.clone() });
        }
    }
    declared
}

/// Says whether a value that is set in `environment` would ever be read.
fn is_declared(declared: &BTreeSet<SecretId>, environment: Option<&str>, name: &str) -> bool {
    declared.iter().any(|id| id.name == name && id.applies_in(environment))
}

fn undeclared_warning(scope: &Scope, name: &str) -> Option<String> {
    let declared = declared_secrets(&scope.workspace);
    if is_declared(&declared, scope.slug(), name) {
        return None;
    }
    let file = scope.slug().map_or_else(|| MANIFEST.to_owned(), Environment::file_of);
    let others = declared.iter().map(|id| &id.name).filter(|other| *other != name);
    let suggestion = names::did_you_mean(name, others).map(|sentence| format!(" {sentence}")).unwrap_or_default();
    Some(format!(
        "No secret `{name}` is declared here, so nothing uses this value yet.{suggestion} \
         To declare it, add it to the [[variables]] in {file}, with `secret = true`."
    ))
}

/// Returns the variable of the caller's process that gives the secret a value, if one is set.
fn overriding_variable(scope: &Scope, name: &str, environment: Option<&str>) -> Option<String> {
    let mut keys = [environment, None].into_iter().map(|slug| Variable::secret_key(name, slug));
    keys.find(|key| scope.caller.variable(key).is_some())
}

/// Trims and checks a secret's name. The error does not quote it, since what was typed as `NAME=VALUE` holds the
/// secret.
fn checked_name(name: &str) -> Result<&str> {
    let name = name.trim();
    if name.is_empty() || name.len() > MAX_NAME || name.contains(|c: char| c.is_control() || "={}".contains(c)) {
        return Err(Error::usage("That is not the name of a variable.")
            .hint("Give the name alone, such as apiKey. The value is asked for, or read from standard input."));
    }
    Ok(name)
}

/// Takes off what a pipe or a file adds around a value, and checks its length.
fn checked_value(value: &str) -> Result<&str> {
    match without_bom(value).trim_end_matches(['\r', '\n']) {
        "" => Err(Error::usage("The value is empty, so nothing was stored.")
            .hint("Type it at the prompt, or pipe it in. To take a secret out, use `echolot secret remove`.")),
        long if long.len() > MAX_SECRET => {
            Err(Error::new(Code::Limit, format!("The value is longer than the limit of {}.", bytes(MAX_SECRET as u64))))
        }
        value => Ok(value),
    }
}
