//! Reads all that a flow uses before it starts, and says what is missing.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use echolot_flow::{BlockCallee, Flow, FlowDependency, FlowLibrary};
use echolot_proto::flow::CheckedFlow;
use echolot_proto::policy::Toolset;
use echolot_proto::text::count;
use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_proto::{Code, Error, Result};
use echolot_request::{BODY_ARGUMENT, Draft, Scope, takes_whole_body, with_body_argument};
use echolot_workspace::edit::output_file;
use echolot_workspace::{flow_file, flow_files, misnamed_flows};
use serde_json::{Map, Value};

use super::dependencies::{DependencyFinder, FlowTool, check_request_variables, plugin_argument_warning};
use crate::context::Context;

const MAX_PROBLEMS_IN_ERROR: usize = 20;

/// A flow with all that it calls, read ahead of its run, and what is wrong with any of that.
pub struct CheckedLibrary {
    pub library: FlowLibrary,
    /// The requests of `request` blocks, by the name that a block has for each.
    pub drafts: HashMap<String, Draft>,
    /// The callees of `tool` blocks, by the name that a block has for each.
    pub tools: HashMap<String, FlowTool>,
    /// The paths of the requests that a block gives a whole body. A `body` that only a wire brings is none.
    given_bodies: HashSet<String>,
    diagnostics: Vec<Diagnostic>,
    workspace: PathBuf,
}

impl CheckedLibrary {
    /// Checks a flow against the tools that the context's actor may call.
    pub fn of(flow: Flow, context: &Context, scope: &Scope) -> Self {
        let toolsets = context.session.as_ref().map_or(Toolset::ALL, |session| &session.toolsets);
        let library = FlowLibrary::of(flow, &scope.workspace);
        let finder = DependencyFinder::new(context, scope, toolsets);
        let mut drafts = HashMap::new();
        let mut tools = HashMap::new();
        let mut given_bodies = HashSet::new();
        let mut diagnostics = library.diagnostics.clone();
        for flow in &library.flows {
            diagnostics.extend(
                flow.check_uses(|used| {
                    check_dependency(used, &finder, scope, &mut drafts, &mut tools, &mut given_bodies)
                }),
            );
        }

        let main_file = &library.main().file;
        diagnostics.sort_by_key(|diagnostic| (diagnostic.file != *main_file, diagnostic.file.clone(), diagnostic.line));
        let redactor = scope.known_redactor();
        for diagnostic in &mut diagnostics {
            diagnostic.message = redactor.text(&diagnostic.message);
        }
        Self { library, drafts, tools, given_bodies, diagnostics, workspace: scope.workspace.root.path().to_owned() }
    }

    /// Returns the saved request that a block calls, or `None` if it calls another kind of tool.
    pub fn draft_of(&self, callee: BlockCallee) -> Option<&Draft> {
        match callee {
            BlockCallee::Request(path) => self.drafts.get(path),
            BlockCallee::Capability(id) => match self.tools.get(id)? {
                FlowTool::Request(draft) => Some(draft),
                _ => None,
            },
        }
    }

    /// Returns the draft that a block with these variables sends, which takes its body from them if they have one.
    pub fn draft_for<'a>(&self, draft: &'a Draft, variables: &Map<String, Value>) -> Cow<'a, Draft> {
        let may_get_body = draft.path.as_ref().is_some_and(|path| self.given_bodies.contains(path));
        if may_get_body && variables.contains_key(BODY_ARGUMENT) {
            Cow::Owned(with_body_argument(draft))
        } else {
            Cow::Borrowed(draft)
        }
    }

    /// Fails with a list of the flow's errors, if it has any.
    pub fn usable(self) -> Result<Self> {
        let error_count = self.errors().count();
        if error_count == 0 {
            return Ok(self);
        }
        let mut message = format!("The flow has {}, so nothing was sent.", count(error_count, "error"));
        for error in self.errors().take(MAX_PROBLEMS_IN_ERROR) {
            message += &format!("\n  {}", describe(error));
        }
        Err(Error::new(Code::InvalidFile, message).hint("Mend the flow, and try again."))
    }

    /// Words the first diagnostics for a run's report. A usable flow has only warnings.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.diagnostics.iter().take(MAX_PROBLEMS_IN_ERROR).map(describe)
    }

    /// Returns the answer to a validation.
    pub fn report(self) -> CheckedFlow {
        let ok = self.errors().next().is_none();
        let main = self.library.main();
        CheckedFlow {
            ok,
            workspace: self.workspace,
            file: main.file.clone(),
            graph: main.definition.clone(),
            diagnostics: self.diagnostics,
        }
    }

    fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

/// Returns what `validate` finds in `flows/`.
pub fn flow_diagnostics(context: &Context, scope: &Scope) -> Vec<Diagnostic> {
    let workspace = &scope.workspace;
    let mut diagnostics = Vec::new();
    for file in misnamed_flows(workspace) {
        let problem = Error::usage("This file is not read as a flow.").hint("End its name in .flow.toml or .flow.js.");
        diagnostics.push(file_diagnostic(Severity::Warning, file, problem));
    }
    for file in flow_files(workspace) {
        match flow_file(workspace, &file.slug).and_then(|_| Flow::load(workspace, &file)) {
            Ok(flow) => diagnostics.extend(CheckedLibrary::of(flow, context, scope).diagnostics),
            Err(error) => diagnostics.push(file_diagnostic(Severity::Error, file.file(), error)),
        }
    }
    diagnostics
}

/// Reads one dependency into `drafts` or `tools`, and returns a warning about its use if there is one.
fn check_dependency(
    dependency: FlowDependency,
    finder: &DependencyFinder,
    scope: &Scope,
    drafts: &mut HashMap<String, Draft>,
    tools: &mut HashMap<String, FlowTool>,
    given_bodies: &mut HashSet<String>,
) -> Result<Option<Error>> {
    let mut check_request = |draft: &Draft, given: &Map<String, Value>| {
        if given.contains_key(BODY_ARGUMENT) && takes_whole_body(&draft.request) {
            given_bodies.extend(draft.path.clone());
            return check_request_variables(scope, &with_body_argument(draft), given);
        }
        check_request_variables(scope, draft, given)
    };
    match dependency {
        FlowDependency::Request { path, variables, .. } => {
            let draft = get_or_find(drafts, path, || finder.draft(path))?;
            check_request(draft, &variables)
        }
        FlowDependency::Capability { id, arguments, is_fed, .. } => match get_or_find(tools, id, || finder.tool(id))? {
            FlowTool::Request(draft) => check_request(draft, &arguments),
            FlowTool::Builtin(builtin) if !is_fed => builtin.check_names(&arguments).map(|()| None),
            FlowTool::Plugin(plugin, _) if !is_fed => Ok(plugin_argument_warning(plugin, id, &arguments)),
            _ => Ok(None),
        },
        FlowDependency::File { path, is_fixed: true } => output_file(&scope.workspace, &path).map(|_| None),
        FlowDependency::File { .. } | FlowDependency::Flow(_) => Ok(None),
    }
}

fn get_or_find<'a, T>(
    known: &'a mut HashMap<String, T>,
    name: &str,
    find: impl FnOnce() -> Result<T>,
) -> Result<&'a T> {
    match known.entry(name.to_owned()) {
        Entry::Occupied(entry) => Ok(entry.into_mut()),
        Entry::Vacant(entry) => Ok(entry.insert(find()?)),
    }
}

fn describe(diagnostic: &Diagnostic) -> String {
    format!("{}: {} {}", diagnostic.position(), diagnostic.message, diagnostic.remedy)
}

fn file_diagnostic(severity: Severity, file: String, problem: Error) -> Diagnostic {
    Diagnostic { severity, file, line: None, message: problem.message, remedy: problem.hint.unwrap_or_default() }
}
