//! Finds the line and column of each problem. Positions are not kept while loading, which is rarely in need of them.

use std::collections::{HashMap, HashSet};
use std::ptr;

use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser};

use super::{DUPLICATE_KEY, Problem, Rule};
use crate::json::{Step, pointer, walk};
use crate::load::EMBEDDED;
use crate::{Finding, Spec};

type Position = (usize, usize);

pub(super) fn findings(spec: &Spec, problems: Vec<Problem>, with_duplicates: bool) -> Vec<Finding> {
    let places = places(spec, &problems);
    let mut by_source: Vec<Vec<_>> = spec.sources.iter().map(|_| Vec::new()).collect();
    for problem in problems {
        let (source, pointer) = places.get(&ptr::from_ref(problem.at)).map_or((0, ""), |(it, pointer)| (*it, pointer));
        by_source[source].push((pointer, problem));
    }
    let mut all = Vec::new();
    for (source, problems) in spec.sources.iter().zip(by_source).filter(|it| with_duplicates || !it.1.is_empty()) {
        let finding = |(rule, severity): Rule, (line, column): Position, message, remedy| Finding {
            rule: rule.into(),
            severity,
            file: source.shown.clone(),
            line,
            column,
            message,
            remedy,
        };
        let wanted = problems.iter().flat_map(|(pointer, _)| ancestors(pointer)).collect();
        let Scan { positions, duplicates } = scan(source.text.as_deref().unwrap_or_default(), &wanted);
        let first = all.len();
        for (pointer, Problem { rule, message, remedy, .. }) in problems {
            // What an alias or a merge brought in has no text of its own.
            let position = ancestors(pointer).find_map(|it| positions.get(it)).copied().unwrap_or((1, 1));
            all.push(finding(rule, position, message, remedy));
        }
        all.extend(duplicates.into_iter().filter(|_| with_duplicates).map(|(key, position)| {
            finding(DUPLICATE_KEY, position, format!("`{key}` is there twice."), "Keep one. The last counts.".into())
        }));
        all[first..].sort_by_key(|finding| (finding.line, finding.column));
    }
    all
}

/// For the value of each problem, the index of its source and its pointer there.
fn places(spec: &Spec, problems: &[Problem]) -> HashMap<*const Value, (usize, String)> {
    let wanted: HashSet<_> = problems.iter().map(|problem| ptr::from_ref(problem.at)).collect();
    let source = |name| spec.sources.iter().skip(1).position(|source| source.name == name);
    let mut places = HashMap::new();
    if !wanted.is_empty() {
        walk(&spec.root, &mut |path, value| {
            if wanted.contains(&ptr::from_ref(value)) {
                let embedded = match path {
                    [Step::Key(EMBEDDED), Step::Key(name), rest @ ..] => {
                        source(*name).map(|it| (it + 1, pointer(rest)))
                    }
                    _ => None,
                };
                places.insert(ptr::from_ref(value), embedded.unwrap_or_else(|| (0, pointer(path))));
            }
        });
    }
    places
}

/// From the pointer itself outwards.
fn ancestors(pointer: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(pointer), |pointer| Some(pointer.rsplit_once('/')?.0))
}

#[derive(Default)]
struct Scan<'w> {
    /// That of a value's key, if it has one.
    positions: HashMap<&'w str, Position>,
    duplicates: Vec<(String, Position)>,
}

/// A mapping or a list that has begun.
struct Frame {
    /// Of its own pointer.
    length: usize,
    children: usize,
    /// `None` for a list.
    keys: Option<HashSet<String>>,
}

/// JSON is read as the YAML that it also is.
fn scan<'w>(text: &str, wanted: &HashSet<&'w str>) -> Scan<'w> {
    let (mut scan, mut frames, mut here) = (Scan::default(), Vec::<Frame>::new(), String::new());
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        if matches!(event, Event::MappingEnd { .. } | Event::SequenceEnd { .. }) {
            frames.pop();
        }
        if !event.is_node() {
            continue;
        }
        let position = (span.start.line(), span.start.col() + 1);
        if let Some(frame) = frames.last_mut() {
            let key = event.scalar().map_or("", |(text, _)| text);
            let step = match &mut frame.keys {
                None => Some(Step::Index(frame.children)),
                Some(_) if frame.children % 2 == 1 => None,
                Some(keys) => {
                    scan.duplicates.extend((key != "<<" && !keys.insert(key.into())).then(|| (key.into(), position)));
                    Some(Step::Key(key))
                }
            };
            frame.children += 1;
            if let Some(step) = step {
                here.truncate(frame.length);
                here += &pointer(&[step]);
                scan.positions.extend(wanted.get(here.as_str()).map(|pointer| (*pointer, position)));
            }
        }
        if matches!(event, Event::MappingStart { .. } | Event::SequenceStart { .. }) {
            let keys = matches!(event, Event::MappingStart { .. }).then(HashSet::new);
            frames.push(Frame { length: here.len(), children: 0, keys });
        }
    }
    scan
}
