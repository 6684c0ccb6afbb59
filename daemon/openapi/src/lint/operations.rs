//! What shows only when an operation is seen whole, or beside the others.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{
    DUPLICATE_OPERATION_ID, DUPLICATE_PARAMETER, DUPLICATE_PATH, Linter, MISSING_KEY, OPERATION_DESCRIPTION,
    OPERATION_ID, PATH_PARAMETER, SUCCESS_RESPONSE, UNKNOWN_SECURITY_SCHEME,
};
use crate::json::{entries, items};
use crate::{Operation, PathPattern, Place, Version};

impl<'a> Linter<'a> {
    pub(super) fn operations(&mut self) {
        let (spec, mut shapes, mut ids) = (self.spec, HashMap::new(), HashMap::new());
        for (path, item) in entries(&spec.root["paths"]).filter(|(path, _)| !path.contains(['?', '#'])) {
            if let Some(first) = shapes.insert(PathPattern::new(path).shape(), path) {
                self.report(DUPLICATE_PATH, item, format!("`{path}` is the same path as `{first}`."), "Join them.");
            }
            self.repeated_parameters(item);
        }
        self.security(&spec.root);
        for operation in spec.operations() {
            let (node, key) = (operation.node, operation.key());
            if let Some((id, first)) = operation.id().and_then(|id| Some((id, ids.insert(id, key.clone())?))) {
                let message = format!("`{id}` is also the id of {first}.");
                self.report(DUPLICATE_OPERATION_ID, &node["operationId"], message, "Give each operation its own.");
            }
            if operation.id().is_none() {
                let remedy = "Add one. Requests and tools are named after it.";
                self.report(OPERATION_ID, node, format!("{key} has no `operationId`."), remedy);
            }
            if operation.summary().or(operation.description()).is_none() {
                let remedy = "Add one. It is what a model chooses a tool by.";
                self.report(OPERATION_DESCRIPTION, node, format!("{key} has no `summary` or `description`."), remedy);
            }
            self.responses(operation);
            self.parameters(operation);
            self.repeated_parameters(node);
            self.security(node);
        }
    }

    fn responses(&mut self, operation: Operation<'a>) {
        let (responses, key) = (operation.responses(), operation.key());
        if responses.is_empty() && self.spec.version < Version::OpenApi31 {
            self.report(MISSING_KEY, operation.node, format!("{key} has no `responses`."), "Add at least one.");
        } else if !operation.describes_success() {
            self.report(SUCCESS_RESPONSE, operation.node, format!("{key} has no response for success."), "Add one.");
        }
    }

    fn parameters(&mut self, operation: Operation<'a>) {
        for parameter in operation.parameters() {
            let (name, node, is_in_path) = (parameter.name, parameter.node, parameter.place == Place::Path);
            if node.is_null() {
                let message = format!("{} does not declare its parameter `{name}`.", operation.key());
                self.report(PATH_PARAMETER, operation.node, message, "Add it to `parameters`, with `in: path`.");
                continue;
            }
            if is_in_path && !operation.pattern().names().any(|used| used == name) {
                let message = format!("`{}` has no `{{{name}}}`.", operation.path);
                self.report(PATH_PARAMETER, node, message, "Put it in the path, or remove the parameter.");
            } else if is_in_path && node["required"] != true {
                let message = format!("The path parameter `{name}` is not required.");
                self.report(PATH_PARAMETER, node, message, "Add `required: true`.");
            }
            let key = if self.spec.version == Version::Swagger2 { "type" } else { "schema" };
            if node.get(key).or(node.get("content")).is_none() {
                self.report(MISSING_KEY, node, format!("The parameter `{name}` has no `{key}`."), "Add it.");
            }
        }
    }

    fn repeated_parameters(&mut self, holder: &'a Value) {
        let mut seen = HashSet::new();
        for listed in items(&holder["parameters"]) {
            let node = self.spec.resolve(listed).unwrap_or(listed);
            if let Some(name) = node["name"].as_str().filter(|name| !seen.insert((*name, node["in"].as_str()))) {
                self.report(
                    DUPLICATE_PARAMETER,
                    listed,
                    format!("The parameter `{name}` is there twice."),
                    "Keep one.",
                );
            }
        }
    }

    fn security(&mut self, holder: &'a Value) {
        for (name, scopes) in items(&holder["security"]).iter().flat_map(entries) {
            if self.spec.scheme_nodes().get(name).is_none() {
                let message = format!("There is no security scheme `{name}`.");
                self.report(UNKNOWN_SECURITY_SCHEME, scopes, message, "Define it, or correct the name.");
            }
        }
    }
}
