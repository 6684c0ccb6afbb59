//! Goes through all that an operation's request is made from, to find what the lenient model would pass over.

use std::collections::HashSet;
use std::ptr;

use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use serde_json::Value;

use super::{METHODS, examples};
use crate::json::{afford, entries, field, items, member};
use crate::schema::{MAX_EXAMPLE, MAX_PARTS};
use crate::spec::MAX_HOPS;
use crate::{Operation, Spec};

/// What a value of the document stands for. A `$ref` inside an example is data, so only these are looked into.
#[derive(Clone, Copy, PartialEq)]
enum Input {
    /// A parameter, a request body or one of its media types.
    Holder,
    Schema,
    /// The value of a schema's `properties`.
    Properties,
    /// An object of which no inner reference matters to a request, such as a security scheme.
    Object,
    /// The value of `example`, which some specs give by reference.
    Example,
}

/// The values that were looked at already, and need no second look for another operation.
#[derive(Default)]
pub struct Visited(HashSet<*const Value>);

impl Spec {
    /// Fails if a request would lack a part because of a limit, and names that.
    pub fn ensure_within_limits(&self) -> Result<()> {
        let paths = entries(self.paths()).filter(|(path, _)| !path.starts_with("x-"));
        for (path, item) in paths {
            let methods = METHODS.iter().filter_map(|method| member(self.resolve(item)?, method));
            if [item].into_iter().chain(methods).any(|node| self.has_too_many_hops(node)) {
                return Err(past_limit(path, &too_many_hops()));
            }
        }
        let mut visited = Visited::default();
        for operation in self.operations() {
            let inputs = [operation.inputs(), operation.scheme_inputs()].concat();
            let passed = self.find_input(inputs, &mut visited, |input, node| self.passed_limit(input, node));
            if let Some(limit) = passed.or_else(|| operation.limit_of_examples()) {
                return Err(past_limit(&operation.key(), &limit));
            }
        }
        Ok(())
    }

    /// The reference that should lead to an operation such as `POST /pets`, or to its path, if it leads nowhere.
    pub fn broken_reference_to(&self, key: &str) -> Option<String> {
        let (method, path) = key.split_once(' ')?;
        let item = field(self.paths(), path);
        let operation = self.resolve(item).map_or(&Value::Null, |item| field(item, &method.to_lowercase()));
        [&self.root["paths"], item, operation].into_iter().find_map(|node| self.broken_reference(Input::Object, node))
    }

    /// Gives each input that `open` leads to to `judge`, until that finds something.
    fn find_input<'a>(
        &'a self,
        mut open: Vec<(Input, &'a Value)>,
        visited: &mut Visited,
        judge: impl Fn(Input, &'a Value) -> Option<String>,
    ) -> Option<String> {
        let mut seen = HashSet::new();
        while let Some((input, node)) = open.pop() {
            let address = ptr::from_ref(node);
            if !node.is_object() || visited.0.contains(&address) || !seen.insert(address) {
                continue;
            }
            if let Some(found) = judge(input, node) {
                return Some(found);
            }
            if let Some(referent) = self.referent(node) {
                open.push((input, referent));
            }
            push_inner(input, node, &mut open);
        }
        // Only now is it known that none of them leads to a finding.
        visited.0.extend(seen);
        None
    }

    /// The first reference in the chain from `node` that has no usable target, as its author would write it.
    fn broken_reference<'a>(&'a self, input: Input, mut node: &'a Value) -> Option<String> {
        let first = field(node, "$ref").as_str()?;
        for _ in 0..=MAX_HOPS {
            let reference = field(node, "$ref").as_str()?;
            // A file that was emptied reads as null.
            let is_usable = |target: &&Value| match input {
                Input::Example => !target.is_null(),
                _ => target.is_object() || target.is_boolean(),
            };
            match self.referent(node).filter(is_usable) {
                Some(target) => node = target,
                None => return Some(self.show_reference(reference)),
            }
        }
        Some(self.show_reference(first))
    }

    fn passed_limit(&self, input: Input, node: &Value) -> Option<String> {
        if self.has_too_many_hops(node) {
            return Some(too_many_hops());
        }
        let own_examples = match input {
            Input::Schema if self.shape(node).is_cut => {
                return Some(format!("a schema that combines more than {MAX_PARTS} others"));
            }
            Input::Schema => [&node["example"], &node["default"]].into_iter().chain(items(&node["examples"])).collect(),
            Input::Holder => examples(self, node).map(|example| example.value).chain([&node["x-example"]]).collect(),
            Input::Properties | Input::Object | Input::Example => Vec::new(),
        };
        let is_too_large = own_examples.into_iter().any(|example| !afford(example, &mut { MAX_EXAMPLE }));
        is_too_large.then(|| format!("an example of more than {}", bytes(MAX_EXAMPLE as u64)))
    }

    /// References in a circle are a mistake of the spec, and pass no limit.
    fn has_too_many_hops(&self, node: &Value) -> bool {
        let chain = std::iter::successors(self.referent(node), |node| self.referent(node));
        chain.take(MAX_HOPS + 1).map(ptr::from_ref).collect::<HashSet<_>>().len() > MAX_HOPS
    }
}

impl<'a> Operation<'a> {
    /// A reference that leads nowhere, at any depth of its parameters, its body, their schemas and their examples.
    pub fn broken_reference(&self, visited: &mut Visited) -> Option<String> {
        let spec = self.spec;
        let own = spec.broken_reference_to(&self.key());
        own.or_else(|| spec.find_input(self.inputs(), visited, |input, node| spec.broken_reference(input, node)))
    }

    /// The name of a security scheme that it needs and that is not defined, or the reference that should lead to one.
    pub fn broken_scheme(&self) -> Option<String> {
        let broken = |name: &str| match self.spec.scheme_nodes().get(name) {
            Some(node) => self.spec.broken_reference(Input::Object, node),
            None => Some(name.to_owned()),
        };
        self.security().into_iter().flatten().find_map(|(name, _)| broken(name))
    }

    fn inputs(&self) -> Vec<(Input, &'a Value)> {
        let parameters = [self.item, self.node].into_iter().flat_map(|holder| items(&holder["parameters"]));
        let holders = parameters.chain([&self.node["requestBody"]]).map(|node| (Input::Holder, node));
        // The first successful response says what the request accepts.
        let mut responses = entries(&self.node["responses"]);
        let success = responses.find(|(status, _)| *status == "default" || status.starts_with(['1', '2']));
        holders.chain(success.map(|(_, response)| (Input::Object, response))).collect()
    }

    fn scheme_inputs(&self) -> Vec<(Input, &'a Value)> {
        let names = self.security().into_iter().flatten().map(|(name, _)| name);
        names.map(|name| (Input::Object, &self.spec.scheme_nodes()[name])).collect()
    }

    /// The limit that keeps a required part out of a value that has to be made up.
    fn limit_of_examples(&self) -> Option<String> {
        let body = self.body();
        let of_body = body.first().filter(|media| media.examples.is_empty()).map(|media| &*media.schema);
        let parameters = self.parameters();
        let required = parameters.iter().filter(|parameter| parameter.required && parameter.example.is_none());
        required.map(|parameter| parameter.schema).chain(of_body).find_map(|schema| self.spec.limit_of_example(schema))
    }
}

fn push_inner<'a>(input: Input, node: &'a Value, open: &mut Vec<(Input, &'a Value)>) {
    for (key, value) in entries(node) {
        let named = |input| entries(value).map(move |(_, inner)| (input, inner));
        match (input, key) {
            (Input::Holder | Input::Schema, "example") => open.push((Input::Example, value)),
            // In Swagger 2.0, a parameter is its own schema.
            (Input::Holder, "schema" | "items") => open.push((Input::Schema, value)),
            (Input::Holder, "content") => open.extend(named(Input::Holder)),
            (Input::Holder, "examples") => open.extend(named(Input::Object)),
            (Input::Schema, "properties") => open.push((Input::Properties, value)),
            (Input::Properties, _) => open.push((Input::Schema, value)),
            (Input::Schema, "patternProperties" | "dependentSchemas") => {
                open.extend(named(Input::Schema));
            }
            (
                Input::Schema,
                "allOf"
                | "anyOf"
                | "oneOf"
                | "prefixItems"
                | "items"
                | "additionalProperties"
                | "contains"
                | "not"
                | "if"
                | "then"
                | "else"
                | "propertyNames"
                | "unevaluatedItems"
                | "unevaluatedProperties",
            ) => open.extend([value].into_iter().chain(items(value)).map(|inner| (Input::Schema, inner))),
            _ => {}
        }
    }
}

fn too_many_hops() -> String {
    format!("more than {MAX_HOPS} references in a row")
}

fn past_limit(operation: &str, limit: &str) -> Error {
    Error::new(Code::Limit, format!("{operation} has {limit}, which is past the limit."))
        .hint("Nothing was written. Simplify that part of the spec, or take the operation out of it.")
}
