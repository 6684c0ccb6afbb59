//! A person's `import`.

use std::path::{Path, PathBuf};

use echolot_common::{block_on, blocking};
use echolot_import::openapi::{SpecImport, slug_of};
use echolot_import::plan::{Content, Item};
use echolot_import::{FORMATS, Plan, Staged};
use echolot_openapi::{Spec, is_spec};
use echolot_proto::import::{Import, ImportSource, Imported, ImportedSecret};
use echolot_proto::inspect::servers::NewSecret;
use echolot_proto::workspace::Location;
use echolot_proto::{Code, Error, Result};
use echolot_request::StoredSecrets;
use echolot_workspace::edit::is_vacant;
use echolot_workspace::model::SPECS;
use echolot_workspace::template::Binding;
use echolot_workspace::{Workspace, names, read_named};

use crate::context::Context;
use crate::download::download;
use crate::secrets::write_after_secrets;
use crate::servers::import::{import_entries, parse_config};
use crate::specs::load::{SpecOrigin, load_spec};
use crate::workspaces::folder_for_new;

enum Recognised {
    Plan(Box<Plan>),
    Spec(Box<Spec>, SpecImport),
    Servers(Vec<echolot_client_configs::ConfiguredServer>),
}

pub async fn import_command(
    context: &Context,
    Import { workspace: location, source, agent_tools }: Import,
) -> Result<Imported> {
    let is_new = is_vacant(location.as_deref(), &context.caller);
    let existing = if is_new { None } else { Some(context.load(&location)?) };
    let (text, origin) = match &source {
        ImportSource::Text(text) => (text.trim_start_matches('\u{feff}').to_owned(), SpecOrigin::Text),
        ImportSource::File(file) => (read(&context.caller.resolve(file))?, SpecOrigin::File(file.clone())),
        ImportSource::Url(url) => {
            download(context, url, existing.as_ref(), false).await.map(|(text, url)| (text, SpecOrigin::Url(url)))?
        }
    };
    let spec =
        if is_spec(&text) { Some(load_spec(context, text.clone(), &origin, existing.as_ref()).await) } else { None };
    let (file, url) = match source {
        ImportSource::File(file) => (Some(context.caller.resolve(file)), None),
        ImportSource::Url(url) => (None, Some(url)),
        ImportSource::Text(_) => (None, None),
    };
    blocking(|| {
        // Nothing is made before the source is known to be good.
        let mut found = match spec {
            Some(Ok(spec)) => Recognised::Spec(spec.into(), SpecImport { url, ..SpecImport::default() }),
            // A cURL command or a collection may only quote one.
            Some(Err(finding)) => recognise(&text, file.as_deref()).map_err(|_| Error::from(*finding))?,
            None => recognise(&text, file.as_deref())?,
        };
        if agent_tools {
            found.offer_as_tools()?;
        }
        match existing {
            Some(workspace) => import_into(context, &workspace, found, file, false),
            None => import_into_new(context, location, found, file),
        }
    })
}

fn import_into_new(context: &Context, folder: Location, found: Recognised, file: Option<PathBuf>) -> Result<Imported> {
    let is_named_well = |plan: &Plan| plan.items.iter().any(|item| item.name == plan.name);
    let is_in_place = context.caller.directory.extension().is_some_and(|ending| ending == "echolot");
    let default_name = match &found {
        Recognised::Plan(plan) if is_named_well(plan) && !is_in_place => Some(names::slug(&plan.name)),
        Recognised::Spec(spec, _) if !is_in_place => Some(slug_of(spec)),
        _ => None,
    };
    let workspace = Workspace::planned(&folder_for_new(context, folder, default_name))?;
    let imported = import_into(context, &workspace, found, file, true)?;
    Ok(Imported { made_workspace: true, ..imported })
}

/// With `is_new`, the one change that it makes also makes the workspace.
fn import_into(
    context: &Context,
    workspace: &Workspace,
    found: Recognised,
    file: Option<PathBuf>,
    is_new: bool,
) -> Result<Imported> {
    let write = |Staged { mut change, report, secrets, .. }| {
        if is_new {
            change.make_workspace(workspace);
        }
        let secrets = write_after_secrets(context, workspace, &change, || store_imported(context, workspace, secrets))?;
        Ok(Imported { secrets, ..report })
    };
    match found {
        Recognised::Plan(mut plan) => {
            plan.review_scripts(|source| {
                let word = |name| format!("A script uses `{name}`, which is not available, and will stop there.");
                echolot_script::lacks(source).into_iter().map(|lack| word(lack.name)).collect()
            });
            write(plan.stage(workspace, file.as_deref().and_then(Path::parent))?)
        }
        Recognised::Spec(spec, import) => {
            let in_place = file.and_then(|file| file.canonicalize().ok()).and_then(|file| {
                Some(format!("{SPECS}/{}", file.strip_prefix(workspace.root.path().join(SPECS)).ok()?.to_str()?))
            });
            write(SpecImport { in_place, ..import }.stage(&spec, workspace)?)
        }
        Recognised::Servers(entries) => {
            let import = import_entries(context, workspace, vec![(file.unwrap_or("-".into()), Ok(entries))], is_new)?;
            let (kind, workspace) = ("MCP client configuration".into(), workspace.root.path().to_owned());
            Ok(Imported { kind, workspace, servers: Some(import), ..Imported::default() })
        }
    }
}

fn store_imported(
    context: &Context,
    workspace: &Workspace,
    secrets: Vec<(ImportedSecret, Option<String>)>,
) -> Vec<ImportedSecret> {
    let stored = StoredSecrets::of(&context.engine.vault, workspace, &context.caller);
    // A locked keyring is waited for only once.
    let mut trouble = None;
    let store = |(ImportedSecret { secret, environment }, value): (ImportedSecret, Option<String>)| {
        let outcome = value.map(|value| {
            let present = || stored.binding(environment.as_deref(), &secret.name);
            if present().is_some() {
                // An import that was killed may have stored this very value.
                stored.open(&context.caller);
                return match present() {
                    Some(Binding::Data { text, .. }) if text == value => Ok(()),
                    _ => Err("The keyring has a value under that name already, and keeps it.".to_owned()),
                };
            }
            if trouble.is_none() {
                trouble = block_on(stored.shelf.set_secret(environment.as_deref(), &secret.name, &value)).err();
            }
            trouble.as_ref().map_or(Ok(()), |error| Err(error.message.clone()))
        });
        let secret = NewSecret { stored: outcome == Some(Ok(())), not_stored: outcome.and_then(Result::err), ..secret };
        ImportedSecret { secret, environment }
    };
    secrets.into_iter().map(store).collect()
}

impl Recognised {
    fn offer_as_tools(&mut self) -> Result<()> {
        let is_folder = |item: &Item| matches!(item.content, Content::Folder(_));
        match self {
            Self::Spec(_, import) => import.agent_tools = true,
            Self::Plan(plan) if !plan.items.is_empty() && plan.items.iter().all(is_folder) => {
                plan.items.iter_mut().for_each(|folder| folder.keys.push(("agent-tools", Some(true.into()))));
            }
            _ => {
                return Err(Error::usage("--agent-tools needs a source that becomes a folder of requests.")
                    .hint("Import this without it, and set `agent-tools = true` in a folder's or a server's file."));
            }
        }
        Ok(())
    }
}

fn read(file: &Path) -> Result<String> {
    read_named(file).map_err(|cause| {
        Error::io(format_args!("read {}", file.display()), cause)
            .hint("Give a text file, a URL that starts with https://, or - for standard input.")
    })
}

/// A client's configuration may be JSON with comments, so it is tried also when the text is no valid JSON.
fn recognise(text: &str, file: Option<&Path>) -> Result<Recognised> {
    let unread = match echolot_import::read(text) {
        Ok(Some(plan)) => return Ok(Recognised::Plan(Box::new(plan))),
        Ok(None) if text.trim().is_empty() => {
            Error::new(Code::InvalidFile, "There is nothing to import: it is empty.").hint("Export or copy it again.")
        }
        Ok(None) => Error::new(Code::InvalidFile, "This is not in a format that can be imported.")
            .hint(format!("Give {FORMATS}, or an MCP client's configuration.")),
        Err(error) => error,
    };
    match parse_config(text, file.unwrap_or(Path::new("/"))) {
        Ok(entries) if !entries.is_empty() => Ok(Recognised::Servers(entries)),
        Err(error) if error.code == Code::Limit => Err(error),
        _ => Err(unread),
    }
}
