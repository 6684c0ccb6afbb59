use super::OAuth2;
use crate::names;
use crate::table::Table;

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
    pub(crate) fn read_from(parent: &mut Table) -> Self {
        parent.table("auth", Self::read).unwrap_or_default()
    }

    fn read(table: &mut Table) -> Self {
        match table.required_text("type").trim().to_lowercase().replace('_', "-").as_str() {
            "" if !table.has("type") => table.skip_rest(Self::None),
            "inherit" => table.skip_rest(Self::Inherit),
            "none" => table.skip_rest(Self::None),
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
                table.skip_rest(Self::Unsupported(other.to_owned()))
            }
        }
    }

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

    /// The keys after `type`, in the order that they are written, without defaults.
    pub fn fields(&self) -> Vec<(&'static str, &str)> {
        let fields = match self {
            Self::Basic { username, password } | Self::Digest { username, password } => {
                vec![("username", Some(&**username)), ("password", Some(&**password))]
            }
            Self::Bearer { token, prefix } => vec![("token", Some(&**token)), ("prefix", prefix.as_deref())],
            Self::ApiKey { name, value, in_query } => {
                vec![("name", Some(&**name)), ("value", Some(&**value)), ("in", in_query.then_some("query"))]
            }
            Self::OAuth2(settings) => settings.fields(),
            Self::Inherit | Self::None | Self::Unsupported(_) => Vec::new(),
        };
        fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    /// The part that must stay secret. A user name without a password is an API key.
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
