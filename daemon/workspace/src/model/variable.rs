use echolot_redact::names::looks_like_credential;

use crate::table::Table;

/// One entry of `[[variables]]`.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// A template.
    pub value: String,
    /// The value comes from outside the workspace.
    pub secret: bool,
    /// A secret, or a value in the file under a credential's name. `secret = false` says that it is none.
    pub masked: bool,
}

impl Variable {
    pub(crate) fn read(table: &mut Table) -> Self {
        let name = table.required_text("name").trim().to_owned();
        let value = table.text("value").unwrap_or_default();
        let secret = table.flag("secret");
        if secret != Some(true) && !table.has("value") {
            table.warning(
                "name",
                format!("`{name}` has no `value`, so it is empty."),
                "Add value = \"…\", or secret = true.",
            );
        }
        if secret == Some(true) && !value.is_empty() {
            let remedy = format!("Remove `value`. Use `echolot secret set`, or {}.", Self::secret_key(&name, None));
            table.warning("value", format!("The secret `{name}` has its value in this file."), remedy);
        }
        Self {
            masked: secret.unwrap_or_else(|| looks_like_credential(&name)),
            secret: secret == Some(true),
            name,
            value,
        }
    }

    pub const SECRET_PREFIX: &str = "ECHOLOT_SECRET_";

    /// The process variable that gives a secret its value: everywhere, or in one environment.
    pub fn secret_key(name: &str, environment: Option<&str>) -> String {
        let key = environment.map_or_else(|| name.to_owned(), |environment| format!("{environment}__{name}"));
        let upper = key.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' });
        Self::SECRET_PREFIX.chars().chain(upper).collect()
    }
}
