//! The name under which a secret counts once a script has read it.

use echolot_script::Script;

/// Joins a secret's name and a script's file. Messages put the whole in backticks, which gives each of the two its own.
const THROUGH: &str = "` through `";

/// Undoes [`used_by`]: a secret's own name, and the file of the script that has read it, if one has.
pub fn split_user(name: &str) -> (&str, Option<&str>) {
    name.rsplit_once(THROUGH).map_or((name, None), |(name, file)| (name, Some(file)))
}

/// The name under which the secret `name` counts once `script` has read it.
pub fn used_by(name: &str, script: &Script) -> String {
    format!("{name}{THROUGH}{}", script.file)
}
