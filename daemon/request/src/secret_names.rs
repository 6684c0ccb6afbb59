//! The name under which a secret counts once a script has read it.

use echolot_script::Script;

const THROUGH: &str = "` through `";

/// A secret's own name, and the file of the script that uses it by that name.
pub fn split_user(name: &str) -> (&str, Option<&str>) {
    name.rsplit_once(THROUGH).map_or((name, None), |(name, file)| (name, Some(file)))
}

pub fn used_by(name: &str, script: &Script) -> String {
    format!("{name}{THROUGH}{}", script.file)
}
