use std::sync::Arc;

use echolot_import::openapi::Provenance;
use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::{Auth, Body, Folder, Kind, Request, Variable};
use echolot_workspace::{MANIFEST, Parsed, Saved};

use super::Prepared;
use super::mcp::McpDraft;
use super::scripts::Scripts;
use crate::scope::Scope;

pub enum Target {
    Saved(String),
    Url(String),
}

/// What one send changes about its request. A header replaces those of its name.
#[derive(Default)]
pub struct Overrides {
    pub method: Option<String>,
    pub headers: Vec<Pair>,
    pub body: Option<String>,
}

/// A request with everything that it needs from the disk, so that nothing is read again after an approval.
#[derive(Clone)]
pub(crate) struct Draft {
    /// `None` for an unsaved request.
    pub path: Option<String>,
    pub file: Option<String>,
    pub request: Request,
    pub folders: Vec<Arc<Parsed<Folder>>>,
    pub scripts: Scripts,
    /// The auth that applies, and the file that says so.
    pub auth: (Auth, String),
    /// The headers that an agent typed. Their values are no secret from it.
    pub agents_headers: Vec<Pair>,
    pub mcp: Option<McpDraft>,
    /// Set in a run that a person approved.
    pub shown: Option<Shown>,
    /// An import made it from a spec, and nobody has edited it since.
    pub is_untouched_import: bool,
}

/// A run's request as its question showed it.
#[derive(Clone)]
pub(crate) enum Shown {
    Exactly(Box<Prepared>),
    /// With values that the run had yet to capture, or that a script may change.
    InOutline,
}

impl Draft {
    pub fn new(scope: &Scope, target: &Target, overrides: Overrides, by_person: bool) -> Result<Self> {
        scope.open_keyring();
        let mut draft = match target {
            Target::Saved(path) => Self::saved(scope, &scope.workspace.request(path)?)?,
            Target::Url(url) => Self::unsaved(scope, url, overrides.body.is_some())?,
        };
        let request = &mut draft.request;
        if let Some(method) = overrides.method {
            if draft.mcp.is_some() {
                return Err(Error::usage("An MCP request has no HTTP method.")
                    .hint("Leave the method out. A body replaces its arguments."));
            }
            request.method = method.trim().to_uppercase();
        }
        let is_replaced = |name: &str| overrides.headers.iter().any(|new| new.name.trim().eq_ignore_ascii_case(name));
        request.headers.retain(|header| !is_replaced(&header.name));
        request.headers.extend(overrides.headers.iter().cloned());
        if let Some(text) = overrides.body {
            request.body = Some(Body::infer(text, &request.headers, request.body.as_ref()));
            request.upload = None;
            request.has_example_body = Some(false);
        }
        if !by_person {
            draft.agents_headers = overrides.headers;
        }
        Ok(draft)
    }

    /// For sending: what an import made up in it is marked as an example.
    pub fn saved(scope: &Scope, saved: &Saved) -> Result<Self> {
        let mut draft = Self::for_inspection(scope, saved)?;
        let Some(provenance) = Provenance::of(&scope.workspace.root, saved)? else { return Ok(draft) };
        draft.is_untouched_import = !provenance.is_edited;
        draft.request.has_example_body.get_or_insert(provenance.has_example_body);
        for variable in draft.request.variables.iter_mut().filter(|it| provenance.example_values.contains(&it.name)) {
            variable.example = Some(std::mem::take(&mut variable.value));
        }
        Ok(draft)
    }

    /// As its files have it. This is cheaper than [`Self::saved`], for going through a whole workspace.
    pub fn for_inspection(scope: &Scope, saved: &Saved) -> Result<Self> {
        let request = saved.usable()?.clone();
        let mcp =
            request.mcp.as_ref().map(|call| McpDraft::saved(scope, &call.server, call.subject.clone())).transpose()?;
        let auth = match &request.auth {
            // What a folder hands down is meant for the workspace's API, and an MCP server is often someone else's.
            Auth::Inherit if mcp.is_some() => (Auth::None, String::new()),
            Auth::Inherit => inherited_auth(scope, &saved.folders),
            own => (own.clone(), saved.file.clone()),
        };
        Ok(Self {
            path: Some(saved.path.clone()),
            file: Some(saved.file.clone()),
            request,
            folders: saved.folders.clone(),
            scripts: Scripts::read(&scope.workspace.root, &saved.scripts)?,
            auth,
            agents_headers: Vec::new(),
            mcp,
            shown: None,
            is_untouched_import: false,
        })
    }

    /// A call that no request's file describes, without arguments so far.
    pub fn of_call(mcp: McpDraft) -> Self {
        Self { mcp: Some(mcp), ..Self::without_file(Request { kind: Kind::Mcp, ..Request::default() }) }
    }

    /// It has no folders, scripts or auth.
    pub fn without_file(request: Request) -> Self {
        Self {
            path: None,
            file: None,
            request,
            folders: Vec::new(),
            scripts: Scripts::default(),
            auth: (Auth::None, String::new()),
            agents_headers: Vec::new(),
            mcp: None,
            shown: None,
            is_untouched_import: false,
        }
    }

    /// A bare URL gets the workspace's auth only at an origin where a saved request sends that auth too.
    fn unsaved(scope: &Scope, url: &str, has_body: bool) -> Result<Self> {
        let folders = scope.workspace.folders_to("");
        folders.iter().try_for_each(|folder| folder.usable().map(drop))?;
        let method = if has_body { "POST" } else { "GET" }.to_owned();
        let request = Request { method, url: url.trim().to_owned(), ..Request::default() };
        let shared = inherited_auth(scope, &folders);
        let mut draft = Self { folders, ..Self::without_file(request) };
        if shared.0 != Auth::None {
            let (origin, as_saved) = (draft.origin(scope), scope.without_call());
            let sends_it_there = |other: Self| other.auth == shared && other.origin(&as_saved) == origin;
            let is_such = |saved: &Saved| Self::for_inspection(scope, saved).is_ok_and(sends_it_there);
            if origin.is_some() && scope.workspace.any_request(is_such) {
                draft.auth = shared;
            }
        }
        Ok(draft)
    }

    /// The name of the imported collection that it is in.
    pub fn collection(&self) -> Option<&str> {
        self.folders.iter().rev().find_map(|folder| folder.value.collection.as_deref())
    }

    /// The required variables of the request and its folders whose files give them no value.
    pub fn awaited_variables(&self) -> impl Iterator<Item = &Variable> {
        let of_folders = self.folders.iter().rev().flat_map(|folder| &folder.value.variables);
        self.request.variables.iter().chain(of_folders).filter(|variable| variable.awaits_value())
    }

    pub fn awaits(&self, name: &str) -> bool {
        self.awaited_variables().any(|variable| variable.name == name)
    }

    /// The request before scripts changed it.
    pub fn as_written(&self) -> &Request {
        self.scripts.written.as_deref().unwrap_or(&self.request)
    }

    /// A request is never sent without a part that it was written with.
    pub fn ensure_supported(&self) -> Result<()> {
        let what = match (&self.request.unsupported, &self.auth) {
            (Some(what), _) => what.clone(),
            (_, (Auth::Unsupported(kind), file)) => format!("Auth of type `{kind}` (in {file})"),
            (_, (Auth::Digest { .. }, _)) if self.mcp.is_some() => "Digest auth for an MCP server".to_owned(),
            _ => return Ok(()),
        };
        Err(unsupported(&what))
    }
}

fn unsupported(what: &str) -> Error {
    Error::new(Code::Unsupported, format!("{what} is not supported by this version of Echolot."))
        .hint("The request was not sent, since it would go out incomplete.")
}

fn inherited_auth(scope: &Scope, folders: &[Arc<Parsed<Folder>>]) -> (Auth, String) {
    let of_folders =
        folders.iter().rev().map(|folder| (&folder.value.auth, format!("{}/{}", folder.value.directory, Folder::FILE)));
    let mut nearest_first = of_folders.chain([(&scope.workspace.manifest.value.auth, MANIFEST.to_owned())]);
    nearest_first
        .find(|(auth, _)| **auth != Auth::Inherit)
        .map_or((Auth::None, String::new()), |(auth, file)| (auth.clone(), file))
}
