//! A person's `import`, which may also make the workspace, and puts the source's credentials in the keyring.

use std::path::{Path, PathBuf};

use echolot_client_configs::ConfiguredServer;
use echolot_common::{block_on, blocking};
use echolot_import::openapi::{SpecImport, slug_of};
use echolot_import::plan::{ItemContent, PlannedItem};
use echolot_import::{FORMATS, ImportPlan, StagedImport};
use echolot_openapi::{Spec, is_spec};
use echolot_proto::encoding::without_bom;
use echolot_proto::import::{Import, ImportSource, Imported, ImportedSecret};
use echolot_proto::workspace::Location;
use echolot_proto::{Code, Error, Result};
use echolot_request::StoredSecrets;
use echolot_workspace::model::SPECS;
use echolot_workspace::template::Binding;
use echolot_workspace::{Workspace, is_vacant, names, read_named};

use crate::context::Context;
use crate::download::{DownloadRedirects, download};
use crate::secrets::write_after_secrets;
use crate::servers::import::{ClientConfigFile, import_entries, parse_config};
use crate::specs::load::{SpecOrigin, load_spec};
use crate::workspaces::{WorkspaceState, folder_for_new, is_in_workspace_folder};

/// Imports a collection, a spec, a cURL command or a client's configuration.
pub async fn import_command(context: &Context, params: Import) -> Result<Imported> {
    let Import { workspace: location, source, agent_tools } = params;
    let existing = if is_vacant(location.as_deref(), &context.caller) { None } else { Some(context.load(&location)?) };
    let (text, origin) = read_source(context, &source, existing.as_ref()).await?;
    let spec =
        if is_spec(&text) { Some(load_spec(context, text.clone(), &origin, existing.as_ref()).await) } else { None };
    let (file, url) = match source {
        ImportSource::File(file) => (Some(context.caller.resolve(file)), None),
        ImportSource::Url(url) => (None, Some(url)),
        ImportSource::Text(_) => (None, None),
    };
    blocking(|| {
        // Nothing is made before the source is known to be good.
        let mut recognised = match spec {
            Some(Ok(spec)) => RecognisedImport::Spec(spec.into(), SpecImport { url, ..SpecImport::default() }),
            // A cURL command or a collection may only quote a spec.
            Some(Err(finding)) => recognise(&text, file.as_deref()).map_err(|_| Error::from(*finding))?,
            None => recognise(&text, file.as_deref())?,
        };
        if agent_tools {
            recognised.offer_as_tools()?;
        }
        match existing {
            Some(workspace) => import_into(context, &workspace, WorkspaceState::Existing, recognised, file),
            None => import_into_new(context, location, recognised, file),
        }
    })
}

async fn read_source(
    context: &Context,
    source: &ImportSource,
    workspace: Option<&Workspace>,
) -> Result<(String, SpecOrigin)> {
    match source {
        ImportSource::Text(text) => Ok((without_bom(text).to_owned(), SpecOrigin::Text)),
        ImportSource::File(file) => Ok((read_file(&context.caller.resolve(file))?, SpecOrigin::File(file.clone()))),
        ImportSource::Url(url) => {
            let downloaded = download(context, url, workspace, DownloadRedirects::Anywhere).await?;
            Ok((downloaded.text, SpecOrigin::Url(downloaded.url)))
        }
    }
}

fn import_into_new(
    context: &Context,
    folder: Location,
    recognised: RecognisedImport,
    file: Option<PathBuf>,
) -> Result<Imported> {
    let default_name = if is_in_workspace_folder(context) { None } else { recognised.workspace_name() };
    let workspace = Workspace::planned(&folder_for_new(context, folder, default_name))?;
    let imported = import_into(context, &workspace, WorkspaceState::Planned, recognised, file)?;
    Ok(Imported { made_workspace: true, ..imported })
}

/// Makes the one change of an import. `file` is where the source lies, if it is a file.
fn import_into(
    context: &Context,
    workspace: &Workspace,
    state: WorkspaceState,
    recognised: RecognisedImport,
    file: Option<PathBuf>,
) -> Result<Imported> {
    let staged = match recognised {
        RecognisedImport::Plan(mut plan) => {
            plan.review_scripts(script_warnings);
            plan.stage(workspace, file.as_deref().and_then(Path::parent))?
        }
        RecognisedImport::Spec(spec, import) => {
            let in_place = file.and_then(|file| path_among_specs(workspace, &file));
            SpecImport { in_place, ..import }.stage(&spec, workspace)?
        }
        RecognisedImport::Servers(entries) => {
            let config = ClientConfigFile { path: file.unwrap_or("-".into()), entries: Ok(entries) };
            let servers = import_entries(context, workspace, state, vec![config])?;
            return Ok(Imported {
                kind: "MCP client configuration".into(),
                workspace: workspace.root.path().to_owned(),
                servers: Some(servers),
                ..Imported::default()
            });
        }
    };
    let StagedImport { mut change, report, secrets, .. } = staged;
    if state == WorkspaceState::Planned {
        change.make_workspace(workspace);
    }
    let secrets = write_after_secrets(context, workspace, &change, || store_imported(context, workspace, secrets))?;
    Ok(Imported { secrets, ..report })
}

fn script_warnings(source: &str) -> Vec<String> {
    let features = echolot_script::unsupported_features(source).into_iter();
    features
        .map(|feature| format!("A script uses `{}`, which is not available, and will stop there.", feature.name))
        .collect()
}

/// Returns a file's path in the workspace, if it lies in `specs/` already and so needs no copy.
fn path_among_specs(workspace: &Workspace, file: &Path) -> Option<String> {
    let file = file.canonicalize().ok()?;
    let inside = file.strip_prefix(workspace.root.path().join(SPECS)).ok()?;
    Some(format!("{SPECS}/{}", inside.to_str()?))
}

/// Puts the values of an import's secrets in the keyring, and says how each fared.
fn store_imported(
    context: &Context,
    workspace: &Workspace,
    secrets: Vec<(ImportedSecret, Option<String>)>,
) -> Vec<ImportedSecret> {
    let stored = StoredSecrets::of(&context.engine.secret_store, workspace, &context.caller);
    let mut keyring_failure = None;
    let mut outcomes = Vec::new();
    for (mut imported, value) in secrets {
        let outcome = value.map(|value| store_value(context, &stored, &imported, &value, &mut keyring_failure));
        imported.secret.stored = outcome == Some(Ok(()));
        imported.secret.not_stored = outcome.and_then(Result::err);
        outcomes.push(imported);
    }
    outcomes
}

/// Stores one value, unless the keyring has one under that name. The error says why it was not stored.
///
/// After a `keyring_failure` it tries no more, so that a locked keyring is waited for only once.
fn store_value(
    context: &Context,
    stored: &StoredSecrets,
    ImportedSecret { secret, environment }: &ImportedSecret,
    value: &str,
    keyring_failure: &mut Option<Error>,
) -> Result<(), String> {
    let environment = environment.as_deref();
    if stored.binding(environment, &secret.name).is_some() {
        // An import that was killed may have stored this very value.
        stored.open(&context.caller);
        return match stored.binding(environment, &secret.name) {
            Some(Binding::Data { text, .. }) if text == value => Ok(()),
            _ => Err("A secret of that name is stored already, and stays as it is.".to_owned()),
        };
    }
    if keyring_failure.is_none() {
        *keyring_failure = block_on(stored.secrets.set_secret(environment, &secret.name, value)).err();
    }
    match keyring_failure {
        Some(error) => Err(error.message.clone()),
        None => Ok(()),
    }
}

/// A source whose format is known, and that has been read in it.
enum RecognisedImport {
    Plan(Box<ImportPlan>),
    Spec(Box<Spec>, SpecImport),
    Servers(Vec<ConfiguredServer>),
}

impl RecognisedImport {
    /// Returns the name that the source suggests for a new workspace.
    fn workspace_name(&self) -> Option<String> {
        match self {
            Self::Plan(plan) if plan.items.iter().any(|item| item.name == plan.name) => Some(names::slug(&plan.name)),
            Self::Spec(spec, _) => Some(slug_of(spec)),
            _ => None,
        }
    }

    /// Makes the imported requests tools for agents, as `--agent-tools` asks.
    fn offer_as_tools(&mut self) -> Result<()> {
        let is_folder = |item: &PlannedItem| matches!(item.content, ItemContent::Folder(_));
        match self {
            Self::Spec(_, import) => import.agent_tools = true,
            Self::Plan(plan) if !plan.items.is_empty() && plan.items.iter().all(is_folder) => {
                for folder in &mut plan.items {
                    folder.keys.push(("agent-tools", Some(true.into())));
                }
            }
            _ => {
                return Err(Error::usage("--agent-tools needs a source that becomes a folder of requests.")
                    .hint("Import this without it, and set `agent-tools = true` in a folder's or a server's file."));
            }
        }
        Ok(())
    }
}

fn read_file(file: &Path) -> Result<String> {
    read_named(file).map_err(|cause| {
        Error::io(format_args!("read {}", file.display()), cause)
            .hint("Give a text file, a URL that starts with https://, or - for standard input.")
    })
}

/// Reads a text that is no spec. A client's configuration may be JSON with comments, so that is tried also when the
/// text is no valid JSON.
fn recognise(text: &str, file: Option<&Path>) -> Result<RecognisedImport> {
    let unrecognised = match echolot_import::read(text) {
        Ok(Some(plan)) => return Ok(RecognisedImport::Plan(Box::new(plan))),
        Ok(None) if text.trim().is_empty() => {
            Error::new(Code::InvalidFile, "There is nothing to import: it is empty.").hint("Export or copy it again.")
        }
        Ok(None) => Error::new(Code::InvalidFile, "This is not in a format that can be imported.")
            .hint(format!("Give {FORMATS}, or an MCP client's configuration.")),
        Err(error) => error,
    };
    match parse_config(text, file.unwrap_or(Path::new("/"))) {
        Ok(entries) if !entries.is_empty() => Ok(RecognisedImport::Servers(entries)),
        Err(error) if error.code == Code::Limit => Err(error),
        _ => Err(unrecognised),
    }
}
