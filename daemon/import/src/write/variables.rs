//! Decides which of a plan's variables are secrets, and where those go whose names the workspace has already.

use std::collections::{HashMap, HashSet};

use echolot_workspace::Workspace;
use echolot_workspace::edit::FIRST_VARIABLE;
use echolot_workspace::names::is_credential;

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
        for Variable { field: Field { name, value, .. }, secret } in variables {
            let is_one = is_credential(name, value) || (survey.credentials.contains(name) && !value.is_empty());
            // A secret is never read as a template.
            *secret = (*secret || is_one) && literal(value).is_some();
        }
    }
    note_hidden(plan, survey);

    let existing: HashMap<_, _> = workspace.manifest.value.variables.iter().map(|it| (&it.name, it)).collect();
    for variable in std::mem::take(&mut plan.variables) {
        let Field { name, value, enabled } = &variable.field;
        let Some(old) = existing.get(name) else {
            plan.variables.push(variable);
            continue;
        };
        if !enabled || value.is_empty() || (!old.secret && old.value == *value) {
            continue;
        }
        if (name.as_str(), old.value.as_str()) == FIRST_VARIABLE && survey.tree.requests.is_empty() {
            plan.notes.add(name, "The sample value from `echolot init` gave way to the imported one.");
            plan.variables.push(variable);
        } else if !plan.items.is_empty() && survey.set_by_scripts.contains(name) {
            let message = "The workspace has other values for these variables, and keeps them. Since scripts set \
                           them, all collections share them. Rename one that needs a start of its own.";
            plan.notes.add(name, message);
        } else if plan.items.is_empty() {
            plan.notes.add(name, "The workspace has these variables already, and keeps its own values.");
        } else {
            let message = "The workspace has other values for these variables. The imported ones are on the new \
                           folder or request, where they outrank environments until you remove them.";
            plan.notes.add(name, message);
            let value =
                literal(value).filter(|_| variable.secret).map_or(value.clone(), |it| secrets.replace(name, it, name));
            plan.items.iter_mut().for_each(|item| item.variables.push(Variable::new(name, &value)));
        }
    }
}

/// In Postman an environment wins over a collection, and here a folder wins over an environment.
fn note_hidden(plan: &mut Plan, survey: &Survey) {
    let names: HashSet<_> = plan.environments.iter().flat_map(|it| &it.variables).map(|it| &it.field.name).collect();
    for folder in survey.tree.folders.iter().map(|parsed| &parsed.value) {
        for variable in folder.variables.iter().filter(|variable| names.contains(&variable.name)) {
            let message =
                format!("These variables are also set on {}, which outranks the environment.", folder.directory);
            plan.notes.add(&variable.name, message);
        }
    }
}
