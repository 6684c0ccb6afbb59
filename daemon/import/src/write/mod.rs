//! From a plan to a change. It only adds, and its work is linear in the plan's size.

mod attachments;
mod files;
mod secrets;
mod slugs;
mod survey;
mod variables;

use std::path::Path;

use echolot_proto::import::{Imported, ImportedSecret};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::Workspace;
use echolot_workspace::edit::Change;
use echolot_workspace::model::Auth;

use crate::plan::{Content, Plan, walk};
pub(crate) use files::{one_per_line, variable_entry};
pub(crate) use slugs::Slugs;
use survey::Survey;

const MAX_ITEMS: usize = 20_000;

pub struct Staged {
    pub change: Change,
    /// All but its secrets.
    pub report: Imported,
    /// Each with the value that was taken out, if there was one.
    pub secrets: Vec<(ImportedSecret, Option<String>)>,
    /// The URL of each request, as it is written.
    pub urls: Vec<String>,
    /// The names and values that the workspace and its environments gain.
    pub variables: Vec<(String, String)>,
}

impl Plan {
    /// The files that bodies name are copied from `beside`, the folder of the source, if there is one.
    pub fn stage(mut self, workspace: &Workspace, beside: Option<&Path>) -> Result<Staged> {
        let manifest = workspace.manifest.usable()?;
        let (mut items, mut report) = (0, Imported::default());
        walk(&mut self.items, "", &mut |_, item| {
            items += 1;
            report.requests += usize::from(matches!(item.content, Content::Request(_)));
            report.scripts += [&item.scripts.pre, &item.scripts.test].iter().filter(|it| !it.is_empty()).count();
        });
        if items > MAX_ITEMS {
            return Err(Error::new(Code::Limit, format!("This has more than {MAX_ITEMS} requests and folders."))
                .hint("Import it in parts."));
        }
        // The workspace's own credentials are not meant for what comes in.
        if [&manifest.auth].into_iter().chain(workspace.folders_to("").iter().map(|it| &it.value.auth)).any(is_set) {
            self.items.iter_mut().filter(|item| item.auth == Auth::Inherit).for_each(|item| item.auth = Auth::None);
        }
        let survey = Survey::take(&mut self, workspace);
        let mut secrets = secrets::Secrets::new(&self, workspace);
        variables::settle(&mut self, workspace, &survey, &mut secrets);
        secrets.take_out_of(&mut self);
        attachments::gather(&mut self, &workspace.root, beside)?;

        let mut writer = files::Writer { workspace, change: Change::new(&workspace.root), urls: Vec::new() };
        for (file, content) in self.files {
            writer.change.create(&file, content)?;
        }
        let all = self.variables.iter().chain(self.environments.iter().flat_map(|it| &it.variables));
        let variables: Vec<_> = all.map(|it| (it.field.name.clone(), it.field.value.clone())).collect();
        writer.workspace_variables(&self.variables)?;
        report.environments = writer.environments(&self.environments, &mut self.notes);
        report.paths = writer.top_items(self.items)?;
        let report = Imported {
            kind: self.kind.to_owned(),
            name: self.name,
            workspace: workspace.root.path().to_owned(),
            variables: variables.len(),
            notes: self.notes.into_list(),
            ..report
        };
        let secrets = secrets.into_list(&report.environments);
        Ok(Staged { change: writer.change, report, secrets, urls: writer.urls, variables })
    }
}

fn is_set(auth: &Auth) -> bool {
    !matches!(auth, Auth::Inherit | Auth::None)
}
