//! Variables and environments.

pub(crate) mod guarded;

use echolot_policy::Authored;
use echolot_proto::{Code, Error, Result};
use echolot_redact::MASK;
use echolot_request::Scope;
use echolot_workspace::edit::{Change, TomlDocument, VariableAssignment};
use echolot_workspace::model::{Environment, Variable};
use echolot_workspace::template::{Binding, variable_names};
use echolot_workspace::{MANIFEST, Parsed, Workspace, names};
use serde_json::{Map, Value, json};

use crate::context::Context;
use crate::refusals::{literal_credential, refuse_mask, refused};
use crate::writing::write_change;
use guarded::refuse_guarded;

/// The workspace's variables, then each environment with its own. A secret says only whether it has a value.
pub async fn list_environments(context: &Context) -> Result<(Value, Vec<(Parsed<Environment>, Value)>)> {
    let scope = context.read("the environments").await?;
    let shared = describe_variables(&scope, &scope.workspace.manifest.value.variables);
    let described = scope.workspace.environments.iter().map(|parsed| {
        let mut inside = scope.clone();
        inside.environment = Some(parsed.value.clone());
        (parsed.clone(), describe_variables(&inside, &parsed.value.variables))
    });
    Ok((shared, described.collect()))
}

pub async fn set_variable(context: &Context, name: &str, assignment: VariableAssignment) -> Result<()> {
    let workspace = context.session_scope()?.workspace;
    let (document, declared) = (TomlDocument::open(&workspace.root, MANIFEST)?, &workspace.manifest.value.variables);
    let assignments = [(name.to_owned(), assignment)];
    assign(context, &workspace, &format!("the variable {name}"), document, declared, &assignments).await
}

/// Makes the environment if there is none of that name. Returns its slug.
pub async fn save_environment(
    context: &Context,
    name: &str,
    protect: bool,
    assignments: &[(String, VariableAssignment)],
) -> Result<String> {
    refuse_mask([name].into_iter())?;
    let workspace = context.session_scope()?.workspace;
    let existing = match workspace.environment(name) {
        Err(error) if error.code == Code::UnknownEnvironment => None,
        found => Some(unprotected(found?)?),
    };
    let slug = existing.map_or_else(|| names::slug(name), |it| it.slug.clone());
    if existing.is_none() && workspace.environment_slugs_in_use().contains(&slug) {
        return Err(Error::new(Code::Conflict, format!("`{name}` is too close to another environment's name."))
            .hint("Give that one's slug, or choose another name."));
    }
    let mut document = TomlDocument::open(&workspace.root, &Environment::file_of(&slug))?;
    let keys =
        [existing.is_none().then(|| ("name", Some(name.into()))), protect.then(|| ("protected", Some(true.into())))];
    document.set(keys.into_iter().flatten().collect());
    let declared = existing.map_or(&[][..], |it| &it.variables);
    assign(context, &workspace, &format!("the environment {slug}"), document, declared, assignments)
        .await
        .map(|()| slug)
}

/// Returns its slug.
pub async fn delete_environment(context: &Context, name: &str) -> Result<String> {
    let workspace = context.session_scope()?.workspace;
    let (environment, mut change) = (unprotected(workspace.environment(name)?)?, Change::new(&workspace.root));
    if context.environment() == Some(&environment.slug) {
        return Err(refused(format!("this connection works in `{}`", environment.slug)));
    }
    refuse_guarded(&workspace, environment.variables.iter().map(|variable| &variable.name))?;
    change.delete(&Environment::file_of(&environment.slug), &context.engine.trash()?)?;
    write_change(context, &change.summary(), &change, &[]).await.map(|()| environment.slug.clone())
}

/// `declared` is what `document` has so far.
async fn assign(
    context: &Context,
    workspace: &Workspace,
    subject: &str,
    mut document: TomlDocument,
    declared: &[Variable],
    assignments: &[(String, VariableAssignment)],
) -> Result<()> {
    refuse_guarded(workspace, assignments.iter().map(|(name, _)| name))?;
    let (mut authored, mut change) = (Vec::new(), Change::new(&workspace.root));
    for (name, assignment) in assignments {
        refuse_unfit(name, assignment, declared.iter().rfind(|variable| variable.name == *name))?;
        document.assign(name, assignment);
        // Without its own value, an environment gets the workspace's, and sends its secrets there.
        let uncovered = workspace.manifest.value.variables.iter().rfind(|variable| variable.name == *name);
        authored.extend(match assignment {
            VariableAssignment::Template(value) => Some(Authored::Variable(name, value)),
            VariableAssignment::Secret => Some(Authored::Variable(name, "")),
            VariableAssignment::Removed => uncovered.map(|variable| Authored::Variable(name, &variable.value)),
        });
    }
    document.add_to(&mut change);
    write_change(context, subject, &change, &authored).await
}

fn describe_variables(scope: &Scope, declared: &[Variable]) -> Value {
    let secret = |is_set: bool| json!({"secret": true, "set": is_set});
    let mut described = Map::new();
    for variable in declared {
        let value = match scope.binding(variable, scope.environment.is_some()) {
            Binding::Unset { .. } => secret(false),
            _ if variable.secret => secret(true),
            _ if variable.masked => MASK.into(),
            _ => variable.value.as_str().into(),
        };
        described.insert(variable.name.clone(), value);
    }
    for captured in scope.captures.all().filter(|captured| captured.environment.as_deref() == scope.slug()) {
        described.insert(
            captured.variable.clone(),
            if captured.secret { secret(true) } else { captured.text.clone().into() },
        );
    }
    described.into()
}

fn unprotected(environment: &Environment) -> Result<&Environment> {
    match environment.protected {
        true => Err(refused(format!("the environment `{}` is protected", environment.slug))),
        false => Ok(environment),
    }
}

fn refuse_unfit(name: &str, assignment: &VariableAssignment, before: Option<&Variable>) -> Result<()> {
    if !variable_names(&format!("{{{{{name}}}}}")).is_ok_and(|names| names == [name]) {
        return Err(
            Error::usage(format!("`{name}` cannot be a variable's name.")).hint("Use letters, digits, _ and -.")
        );
    }
    match (assignment, before) {
        (VariableAssignment::Secret, Some(before)) if before.secret => Ok(()),
        (_, Some(before)) if before.masked && (before.secret || names::is_credential(name, &before.value)) => {
            Err(refused(format!("`{name}` is a secret")))
        }
        (VariableAssignment::Removed, None) => {
            Err(Error::new(Code::NotFound, format!("There is no variable `{name}` here."))
                .hint("list_environments shows which there are."))
        }
        (VariableAssignment::Template(value), _) if names::is_credential(name, value) => {
            Err(literal_credential(&format!("`{name}`"))
                .hint("Declare it as a secret, and ask the person to give it a value."))
        }
        (VariableAssignment::Template(value), _) => {
            refuse_mask([value.as_str()].into_iter()).and(variable_names(value).map(drop))
        }
        _ => Ok(()),
    }
}
