//! A workspace's secrets, and where each has its value from. No value is ever shown.

use echolot_proto::secrets::{ChangedSecret, ListedSecret};
use echolot_proto::text::visible_line;

use super::column_width;
use crate::output::{CAUTION, FAINT, paint};

pub fn stored(secret: &ChangedSecret) -> String {
    format!("Stored {} in the keyring.", name_with_environment(secret))
}

pub fn removed(secret: &ChangedSecret) -> String {
    format!("Removed {} from the keyring.", name_with_environment(secret))
}

fn name_with_environment(ChangedSecret { name, environment, .. }: &ChangedSecret) -> String {
    match environment {
        Some(slug) => visible_line(&format!("{name} for {slug}")),
        None => visible_line(name),
    }
}

pub fn list(secrets: &[ListedSecret]) -> String {
    if secrets.is_empty() {
        return "This workspace has no secrets. A variable becomes one with `secret = true`.".to_owned();
    }
    let name_width = column_width(secrets.iter().map(name_cell)).max("name".len());
    let environment_width = column_width(secrets.iter().map(environment_cell)).max("environment".len());
    let row = |name: &str, environment: &str, source: &str| {
        format!("{name:name_width$}  {environment:environment_width$}  {source}")
    };
    let mut lines = vec![paint(FAINT, row("name", "environment", "value from"))];
    for secret in secrets {
        lines.push(row(&name_cell(secret), &environment_cell(secret), &source_cell(secret, secrets)));
    }
    lines.join("\n")
}

fn name_cell(secret: &ListedSecret) -> String {
    visible_line(&secret.name)
}

fn environment_cell(secret: &ListedSecret) -> String {
    visible_line(secret.environment.as_deref().unwrap_or("(all)"))
}

/// Where a secret has its value from, which may be the row among `all` that counts for every environment.
fn source_cell(secret: &ListedSecret, all: &[ListedSecret]) -> String {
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
