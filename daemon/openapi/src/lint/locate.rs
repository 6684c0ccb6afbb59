//! Finds the line and column of each problem. Positions are not kept while loading, which is rarely in need of them.

use std::collections::{HashMap, HashSet};
use std::ptr;

use echolot_proto::specs::Finding;
use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser};

use super::LintScope;
use super::problems::LintProblem;
use super::rules::{DUPLICATE_KEY, LintRule};
use crate::Spec;
use crate::json::{JsonStep, pointer, walk};
use crate::spec::{EMBEDDED_FILES, SpecFile};

/// Gives each problem its file and position. Duplicate keys are found here too, since only a file's text shows them.
pub(super) fn findings(spec: &Spec, problems: Vec<LintProblem>, scope: LintScope) -> Vec<Finding> {
    let origins = find_origins(spec, &problems);
    let mut by_file: Vec<Vec<_>> = spec.files.iter().map(|_| Vec::new()).collect();
    for problem in problems {
        match origins.get(&ptr::from_ref(problem.at)) {
            Some(origin) => by_file[origin.file_index].push((origin.pointer.as_str(), problem)),
            None => by_file[0].push(("", problem)),
        }
    }
    let mut findings = Vec::new();
    for (file, problems) in spec.files.iter().zip(by_file) {
        if scope == LintScope::Everything || !problems.is_empty() {
            findings.extend(findings_in_file(file, problems, scope));
        }
    }
    findings
}

/// The findings of one file, from top to bottom. Each problem comes with its pointer within the file.
fn findings_in_file(file: &SpecFile, problems: Vec<(&str, LintProblem)>, scope: LintScope) -> Vec<Finding> {
    let wanted = problems.iter().flat_map(|(pointer, _)| ancestors(pointer)).collect();
    let scan = scan_text(file.text.as_deref().unwrap_or_default(), &wanted);
    let mut findings = Vec::new();
    for (pointer, problem) in problems {
        // What an alias or a merge brought in has no text of its own.
        let nearest = ancestors(pointer).find_map(|ancestor| scan.positions.get(ancestor));
        let position = nearest.copied().unwrap_or(TextPosition { line: 1, column: 1 });
        findings.push(finding(file, problem.rule, position, problem.message, problem.remedy));
    }
    if scope == LintScope::Everything {
        for (key, position) in scan.duplicate_keys {
            let message = format!("`{key}` is there twice.");
            findings.push(finding(file, DUPLICATE_KEY, position, message, "Keep one. The last counts.".into()));
        }
    }
    findings.sort_by_key(|finding| (finding.line, finding.column));
    findings
}

fn finding(file: &SpecFile, rule: LintRule, position: TextPosition, message: String, remedy: String) -> Finding {
    let TextPosition { line, column } = position;
    Finding { rule: rule.name.into(), severity: rule.severity, file: file.shown.clone(), line, column, message, remedy }
}

/// Where a value of the loaded document was written.
struct ValueOrigin {
    file_index: usize,
    pointer: String,
}

/// The origin of each problem's value, by the value's address.
fn find_origins(spec: &Spec, problems: &[LintProblem]) -> HashMap<*const Value, ValueOrigin> {
    let wanted: HashSet<_> = problems.iter().map(|problem| ptr::from_ref(problem.at)).collect();
    let mut origins = HashMap::new();
    if !wanted.is_empty() {
        walk(&spec.root, &mut |path, value| {
            if wanted.contains(&ptr::from_ref(value)) {
                origins.insert(ptr::from_ref(value), origin_of(spec, path));
            }
        });
    }
    origins
}

fn origin_of(spec: &Spec, path: &[JsonStep]) -> ValueOrigin {
    if let [JsonStep::Key(EMBEDDED_FILES), JsonStep::Key(name), within_file @ ..] = path
        && let Some(index) = spec.files.iter().skip(1).position(|file| file.name == *name)
    {
        return ValueOrigin { file_index: index + 1, pointer: pointer(within_file) };
    }
    ValueOrigin { file_index: 0, pointer: pointer(path) }
}

/// A pointer itself, then that of its parent, and so on up to the root.
fn ancestors(pointer: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(pointer), |pointer| Some(pointer.rsplit_once('/')?.0))
}

#[derive(Clone, Copy)]
struct TextPosition {
    line: usize,
    column: usize,
}

/// What one pass over a file's text has found.
#[derive(Default)]
struct TextScan<'w> {
    /// The position for each wanted pointer. For a member of a mapping, it is that of the key.
    positions: HashMap<&'w str, TextPosition>,
    duplicate_keys: Vec<(String, TextPosition)>,
}

/// A mapping or a list that has begun and not yet ended.
struct OpenContainer {
    /// The length of the container's own pointer.
    pointer_length: usize,
    /// How many nodes it has had so far. In a mapping, keys and values take turns.
    children: usize,
    /// The keys that a mapping has had so far. A list has `None`.
    keys: Option<HashSet<String>>,
}

/// Looks up the `wanted` pointers in a text. JSON is read as the YAML that it also is.
fn scan_text<'w>(text: &str, wanted: &HashSet<&'w str>) -> TextScan<'w> {
    let mut scan = TextScan::default();
    let mut containers = Vec::<OpenContainer>::new();
    let mut current_pointer = String::new();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        if matches!(event, Event::MappingEnd { .. } | Event::SequenceEnd { .. }) {
            containers.pop();
        }
        if !event.is_node() {
            continue;
        }
        let position = TextPosition { line: span.start.line(), column: span.start.col() + 1 };
        if let Some(container) = containers.last_mut() {
            let key = event.scalar().map_or("", |(text, _)| text);
            let step = match &mut container.keys {
                None => Some(JsonStep::Index(container.children)),
                // A member's value has the pointer of the key before it.
                Some(_) if container.children % 2 == 1 => None,
                Some(keys) => {
                    if key != "<<" && !keys.insert(key.into()) {
                        scan.duplicate_keys.push((key.into(), position));
                    }
                    Some(JsonStep::Key(key))
                }
            };
            container.children += 1;
            if let Some(step) = step {
                current_pointer.truncate(container.pointer_length);
                current_pointer += &pointer(&[step]);
                if let Some(wanted_pointer) = wanted.get(current_pointer.as_str()) {
                    scan.positions.insert(wanted_pointer, position);
                }
            }
        }
        if matches!(event, Event::MappingStart { .. } | Event::SequenceStart { .. }) {
            let keys = matches!(event, Event::MappingStart { .. }).then(HashSet::new);
            containers.push(OpenContainer { pointer_length: current_pointer.len(), children: 0, keys });
        }
    }
    scan
}
