//! An agent's changes to the files in `flows/`.

use echolot_proto::flow::CheckedFlow;
use echolot_proto::{Code, Error, Result};
use echolot_redact::Redactor;
use echolot_workspace::edit::Change;
use echolot_workspace::{FlowFile, FlowForm, names};

use super::check::Checked;
use super::files::of_text;
use crate::agent::refuse_mask;
use crate::gate::Effect;
use crate::{Call, blocking};

impl Call {
    /// Returns its file and its text.
    pub async fn read_flow(&self, name: &str) -> Result<(String, String)> {
        let workspace = self.read("a flow").await?.workspace;
        let file = workspace.flow_file(name)?.file();
        let text = workspace.root.read_text(&file).map_err(|cause| Error::io(format_args!("read {file}"), cause))?;
        Ok((file, text))
    }

    /// Makes a flow, or replaces the one of that name. One with an error is not saved.
    pub async fn save_flow(&self, name: &str, source: &str) -> Result<CheckedFlow> {
        refuse_mask([name, source].into_iter())?;
        let (scope, agent) = (self.agent.scope()?, &self.agent);
        let (workspace, form) = (&scope.workspace, FlowForm::of_text(source));
        let old = workspace.flow_file(name).ok();
        let bare = name.trim().trim_start_matches("flows/");
        let slug = old.clone().or(FlowFile::named(bare)).map_or_else(|| bare.to_owned(), |file| file.slug);
        let file = FlowFile { slug: if old.is_some() { slug } else { names::slug(&slug) }, form }.file();
        if let Some(old) = old.filter(|old| old.form != form) {
            return Err(Error::new(Code::Conflict, format!("{} is in the other form.", old.file()))
                .hint("Keep to its form, choose another name, or delete it first."));
        }
        let flow = blocking(|| of_text(&file, form, source));
        let mut graph = serde_json::to_value(&flow.definition).map_err(Error::internal)?;
        let written = graph.clone();
        Redactor::default().json(&mut graph);
        if graph != written {
            return Err(Error::new(
                Code::Refused,
                "Refused: the flow holds a literal credential, and none is written to a file.",
            )
            .hint("Use a {{variable}}, or an input of type `secret`."));
        }
        let checked = blocking(|| Checked::of(flow, &agent.engine, &scope, &agent.options.toolsets).usable())?;
        let mut change = Change::new(&workspace.root);
        change.replace(&file, source)?;
        let effect = if change.is_empty() { Effect::read(&file) } else { Effect::write(&file, &change) };
        self.pass(effect).await?.write(&change)?;
        agent.open.offers.note_change();
        Ok(checked.report())
    }

    /// Returns its file, which goes to the trash folder.
    pub async fn delete_flow(&self, name: &str) -> Result<String> {
        let workspace = self.agent.scope()?.workspace;
        let (file, mut change) = (workspace.flow_file(name)?.file(), Change::new(&workspace.root));
        change.delete(&file, &self.agent.engine.trash()?)?;
        self.pass(Effect::write(&file, &change)).await?.write(&change)?;
        self.agent.open.offers.note_change();
        Ok(file)
    }
}
