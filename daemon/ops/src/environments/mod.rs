//! How tools list and change variables and environments.

pub(crate) mod guarded;

use echolot_proto::{Code, Error, Result};
use echolot_redact::MASK;
use echolot_request::Scope;
use echolot_workspace::edit::{Change, TomlDocument, VariableAssignment, environment_slugs_in_use};
use echolot_workspace::model::{Environment, Variable};
use echolot_workspace::template::{Binding, variable_names};
use echolot_workspace::{MANIFEST, Parsed, Workspace, names};
use serde_json::{Map, Value, json};

use crate::context::Context;
use crate::refusals::{literal_credential, refuse_broken_templates, refuse_mask, refused};
use crate::writing::{plan_deletion, write_change};
use guarded::refuse_guarded;

/// Returns the workspace's variables, and each environment with its own. A secret says only whether it has a value.
pub async fn list_environments(context: &Context) -> Result<(Value, Vec<(Parsed<Environment>, Value)>)> {
    let scope = context.read("the environments").await?;
    let shared = describe_variables(&scope, &scope.workspace.manifest.value.variables);
    let mut environments = Vec::new();
    for parsed in &scope.workspace.environments {
        let mut inside = scope.clone();
        inside.environment = Some(parsed.value.clone());
        environments.push((parsed.clone(), describe_variables(&inside, &parsed.value.variables)));
    }
    Ok((shared, environments))
}

/// Sets or removes a variable in the workspace's manifest.
pub async fn set_variable(context: &Context, name: &str, assignment: VariableAssignment) -> Result<()> {
    let workspace = context.session_scope()?.workspace;
    let document = TomlDocument::open(&workspace.root, MANIFEST)?;
    let declared = &workspace.manifest.value.variables;
    let assignments = [(name.to_owned(), assignment)];
    assign(context, &workspace, &format!("the variable {name}"), document, declared, &assignments).await
}

/// Changes an environment, or makes it if there is none of that name. Returns its slug.
pub async fn save_environment(
    context: &Context,
    name: &str,
    protect: bool,
    assignments: &[(String, VariableAssignment)],
) -> Result<String> {
    refuse_mask([name])?;
    let workspace = context.session_scope()?.workspace;
    let existing = match workspace.environment(name) {
        Err(error) if error.code == Code::UnknownEnvironment => None,
        found => Some(unprotected(found?)?),
    };
    let slug = existing.map_or_else(|| names::slug(name), |environment| environment.slug.clone());
    if existing.is_none() && environment_slugs_in_use(&workspace).contains(&slug) {
        return Err(Error::new(Code::Conflict, format!("`{name}` is too close to another environment's name."))
            .hint("Give that one's slug, or choose another name."));
    }
    let mut document = TomlDocument::open(&workspace.root, &Environment::file_of(&slug))?;
    let mut keys = Vec::new();
    if existing.is_none() {
        keys.push(("name", Some(name.into())));
    }
    if protect {
        keys.push(("protected", Some(true.into())));
    }
    document.set(keys);
    let declared = existing.map(|environment| environment.variables.as_slice()).unwrap_or_default();
    assign(context, &workspace, &format!("the environment {slug}"), document, declared, assignments).await?;
    Ok(slug)
}

/// Moves an environment's file to the trash folder, and returns its slug.
pub async fn delete_environment(context: &Context, name: &str) -> Result<String> {
    let workspace = context.session_scope()?.workspace;
    let environment = unprotected(workspace.environment(name)?)?;
    if context.environment() == Some(&environment.slug) {
        return Err(refused(format!("this connection works in `{}`", environment.slug)));
    }
    refuse_guarded(&workspace, environment.variables.iter().map(|variable| &variable.name))?;
    let change = plan_deletion(context, &workspace, &Environment::file_of(&environment.slug))?;
    write_change(context, &change.summary(), &change).await?;
    Ok(environment.slug.clone())
}

/// Makes the assignments in `document`, and writes it. `declared` is the variables that it has so far.
async fn assign(
    context: &Context,
    workspace: &Workspace,
    subject: &str,
    mut document: TomlDocument,
    declared: &[Variable],
    assignments: &[(String, VariableAssignment)],
) -> Result<()> {
    refuse_guarded(workspace, assignments.iter().map(|(name, _)| name))?;
    for (name, assignment) in assignments {
        refuse_unfit(name, assignment, declared.iter().rfind(|variable| variable.name == *name))?;
        document.assign(name, assignment);
    }
    let mut change = Change::new(&workspace.root);
    document.add_to(&mut change);
    write_change(context, subject, &change).await
}

/// Returns the declared variables and the captures of the scope's environment, as an object by name.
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
        let value = if captured.secret { secret(true) } else { captured.text.clone().into() };
        described.insert(captured.variable.clone(), value);
    }
    described.into()
}

/// Refuses a protected environment, which no tool may change.
fn unprotected(environment: &Environment) -> Result<&Environment> {
    if environment.protected {
        return Err(refused(format!("the environment `{}` is protected", environment.slug)));
    }
    Ok(environment)
}

/// Refuses an assignment that no tool may make. `before` is the variable as it is declared so far.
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
            refuse_mask([value.as_str()])?;
            refuse_broken_templates([value.as_str()])
        }
        _ => Ok(()),
    }
}
