//! Makes and edits HTTP requests.

use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};

use super::body_files::BodyFiles;
use super::change::{Change, current_bytes};
use super::document::TomlDocument;
use super::entries::{assertion_entry, auth_table, capture_entry, pair_entry, unless_default};
use super::folder::{folder_path, unused_slug};
use super::item::{OldName, TreeItem};
use crate::model::{Assertion, Auth, Body, Capture, Kind, Request, RequestFiles, Word, read_request};
use crate::paths::{self, REQUESTS, join};
use crate::saved_request::{folder_scripts, request_file};
use crate::table::Parsed;
use crate::template::Syntax;
use crate::{SavedRequest, Workspace};

/// The parts of a request to set. A list replaces the old one, and an empty body removes the body.
#[derive(Default)]
pub struct RequestEdit {
    pub name: Option<String>,
    pub docs: Option<String>,
    pub method: Option<String>,
    pub url: Option<String>,
    pub headers: Option<Vec<Pair>>,
    pub body: Option<String>,
    pub syntax: Option<Syntax>,
    pub auth: Option<Auth>,
    pub assertions: Option<Vec<Assertion>>,
    pub captures: Option<Vec<Capture>>,
}

/// A change that makes or edits a request.
pub struct RequestChange {
    pub change: Change,
    /// The request as it will read afterwards.
    pub saved: SavedRequest,
    /// The request as it is before the change, which is empty for a new one.
    pub before: Request,
}

/// Makes a request in `folder`, under a free slug of its name. Folders that do not exist are made, under their slugs.
pub fn create_request(workspace: &Workspace, folder: &str, edit: RequestEdit) -> Result<RequestChange> {
    let folder = folder_path(workspace, folder)?;
    let slug = unused_slug(workspace, &folder, edit.name.as_deref().unwrap_or_default())?;
    let path = join(&folder, &slug);
    let file = request_file(&path, Kind::Http);
    let folders = workspace.folders_to(&folder);
    let scripts = folder_scripts(&folders);
    edit_request(workspace, SavedRequest { path, file, request: Parsed::default(), folders, scripts }, edit)
}

/// Edits the request at `path`, which must be an HTTP request. It keeps its path, also with a new name.
pub fn update_request(workspace: &Workspace, path: &str, edit: RequestEdit) -> Result<RequestChange> {
    let saved = workspace.request(path)?;
    let kind = saved.request.value.kind;
    if kind != Kind::Http {
        return Err(Error::new(Code::Unsupported, format!("A request of kind {} cannot be changed.", kind.name()))
            .hint(format!("A person can edit {}.", saved.file)));
    }
    edit_request(workspace, saved, edit)
}

fn edit_request(workspace: &Workspace, mut saved: SavedRequest, edit: RequestEdit) -> Result<RequestChange> {
    let root = &workspace.root;
    let mut change = Change::new(root);
    let mut document = TomlDocument::open(root, &saved.file)?;
    let before = saved.request.value.clone();
    let body = new_body(&edit, &before);

    if let Some(name) = edit.name {
        if name != before.name && root.holds(&saved.file) {
            let item = TreeItem::find(workspace, &saved.path)?;
            item.redirect_jumps(root, item.all_requests(), &item.path, OldName::Lost, &mut change);
        }
        document.set_key("name", Some(name.into()));
    }
    if let Some(method) = edit.method {
        document.set_key("method", unless_default(method.to_uppercase(), "GET"));
    }
    if let Some(url) = edit.url {
        document.set_key("url", Some(url.into()));
    }
    if let Some(docs) = edit.docs {
        document.set_key("docs", unless_default(docs, ""));
    }
    if let Some(headers) = edit.headers {
        document.replace_list("headers", &["name"], headers.into_iter().map(pair_entry).collect());
    }
    if let Some(body) = &body {
        write_body(workspace, &saved.path, body, &mut document, &mut change)?;
    }
    if let Some(auth) = edit.auth {
        document.set_table("auth", auth_table(&auth));
    }
    if let Some(assertions) = edit.assertions {
        let identity = ["target", "name", "path", "check"];
        document.replace_list("assertions", &identity, assertions.into_iter().map(assertion_entry).collect());
    }
    if let Some(captures) = edit.captures {
        document.replace_list("captures", &["variable"], captures.into_iter().map(capture_entry).collect());
    }

    let unwritten_body = body.as_ref().map(|body| body.text.as_str());
    let files = RequestFiles { root, request_file: &saved.file, unwritten_body };
    let text = document.toml.to_string();
    saved.request = Parsed::parse(&saved.file, &text, |table| read_request(table, Kind::Http, &files));
    if let Err(error) = saved.request.usable() {
        let message = format!("Nothing was written, since the request would be broken. {}", error.message);
        return Err(Error { message, ..error });
    }
    document.add_to(&mut change);
    Ok(RequestChange { change, saved, before })
}

/// Returns the body that an edit gives a request, or `None` if it leaves the body alone.
fn new_body(edit: &RequestEdit, before: &Request) -> Option<Body> {
    match (&edit.body, edit.syntax) {
        (Some(text), Some(syntax)) => Some(Body { syntax, text: text.clone() }),
        (Some(text), None) => {
            let headers = edit.headers.as_ref().unwrap_or(&before.headers);
            Some(Body::infer(text.clone(), headers, before.body.as_ref()))
        }
        (None, Some(syntax)) => before.body.as_ref().map(|body| Body { syntax, text: body.text.clone() }),
        (None, None) => None,
    }
}

/// Writes the body of the request at `path` into a file, and names that in `[body]`. An empty body removes the table.
fn write_body(
    workspace: &Workspace,
    path: &str,
    body: &Body,
    document: &mut TomlDocument,
    change: &mut Change,
) -> Result<()> {
    if body.text.is_empty() {
        document.set_table("body", None);
        return Ok(());
    }
    // The body always goes into the request's own file, since the file that it named before may be anything.
    let file = BodyFiles::of(workspace).place(&join(REQUESTS, path), body.syntax);
    change.add_write(&file, current_bytes(&workspace.root, &file)?, body.text.clone());
    let entry = vec![
        ("syntax", Some(body.syntax.word().into())),
        ("file", Some(paths::last_name(&file).into())),
        ("stream-from", None),
        ("parts", None),
        ("example", None),
    ];
    document.set_table("body", Some(entry));
    Ok(())
}
