//! Everything that can be found wrong with a workspace without sending anything.

mod specs;

use std::collections::HashSet;

use echolot_proto::workspace::{Diagnostic, Severity, Validation};
use echolot_proto::{Error, Result};
use echolot_query::{JsonPath, text};
use echolot_redact::names::{holds_credential, is_credential_header, is_reference};
use echolot_script::{Lack, Script};
use echolot_workspace::model::{Auth, CaptureSource, Comparison, Environment, Folder, Kind, Proxy, Request, Variable};
use echolot_workspace::template::{Renderer, Syntax, variable_names};
use echolot_workspace::{MANIFEST, Saved, names};
use serde_json::Value;

use crate::checks::is_type;
use crate::scope::Scope;
use crate::send::{Draft, origin_of, scripts};
use crate::{Engine, graphql};

pub(crate) fn validate(engine: &Engine, scope: &Scope) -> Result<Validation> {
    let workspace = &scope.workspace;
    let tree = workspace.tree();
    let manifest = &workspace.manifest.value;
    let environments = || workspace.environments.iter().map(|parsed| &parsed.value);
    let declared =
        manifest.variables.iter().chain(environments().flat_map(|it| &it.variables)).map(|it| it.name.as_str());
    let captured = tree.requests.iter().flat_map(|saved| &saved.request.value.captures).map(|it| it.variable.as_str());
    let (mut scripts, mut unreadable) = (Vec::new(), Vec::new());
    for file in scripts::all_files(&tree) {
        scripts::read(&workspace.root, file).map_or_else(|error| unreadable.push((file, error)), |it| scripts.push(it));
    }
    let shared = declared.chain(captured).chain(scripts.iter().flat_map(scripts::assigned_names)).collect();
    let mut review = Review { scope, shared, found: workspace.diagnostics() };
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

    review.found.extend(crate::flows::diagnostics(engine, scope));
    review.found.extend(crate::plugins::diagnostics(scope));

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

/// What is wrong with a request whatever its variables hold, with the line if it is known.
pub(crate) fn static_errors(request: &Request) -> Vec<(Option<usize>, Error)> {
    let json_path = |path: &Option<String>| JsonPath::parse(path.as_deref()?).err();
    let pattern = |pattern: &Option<String>| text::regex(pattern.as_deref().filter(|it| !it.contains("{{"))?).err();
    let of_assertions = request.assertions.iter().map(|assertion| {
        let of_pattern = || pattern(&assertion.expected).filter(|_| assertion.check == Comparison::Matches);
        let named_type =
            assertion.expected.as_deref().filter(|it| assertion.check == Comparison::IsType && !it.contains("{{"));
        let of_type = || is_type(&Value::Null, named_type?).err();
        (assertion.line, json_path(&assertion.path).or_else(of_pattern).or_else(of_type))
    });
    let of_captures = request.captures.iter().map(|capture| match capture.from {
        CaptureSource::Json => (capture.line, json_path(&capture.path)),
        CaptureSource::Body => (capture.line, pattern(&capture.path)),
        _ => (capture.line, None),
    });
    let is_no_address = matches!(request.kind, Kind::Http | Kind::Graphql)
        && !request.url.is_empty()
        && !request.url.contains("{{")
        && origin_of(&request.url).is_none();
    let of_url = is_no_address
        .then(|| Error::usage("`url` is not an HTTP address.").hint("Start it with https://, http:// or a variable."));
    of_assertions.chain(of_captures).chain([(None, of_url)]).filter_map(|(line, error)| Some((line, error?))).collect()
}

struct Review<'a> {
    scope: &'a Scope,
    /// The variables that some environment, capture or script gives to every request.
    shared: HashSet<&'a str>,
    found: Vec<Diagnostic>,
}

impl Review<'_> {
    fn request(&mut self, saved: &Saved) {
        self.found.extend(saved.request.diagnostics.iter().cloned());
        if let Some(Err(error)) = saved.request.value.mcp.as_ref().map(|call| self.scope.workspace.server(&call.server))
        {
            self.add(Severity::Error, &saved.file, self.scope.workspace.line_of(&saved.file, "server"), error);
        }
        let Ok(draft) = Draft::for_inspection(self.scope, saved) else { return };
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
        let of_auth = draft.auth.0.fields().into_iter().map(|(_, template)| (draft.auth.1.as_str(), template));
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
            for Lack { name, line } in echolot_script::lacks(&script.source) {
                let problem = Error::usage(format!("`{name}` is not available to scripts."))
                    .hint("The script stops where it uses that. Write that part without it.");
                self.add(Severity::Warning, &script.file, Some(line), problem);
            }
        }
        Ok(())
    }

    fn graphql(&mut self, file: &str, draft: &Draft) {
        let Some(saved) = &draft.request.graphql else { return };
        let found =
            graphql::saved_schema(self.scope, draft).and_then(|it| graphql::problems(self.scope, draft, it.as_ref()));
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
