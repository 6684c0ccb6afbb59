//! Prints each line of source code that masking changes, and how many in 100,000 those are.
//!
//! It takes folders, and reads their Python, JavaScript, TypeScript and Rust files outside of tests. Each file is masked
//! as the text of a tool's result, which is how an agent gets it.

#![expect(clippy::print_stdout, reason = "the report is what this program is for")]

use std::collections::{BTreeMap, HashSet};
use std::error::Error;
use std::fs;
use std::path::PathBuf;

use echolot_redact::{KnownSecrets, Redactor, ResponseMasking};
use serde_json::json;

#[derive(Default)]
struct LineCount {
    all: usize,
    changed: usize,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut counts: BTreeMap<_, LineCount> = BTreeMap::new();
    let mut waiting: Vec<_> = std::env::args().skip(1).map(PathBuf::from).collect();
    while let Some(path) = waiting.pop() {
        if path.is_symlink() || is_of_tests(&path.file_name().unwrap_or_default().to_string_lossy()) {
            continue;
        }
        if path.is_dir() {
            for entry in fs::read_dir(&path)? {
                waiting.push(entry?.path());
            }
            continue;
        }
        let language = match path.extension().and_then(|extension| extension.to_str()) {
            Some("py" | "pyi") => "Python",
            Some("js" | "mjs" | "cjs" | "ts" | "mts" | "cts") => "JavaScript",
            Some("rs") => "Rust",
            _ => continue,
        };
        let Ok(file) = fs::read_to_string(&path) else { continue };
        let source = file.split("#[cfg(test)]\nmod ").next().unwrap_or_default();
        let masked = mask(source);
        let kept: HashSet<_> = masked.lines().collect();
        let count = counts.entry(language).or_default();
        for (index, line) in source.lines().enumerate() {
            count.all += 1;
            if !kept.contains(line) {
                count.changed += 1;
                println!("{}:{}: {:.200}", path.display(), index + 1, line.trim());
            }
        }
    }
    for (language, LineCount { all, changed }) in counts {
        println!("{language}: {changed} of {all} lines change, {:.2} in 100,000", changed as f64 * 1e5 / all as f64);
    }
    Ok(())
}

fn is_of_tests(name: &str) -> bool {
    name.split(['.', '_', '-']).any(|word| ["test", "tests", "testdata", "spec", "fixtures"].contains(&word))
}

fn mask(source: &str) -> String {
    let redactor = Redactor::new(&KnownSecrets::default()).for_response(ResponseMasking::new(Default::default(), None));
    let mut result = json!({"text": source});
    redactor.json(&mut result);
    result["text"].as_str().unwrap_or_default().to_owned()
}
