//! The rules about input schemas. The walk never follows a `$ref`, so it is as long as the schema and no longer.

use std::collections::BTreeSet;

use echolot_proto::text::{child_path, shorten};
use serde_json::Value;

use super::wording::{description, is_identifier, judge_text};
use super::{Findings, rules};
use crate::providers::GEMINI_KEYWORDS;
use crate::tokens::Counter;

const ROOT: &str = "$.inputSchema";
const UNIONS: [&str; 3] = ["oneOf", "anyOf", "allOf"];

pub(super) fn judge(root: &Value, counter: &Counter, findings: &mut Findings) {
    if root["type"] != "object" {
        findings.add(&rules::INVALID_SCHEMA, ROOT, "The input schema does not describe an object.");
    } else if let Some(error) = invalidity(root) {
        findings.add(&rules::INVALID_SCHEMA, ROOT, format!("The input schema is no valid JSON Schema: {error}"));
    }
    if !root.is_object() {
        return;
    }
    for keyword in UNIONS.iter().filter(|keyword| root.get(keyword).is_some()) {
        findings.add(&rules::ROOT_UNION, &child_path(ROOT, keyword), format!("Providers refuse {keyword} at the top."));
    }
    if let tokens @ 1_001.. = counter.count(&root.to_string()) {
        findings.add(&rules::LARGE_SCHEMA, ROOT, format!("The schema alone costs about {tokens} tokens."));
    }
    judge_parameters(root, findings);

    let mut walk = Walk { root, findings, refused: BTreeSet::new(), deepest: (0, String::new()), has_ref: false };
    walk.visit(root, ROOT, 0, false);
    let Walk { refused, deepest: (levels, deepest), .. } = walk;
    if levels > 5 {
        findings.add(&rules::DEEP_SCHEMA, &deepest, format!("The parameters nest {levels} levels deep."));
    }
    if !refused.is_empty() {
        let keywords = refused.into_iter().collect::<Vec<_>>().join(", ");
        findings.add(&rules::GEMINI_KEYWORD, ROOT, format!("Gemini's `parameters` field refuses {keywords}."));
    }
}

/// A dialect that is not known is judged as the default one.
fn invalidity(root: &Value) -> Option<String> {
    let dialect = root["$schema"].as_str().unwrap_or_default();
    let checked = match dialect {
        _ if dialect.contains("draft-04") => jsonschema::draft4::meta::validate(root),
        _ if dialect.contains("draft-0") => jsonschema::draft7::meta::validate(root),
        _ if dialect.contains("2019-09") => jsonschema::draft201909::meta::validate(root),
        _ => jsonschema::draft202012::meta::validate(root),
    };
    checked.err().map(|error| format!("at {}, {}.", error.instance_path(), shorten(&error.to_string(), 200)))
}

fn judge_parameters(root: &Value, findings: &mut Findings) {
    let path = child_path(ROOT, "properties");
    let Some(parameters) = root["properties"].as_object() else {
        return findings.add(&rules::NO_PROPERTIES, ROOT, "The schema has no `properties`.");
    };
    if parameters.len() > 25 {
        findings.add(&rules::MANY_PARAMETERS, &path, format!("The tool has {} parameters.", parameters.len()));
    }
    for (name, parameter) in parameters {
        let path = child_path(&path, name);
        if !is_identifier(name, "_.-") {
            findings.add(&rules::INVALID_KEY, &path, "Anthropic refuses a request with this parameter name in it.");
        }
        let target = referent(root, parameter).unwrap_or(&Value::Null);
        let mut places = [parameter, target].into_iter().chain(branches(parameter).map(|(_, _, branch)| branch));
        if places.all(|schema| description(schema).is_empty()) {
            findings.add(&rules::UNDESCRIBED, &path, format!("The parameter {name} has no description."));
        }
    }
}

struct Walk<'a, 'f> {
    root: &'a Value,
    findings: &'f mut Findings,
    /// The keywords that Gemini refuses.
    refused: BTreeSet<&'a str>,
    deepest: (usize, String),
    has_ref: bool,
}

impl<'a> Walk<'a, '_> {
    /// `is_branch` says that the schema is one part of a union, which other parts may complete.
    fn visit(&mut self, schema: &'a Value, path: &str, level: usize, is_branch: bool) {
        let Some(keywords) = schema.as_object() else { return };
        // A path of huge keys would otherwise be copied for every node below it.
        let path = &shorten(path, 500);
        if level > self.deepest.0 {
            self.deepest = (level, path.clone());
        }
        let is_known = |keyword: &&str| GEMINI_KEYWORDS.split(' ').any(|known| known == *keyword);
        self.refused.extend(keywords.keys().map(String::as_str).filter(|keyword| !is_known(keyword)));
        self.judge_node(schema, path, is_branch);

        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let path = child_path(&child_path(path, "properties"), name);
            if !is_branch {
                self.judge_property(name, property, &path);
            }
            self.visit(property, &path, level + 1, false);
        }
        for keyword in ["items", "additionalProperties"] {
            self.visit(&schema[keyword], &child_path(path, keyword), level, false);
        }
        for keyword in ["not", "if", "then", "else", "contains", "propertyNames"] {
            self.visit(&schema[keyword], &child_path(path, keyword), level, true);
        }
        for (index, item) in schema["prefixItems"].as_array().into_iter().flatten().enumerate() {
            self.visit(item, &format!("{path}.prefixItems[{index}]"), level, false);
        }
        for (pattern, property) in schema["patternProperties"].as_object().into_iter().flatten() {
            self.visit(property, &child_path(&child_path(path, "patternProperties"), pattern), level + 1, false);
        }
        for (keyword, index, branch) in branches(schema) {
            self.visit(
                branch,
                &format!("{path}.{keyword}[{index}]"),
                level,
                branch.get("type").is_none() || keyword == "allOf",
            );
        }
        for keyword in ["$defs", "definitions"] {
            for (name, definition) in schema[keyword].as_object().into_iter().flatten() {
                self.visit(definition, &child_path(&child_path(path, keyword), name), 1, false);
            }
        }
    }

    fn judge_node(&mut self, schema: &Value, path: &str, is_branch: bool) {
        for keyword in ["description", "title", "default", "const", "enum", "examples", "$comment"] {
            let mut open = vec![&schema[keyword]];
            while let Some(value) = open.pop() {
                judge_text(value, &child_path(path, keyword), self.findings);
                open.extend(
                    value
                        .as_array()
                        .into_iter()
                        .flatten()
                        .chain(value.as_object().into_iter().flat_map(|it| it.values())),
                );
            }
        }
        if has_type(schema, "array") && schema.get("items").is_none() {
            self.findings.add(&rules::ARRAY_WITHOUT_ITEMS, path, "The array does not say what it holds.");
        }
        let values = schema["enum"].as_array().map_or(&[][..], Vec::as_slice);
        if values.len() > 40 {
            self.findings.add(&rules::LARGE_ENUM, path, format!("The enum has {} values.", values.len()));
        }
        if !values.iter().all(Value::is_string) {
            self.refused.insert("an enum of other values than strings");
        }
        if schema["type"].is_array() {
            self.refused.insert("a list of types");
        }
        if let Some(reference) = schema["$ref"].as_str() {
            if referent(self.root, schema).is_none() && !self.is_anchor(reference) {
                self.findings.add(&rules::BROKEN_REF, path, format!("The reference {reference} leads nowhere."));
            } else if !std::mem::replace(&mut self.has_ref, true) {
                self.findings.add(&rules::USES_REF, path, "The schema uses $ref.");
            }
        }
        let is_complete = !is_branch && branches(schema).next().is_none() && schema.get("$ref").is_none();
        for name in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            if is_complete && schema["properties"].get(name).is_none() && !schema["additionalProperties"].is_object() {
                let message = format!("`required` names {name}, which is no property.");
                self.findings.add(&rules::UNKNOWN_REQUIRED, &child_path(path, "required"), message);
            }
        }
    }

    fn judge_property(&mut self, name: &str, property: &Value, path: &str) {
        if ["type", "enum", "const", "$ref"].iter().chain(&UNIONS).all(|keyword| property.get(keyword).is_none())
            && property != false
        {
            self.findings.add(&rules::UNTYPED_PARAMETER, path, format!("The parameter {name} has no type."));
        }
        let says = |keyword: &str| property[keyword].as_object().is_some_and(|inner| !inner.is_empty());
        let is_open = !says("properties") && !says("additionalProperties") && property["additionalProperties"] != false;
        if has_type(property, "object") && is_open && description(property).is_empty() {
            self.findings.add(&rules::FREE_FORM, path, format!("Nothing says what goes into the object {name}."));
        }
    }

    fn is_anchor(&self, reference: &str) -> bool {
        let definitions = ["$defs", "definitions"].into_iter().filter_map(|keyword| self.root[keyword].as_object());
        let mut definitions = definitions.flat_map(|all| all.values()).take(1_000);
        definitions.any(|schema| {
            schema["$id"] == reference || reference.strip_prefix('#').is_some_and(|name| schema["$anchor"] == name)
        })
    }
}

fn referent<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    let pointer = schema["$ref"].as_str()?.strip_prefix('#')?;
    root.pointer(&percent_encoding::percent_decode_str(pointer).decode_utf8_lossy())
}

fn branches(schema: &Value) -> impl Iterator<Item = (&'static str, usize, &Value)> {
    let of = move |keyword| {
        schema[keyword]
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(move |(index, branch)| (keyword, index, branch))
    };
    UNIONS.into_iter().flat_map(of)
}

fn has_type(schema: &Value, kind: &str) -> bool {
    schema["type"] == kind || schema["type"].as_array().is_some_and(|kinds| kinds.iter().any(|listed| listed == kind))
}
