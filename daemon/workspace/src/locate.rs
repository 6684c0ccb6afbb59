//! Finds the workspace that a caller means, from a folder that they named or the one that they are in.

use std::fs;
use std::path::{Path, PathBuf};

use echolot_platform::files::{is_own, is_shared_folder};
use echolot_proto::text::shell_word;
use echolot_proto::{Caller, Code, Error, Result};

use crate::{MANIFEST, Root, names, transaction};

/// Finds the workspace: the named folder or the caller's, or else the one `*.echolot` folder in it. If no folder is
/// named, the folders above the caller's are searched in the same way.
pub fn locate(named: Option<&Path>, caller: &Caller) -> Result<Root> {
    let folder = folder_to_search(named, caller);
    match search(&folder, named.is_none(), caller) {
        SearchOutcome::One(workspace) => Root::at(&workspace),
        SearchOutcome::Several { holder, workspaces } => {
            let names: Vec<_> = workspaces.iter().map(|path| file_name(path)).collect();
            let message = format!("{} holds several workspaces: {}.", holder.display(), names.join(", "));
            Err(Error::new(Code::NoWorkspace, message).hint("Name the one to use."))
        }
        SearchOutcome::Foreign(workspace) => {
            let message = format!("The workspace {} belongs to another user, so it is not used.", workspace.display());
            let hint = format!("If you trust it, name it with -w {}.", shell_word(&workspace.to_string_lossy()));
            Err(Error::new(Code::NoWorkspace, message).hint(hint))
        }
        SearchOutcome::Nothing => Err(no_workspace_at(&folder)),
    }
}

/// Whether no workspace can be meant: there is none in the folder or around it, and its name is no typo for one.
pub fn is_vacant(named: Option<&Path>, caller: &Caller) -> bool {
    let folder = folder_to_search(named, caller);
    let is_inside_workspace = named.is_none() && enclosing_workspace(&folder).is_some();
    let is_typo = !folder.exists() && similar_workspace(&folder).is_some();
    let outcome = search(&folder, named.is_none(), caller);
    matches!(outcome, SearchOutcome::Nothing | SearchOutcome::Foreign(_)) && !is_inside_workspace && !is_typo
}

/// What the nearest folder that is a workspace, or that holds any, has to offer.
enum SearchOutcome {
    One(PathBuf),
    Several {
        holder: PathBuf,
        workspaces: Vec<PathBuf>,
    },
    /// A workspace above the caller's folder that another user owns. Its scripts and hosts are theirs to choose.
    Foreign(PathBuf),
    Nothing,
}

impl SearchOutcome {
    fn of(holder: &Path, mut workspaces: Vec<PathBuf>) -> Self {
        match workspaces.len() {
            0 => Self::Nothing,
            1 => Self::One(workspaces.remove(0)),
            _ => Self::Several { holder: holder.to_owned(), workspaces },
        }
    }
}

fn search(start: &Path, goes_upwards: bool, caller: &Caller) -> SearchOutcome {
    if is_workspace(start) {
        return SearchOutcome::One(start.to_owned());
    }
    let workspaces = workspaces_in(start);
    if !workspaces.is_empty() || !goes_upwards {
        return SearchOutcome::of(start, workspaces);
    }
    let home = caller.variable("HOME").and_then(|home| Path::new(home).canonicalize().ok());
    let mut folder = start;
    while let Some(parent) = folder.parent() {
        // A folder that is named as a workspace is meant to become one, and not to use the one beside it.
        let is_last = folder.join(".git").is_dir() || home.as_deref() == Some(folder) || is_named_as_workspace(folder);
        if is_last || is_shared_folder(parent) {
            break;
        }
        match search_above(parent) {
            SearchOutcome::Nothing => folder = parent,
            outcome => return outcome,
        }
    }
    SearchOutcome::Nothing
}

/// Searches one folder that the caller has neither named nor entered, where only the user's own workspaces count.
fn search_above(folder: &Path) -> SearchOutcome {
    let mut candidates = if has_our_manifest(folder) { vec![folder.to_owned()] } else { named_as_workspaces(folder) };
    candidates.retain(|candidate| candidate.join(MANIFEST).exists());
    let (own, foreign): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|candidate| is_own(candidate) && is_own(&candidate.join(MANIFEST)));
    match foreign.into_iter().next() {
        Some(workspace) if own.is_empty() => SearchOutcome::Foreign(workspace),
        _ => SearchOutcome::of(folder, own),
    }
}

/// Whether a folder has a manifest that is Echolot's. Other tools call a file `workspace.toml` too.
fn has_our_manifest(folder: &Path) -> bool {
    if !folder.join(MANIFEST).is_file() {
        return false;
    }
    let has_version_key =
        |text: String| text.lines().any(|line| line.split('=').next().map(str::trim) == Some("echolot"));
    is_named_as_workspace(folder)
        || Root::at(folder).is_ok_and(|root| root.read_text(MANIFEST).is_ok_and(has_version_key))
}

/// Words the error for a path that neither is a workspace nor holds one.
fn no_workspace_at(path: &Path) -> Error {
    let shown = path.display();
    if path.is_dir() {
        return Error::new(Code::NoWorkspace, format!("{shown} holds no workspace: it has no {MANIFEST}."))
            .hint(enclosing_workspace_hint(path, "Name a workspace folder, or make one with `echolot init`."));
    }
    if path.is_file() {
        return Error::new(Code::NoWorkspace, format!("{shown} is a file, and a workspace is a folder."))
            .hint(enclosing_workspace_hint(path, "If it is a collection, `echolot import` makes a workspace of it."));
    }
    let hint = match similar_workspace(path) {
        Some(stem) => format!("Did you mean `{stem}.echolot`? For a new workspace, make its folder first."),
        None => "Check the path, or make a workspace with `echolot init`.".into(),
    };
    Error::new(Code::NoWorkspace, format!("There is no folder {shown}.")).hint(hint)
}

/// Words a hint that names the workspace around `path`. Returns `otherwise` if there is none.
fn enclosing_workspace_hint(path: &Path, otherwise: &str) -> String {
    let Some(workspace) = enclosing_workspace(path) else { return otherwise.to_owned() };
    format!("It lies inside a workspace. Name that with -w {}.", shell_word(&workspace.to_string_lossy()))
}

fn enclosing_workspace(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(MANIFEST).exists())
}

/// Whether a folder has a manifest. If the making of a workspace was killed there, that is first completed or undone.
fn is_workspace(folder: &Path) -> bool {
    let manifest = folder.join(MANIFEST);
    if manifest.exists() {
        return true;
    }
    let Ok(root) = Root::at(folder) else { return false };
    transaction::settle(&root).is_ok() && manifest.exists()
}

fn folder_to_search(named: Option<&Path>, caller: &Caller) -> PathBuf {
    match named {
        Some(file) if file.ends_with(MANIFEST) => caller.resolve(file.parent().unwrap_or(file)),
        Some(folder) => caller.resolve(folder),
        None => caller.directory.clone(),
    }
}

/// Finds a workspace beside `folder` with a similar name. Names are compared and returned without `.echolot`, since
/// that ending would make any two short names look alike.
fn similar_workspace(folder: &Path) -> Option<String> {
    let stem = |path: &Path| file_name(path).trim_end_matches(".echolot").to_owned();
    let neighbours = workspaces_in(folder.parent()?);
    names::nearest(&stem(folder), neighbours.iter().map(|path| stem(path)))
}

/// Lists the `*.echolot` workspaces directly in `folder`, sorted.
fn workspaces_in(folder: &Path) -> Vec<PathBuf> {
    let mut workspaces = named_as_workspaces(folder);
    workspaces.retain(|path| is_workspace(path));
    workspaces
}

/// Lists all that is named `*.echolot` directly in `folder`, sorted.
fn named_as_workspaces(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| is_named_as_workspace(path));
    paths.sort();
    paths
}

fn is_named_as_workspace(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "echolot")
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
