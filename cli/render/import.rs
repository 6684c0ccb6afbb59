use std::collections::BTreeSet;
use std::path::Path;

use echolot_proto::import::{Imported, ImportedSecret, Note};
use echolot_proto::text::{count, shorten, visible_line};

use super::workspace::as_typed;
use crate::output::{CAUTION, FAINT, STRONG, paint};

/// Above this, models choose among tools worse.
const MANY_TOOLS: usize = 40;

pub fn report(imported: &Imported, as_tools: bool, directory: &Path) -> String {
    let folder = as_typed(&imported.workspace, directory);
    let mut lines: Vec<_> =
        imported.made_workspace.then(|| format!("Made the workspace {folder}.")).into_iter().collect();
    if let Some(servers) = &imported.servers {
        lines.push(super::servers::import(servers));
        return lines.join("\n");
    }
    lines.push(headline(imported));
    lines.extend(secrets(&imported.secrets));
    if !imported.notes.is_empty() {
        lines.push(format!("\n{}", paint(CAUTION, "Not carried over as it was")));
        lines.extend(imported.notes.iter().flat_map(note));
    }
    lines.extend(next_step(imported, &folder).map(|command| format!("\nNext: {command}")));
    if as_tools && imported.requests > MANY_TOOLS {
        lines.push("  These are many tools. With `mcp setup --tools meta`, an agent searches them instead.".into());
    }
    lines.join("\n")
}

fn headline(it: &Imported) -> String {
    let counts = [(it.requests, "request"), (it.scripts, "script"), (it.variables, "variable")];
    let counts: Vec<_> =
        counts.iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(*number, noun)).collect();
    let paths = it.paths.iter().map(|path| format!("requests/{path}"));
    let places: Vec<_> = paths.chain(it.environments.iter().map(|slug| format!("environments/{slug}.toml"))).collect();
    format!(
        "Imported {} ({}) as {}: {}.",
        paint(STRONG, &it.name),
        it.kind,
        if places.is_empty() { "workspace variables".to_owned() } else { shorten(&places.join(", "), 200) },
        if counts.is_empty() { "nothing new".to_owned() } else { counts.join(", ") },
    )
}

fn secrets(secrets: &[ImportedSecret]) -> Vec<String> {
    if secrets.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![format!("\n{}", paint(STRONG, "Secrets, whose values are in no file"))];
    for ImportedSecret { secret, environment } in secrets {
        let place = environment.as_ref().map(|slug| format!(" in {slug}")).unwrap_or_default();
        let state = match (secret.stored, &secret.not_stored) {
            (true, _) => format!("{} is now in the keyring", secret.replaces),
            (_, Some(_)) => format!("set {} to {}", secret.set_with, secret.replaces),
            (_, None) => format!("it came without a value; set {}", secret.set_with),
        };
        lines.push(visible_line(&format!("  {}{place}: {state}", secret.name)));
    }
    let reasons: BTreeSet<_> = secrets.iter().filter_map(|it| it.secret.not_stored.as_ref()).collect();
    lines.extend(reasons.into_iter().map(|why| visible_line(&format!("  Not stored: {why}"))));
    if secrets.iter().any(|it| !it.secret.stored) && secrets.iter().all(|it| it.secret.not_stored.is_none()) {
        lines.push("  With a keyring, `echolot secret set NAME` does the same.".to_owned());
    }
    lines
}

pub(super) fn note(Note { message, places }: &Note) -> Vec<String> {
    let places = (!places.is_empty()).then(|| format!("    {}", paint(FAINT, places.join(", "))));
    [format!("  - {}", visible_line(message))].into_iter().chain(places).collect()
}

fn next_step(imported: &Imported, folder: &str) -> Option<String> {
    // Running all of an API's operations is nothing to suggest.
    if let Some(spec) = &imported.spec {
        let spec = visible_line(&crate::output::quoted(spec));
        return Some(format!(
            "echolot mcp setup claude-code -w {folder}\n  To try it without the API: echolot mock serve {spec} -w {folder}"
        ));
    }
    Some(match (&imported.paths[..], &imported.environments[..]) {
        ([path], _) if imported.kind != "cURL" => format!("echolot run {folder} --folder {path}"),
        ([path, ..], _) => format!("echolot send {path} -w {folder}"),
        ([], [slug, ..]) => format!("echolot run {folder} --env {slug}"),
        ([], []) => return None,
    })
}
