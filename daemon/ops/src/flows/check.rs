//! Reads all that a flow uses before it starts, and says what is missing.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

use echolot_flow::{BlockCallee, Flow, FlowDependency, FlowLibrary};
use echolot_pipeline::Plugin;
use echolot_proto::flow::CheckedFlow;
use echolot_proto::policy::Toolset;
use echolot_proto::text::count;
use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_proto::{Code, Error, Result};
use echolot_request::{Draft, Scope};
use echolot_workspace::names::did_you_mean;
use serde_json::{Map, Value};

use crate::capabilities::request::{find_request, id_of};
use crate::capabilities::{catalogue_of, plugin_capabilities};
use crate::catalogue::builtin::Builtin;
use crate::catalogue::{CapabilitySource, Catalogue};
use crate::context::Context;

const MAX_PROBLEMS_IN_ERROR: usize = 20;

pub struct CheckedLibrary {
    pub library: FlowLibrary,
    /// By the name that a block has for each.
    pub drafts: HashMap<String, Draft>,
    pub tools: HashMap<String, FlowTool>,
    diagnostics: Vec<Diagnostic>,
    workspace: PathBuf,
}

/// What a `tool` block calls.
pub enum FlowTool {
    Own(String),
    Builtin(Builtin),
    Request(Box<Draft>),
    Plugin(Box<Plugin>, String),
}

struct Finder<'a> {
    context: &'a Context,
    scope: &'a Scope,
    toolsets: &'a [Toolset],
    catalogue: OnceCell<Catalogue>,
}

impl CheckedLibrary {
    pub fn of(flow: Flow, context: &Context, scope: &Scope, toolsets: &[Toolset]) -> Self {
        let library = FlowLibrary::of(flow, &scope.workspace);
        let finder = Finder { context, scope, toolsets, catalogue: OnceCell::new() };
        let (mut drafts, mut tools, mut diagnostics) = (HashMap::new(), HashMap::new(), library.diagnostics.clone());
        for flow in &library.flows {
            diagnostics.extend(flow.check_uses(|used| match used {
                FlowDependency::Request { path, variables, .. } => {
                    finder.doubt(found(&mut drafts, path, || finder.draft(path))?, &variables)
                }
                FlowDependency::Capability { id, arguments, is_fed, .. } => {
                    match found(&mut tools, id, || finder.tool(id))? {
                        FlowTool::Request(draft) => finder.doubt(draft, &arguments),
                        FlowTool::Builtin(builtin) if !is_fed => builtin.check_names(&arguments).map(|()| None),
                        FlowTool::Plugin(plugin, _) if !is_fed => Ok(doubt_of_plugin(plugin, id, &arguments)),
                        _ => Ok(None),
                    }
                }
                FlowDependency::File { path, is_fixed: true } => scope.workspace.output_file(&path).map(|_| None),
                FlowDependency::File { .. } | FlowDependency::Flow(_) => Ok(None),
            }));
        }
        diagnostics.sort_by_key(|it| (it.file != library.main().file, it.file.clone(), it.line));
        let redactor = scope.known_redactor();
        diagnostics.iter_mut().for_each(|it| it.message = redactor.text(&it.message));
        Self { library, drafts, tools, diagnostics, workspace: scope.workspace.root.path().to_owned() }
    }

    /// `None` for a tool that is no saved request.
    pub fn draft_of(&self, callee: BlockCallee) -> Option<&Draft> {
        match callee {
            BlockCallee::Request(path) => self.drafts.get(path),
            BlockCallee::Capability(id) => match self.tools.get(id)? {
                FlowTool::Request(draft) => Some(draft),
                _ => None,
            },
        }
    }

    fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
    }

    pub fn usable(self) -> Result<Self> {
        let found = self.errors().count();
        if found == 0 {
            return Ok(self);
        }
        let lines: String = self
            .errors()
            .take(MAX_PROBLEMS_IN_ERROR)
            .map(|it| format!("\n  {}: {} {}", it.position(), it.message, it.remedy))
            .collect();
        let message = format!("The flow has {}, so nothing was sent.{lines}", count(found, "error"));
        Err(Error::new(Code::InvalidFile, message).hint("Mend the flow, and try again."))
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.diagnostics
            .iter()
            .take(MAX_PROBLEMS_IN_ERROR)
            .map(|it| format!("{}: {} {}", it.position(), it.message, it.remedy))
    }

    pub fn report(self) -> CheckedFlow {
        let (ok, main) = (self.errors().next().is_none(), self.library.main());
        CheckedFlow {
            ok,
            workspace: self.workspace,
            file: main.file.clone(),
            graph: main.definition.clone(),
            diagnostics: self.diagnostics,
        }
    }
}

fn found<'a, T>(all: &'a mut HashMap<String, T>, name: &str, find: impl FnOnce() -> Result<T>) -> Result<&'a T> {
    Ok(match all.entry(name.to_owned()) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(place) => place.insert(find()?),
    })
}

/// Only a doubt, since the plugin's list may be out of date.
fn doubt_of_plugin(plugin: &Plugin, id: &str, given: &Map<String, Value>) -> Option<Error> {
    let listed = plugin_capabilities(plugin);
    let schema = &listed.iter().find(|it| it.id == id)?.definition["inputSchema"];
    let known = schema["properties"].as_object()?;
    let all = || format!("It takes: {}.", known.keys().cloned().collect::<Vec<_>>().join(", "));
    let is_open = schema["additionalProperties"] == true || schema["additionalProperties"].is_object();
    if let Some(name) = given.keys().find(|name| !is_open && !known.contains_key(*name)) {
        let hint = did_you_mean(name, known.keys()).unwrap_or_else(all);
        return Some(Error::usage(format!("`{id}` has no argument `{name}`.")).hint(hint));
    }
    let missing =
        schema["required"].as_array()?.iter().filter_map(Value::as_str).find(|it| !given.contains_key(*it))?;
    Some(Error::usage(format!("`{id}` needs the argument `{missing}`.")).hint(all()))
}

impl Finder<'_> {
    /// A variable that the request does not use leaves it to go out with a default. Scripts may read any.
    fn doubt(&self, draft: &Draft, given: &Map<String, Value>) -> Result<Option<Error>> {
        let is_knowable = !given.is_empty() && draft.scripts.is_empty();
        let Some(used) = is_knowable.then(|| draft.sketch(self.scope)).flatten().map(|it| it.variables) else {
            return Ok(None);
        };
        let Some(name) = given.keys().find(|name| !used.contains(*name)) else { return Ok(None) };
        let error = Error::usage(format!("`{}` uses no variable `{name}`.", draft.path.as_deref().unwrap_or_default()));
        let all = format!("Give only variables that it uses: {}.", used.iter().cloned().collect::<Vec<_>>().join(", "));
        // A capture or an environment would choose what is changed.
        let lacks_required = draft.awaited_variables().any(|variable| !given.contains_key(&variable.name));
        match did_you_mean(name, used.iter().filter(|name| !given.contains_key(*name))) {
            Some(suggestion) => Err(error.hint(suggestion)),
            None if ["variables", "body", "headers", "query"].contains(&name.as_str()) => Err(error.hint(all)),
            None if !draft.request.only_reads() && lacks_required => Err(error.hint(all)),
            None => Ok(Some(error.hint(all))),
        }
    }

    fn draft(&self, path: &str) -> Result<Draft> {
        let workspace = &self.scope.workspace;
        Draft::saved(&self.scope.workspace, &find_request(workspace, path).map_or_else(|| workspace.request(path), Ok)?)
    }

    /// A step may name any saved request, and a plugin's tool that has not been listed yet.
    fn tool(&self, id: &str) -> Result<FlowTool> {
        if let Some(builtin) = Builtin::ALL.into_iter().find(|builtin| builtin.id() == id) {
            return Ok(FlowTool::Builtin(builtin));
        }
        if find_request(&self.scope.workspace, id).is_some() {
            return self.draft(id).map(|draft| FlowTool::Request(draft.into()));
        }
        let plugin = |server: &str, tool: &str| {
            let plugin =
                Plugin::named(&self.context.open_workspace(self.scope).servers, &self.scope.workspace, server)?;
            let (id, listed) = (format!("{server}.{tool}"), plugin_capabilities(&plugin));
            match did_you_mean(&id, listed.iter().map(|it| &it.id)).filter(|_| listed.iter().all(|it| it.id != id)) {
                Some(suggestion) => {
                    Err(Error::usage(format!("The plugin `{server}` lists no tool `{tool}`.")).hint(suggestion))
                }
                None => Ok(FlowTool::Plugin(plugin.into(), tool.to_owned())),
            }
        };
        if let Some((server, tool)) =
            id.split_once('.').filter(|(server, _)| self.scope.workspace.server(server).is_ok())
        {
            return plugin(server, tool);
        }
        let catalogue = self.catalogue.get_or_init(|| {
            catalogue_of(self.context.toolbox, &self.context.open_workspace(self.scope), &self.scope.workspace)
        });
        let found = catalogue.find(id, self.toolsets).map_err(|error| self.suggest_request(id, error))?;
        match &found.source {
            CapabilitySource::Own(_) if self.context.toolbox.serves_flows(&found.name) => {
                Ok(FlowTool::Own(found.name.clone()))
            }
            CapabilitySource::Own(_) => {
                Err(Error::usage(format!("A flow cannot call `{id}`.")).hint("To call a flow, name it as flow.<slug>."))
            }
            CapabilitySource::Flow(_) => {
                Err(Error::usage(format!("`{id}` is a flow's tool.")).hint(format!("Name it as {}.", found.id)))
            }
            CapabilitySource::Builtin(builtin) => Ok(FlowTool::Builtin(*builtin)),
            CapabilitySource::Request(path) => self.draft(path).map(|draft| FlowTool::Request(draft.into())),
            CapabilitySource::Plugin { server, tool } => plugin(server, tool),
        }
    }

    fn suggest_request(&self, id: &str, error: Error) -> Error {
        let ids = self.scope.workspace.tree().requests.into_iter().map(|saved| id_of(&saved.path));
        Error { hint: did_you_mean(id, ids).or(error.hint), ..error }
    }
}

/// What `validate` finds in `flows/`.
pub fn flow_diagnostics(context: &Context, scope: &Scope) -> Vec<Diagnostic> {
    let workspace = &scope.workspace;
    let of_file = |severity, file, Error { message, hint, .. }| Diagnostic {
        severity,
        file,
        line: None,
        message,
        remedy: hint.unwrap_or_default(),
    };
    let passed_over =
        || Error::usage("This file is not read as a flow.").hint("End its name in .flow.toml or .flow.js.");
    let misnamed = workspace.misnamed_flows().into_iter().map(|file| of_file(Severity::Warning, file, passed_over()));
    let mut found: Vec<_> = misnamed.collect();
    for file in workspace.flow_files() {
        match workspace.flow_file(&file.slug).and_then(|_| Flow::load(workspace, &file)) {
            Ok(flow) => found.extend(CheckedLibrary::of(flow, context, scope, Toolset::ALL).diagnostics),
            Err(error) => found.push(of_file(Severity::Error, file.file(), error)),
        }
    }
    found
}
