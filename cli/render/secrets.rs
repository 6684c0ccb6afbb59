use echolot_proto::secrets::{ChangedSecret, ListedSecret};
use echolot_proto::text::visible_line;

use crate::output::{CAUTION, FAINT, paint};

pub fn stored(secret: &ChangedSecret) -> String {
    format!("Stored {} in the keyring.", named(secret))
}

pub fn removed(secret: &ChangedSecret) -> String {
    format!("Removed {} from the keyring.", named(secret))
}

fn named(ChangedSecret { name, environment, .. }: &ChangedSecret) -> String {
    visible_line(&environment.as_ref().map_or_else(|| name.clone(), |slug| format!("{name} for {slug}")))
}

pub fn list(secrets: &[ListedSecret]) -> String {
    if secrets.is_empty() {
        return "This workspace has no secrets. A variable becomes one with `secret = true`.".to_owned();
    }
    let name = |secret: &ListedSecret| visible_line(&secret.name);
    let place = |secret: &ListedSecret| visible_line(secret.environment.as_deref().unwrap_or("(all)"));
    let width = |cell: &dyn Fn(&ListedSecret) -> String, title: &str| {
        secrets.iter().map(|secret| cell(secret).chars().count()).fold(title.len(), usize::max)
    };
    let (names, places) = (width(&name, "name"), width(&place, "environment"));
    let row = |secret| format!("{:names$}  {:places$}  {}", name(secret), place(secret), source(secret, secrets));
    let head = paint(FAINT, format_args!("{:names$}  {:places$}  value from", "name", "environment"));
    [head].into_iter().chain(secrets.iter().map(row)).collect::<Vec<_>>().join("\n")
}

fn source(secret: &ListedSecret, all: &[ListedSecret]) -> String {
    let is_shared = all.iter().any(|other| other.name == secret.name && other.environment.is_none() && other.keyring);
    let source = match &secret.variable {
        Some(variable) if secret.keyring => format!("{variable}, over the keyring"),
        Some(variable) => variable.clone(),
        None if secret.keyring => "keyring".to_owned(),
        None if is_shared => "keyring, as set for all".to_owned(),
        None => paint(CAUTION, "not set"),
    };
    if secret.declared { source } else { format!("{source}  {}", paint(CAUTION, "no file declares it")) }
}
