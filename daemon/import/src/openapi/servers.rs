//! Turns a spec's servers into environments and variables.

use std::collections::BTreeMap;

use echolot_openapi::{Spec, SpecOperation, SpecServer};
use echolot_proto::text::{literal_template, shorten};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::Mock;
use echolot_workspace::names;

use super::naming::SharedVariableNames;
use crate::ImportNotes;
use crate::plan::{PlannedEnvironment, PlannedVariable};

const MAX_ENVIRONMENTS: usize = 100;

/// The variables that the URLs of a folder's requests start with.
pub(super) struct BaseUrls<'a> {
    names: &'a SharedVariableNames,
    shared_servers: Vec<SpecServer<'a>>,
    /// The URL in each variable, by the variable's name.
    pub variables: BTreeMap<String, String>,
}

impl<'a> BaseUrls<'a> {
    pub fn new(spec: &'a Spec, names: &'a SharedVariableNames, notes: &mut ImportNotes) -> Self {
        let shared_servers = spec.servers();
        let main_url = first_url(&shared_servers);
        if !main_url.contains("//") {
            let message =
                format!("The spec names no host, so `{}` points at where its mock would run. Set it.", names.base);
            notes.add("", message);
        }
        let variables = BTreeMap::from([(names.base.clone(), absolute_template(main_url, ""))]);
        Self { names, shared_servers, variables }
    }

    /// The template that an operation's URL starts with. An operation that only other servers have gets a variable for
    /// the first of those.
    pub fn template_for(&mut self, operation: SpecOperation) -> String {
        let own_servers = operation.servers();
        let is_shared = |server: &SpecServer| self.shared_servers.iter().any(|shared| shared.url == server.url);
        if own_servers.is_empty() || own_servers.iter().any(is_shared) {
            return format!("{{{{{}}}}}", self.names.base);
        }
        let url = first_url(&own_servers);
        let name = format!("{}-url-{}", self.names.prefix, names::slug(without_scheme(url)));
        self.variables.insert(name.clone(), absolute_template(url, first_url(&self.shared_servers)));
        format!("{{{{{name}}}}}")
    }
}

/// An environment for each server that has a host. It sets the base URL.
pub(super) fn environments(spec: &Spec, names: &SharedVariableNames) -> Result<Vec<PlannedEnvironment>> {
    let mut servers = spec.servers();
    servers.retain(|server| server.url.contains("//"));
    if servers.len() > MAX_ENVIRONMENTS {
        let message = format!("This has more than {MAX_ENVIRONMENTS} servers, which is past the limit.");
        return Err(Error::new(Code::Limit, message).hint("Each becomes an environment. Keep those that you use."));
    }
    let mut environments = Vec::new();
    for server in &servers {
        let short_description = server.description.filter(|text| text.chars().count() <= 40);
        let name = shorten(short_description.unwrap_or(without_scheme(&server.url)), 60);
        let base_url = PlannedVariable::new(&names.base, absolute_template(&server.url, ""));
        environments.push(PlannedEnvironment { name, variables: vec![base_url] });
    }
    Ok(environments)
}

fn first_url<'s>(servers: &'s [SpecServer]) -> &'s str {
    servers.first().map_or("", |server| &server.url)
}

fn without_scheme(url: &str) -> &str {
    url.split_once("//").map_or(url, |(_, rest)| rest)
}

/// A server's URL as a template with a scheme and a host. A mere path goes on the host of `main_url`, or else on a
/// mock's.
fn absolute_template(url: &str, main_url: &str) -> String {
    if url.starts_with("//") {
        return literal_template(&format!("https:{url}"));
    }
    if url.contains("://") {
        return literal_template(url);
    }
    let origin = match main_url.split_once("://") {
        Some((scheme, rest)) => format!("{scheme}://{}", rest.split('/').next().unwrap_or_default()),
        None => format!("http://127.0.0.1:{}", Mock::default().port),
    };
    let path = url.trim_start_matches(['.', '/']);
    literal_template(format!("{origin}/{path}").trim_end_matches('/'))
}
