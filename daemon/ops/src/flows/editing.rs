//! An agent's changes to the files in `flows/`.

use echolot_common::blocking;
use echolot_flow::Flow;
use echolot_pipeline::permitted;
use echolot_policy::Effect;
use echolot_proto::flow::CheckedFlow;
use echolot_proto::{Code, Error, Result};
use echolot_redact::Redactor;
use echolot_workspace::edit::Change;
use echolot_workspace::{FlowFile, FlowForm, flow_file, names};

use super::check::CheckedLibrary;
use super::files::parse_flow;
use crate::context::Context;
use crate::refusals::refuse_mask;
use crate::workspace_files::read_file;
use crate::writing::plan_deletion;

/// Returns a flow's file and its text.
pub async fn read_flow(context: &Context, name: &str) -> Result<(String, String)> {
    let workspace = context.read("a flow").await?.workspace;
    let file = flow_file(&workspace, name)?.file();
    let text = read_file(&workspace.root, &file)?;
    Ok((file, text))
}

/// Makes a flow, or replaces the one of that name. A flow with an error is not saved.
pub async fn save_flow(context: &Context, name: &str, source: &str) -> Result<CheckedFlow> {
    refuse_mask([name, source])?;
    let scope = context.session_scope()?;
    let session = context.session()?;
    let form = FlowForm::of_text(source);
    let slug = match flow_file(&scope.workspace, name) {
        Ok(existing) if existing.form != form => {
            return Err(Error::new(Code::Conflict, format!("{} is in the other form.", existing.file()))
                .hint("Keep to its form, choose another name, or delete it first."));
        }
        Ok(existing) => existing.slug,
        Err(_) => new_slug(name),
    };
    let named = FlowFile { slug, form };
    if scope.workspace.hidden.contains(&named.id()) {
        return Err(
            Error::new(Code::Refused, "Refused: agents cannot have a flow of that name.").hint("Choose another.")
        );
    }
    let file = named.file();
    let flow = blocking(|| parse_flow(&file, form, source));
    refuse_literal_credentials(&flow)?;
    let checked = blocking(|| CheckedLibrary::of(flow, context, &scope).usable())?;

    let mut change = Change::new(&scope.workspace.root);
    blocking(|| change.replace(&file, source))?;
    let effect = if change.is_empty() { Effect::read(&file) } else { Effect::write(&file, &change) };
    let permit = context.permit(effect).await?;
    permitted::write(permit, &change)?;
    session.open.servers.note_offer_change();
    Ok(checked.report())
}

/// Moves a flow's file to the trash folder, and returns its path in the workspace.
pub async fn delete_flow(context: &Context, name: &str) -> Result<String> {
    let workspace = context.session_scope()?.workspace;
    let file = flow_file(&workspace, name)?.file();
    let change = plan_deletion(context, &workspace, &file)?;
    let permit = context.permit(Effect::write(&file, &change)).await?;
    permitted::write(permit, &change)?;
    context.session()?.open.servers.note_offer_change();
    Ok(file)
}

/// Makes a slug of a new flow's name, which may be given as the path of its file.
fn new_slug(name: &str) -> String {
    let name = name.trim().trim_start_matches("flows/");
    match FlowFile::named(name) {
        Some(file) => names::slug(&file.slug),
        None => names::slug(name),
    }
}

fn refuse_literal_credentials(flow: &Flow) -> Result<()> {
    let graph = serde_json::to_value(&flow.definition).map_err(Error::internal)?;
    let mut masked = graph.clone();
    Redactor::default().json(&mut masked);
    if masked != graph {
        let message = "Refused: the flow holds a literal credential, and none is written to a file.";
        return Err(Error::new(Code::Refused, message).hint("Use a {{variable}}, or an input of type `secret`."));
    }
    Ok(())
}
