//! Makes a copy of a spec that can be loaded from a disk again.

use super::parse::is_json;
use crate::Spec;

/// The path and the text of each file of a copy, the main file first. Each path starts with `stem`.
pub fn files_of_copy(spec: &Spec, stem: &str) -> Vec<(String, String)> {
    let usable: Vec<_> = spec.files.iter().filter(|file| file.failure.is_none()).collect();
    if usable.len() == 1 {
        let ending = if is_json(spec.text()) { "json" } else { "yaml" };
        return vec![(format!("{stem}.{ending}"), spec.text().to_owned())];
    }
    // References within an origin can be absolute, which no copy on a disk could follow. So the copy is one file.
    if spec.url().is_some() {
        return vec![(format!("{stem}.json"), format!("{:#}\n", spec.root))];
    }
    usable.iter().map(|file| (format!("{stem}/{}", file.name), file.text.clone().unwrap_or_default())).collect()
}
