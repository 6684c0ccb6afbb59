//! What an approval "for always" is bound to.
//!
//! Such an approval is for a sign-in or a search by POST, which an agent needs every day. It holds until its request
//! changes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use echolot_proto::policy::Action;
use echolot_request::{Draft, Scope, origin, recipe};
use echolot_workspace::model::{BodyFile, HttpVersion, RedirectMethod, Settings, Upload, Variable};
use echolot_workspace::{Root, Workspace};
use serde_json::{Value, json};
use url::Url;

use crate::concern::Concern;
use crate::store::persistent::Fingerprint;

/// A saved request at one address, with any values in its query, headers and body.
pub struct Repeatable {
    pub path: String,
    pub address: String,
    /// Stands for the request as it is written.
    pub request: Fingerprint,
    /// Stands for where the request goes, and what it does there.
    pub send: Fingerprint,
}

impl Repeatable {
    /// The send of a saved request to `url`, unless it has a concern that is never allowed for always.
    pub fn of(scope: &Scope, draft: &Draft, path: &str, url: &Url, concerns: &BTreeSet<Concern>) -> Option<Self> {
        if !concerns.iter().all(|concern| matches!(concern.action, Action::SafeSend | Action::UnsafeSend)) {
            return None;
        }
        // A variable can choose the method or the tool, and the reasons name those.
        let reasons = concerns.iter().map(|concern| concern.reason.as_str());
        // A variable in the path can make it another endpoint.
        let address = if url.origin().is_tuple() { origin(url) + url.path() } else { origin(url) };
        let send = Fingerprint::of([path, scope.slug().unwrap_or_default(), &address].into_iter().chain(reasons));
        Some(Self { path: path.to_owned(), address, request: fingerprint(draft), send })
    }
}

/// The fingerprint of all that decides what goes out and what is kept from the answer. A name, a comment or a check
/// does not count.
///
/// Fingerprints are stored, so a change to this form makes every approval for always lapse.
fn fingerprint(draft: &Draft) -> Fingerprint {
    fingerprint_with_paths(draft, &Path::to_owned)
}

/// Like [`fingerprint`], where `path_of` says where a file that the request uploads is taken to lie.
fn fingerprint_with_paths(draft: &Draft, path_of: &dyn Fn(&Path) -> PathBuf) -> Fingerprint {
    let request = draft.as_written();
    let auth = &draft.auth;
    let described = json!({
        "method": request.method,
        "templates": request.templates().collect::<Vec<_>>(),
        "syntax": request.body.as_ref().map(|body| body.syntax.content_type()),
        "call": request.mcp.as_ref().map(|call| [&call.server, call.subject.key(), call.subject.name()]),
        "variables": request.variables.iter().map(describe_variable).collect::<Vec<_>>(),
        "captures": request.captures.iter().map(recipe).collect::<Vec<_>>(),
        "auth": [auth.type_name(), auth.fields()],
        "files": request.upload.as_ref().map(|upload| describe_files(upload, path_of)),
        "settings": describe_settings(request.settings),
        "scripts": draft.scripts.all().map(|script| [&script.file, &script.source]).collect::<Vec<_>>(),
    });
    Fingerprint::of([described.to_string().as_str()])
}

/// A variable's name and text. An example counts as its text, whether the file has it under `example` or `value`.
fn describe_variable(variable: &Variable) -> [&str; 2] {
    match &variable.example {
        Some(example) if variable.value.is_empty() => [&variable.name, example],
        _ => [&variable.name, &variable.value],
    }
}

fn describe_files(upload: &Upload, path_of: &dyn Fn(&Path) -> PathBuf) -> Value {
    let describe = |file: &BodyFile| {
        let modified = file.modified.duration_since(UNIX_EPOCH).unwrap_or_default();
        json!([path_of(&file.path).to_string_lossy(), file.size, modified.as_nanos().to_string()])
    };
    match upload {
        Upload::File(file) => describe(file),
        Upload::Parts(parts) => parts.iter().map(|part| json!([part.name, part.file.as_ref().map(describe)])).collect(),
    }
}

/// Describes a request's settings. This names every field, so that a new one cannot be forgotten.
fn describe_settings(settings: Settings) -> Value {
    let Settings {
        timeout,
        verify_tls,
        follow_redirects,
        max_redirects,
        redirect_method,
        decompress,
        http_version,
        cookies,
        stream_limit,
        max_size,
    } = settings;
    let version = match http_version {
        HttpVersion::Automatic => 0,
        HttpVersion::Http1 => 1,
        HttpVersion::Http2 => 2,
    };
    let seconds = [Some(timeout.as_secs_f64()), stream_limit.map(|limit| limit.as_secs_f64())];
    let described =
        json!([seconds, verify_tls, follow_redirects, max_redirects, decompress, version, cookies, max_size]);
    // The default adds nothing, so that the fingerprints which were stored without this setting still match.
    match redirect_method {
        RedirectMethod::Standard => described,
        RedirectMethod::Get => json!([described, "get"]),
        RedirectMethod::Keep => json!([described, "keep"]),
    }
}

/// The fingerprint of the saved request at `path`, if that can be read.
pub fn fingerprint_of_saved(workspace: &Workspace, path: &str) -> Option<Fingerprint> {
    Some(fingerprint(&read_draft(workspace, path)?))
}

/// The fingerprint that a saved request had when its workspace lay at `old_root`, and the one that it has now.
pub fn fingerprints_across_move(
    workspace: &Workspace,
    path: &str,
    old_root: &Root,
) -> Option<(Fingerprint, Fingerprint)> {
    let draft = read_draft(workspace, path)?;
    let old_path = |file: &Path| old_root.path().join(file.strip_prefix(workspace.root.path()).unwrap_or(file));
    Some((fingerprint_with_paths(&draft, &old_path), fingerprint(&draft)))
}

fn read_draft(workspace: &Workspace, path: &str) -> Option<Draft> {
    let saved = workspace.request(path).ok()?;
    Draft::for_inspection(workspace, &saved).ok()
}
