//! Operations as OpenAPI 3 describes them, whichever version the document has.

mod content;
mod inputs;
mod parameter;
mod security;
mod server;

use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::names::did_you_mean;
use serde_json::Value;

pub(crate) use content::examples;
pub use content::{Example, Media, Response};
pub use inputs::Visited;
pub use parameter::{Parameter, Place, Style};
pub use security::{Flow, Scheme};
pub use server::Server;

use crate::json::{entries, items, text};
use crate::{PathPattern, Spec};

pub(crate) const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

/// One method on one path. Its parts are read when they are asked for.
#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub spec: &'a Spec,
    pub path: &'a str,
    method: &'a str,
    pub(crate) node: &'a Value,
    /// The path's own entry, which holds what its operations share.
    item: &'a Value,
}

impl Spec {
    /// In the order of the document.
    pub fn operations(&self) -> impl Iterator<Item = Operation<'_>> {
        let paths = entries(self.paths()).filter(|(path, _)| !path.starts_with("x-"));
        paths.filter_map(|(path, item)| Some((path, self.resolve(item)?))).flat_map(move |(path, item)| {
            let methods = entries(item).filter(|(key, _)| METHODS.iter().any(|it| it.eq_ignore_ascii_case(key)));
            methods.filter_map(move |(method, node)| {
                Some(Operation { spec: self, path, method, node: self.resolve(node)?, item })
            })
        })
    }

    /// Null if they cannot be read. Some specs give all of them by one reference.
    fn paths(&self) -> &Value {
        self.resolve(&self.root["paths"]).unwrap_or(&Value::Null)
    }

    /// Whether an operation such as `POST /pets`, which is not among them, may lie in a part that cannot be read.
    pub fn may_hide(&self, key: &str) -> bool {
        let ((method, path), paths) = (key.split_once(' ').unwrap_or_default(), self.paths());
        let is_hidden =
            |item| self.resolve(item).is_none_or(|it| !it.is_object() || it.get(method.to_lowercase()).is_some());
        !paths.is_object() || paths.get(path).is_some_and(is_hidden)
    }

    /// Takes `POST /pets`, or an `operationId`.
    pub fn operation(&self, wanted: &str) -> Option<Operation<'_>> {
        self.operations().find(|operation| operation.is_named(wanted))
    }

    /// Like that, with an error that suggests the nearest one.
    pub fn named_operation(&self, wanted: &str) -> Result<Operation<'_>> {
        self.operation(wanted).ok_or_else(|| {
            let known = self.operations().flat_map(|it| [Some(it.key()), it.id().map(str::to_owned)]).flatten();
            let hint =
                did_you_mean(wanted, known).unwrap_or("Write it as `GET /pets/{id}`, or give its operationId.".into());
            Error::new(Code::NotFound, format!("The spec has no operation `{wanted}`.")).hint(hint)
        })
    }

    /// The operations whose path matches, best first, with or without a server's base path before it.
    pub fn route(&self, path: &str) -> Vec<(Operation<'_>, Vec<Pair>)> {
        let (mut found, shared) = (Vec::new(), self.servers());
        for operation in self.operations() {
            let own = operation.servers();
            let rests = own.iter().chain(&shared).filter_map(|server| server.below_base(path));
            // `/v1/pets` is `/pets` under `/v1` before it is `/{owner}/pets`.
            let matching = |rest: &str| Some((rest.len(), operation, operation.pattern().matches(rest)?));
            found.extend(rests.chain([path]).find_map(matching));
        }
        found.sort_by_cached_key(|(length, operation, _)| (*length, std::cmp::Reverse(operation.pattern().rank())));
        found.into_iter().map(|(_, operation, values)| (operation, values)).collect()
    }

    pub fn operation_at(&self, method: &str, path: &str) -> Option<Operation<'_>> {
        self.route(path).into_iter().map(|(operation, _)| operation).find(|operation| operation.has_method(method))
    }

    pub fn tag_description(&self, tag: &str) -> Option<&str> {
        let tag = items(&self.root["tags"]).iter().find(|each| each["name"] == tag)?;
        text(self.resolve(&tag["description"])?)
    }
}

impl<'a> Operation<'a> {
    pub fn method(&self) -> String {
        self.method.to_uppercase()
    }

    pub fn has_method(&self, method: &str) -> bool {
        self.method.eq_ignore_ascii_case(method)
    }

    /// Such as `POST /pets`.
    pub fn key(&self) -> String {
        format!("{} {}", self.method(), self.path)
    }

    pub fn is_named(&self, wanted: &str) -> bool {
        let is_key = |(method, path): (&str, &str)| self.has_method(method) && self.path == path.trim();
        wanted.trim().split_once(' ').is_some_and(is_key) || self.id() == Some(wanted.trim())
    }

    pub fn pattern(&self) -> PathPattern<'a> {
        PathPattern::new(self.path)
    }

    pub fn id(&self) -> Option<&'a str> {
        text(&self.node["operationId"])
    }

    pub fn summary(&self) -> Option<&'a str> {
        text(&self.node["summary"])
    }

    pub fn description(&self) -> Option<&'a str> {
        text(&self.node["description"]).or(text(&self.item["description"]))
    }

    /// The first of its tags.
    pub fn tag(&self) -> Option<&'a str> {
        text(&self.node["tags"][0])
    }

    pub fn is_deprecated(&self) -> bool {
        self.node["deprecated"] == true
    }
}
