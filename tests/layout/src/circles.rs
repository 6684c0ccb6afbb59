//! Finds circles among the modules that stand side by side, in a crate or in any of its folders.
//!
//! A module counts with all that is inside it. A module and its own parts may use one another, since they are one unit.
//! The crate's root is no such unit: it counts as one more module beside its children.

use std::collections::{BTreeMap, BTreeSet};

use crate::modules::ModulePath;

const ROOT: &str = "(root)";

type Graph = BTreeMap<String, BTreeSet<String>>;

/// One line for each group of modules that can all reach one another, with the imports between them.
pub fn find(imports: &BTreeSet<(ModulePath, ModulePath)>) -> Vec<String> {
    let mut graph = Graph::new();
    for (from, to) in imports {
        if let Some((from, to)) = as_neighbours(from, to) {
            graph.entry(from).or_default().insert(to);
        }
    }
    let mut circles = BTreeSet::new();
    for module in graph.keys() {
        let mut circle = reachable(&graph, module);
        circle.retain(|other| reachable(&graph, other).contains(module));
        if !circle.is_empty() {
            circles.insert(circle);
        }
    }
    circles.iter().map(|circle| describe(&graph, circle)).collect()
}

/// The two modules side by side that hold `from` and `to`.
fn as_neighbours(from: &ModulePath, to: &ModulePath) -> Option<(String, String)> {
    let shared = from.iter().zip(to).take_while(|(one, other)| one == other).count();
    let holder = |module: &ModulePath| match module.get(..=shared) {
        Some(path) => Some(path.join("::")),
        None => module.is_empty().then(|| ROOT.to_owned()),
    };
    holder(from).zip(holder(to)).filter(|(from, to)| from != to)
}

/// It holds `start` only if a circle leads back there.
fn reachable(graph: &Graph, start: &String) -> BTreeSet<String> {
    let mut reached = BTreeSet::new();
    let mut open = vec![start];
    while let Some(module) = open.pop() {
        for next in graph.get(module).into_iter().flatten() {
            if reached.insert(next.clone()) {
                open.push(next);
            }
        }
    }
    reached
}

fn describe(graph: &Graph, circle: &BTreeSet<String>) -> String {
    let mut lines = String::new();
    for module in circle {
        let targets: Vec<_> = graph[module].intersection(circle).cloned().collect();
        lines += &format!("\n    {module} -> {}", targets.join(", "));
    }
    lines
}

#[test]
fn a_circle_is_found_also_through_the_parts_of_modules() {
    let path = |text: &str| text.split("::").map(str::to_owned).collect();
    let imports = |pairs: &[(&str, &str)]| pairs.iter().map(|(from, to)| (path(from), path(to))).collect();
    assert_eq!(find(&imports(&[("a::x", "b"), ("b", "c"), ("c", "a::y")])).len(), 1);
    assert_eq!(find(&imports(&[("a::x", "a::y"), ("a::y", "a::x")])).len(), 1);
    assert_eq!(find(&imports(&[("a", "a::x"), ("a::x", "a"), ("a::x", "b")])).len(), 0);
}
