//! Decides which of a plan's variables are secrets, and where those go whose names the workspace has already.

use std::collections::{HashMap, HashSet};

use echolot_workspace::Workspace;
use echolot_workspace::edit::FIRST_VARIABLE;
use echolot_workspace::names::{self, is_credential};

use super::secrets::{Secrets, literal};
use super::survey::Survey;
use crate::plan::{Field, Plan, Variable};

pub(super) fn settle(plan: &mut Plan, workspace: &Workspace, survey: &Survey, secrets: &mut Secrets) {
    for variables in plan.environments.iter_mut().map(|it| &mut it.variables).chain([&mut plan.variables]) {
        // The last one of a name counts.
        let mut seen = HashSet::new();
        variables.reverse();
        variables.retain(|it| !it.field.enabled || seen.insert(it.field.name.clone()));
        variables.reverse();
        for Variable { field: Field { name, value, .. }, secret, .. } in variables {
            let is_one = is_credential(name, value) || (survey.credentials.contains(name) && !value.is_empty());
            // A secret is never read as a template.
            *secret = (*secret || is_one) && literal(value).is_some();
        }
    }
    note_hidden(plan, survey);

    let collection = plan.is_collection.then(|| free_collection_name(&plan.name, workspace, survey));
    if let (Some(collection), [folder]) = (&collection, plan.items.as_mut_slice()) {
        folder.keys.push(("collection", Some(collection.into())));
    }
    let existing: HashMap<_, _> = workspace.manifest.value.variables.iter().map(|it| (&it.name, it)).collect();
    for variable in std::mem::take(&mut plan.variables) {
        let Field { name, value, enabled } = &variable.field;
        let Some(old) = existing.get(name) else {
            plan.variables.push(Variable { collection: collection.clone(), ..variable });
            continue;
        };
        // A collection does not see the variables of another, so it needs its own also where the values agree.
        let is_seen = old.collection.is_none() || collection.is_none();
        if !enabled || (is_seen && (value.is_empty() || (!old.secret && old.value == *value))) {
            continue;
        }
        if (name.as_str(), old.value.as_str()) == FIRST_VARIABLE && survey.tree.requests.is_empty() {
            plan.notes.add(name, "The sample value from `echolot init` gave way to the imported one.");
            plan.variables.push(Variable { collection: collection.clone(), ..variable });
        } else if plan.items.is_empty() {
            plan.notes.add(name, "The workspace has these variables already, and keeps its own values.");
        } else {
            let rank =
                if collection.is_some() { "" } else { ", where they outrank environments until you remove them" };
            let message =
                format!("The workspace has these variables already. The imported ones are on the new folder{rank}.");
            plan.notes.add(name, message);
            let secret_value = literal(value).filter(|value| variable.secret && !value.is_empty());
            let value = secret_value.map_or(value.clone(), |it| secrets.replace(name, it, name));
            for item in &mut plan.items {
                item.variables.push(Variable::new(name, &value));
            }
        }
    }
}

/// No folder has it, nor a variable that a deleted collection has left behind.
fn free_collection_name(title: &str, workspace: &Workspace, survey: &Survey) -> String {
    let of_folders = survey.tree.folders.iter().map(|folder| &folder.value.collection);
    let of_variables = workspace.manifest.value.variables.iter().map(|variable| &variable.collection);
    let taken: HashSet<_> = of_folders.chain(of_variables).flatten().map(String::as_str).collect();
    names::unique_slug(title, |name| taken.contains(name))
}

/// In Postman an environment wins over a collection, and here a folder that is no collection wins over an environment.
fn note_hidden(plan: &mut Plan, survey: &Survey) {
    let names: HashSet<_> = plan.environments.iter().flat_map(|it| &it.variables).map(|it| &it.field.name).collect();
    for folder in survey.tree.folders.iter().map(|parsed| &parsed.value).filter(|folder| folder.collection.is_none()) {
        for variable in folder.variables.iter().filter(|variable| names.contains(&variable.name)) {
            let message =
                format!("These variables are also set on {}, which outranks the environment.", folder.directory);
            plan.notes.add(&variable.name, message);
        }
    }
}
