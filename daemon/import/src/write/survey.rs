//! How a plan and its workspace use variables.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use echolot_redact::names::is_credential_header;
use echolot_workspace::model::Auth;
use echolot_workspace::template::{Renderer, Syntax, Variables, variable_names};
use echolot_workspace::{RequestTree, Workspace};
use regex::Regex;

use crate::plan::{Content, Plan, walk};

pub(super) struct Survey {
    pub tree: RequestTree,
    /// The variables that serve as a credential, whatever they are called.
    pub credentials: HashSet<String>,
}

impl Survey {
    /// Notes the variables and dynamic values that would keep a request from being sent.
    pub fn take(plan: &mut Plan, workspace: &Workspace) -> Self {
        static SETTER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"\.set(?:\w+Variable)?\(\s*["'`]([^"'`]+)"#).expect("a constant pattern"));
        let mut survey = Self::of(workspace);
        let mut set_by_scripts = HashSet::new();
        let nothing = Variables::default();
        let mut used = BTreeSet::new();
        walk(&mut plan.items, "", &mut |place, item| {
            let scripts = [&item.scripts.pre, &item.scripts.test].into_iter().filter(|script| !script.is_empty());
            set_by_scripts.extend(scripts.flat_map(|it| SETTER.captures_iter(it)).map(|set| set[1].to_owned()));
            let mut templates: Vec<_> = item.auth.fields().into_iter().map(|(_, value)| value).collect();
            survey.note_auth(&item.auth);
            if let Content::Request(request) = &item.content {
                request.headers.iter().for_each(|header| survey.note_header(&header.name, &header.value));
                templates.extend(request.templates());
            }
            for template in templates.into_iter().filter(|template| template.contains("{{")) {
                let mut renderer = Renderer::lenient(&nothing);
                if let Err(error) = renderer.render(template, Syntax::Text) {
                    plan.notes.add(place, format!("{} These are not sent until it is replaced.", error.message));
                }
                used.extend(
                    renderer.names.into_iter().filter(|it| item.variables.iter().all(|own| own.field.name != *it)),
                );
            }
        });
        let of_plan = plan.variables.iter().chain(plan.environments.iter().flat_map(|it| &it.variables));
        let of_environments = workspace.environments.iter().flat_map(|it| &it.value.variables);
        let shared =
            workspace.manifest.value.variables.iter().filter(|it| it.collection.is_none() || !plan.is_collection);
        let of_workspace = shared.chain(of_environments).map(|it| &it.name);
        for name in of_plan.filter(|it| it.field.enabled).map(|it| &it.field.name).chain(of_workspace) {
            used.remove(name);
        }
        for name in used.iter().filter(|name| !set_by_scripts.contains(*name)) {
            let message =
                "Nothing defines these variables yet. Import their environment, or add them to workspace.toml.";
            plan.notes.add(name, message);
        }
        survey
    }

    /// An environment is often imported after the requests that show what its values are.
    fn of(workspace: &Workspace) -> Self {
        let mut survey = Self { tree: RequestTree::default(), credentials: HashSet::new() };
        let tree = workspace.tree();
        survey.note_auth(&workspace.manifest.value.auth);
        tree.folders.iter().for_each(|folder| survey.note_auth(&folder.value.auth));
        for request in tree.requests.iter().map(|saved| &saved.request.value) {
            survey.note_auth(&request.auth);
            request.headers.iter().for_each(|header| survey.note_header(&header.name, &header.value));
        }
        Self { tree, ..survey }
    }

    fn note_auth(&mut self, auth: &Auth) {
        self.note_credential(auth.credential().unwrap_or_default());
    }

    fn note_header(&mut self, name: &str, value: &str) {
        if is_credential_header(name) {
            self.note_credential(value);
        }
    }

    /// In `{{scheme}} {{key}}`, the last one is the credential.
    fn note_credential(&mut self, template: &str) {
        self.credentials.extend(variable_names(template).unwrap_or_default().pop().map(str::to_owned));
    }
}
