//! Walks the document by its grammar, through its references.

use std::collections::{HashMap, HashSet};
use std::ptr;

use echolot_proto::text::shorten;
use echolot_workspace::names::did_you_mean;
use serde_json::Value;

use super::grammar::{Form, Kind};
use super::{
    CIRCULAR_REF, Linter, MISSING_KEY, OUTSIDE_REF, SERVER_VARIABLE, UNKNOWN_KEY, UNRESOLVED_REF, UNUSED_COMPONENT,
    WRONG_TYPE, WRONG_VALUE,
};
use crate::PathPattern;
use crate::json::{entries, items, walk};
use crate::load::Source;
use crate::spec::MAX_HOPS;

/// Suggestions compare a name with all its neighbours, so only the first few problems get one.
const MAX_SUGGESTIONS: usize = 50;

/// What is yet to be looked at. A chain of references can be longer than any stack.
pub(super) type Queue<'a> = Vec<(Kind, &'a Value)>;

impl<'a> Linter<'a> {
    pub(super) fn structure(&mut self) {
        let (mut queue, mut visited, mut grammar) =
            (vec![(Kind::Root, &self.spec.root)], HashSet::new(), HashMap::new());
        while let Some((kind, node)) = queue.pop() {
            if !visited.insert(ptr::from_ref(node)) {
                continue;
            }
            if node["$ref"].is_string() {
                queue.extend(self.reference(node).map(|referent| (kind, referent)));
            }
            match kind {
                Kind::Schema => self.schema(node, &mut queue),
                _ if !node.is_object() => {
                    self.report(WRONG_TYPE, node, "This is not an object.", "Give it keys and values.")
                }
                _ if node["$ref"].is_string() => {}
                Kind::Other => {}
                Kind::Paths | Kind::Responses => self.listing(kind, node, &mut queue),
                _ => self.object(node, grammar.entry(kind).or_insert_with(|| kind.keys(self.spec.version)), &mut queue),
            }
            match kind {
                Kind::Server => self.server(node),
                Kind::Media | Kind::Parameter | Kind::Header if self.is_thorough => self.examples(node),
                _ => {}
            }
        }
    }

    fn object(&mut self, node: &'a Value, keys: &[(&str, bool, Form)], queue: &mut Queue<'a>) {
        for (key, ..) in keys.iter().filter(|(key, is_required, _)| *is_required && node.get(key).is_none()) {
            self.report(MISSING_KEY, node, format!("`{key}` is missing."), "Add it.");
        }
        for (key, value) in entries(node).filter(|(key, _)| !key.starts_with("x-")) {
            match keys.iter().find(|(known, ..)| *known == key) {
                Some((.., form)) => self.field(key, value, *form, queue),
                None if self.is_thorough => {
                    let remedy = did_you_mean(key, keys.iter().map(|(known, ..)| known));
                    let message = format!("{} has no key `{key}` here.", self.spec.version.name());
                    self.report(
                        UNKNOWN_KEY,
                        value,
                        message,
                        remedy.unwrap_or("Remove it, or start it with `x-`.".into()),
                    );
                }
                None => {}
            }
        }
    }

    pub(super) fn field(&mut self, key: &str, value: &'a Value, form: Form, queue: &mut Queue<'a>) {
        let (is_fit, wanted) = match form {
            Form::Text => (value.is_string(), "text, in quotes if it looks like a number"),
            Form::Flag => (value.is_boolean(), "true or false"),
            Form::Texts => (value.is_array() && items(value).iter().all(Value::is_string), "a list of texts"),
            Form::List(_) => (value.is_array(), "a list"),
            Form::Named(_) => (value.is_object(), "an object"),
            Form::Word(_) | Form::One(_) | Form::Anything => (true, ""),
        };
        // A text of the wrong form, such as `version: 1.0`, costs an import nothing.
        if !is_fit && (self.is_thorough || !matches!(form, Form::Text)) {
            self.report(WRONG_TYPE, value, format!("`{key}` has the wrong form."), format!("Make it {wanted}."));
        }
        match form {
            Form::Word(words) if !words.iter().any(|word| value == word) => {
                let message = format!("`{key}` cannot be {}.", shorten(&value.to_string(), 60));
                self.report(WRONG_VALUE, value, message, format!("Use one of: {}.", words.join(", ")));
            }
            Form::One(kind) => queue.push((kind, value)),
            Form::List(kind) => queue.extend(items(value).iter().map(|item| (kind, item))),
            Form::Named(kind) if key == "properties" && value["$ref"].is_string() => {
                // Echolot follows it, and so do many other tools.
                if self.is_thorough {
                    let remedy = "List the properties, or refer to a schema that has them from `allOf`.";
                    self.report(WRONG_TYPE, value, "`properties` cannot be a reference.", remedy);
                }
                let properties = self.reference(value).map_or(&Value::Null, |it| self.spec.properties(it));
                queue.extend(entries(properties).map(|(_, item)| (kind, item)));
            }
            Form::Named(kind) => queue.extend(entries(value).map(|(_, item)| (kind, item))),
            _ => {}
        }
    }

    fn listing(&mut self, kind: Kind, node: &'a Value, queue: &mut Queue<'a>) {
        for (key, value) in entries(node).filter(|(key, _)| !key.starts_with("x-")) {
            let is_status = matches!(
                key.as_bytes(),
                b"default" | [b'1'..=b'5', b'0'..=b'9', b'0'..=b'9'] | [b'1'..=b'5', b'X', b'X']
            );
            if kind == Kind::Paths && !key.starts_with('/') {
                self.report(WRONG_VALUE, value, format!("The path `{key}` does not start with a slash."), "Add one.");
            } else if kind == Kind::Responses && !is_status {
                self.report(
                    WRONG_VALUE,
                    value,
                    format!("`{key}` is not a status."),
                    "Write it as 200, 4XX or default.",
                );
            }
            queue.push((if kind == Kind::Paths { Kind::PathItem } else { Kind::Response }, value));
        }
    }

    fn server(&mut self, node: &'a Value) {
        let names = PathPattern::new(node["url"].as_str().unwrap_or_default()).names();
        for name in names.filter(|name| node["variables"].get(name).is_none()) {
            let message = format!("The server's URL has `{{{name}}}`, and there is no such variable.");
            self.report(SERVER_VARIABLE, &node["url"], message, "Add it under `variables`, with a `default`.");
        }
    }

    /// The referent, or else a report of why there is none.
    fn reference(&mut self, node: &'a Value) -> Option<&'a Value> {
        let (at, spec) = (&node["$ref"], self.spec);
        let reference = at.as_str()?;
        if !reference.starts_with('#') {
            let remedy = "Only JSON and YAML files in the spec's own folder or origin are read.";
            self.report(OUTSIDE_REF, at, format!("The reference to `{reference}` is not followed."), remedy);
            return None;
        }
        let Some(referent) = spec.referent(node) else {
            self.unresolved(at, reference);
            return None;
        };
        let mut chain = std::iter::successors(Some(referent), |it| spec.referent(it));
        if spec.resolve(node).is_none() && chain.nth(MAX_HOPS).is_some() {
            self.report(
                CIRCULAR_REF,
                at,
                "This reference leads only to other references.",
                "Give one of them content.",
            );
        }
        Some(referent)
    }

    fn unresolved(&mut self, at: &'a Value, reference: &str) {
        let spec = self.spec;
        if let Some((Source { shown, failure: Some(cause), .. }, _)) = spec.embedded_target(reference) {
            let message = format!("{shown} cannot be read: {cause}.");
            return self.report(UNRESOLVED_REF, at, message, "Correct the reference, or that file.");
        }
        let shown = spec.show_reference(reference);
        let (parent, name) = reference.rsplit_once('/').unwrap_or_default();
        let neighbours = spec.at(parent).filter(|_| self.problems.len() < MAX_SUGGESTIONS);
        let remedy = did_you_mean(name, neighbours.into_iter().flat_map(entries).map(|(name, _)| name));
        let remedy = remedy.unwrap_or("Correct the reference, or add what it names.".into());
        self.report(UNRESOLVED_REF, at, format!("There is nothing at `{shown}`."), remedy);
    }

    pub(super) fn unused_components(&mut self) {
        let (spec, mut used) = (self.spec, HashSet::new());
        // Any text counts, since a discriminator's mapping refers without `$ref`.
        walk(&spec.root, &mut |_, value| {
            if let Some(reference) = value.as_str().filter(|text| text.starts_with("#/")) {
                let component = |length| spec.at(&reference.split('/').take(length).collect::<Vec<_>>().join("/"));
                used.extend([3, 4].into_iter().filter_map(component).map(ptr::from_ref));
            }
        });
        let of_swagger = ["definitions", "parameters", "responses"].map(|key| &spec.root[key]);
        let groups =
            entries(&spec.root["components"]).filter(|(key, _)| *key != "securitySchemes" && !key.starts_with("x-"));
        for (name, component) in groups.map(|(_, group)| group).chain(of_swagger).flat_map(entries) {
            let is_child = || spec.shape(component).get("discriminator").is_some();
            if !used.contains(&ptr::from_ref(component)) && !is_child() {
                self.report(
                    UNUSED_COMPONENT,
                    component,
                    format!("Nothing refers to `{name}`."),
                    "Use it, or remove it.",
                );
            }
        }
    }
}
