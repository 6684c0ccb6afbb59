//! Servers as environments and variables.

use std::collections::BTreeMap;

use echolot_openapi::{Operation, Server, Spec};
use echolot_proto::text::{literal_template, shorten};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::Mock;
use echolot_workspace::names;

use super::lock::Names;
use crate::Notes;

const MAX_ENVIRONMENTS: usize = 100;

/// The variables that URLs start with.
pub(super) struct Bases<'a> {
    names: &'a Names,
    servers: Vec<Server<'a>>,
    /// By name, with their values.
    pub variables: BTreeMap<String, String>,
}

impl<'a> Bases<'a> {
    pub fn new(spec: &'a Spec, names: &'a Names, notes: &mut Notes) -> Self {
        let servers = spec.servers();
        let first = servers.first().map_or("", |server| &server.url);
        if !first.contains("//") {
            notes.add(
                "",
                format!("The spec names no host, so `{}` points at where its mock would run. Set it.", names.base),
            );
        }
        Self { variables: [(names.base.clone(), complete(first, ""))].into(), names, servers }
    }

    /// The template for an operation. One with a server of its own gets a variable for that.
    pub fn of(&mut self, operation: Operation) -> String {
        let own = operation.servers();
        let Some(server) =
            own.first().filter(|_| own.iter().all(|it| self.servers.iter().all(|shared| shared.url != it.url)))
        else {
            return format!("{{{{{}}}}}", self.names.base);
        };
        let name = format!("{}-url-{}", self.names.prefix, names::slug(without_scheme(&server.url)));
        self.variables.insert(name.clone(), complete(&server.url, self.servers.first().map_or("", |it| &it.url)));
        format!("{{{{{name}}}}}")
    }
}

/// The name and the URL of each.
pub(super) fn environments(spec: &Spec) -> Result<Vec<(String, String)>> {
    let mut servers = spec.servers();
    servers.retain(|server| server.url.contains("//"));
    if servers.len() > MAX_ENVIRONMENTS {
        let message = format!("This has more than {MAX_ENVIRONMENTS} servers, which is past the limit.");
        return Err(Error::new(Code::Limit, message).hint("Each becomes an environment. Keep those that you use."));
    }
    let environment = |server: &Server| {
        let described = server.description.filter(|text| text.chars().count() <= 40);
        (shorten(described.unwrap_or(without_scheme(&server.url)), 60), complete(&server.url, ""))
    };
    Ok(servers.iter().map(environment).collect())
}

fn without_scheme(url: &str) -> &str {
    url.split_once("//").map_or(url, |(_, rest)| rest)
}

/// As a template. A mere path goes on the host of `main`, or else on a mock's.
fn complete(url: &str, main: &str) -> String {
    let origin = match main.split_once("://") {
        Some((scheme, rest)) => format!("{scheme}://{}", rest.split('/').next().unwrap_or_default()),
        None => format!("http://127.0.0.1:{}", Mock::default().port),
    };
    literal_template(&match url {
        _ if url.starts_with("//") => format!("https:{url}"),
        _ if url.contains("://") => url.to_owned(),
        _ => format!("{origin}/{}", url.trim_start_matches(['.', '/'])).trim_end_matches('/').to_owned(),
    })
}
