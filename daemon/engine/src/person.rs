//! What a person does from the command line. No policy applies.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use echolot_proto::run::{Run, RunStep, RunSummary};
use echolot_proto::send::{Exchange, Pair, SendRequest};
use echolot_proto::text::shell_word;
use echolot_proto::workspace::{Describe, Description, EnvironmentSummary, Init, Location, Validate, Validation};
use echolot_proto::{Caller, Code, Error, Result};
use echolot_workspace::model::{Environment, Kind, Variable};
use echolot_workspace::{Data, MANIFEST, Root, Workspace, edit, locate, names};
use tokio_util::sync::CancellationToken;

use crate::captures::{Captured, Captures};
use crate::gate::{Permit, Sender};
use crate::run::{Pace, Runner, Selection, dry_run};
use crate::scope::Scope;
use crate::send::{self, Draft, ExampleUse, Overrides, Target};
use crate::{Engine, blocking, lock, validate};

/// One control connection.
pub struct Person {
    pub engine: Arc<Engine>,
    pub caller: Arc<Caller>,
    /// Set when the connection ends.
    pub cancel: CancellationToken,
}

/// What a run and a dry run both start from.
struct RunPlan {
    scope: Scope,
    selection: Selection,
    pace: Pace,
    warnings: Vec<String>,
}

impl Person {
    pub fn init(&self, init: Init) -> Result<Description> {
        let folder = self.folder_for_new(init.folder, init.default_name);
        Ok(describe(&Workspace::load(edit::init(&folder, init.files)?)))
    }

    /// Where a new workspace goes.
    pub(crate) fn folder_for_new(&self, named: Location, default_name: Option<String>) -> PathBuf {
        match (named, default_name) {
            (Some(folder), _) => self.caller.resolve(folder),
            (None, Some(name)) => self.caller.resolve(format!("{name}.echolot")),
            (None, None) if self.caller.directory.extension().is_some_and(|end| end == "echolot") => {
                self.caller.directory.clone()
            }
            (None, None) => {
                let project = self.caller.directory.file_name().map_or("api".into(), |name| name.to_string_lossy());
                self.caller.resolve(format!("{project}.echolot"))
            }
        }
    }

    pub fn describe(&self, wanted: &Describe) -> Result<Description> {
        let scope = self.scope(self.load(&wanted.workspace)?, wanted.environment.as_deref(), &[])?;
        Ok(blocking(|| describe(&scope.workspace)))
    }

    pub fn validate(&self, wanted: &Validate) -> Result<Validation> {
        let scope = Scope::new(&self.engine, self.load(&wanted.workspace)?, self.caller.clone(), None);
        blocking(|| validate::validate(&self.engine, &scope))
    }

    /// Returns the response's body as it came, or in UTF-8 for `as_text`.
    pub async fn send(&self, order: SendRequest) -> Result<(Exchange, Box<dyn Read + Send>)> {
        let (workspace, target) = self.find_target(&order)?;
        let mut scope = self.scope(workspace, order.environment.as_deref(), &order.variables)?;
        scope.reviews.waive(&self.engine, order.trust)?;
        scope.examples = ExampleUse::on_command_line(order.examples);
        scope.enforces_spec = true;
        let overrides = Overrides { method: order.method, headers: order.headers, body: order.body };
        let open = scope.open.clone();
        let mut slips = Vec::new();
        let sent = async {
            let draft = Draft::new(&scope, &target, overrides, true)?;
            slips = scope.typo_warnings(&order.variables, &[&draft]);
            scope.note_unused(&[&draft]);
            let kept = &open.persons_captures;
            let sent = send::send(&self.engine, Sender::Person(&self.cancel), &mut scope, &draft, kept).await;
            send::mark_outdated(&scope, &draft, &sent, kept);
            sent
        };
        let mut sent = sent.await.map_err(|error| scope.redact_error(with_slips(error, &slips)))?;
        sent.exchange.warnings.extend(slips);
        if order.save_captures {
            sent.exchange.warnings.extend(self.save(&scope, &sent.captured));
        }
        Ok((sent.exchange, if order.as_text { sent.body.reader() } else { sent.body.body.reader() }))
    }

    pub async fn run<Reported: Future<Output = ()>>(
        &self,
        order: Run,
        report: impl FnMut(RunStep) -> Reported,
    ) -> Result<RunSummary> {
        let RunPlan { scope, selection, pace, mut warnings } = blocking(|| self.plan_run(&order))?;
        let kept = Mutex::<Captures>::default();
        let mut runner =
            Runner { engine: &self.engine, sender: Sender::Person(&self.cancel), scope, kept: &kept, pace };
        let mut summary = runner.run(selection, report).await?;
        let captured: Vec<_> = lock(&kept).all().cloned().collect();
        lock(&runner.scope.open.persons_captures).keep(&captured);
        if order.save_captures {
            warnings.extend(self.save(&runner.scope, &captured));
        }
        summary.warnings.extend(warnings);
        Ok(summary)
    }

    pub async fn dry_run<Reported: Future<Output = ()>>(
        &self,
        order: Run,
        report: impl FnMut(RunStep) -> Reported,
    ) -> Result<RunSummary> {
        let RunPlan { scope, selection, pace, warnings } = blocking(|| self.plan_run(&order))?;
        let mut summary = dry_run(&scope, &selection, &pace, report).await;
        summary.warnings.extend(warnings);
        Ok(summary)
    }

    fn plan_run(&self, order: &Run) -> Result<RunPlan> {
        let workspace = self.load(&order.workspace).map_err(|error| self.suggest_folder(error, &order.workspace))?;
        let mut scope = self.scope(workspace, order.environment.as_deref(), &order.variables)?;
        scope.reviews.waive(&self.engine, order.trust)?;
        scope.examples = ExampleUse::on_command_line(order.examples);
        scope.enforces_spec = true;
        let data = order.data.as_ref().map(|file| Data::read(&self.caller.resolve(file))).transpose()?;
        let Data { rows, values, mut warnings } = data.unwrap_or_default();
        let selection = Selection::of(&scope, &order.paths)?;
        let drafts = selection.sendable();
        let columns = rows.iter().flatten().map(|cell| cell.name.as_str()).collect();
        scope.ensure_columns_match_in_case(&columns, &drafts)?;
        warnings.extend(scope.check_columns_are_used(&columns, &drafts)?);
        warnings.extend(scope.typo_warnings(&order.variables, &drafts));
        warnings.extend(rows.first().map(|row| scope.typo_warnings(row, &drafts)).unwrap_or_default());
        scope.note_unused(&drafts);
        selection.ensure_examples_go_to_one_origin(&scope)?;
        let iterations = order.iterations.unwrap_or(rows.len() as u32).max(1);
        if order.concurrency > 1 && iterations == 1 {
            warnings.push("--concurrency runs iterations side by side, and this run had one. Add -n or --data.".into());
        }
        let concurrency = order.concurrency.clamp(1, iterations);
        let pace = Pace { bail: order.bail, rows, values, iterations, concurrency, retries: order.retries };
        Ok(RunPlan { scope, selection, pace, warnings })
    }

    /// `run` takes a workspace where `send` takes a request, which is easy to mix up.
    fn suggest_folder(&self, error: Error, named: &Location) -> Error {
        let Some(path) = named.as_ref().map(|path| path.to_string_lossy().into_owned()) else { return error };
        let selected = self.load(&None).and_then(|workspace| workspace.select(std::slice::from_ref(&path)));
        if error.code != Code::NoWorkspace || selected.is_err() {
            return error;
        }
        error.hint(format!(
            "The argument names a workspace. To run a part of one, write --folder {}.",
            shell_word(&path)
        ))
    }

    pub(crate) fn permit(&self) -> Permit {
        Permit::for_person(self.cancel.clone())
    }

    pub(crate) fn load(&self, location: &Location) -> Result<Workspace> {
        self.engine.load(locate(location.as_deref(), &self.caller)?)
    }

    pub(crate) fn scope(&self, workspace: Workspace, environment: Option<&str>, variables: &[Pair]) -> Result<Scope> {
        let slug =
            environment.map(|wanted| workspace.environment(wanted).map(|found| found.slug.clone())).transpose()?;
        let mut scope = Scope::new(&self.engine, workspace, self.caller.clone(), slug).enter(None)?;
        let captures = lock(&scope.open.persons_captures).clone();
        scope.captures = captures;
        scope.cookies = scope.open.persons_cookies.clone();
        scope.supply(variables, true);
        Ok(scope)
    }

    fn find_target(&self, order: &SendRequest) -> Result<(Workspace, Target)> {
        let target = order.target.trim();
        if target.contains("://") || target.starts_with("{{") {
            let workspace = match self.load(&order.workspace) {
                Err(error)
                    if error.code == Code::NoWorkspace && order.workspace.is_none() && order.environment.is_none() =>
                {
                    Workspace::empty()
                }
                loaded => loaded?,
            };
            return Ok((workspace, Target::Url(target.to_owned())));
        }
        // A file, as the shell completes it, says itself which workspace it is in.
        let file = self.caller.resolve(target);
        let folder = file.ancestors().find(|folder| folder.join(MANIFEST).is_file());
        if let Some(folder) = folder.filter(|_| Kind::of_file(target).is_some() && file.is_file()) {
            let path = file.strip_prefix(folder).unwrap_or(&file).to_string_lossy().into_owned();
            return Ok((self.engine.load(Root::at(folder)?)?, Target::Saved(path)));
        }
        let looks_like_host =
            target.split('/').next().is_some_and(|first| first.contains([':', '.']) && !first.ends_with(".toml"));
        let found = self.load(&order.workspace).and_then(|workspace| workspace.request(target).map(|_| workspace));
        match found {
            Err(error) if looks_like_host => {
                Err(error.hint(format!("A URL starts with its scheme, as in https://{target}.")))
            }
            found => Ok((found?, Target::Saved(target.to_owned()))),
        }
    }

    /// Returns a warning for each value that was not saved.
    fn save(&self, scope: &Scope, captured: &[Captured]) -> Vec<String> {
        let save = |captured: &Captured| {
            let (name, environment) = (&captured.variable, captured.environment.as_deref());
            // Scripts keep working state in variables, which has no place in a file.
            if captured.scripted.is_some() || captured.outdated_by.is_some() {
                return None;
            }
            if captured.secret {
                return Some(format!("`{name}` was not saved: it is a secret, and no secret is written to a file."));
            }
            let change = edit::save_variable(&scope.workspace.root, environment, name, captured.text.as_deref()?);
            let written = change.and_then(|change| self.permit().write(&change));
            written.err().map(|cause| format!("`{name}` was not saved. {cause}"))
        };
        captured.iter().filter_map(save).collect()
    }
}

/// A mistyped variable may be why it failed.
pub(crate) fn with_slips(error: Error, slips: &[String]) -> Error {
    let hints: Vec<_> = slips.iter().chain(&error.hint).map(String::as_str).collect();
    Error { hint: (!hints.is_empty()).then(|| hints.join(" ")), ..error }
}

fn describe(workspace: &Workspace) -> Description {
    let tree = workspace.tree();
    let of_folders = tree.folders.iter().flat_map(|folder| &folder.value.variables);
    let of_requests = tree.requests.iter().flat_map(|saved| &saved.request.value.variables);
    let everywhere: Vec<_> = workspace.manifest.value.variables.iter().chain(of_folders).chain(of_requests).collect();
    let mut keys: BTreeSet<_> =
        everywhere.iter().filter(|it| it.secret).map(|it| Variable::secret_key(&it.name, None)).collect();
    for environment in workspace.environments.iter().map(|parsed| &parsed.value) {
        for secret in everywhere.iter().copied().chain(&environment.variables).filter(|variable| variable.secret) {
            keys.extend([None, Some(environment.slug.as_str())].map(|slug| Variable::secret_key(&secret.name, slug)));
        }
    }
    let name = workspace.name();
    let summary =
        |it: &Environment| EnvironmentSummary { slug: it.slug.clone(), name: it.name.clone(), protected: it.protected };
    Description {
        slug: names::slug(&name),
        name,
        path: workspace.root.path().to_owned(),
        secret_variables: keys.into_iter().collect(),
        environments: workspace.environments.iter().map(|parsed| summary(&parsed.value)).collect(),
    }
}
