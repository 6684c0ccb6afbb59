//! An agent's changes to the files in `flows/`.

use echolot_common::blocking;
use echolot_pipeline::permitted;
use echolot_policy::Effect;
use echolot_proto::flow::CheckedFlow;
use echolot_proto::{Code, Error, Result};
use echolot_redact::Redactor;
use echolot_workspace::edit::Change;
use echolot_workspace::{FlowFile, FlowForm, names};

use super::check::CheckedLibrary;
use super::files::of_text;
use crate::context::Context;
use crate::refusals::refuse_mask;

/// Returns its file and its text.
pub async fn read_flow(context: &Context, name: &str) -> Result<(String, String)> {
    let workspace = context.read("a flow").await?.workspace;
    let file = workspace.flow_file(name)?.file();
    let text = workspace.root.read_text(&file).map_err(|cause| Error::io(format_args!("read {file}"), cause))?;
    Ok((file, text))
}

/// Makes a flow, or replaces the one of that name. One with an error is not saved.
pub async fn save_flow(context: &Context, name: &str, source: &str) -> Result<CheckedFlow> {
    refuse_mask([name, source].into_iter())?;
    let (scope, session) = (context.session_scope()?, context.session()?);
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
    let checked = blocking(|| CheckedLibrary::of(flow, context, &scope, &session.toolsets).usable())?;
    let mut change = Change::new(&workspace.root);
    change.replace(&file, source)?;
    let effect = if change.is_empty() { Effect::read(&file) } else { Effect::write(&file, &change) };
    permitted::write(context.permit(effect).await?, &change)?;
    session.open.servers.note_offer_change();
    Ok(checked.report())
}

/// Returns its file, which goes to the trash folder.
pub async fn delete_flow(context: &Context, name: &str) -> Result<String> {
    let workspace = context.session_scope()?.workspace;
    let (file, mut change) = (workspace.flow_file(name)?.file(), Change::new(&workspace.root));
    change.delete(&file, &context.engine.trash()?)?;
    permitted::write(context.permit(Effect::write(&file, &change)).await?, &change)?;
    context.session()?.open.servers.note_offer_change();
    Ok(file)
}
