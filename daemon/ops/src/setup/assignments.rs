//! Finds the lines that set `ECHOLOT_SECRET_…` variables: in shells' profiles, `.env` files and clients' settings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use echolot_client_configs::settings_files;
use echolot_proto::Caller;
use echolot_workspace::model::Variable;
use echolot_workspace::read_named;
use regex::Regex;

const IN_HOME: &[&str] =
    &[".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".cshrc", ".tcshrc", ".gemini/.env"];
const OF_ZSH: &[&str] = &[".zshenv", ".zprofile", ".zshrc", ".zlogin"];
const IN_CONFIG: &[&str] = &["fish/config.fish", "fish/fish_variables"];
const FOLDERS_IN_CONFIG: &[&str] = &["fish/conf.d", "environment.d"];
const IN_PROJECTS: &[&str] = &[".env", ".env.local", ".envrc"];

/// Returns each variable that a file sets, with its lines as `FILE:LINE`. No value is kept.
///
/// An agent gets none, since they would lead it to the values.
pub(crate) fn secret_assignments(caller: &Caller, workspace: Option<&Path>) -> BTreeMap<String, Vec<String>> {
    let mut found: BTreeMap<String, Vec<String>> = BTreeMap::new();
    if caller.agent_mark().is_some() {
        return found;
    }
    let mut seen = BTreeSet::new();
    for file in files_to_search(caller, workspace) {
        let is_new = file.is_file() && file.canonicalize().is_ok_and(|real| seen.insert(real));
        let text = if is_new { read_named(&file).unwrap_or_default() } else { String::new() };
        for (index, line) in text.lines().enumerate() {
            for name in assigned_in(line) {
                found.entry(name.to_owned()).or_default().push(format!("{}:{}", file.display(), index + 1));
            }
        }
    }
    found
}

fn files_to_search(caller: &Caller, workspace: Option<&Path>) -> Vec<PathBuf> {
    let folder_in = |variable| caller.variable(variable).map(|folder| caller.resolve(folder));
    let home = folder_in("HOME");
    let config = folder_in("XDG_CONFIG_HOME").or_else(|| Some(home.as_ref()?.join(".config")));
    let mut places = vec![(home.clone(), IN_HOME), (folder_in("ZDOTDIR").or(home.clone()), OF_ZSH)];
    places.push((config.clone(), IN_CONFIG));
    let projects = caller.directory.ancestors().chain(workspace.into_iter().flat_map(Path::ancestors));
    places.extend(projects.chain(home.as_deref()).map(|folder| (Some(folder.to_owned()), IN_PROJECTS)));

    let mut files = Vec::new();
    for (folder, names) in places {
        files.extend(folder.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))));
    }
    for folder in config.iter().flat_map(|config| FOLDERS_IN_CONFIG.iter().map(|name| config.join(name))) {
        let in_folder: BTreeSet<_> = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
        files.extend(in_folder);
    }
    files.extend(settings_files(caller));
    files
}

/// The variables that a line gives a value, in a shell's syntax or as a key of JSON or TOML.
fn assigned_in(line: &str) -> Vec<&str> {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        let name = format!(r"{}\w+", Variable::SECRET_PREFIX);
        let with_sign = format!(r#"(?:^|[^\w${{]|[^$]\{{)({name})"?\s*[=:]"#);
        let with_command = format!(r"\b(?:setenv|set(?:\s+-\S+)+)\s+({name})\s+\S");
        Regex::new(&format!("{with_sign}|{with_command}")).expect("the pattern is valid")
    });
    if line.trim_start().starts_with(['#', '/']) {
        return Vec::new();
    }
    ASSIGNMENT.captures_iter(line).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str())).collect()
}

#[cfg(test)]
mod tests {
    use super::assigned_in;

    #[test]
    fn only_a_line_that_gives_a_value_is_an_assignment() {
        for line in [
            "ECHOLOT_SECRET_A=1",
            "  export ECHOLOT_SECRET_A='1' # shop",
            "export B=2 ECHOLOT_SECRET_A=$(cat key)",
            "set -gx ECHOLOT_SECRET_A 1",
            "SETUVAR --export ECHOLOT_SECRET_A:1",
            "setenv ECHOLOT_SECRET_A 1",
            r#""env": {"ECHOLOT_SECRET_A": "1"}"#,
            "env = {ECHOLOT_SECRET_A = '1'}",
        ] {
            assert_eq!(assigned_in(line), ["ECHOLOT_SECRET_A"], "{line}");
        }
        for line in [
            "# export ECHOLOT_SECRET_A=1",
            "curl -u ${ECHOLOT_SECRET_A:-none} $ECHOLOT_SECRET_A:x",
            "MY_ECHOLOT_SECRET_A=1",
            "unset ECHOLOT_SECRET_A",
            r#"{"name": "ECHOLOT_SECRET_A", "mode": "deny"}"#,
        ] {
            assert_eq!(assigned_in(line), [""; 0], "{line}");
        }
    }
}
