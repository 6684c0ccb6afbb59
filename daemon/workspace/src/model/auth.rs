//! The auth of a request, a folder or the workspace.

use super::OAuth2;
use crate::names;
use crate::table::TableReader;

const TYPES: &[&str] = &["inherit", "none", "basic", "digest", "bearer", "api-key", "oauth2"];

/// An `[auth]` table. Its values are templates.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Auth {
    #[default]
    Inherit,
    None,
    Basic {
        username: String,
        password: String,
    },
    Digest {
        username: String,
        password: String,
    },
    Bearer {
        token: String,
        prefix: Option<String>,
    },
    ApiKey {
        name: String,
        value: String,
        in_query: bool,
    },
    OAuth2(Box<OAuth2>),
    /// A type that this version cannot apply. A request that needs it is not sent.
    Unsupported(String),
}

impl Auth {
    /// Reads the `[auth]` of a request, a folder or the manifest. Without one, auth is inherited.
    pub(crate) fn read_from(parent: &mut TableReader) -> Self {
        parent.table("auth", Self::read).unwrap_or_default()
    }

    fn read(table: &mut TableReader) -> Self {
        let type_name = table.required_text("type").trim().to_lowercase().replace('_', "-");
        let auth = match type_name.as_str() {
            "" if !table.has("type") => Self::None,
            "inherit" => Self::Inherit,
            "none" => Self::None,
            "basic" => Self::Basic {
                username: table.required_text("username"),
                password: table.text("password").unwrap_or_default(),
            },
            "digest" => Self::Digest {
                username: table.required_text("username"),
                password: table.text("password").unwrap_or_default(),
            },
            "bearer" => Self::Bearer { token: table.required_text("token"), prefix: table.text("prefix") },
            "api-key" | "apikey" => Self::ApiKey {
                name: table.required_text("name"),
                value: table.required_text("value"),
                in_query: table.choice("in", &[("header", false), ("query", true)]).unwrap_or(false),
            },
            "oauth2" => Self::OAuth2(Box::new(OAuth2::read(table))),
            other => {
                let remedy = names::did_you_mean(other, TYPES).unwrap_or_else(|| {
                    "Requests that need it are not sent. Use bearer, basic, digest, api-key or oauth2.".into()
                });
                table.warning("type", format!("Auth of type `{other}` is not supported."), remedy);
                Self::Unsupported(other.to_owned())
            }
        };
        // Such a table may keep the keys of a type that is switched off, or have keys that this version does not know.
        if matches!(auth, Self::Inherit | Self::None | Self::Unsupported(_)) {
            table.allow_rest();
        }
        auth
    }

    /// Whether an agent may write auth of the type with this name, or replace it with another.
    ///
    /// It lists what is allowed, so a new type is a person's alone until someone adds it here.
    pub fn agents_may_write(type_name: &str) -> bool {
        ["inherit", "none", "basic", "bearer", "api-key", "apikey"].contains(&type_name)
    }

    /// Returns what `type` says in a file.
    pub fn type_name(&self) -> &str {
        match self {
            Self::Inherit => "inherit",
            Self::None => "none",
            Self::Basic { .. } => "basic",
            Self::Digest { .. } => "digest",
            Self::Bearer { .. } => "bearer",
            Self::ApiKey { .. } => "api-key",
            Self::OAuth2(_) => "oauth2",
            Self::Unsupported(name) => name,
        }
    }

    /// Returns the keys after `type` with their values, in the order that they are written, without defaults.
    pub fn fields(&self) -> Vec<(&'static str, &str)> {
        let fields = match self {
            Self::Basic { username, password } | Self::Digest { username, password } => {
                vec![("username", Some(username.as_str())), ("password", Some(password.as_str()))]
            }
            Self::Bearer { token, prefix } => vec![("token", Some(token.as_str())), ("prefix", prefix.as_deref())],
            Self::ApiKey { name, value, in_query } => {
                vec![
                    ("name", Some(name.as_str())),
                    ("value", Some(value.as_str())),
                    ("in", in_query.then_some("query")),
                ]
            }
            Self::OAuth2(settings) => settings.fields(),
            Self::Inherit | Self::None | Self::Unsupported(_) => Vec::new(),
        };
        fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    /// Returns the part that must stay secret. A user name without a password is an API key.
    pub fn credential(&self) -> Option<&str> {
        match self {
            Self::Basic { username, password } if password.is_empty() => Some(username),
            Self::Basic { password: credential, .. }
            | Self::Digest { password: credential, .. }
            | Self::Bearer { token: credential, .. }
            | Self::ApiKey { value: credential, .. } => Some(credential),
            Self::OAuth2(settings) => settings.client_secret.as_deref(),
            Self::Inherit | Self::None | Self::Unsupported(_) => None,
        }
    }
}
