//! Everything that can be found wrong with a workspace without sending anything.

mod specs;

use std::collections::HashSet;

use echolot_common::blocking;
use echolot_pipeline::plugin_diagnostics;
use echolot_proto::workspace::{Diagnostic, Severity, Validate, Validation};
use echolot_proto::{Error, Result};
use echolot_redact::names::{holds_credential, is_credential_header, is_reference};
use echolot_request::{Draft, Scope, assigned_names, read_script, script_files};
use echolot_script::{Script, UnsupportedFeature};
use echolot_workspace::model::{Auth, Environment, Folder, Proxy, Variable};
use echolot_workspace::template::{Renderer, Syntax, variable_names};
use echolot_workspace::{MANIFEST, SavedRequest, names};

use crate::context::Context;
use crate::flows::check::flow_diagnostics;
use crate::requests::graphql::{graphql_problems, saved_schema};
use crate::requests::static_errors::static_errors;

pub fn validate(context: &Context, wanted: &Validate) -> Result<Validation> {
    let workspace = context.load(&wanted.workspace)?;
    // A manifest that cannot be used is one of the findings, so no environment is entered.
    let scope = context.engine.scope(workspace, &context.caller, context.actor.kind(), None);
    blocking(|| validate_scope(context, &scope))
}

fn validate_scope(context: &Context, scope: &Scope) -> Result<Validation> {
    let workspace = &scope.workspace;
    let tree = workspace.tree();
    let manifest = &workspace.manifest.value;
    let environments = || workspace.environments.iter().map(|parsed| &parsed.value);
    let declared =
        manifest.variables.iter().chain(environments().flat_map(|it| &it.variables)).map(|it| it.name.as_str());
    let captured = tree.requests.iter().flat_map(|saved| &saved.request.value.captures).map(|it| it.variable.as_str());
    let (mut scripts, mut unreadable) = (Vec::new(), Vec::new());
    for file in script_files(&tree) {
        read_script(&workspace.root, file).map_or_else(|error| unreadable.push((file, error)), |it| scripts.push(it));
    }
    let shared = declared.chain(captured).chain(scripts.iter().flat_map(assigned_names)).collect();
    let mut review = Validator { scope, shared, found: workspace.diagnostics() };
    unreadable.into_iter().for_each(|(file, error)| review.add(Severity::Error, file, None, error));
    review.scripts(&scripts)?;
    review.found.extend(tree.diagnostics.iter().cloned());

    review.auth(MANIFEST, &manifest.auth);
    let of_proxy = if let Proxy::Manual { password, .. } = &manifest.proxy { Some(password) } else { None };
    for secret in
        manifest.certificates.iter().map(|entry| &entry.passphrase).chain(of_proxy).filter(|it| !it.contains("{{"))
    {
        review.credential(MANIFEST, secret);
    }
    review.cycles(MANIFEST, scope, &manifest.variables);
    for scope in scope.in_each_environment() {
        if let Some(environment) = &scope.environment {
            review.cycles(&Environment::file_of(&environment.slug), &scope, &environment.variables);
        }
    }
    for folder in tree.folders.iter().map(|parsed| &parsed.value) {
        review.auth(&format!("{}/{}", folder.directory, Folder::FILE), &folder.auth);
    }
    tree.requests.iter().for_each(|saved| review.request(saved));
    review.specs(&tree);

    review.found.extend(flow_diagnostics(context, scope));
    review.found.extend(plugin_diagnostics(scope));

    let redactor = scope.redactor(&[])?;
    let mut diagnostics = review.found;
    diagnostics.sort_by(|a, b| (&a.file, a.line, &a.message).cmp(&(&b.file, b.line, &b.message)));
    diagnostics.dedup();
    diagnostics.iter_mut().for_each(|diagnostic| diagnostic.message = redactor.text(&diagnostic.message));
    Ok(Validation {
        ok: diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error),
        name: workspace.name(),
        path: workspace.root.path().to_owned(),
        requests: tree.requests.len(),
        environments: workspace.environments.len(),
        diagnostics,
    })
}

struct Validator<'a> {
    scope: &'a Scope,
    /// The variables that some environment, capture or script gives to every request.
    shared: HashSet<&'a str>,
    found: Vec<Diagnostic>,
}

impl Validator<'_> {
    fn request(&mut self, saved: &SavedRequest) {
        self.found.extend(saved.request.diagnostics.iter().cloned());
        if let Some(Err(error)) = saved.request.value.mcp.as_ref().map(|call| self.scope.workspace.server(&call.server))
        {
            self.add(Severity::Error, &saved.file, self.scope.workspace.line_of(&saved.file, "server"), error);
        }
        let Ok(draft) = Draft::for_inspection(&self.scope.workspace, saved) else { return };
        let (file, request) = (saved.file.as_str(), &draft.request);
        self.auth(file, &request.auth);
        self.graphql(file, &draft);
        for header in request.headers.iter().filter(|it| {
            is_credential_header(&it.name) && holds_credential(&it.name, &it.value) && !it.value.contains("{{")
        }) {
            self.credential(file, &header.value);
        }
        for (line, error) in static_errors(request) {
            self.add(Severity::Error, file, line.or_else(|| self.scope.workspace.line_of(file, "url")), error);
        }
        let variables = self.scope.variables(Some(&draft));
        let expected = request.assertions.iter().filter_map(|assertion| assertion.expected.as_deref());
        let of_auth = draft.auth.fields().into_iter().map(|(_, template)| (draft.auth_file.as_str(), template));
        for (file, template) in request.templates().chain(expected).map(|template| (file, template)).chain(of_auth) {
            let line = |text| self.scope.workspace.line_of(file, text);
            if let Err(error) = Renderer::lenient(&variables).render(template, Syntax::Text) {
                self.add(Severity::Error, file, template.lines().next().and_then(line), error);
                continue;
            }
            for name in variable_names(template).unwrap_or_default() {
                if variables.get(name).is_none() && !self.shared.contains(name) {
                    let remedy = names::did_you_mean(name, variables.names().chain(self.shared.iter().copied()))
                        .unwrap_or_else(|| "Define it under [[variables]], or give it with each call.".into());
                    let problem = Error::usage(format!("Nothing defines the variable `{name}`.")).hint(remedy);
                    self.add(
                        Severity::Warning,
                        file,
                        self.scope.workspace.line_of(file, &format!("{name}}}}}")),
                        problem,
                    );
                }
            }
        }
    }

    fn scripts(&mut self, scripts: &[Script]) -> Result<()> {
        let stops = echolot_script::check(scripts).map_err(|cause| Error::io("check the scripts", cause))?;
        for (script, stop) in scripts.iter().zip(stops).filter_map(|(script, stop)| Some((script, stop?))) {
            let column = stop.at.as_ref().map(|at| format!(", at column {}", at.column)).unwrap_or_default();
            let problem = Error::usage(format!("{stop}{column}.")).hint("Mend the script.");
            self.add(Severity::Error, &script.file, stop.at.map(|at| at.line as usize), problem);
        }
        for script in scripts {
            for UnsupportedFeature { name, line } in echolot_script::lacks(&script.source) {
                let problem = Error::usage(format!("`{name}` is not available to scripts."))
                    .hint("The script stops where it uses that. Write that part without it.");
                self.add(Severity::Warning, &script.file, Some(line), problem);
            }
        }
        Ok(())
    }

    fn graphql(&mut self, file: &str, draft: &Draft) {
        let Some(saved) = &draft.request.graphql else { return };
        let found = saved_schema(self.scope, draft).and_then(|it| graphql_problems(self.scope, draft, it.as_ref()));
        for problem in
            found.inspect_err(|error| self.add(Severity::Error, file, None, error.clone())).unwrap_or_default()
        {
            let place = if problem.line.is_some() { &saved.query_file } else { file };
            let error = Error::usage(format!("GraphQL: {}.", problem.message.trim_end_matches('.')));
            // A warning, since the schema may be the one that is out of date.
            self.add(
                Severity::Warning,
                place,
                problem.line,
                error.hint("Correct the query or its variables, or update the schema."),
            );
        }
    }

    fn cycles(&mut self, file: &str, scope: &Scope, declared: &[Variable]) {
        let variables = scope.variables(None);
        for variable in declared {
            if let Err(error) = Renderer::lenient(&variables).render(&variable.value, Syntax::Text) {
                self.add(Severity::Error, file, scope.workspace.line_of(file, &variable.value), error);
            }
        }
    }

    fn auth(&mut self, file: &str, auth: &Auth) {
        self.credential(file, auth.credential().filter(|it| !it.contains("{{")).unwrap_or_default());
    }

    fn credential(&mut self, file: &str, value: &str) {
        if !is_reference(value) {
            let problem = Error::usage("A credential is written in this file.")
                .hint("Use a {{variable}} with `secret = true`, so that it stays out of Git.");
            self.add(Severity::Warning, file, self.scope.workspace.line_of(file, value), problem);
        }
    }

    fn add(&mut self, severity: Severity, file: &str, line: Option<usize>, problem: Error) {
        let (message, remedy) = (problem.message, problem.hint.unwrap_or_default());
        self.found.push(Diagnostic { severity, file: file.to_owned(), line, message, remedy });
    }
}
