use echolot_redact::names::looks_like_credential;

use serde_json::Value;

use crate::table::Table;

/// One entry of `[[variables]]`.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub name: String,
    /// A template.
    pub value: String,
    /// A template that shows what a value looks like. It is not sent in place of one, unless the sender asks for that.
    pub example: Option<String>,
    /// The file says that a request is not sent without a value for it.
    pub is_required: bool,
    /// The imported collection that it came with. The requests of other collections do not see it.
    pub collection: Option<String>,
    /// The value comes from outside the workspace.
    pub secret: bool,
    /// A secret, or a value in the file under a credential's name. `secret = false` says that it is none.
    pub masked: bool,
    pub argument: Argument,
}

/// What a request's own variable is to an agent, when the request is offered as a tool.
#[derive(Clone, Debug, Default)]
pub struct Argument {
    pub description: Option<String>,
    pub required: bool,
    /// A JSON Schema. Without one, it is text.
    pub schema: Option<Value>,
}

impl Variable {
    pub(crate) fn read(table: &mut Table) -> Self {
        let name = table.required_text("name").trim().to_owned();
        let value = table.text("value").unwrap_or_default();
        let secret = table.flag("secret");
        let argument = Argument::read(table);
        let example = table.text("example");
        let is_required = table.flag("required").unwrap_or(example.is_some());
        let is_argument = ["description", "required", "schema", "example"].into_iter().any(|key| table.has(key));
        if secret != Some(true) && !table.has("value") && !is_argument {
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
            example,
            is_required,
            collection: table.text("collection"),
            argument,
        }
    }

    /// What its schema gives where nobody gives a value: the only value that it allows, or else its default.
    pub fn implied_value(&self, takes_default: bool) -> Option<String> {
        let schema = self.argument.schema.as_ref()?;
        let choices = schema["enum"].as_array().filter(|choices| choices.len() == 1);
        let only = schema.get("const").or(choices.and_then(|choices| choices.first()));
        match only.or(schema.get("default").filter(|_| takes_default))? {
            Value::Null => None,
            Value::String(text) if text.is_empty() => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        }
    }

    /// Whether its value has to come from elsewhere.
    pub fn awaits_value(&self) -> bool {
        self.is_required && self.value.is_empty() && !self.secret
    }

    pub const SECRET_PREFIX: &str = "ECHOLOT_SECRET_";

    /// The process variable that gives a secret its value: everywhere, or in one environment.
    pub fn secret_key(name: &str, environment: Option<&str>) -> String {
        let key = environment.map_or_else(|| name.to_owned(), |environment| format!("{environment}__{name}"));
        let upper = key.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' });
        Self::SECRET_PREFIX.chars().chain(upper).collect()
    }
}

impl Argument {
    fn read(table: &mut Table) -> Self {
        let is_empty = table.text("value").is_none_or(|value| value.is_empty());
        Self {
            description: table.text("description"),
            required: table.flag("required").unwrap_or(is_empty),
            schema: table.schema("schema"),
        }
    }
}
