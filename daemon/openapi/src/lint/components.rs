//! Finds the components that nothing refers to.

use std::collections::HashSet;
use std::ptr;

use serde_json::Value;

use super::problems::LintProblems;
use super::rules::UNUSED_COMPONENT;
use crate::json::{entries, walk};
use crate::{SchemaShape, Spec};

pub(super) fn check_unused<'a>(spec: &'a Spec, problems: &mut LintProblems<'a>) {
    let used = used_components(spec);
    let of_openapi = entries(&spec.root["components"])
        .filter(|(key, _)| *key != "securitySchemes" && !key.starts_with("x-"))
        .map(|(_, group)| group);
    let of_swagger = ["definitions", "parameters", "responses"].map(|key| &spec.root[key]);
    for (name, component) in of_openapi.chain(of_swagger).flat_map(entries) {
        if used.contains(&ptr::from_ref(component)) {
            continue;
        }
        // The discriminator of its parent can name a schema without any reference.
        if SchemaShape::of(spec, component).get("discriminator").is_none() {
            problems.report(
                UNUSED_COMPONENT,
                component,
                format!("Nothing refers to `{name}`."),
                "Use it, or remove it.",
            );
        }
    }
}

/// The addresses of the components that a pointer leads to or into. Any text counts as one, since a discriminator's
/// mapping refers without `$ref`.
fn used_components(spec: &Spec) -> HashSet<*const Value> {
    let mut used = HashSet::new();
    walk(&spec.root, &mut |_, value| {
        let Some(reference) = value.as_str().filter(|text| text.starts_with("#/")) else { return };
        // `#/definitions/Pet` has three tokens, and `#/components/schemas/Pet` has four.
        for length in [3, 4] {
            let tokens: Vec<_> = reference.split('/').take(length).collect();
            if let Some(component) = spec.at(&tokens.join("/")) {
                used.insert(ptr::from_ref(component));
            }
        }
    });
    used
}
