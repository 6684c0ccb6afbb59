//! The parts of a request that `create_request` and `update_request` both take.

use echolot_proto::{Error, Result};
use echolot_workspace::SavedRequest;
use echolot_workspace::model;
use echolot_workspace::model::CaptureScope;
use echolot_workspace::model::CaptureSource;
use echolot_workspace::model::Comparison;
use echolot_workspace::model::Target;
use echolot_workspace::model::Word;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};
use serde_json::{Value, json};

use crate::arguments::Text;

/// One of the words that a workspace file takes at the same place.
pub(crate) struct Choice<T>(pub T);

impl<T: Word> Choice<T> {
    fn words() -> Vec<&'static str> {
        T::WORDS.iter().map(|(word, _)| *word).collect()
    }
}

impl<'de, T: Word> Deserialize<'de> for Choice<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let word = String::deserialize(deserializer)?;
        T::from_word(&word)
            .map(Self)
            .ok_or_else(|| de::Error::custom(format!("use one of {}", Self::words().join(", "))))
    }
}

impl<T: Word> JsonSchema for Choice<T> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        std::any::type_name::<T>().into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "enum": Self::words()})
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Auth {
    /// Its kind.
    r#type: AuthType,
    /// For bearer.
    token: Option<String>,
    /// Default Bearer.
    prefix: Option<String>,
    /// For basic.
    username: Option<String>,
    /// For basic.
    password: Option<String>,
    /// For api-key.
    name: Option<String>,
    /// For api-key.
    value: Option<String>,
    /// For api-key.
    r#in: Option<KeyPlace>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum AuthType {
    Inherit,
    None,
    Bearer,
    Basic,
    ApiKey,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum KeyPlace {
    Header,
    Query,
}

impl TryFrom<Auth> for model::Auth {
    type Error = Error;

    fn try_from(auth: Auth) -> Result<Self> {
        let needed = |value: Option<String>, key: &str| {
            value.ok_or_else(|| Error::usage(format!("This type of auth needs `{key}`.")).hint("Add it to `auth`."))
        };
        Ok(match auth.r#type {
            AuthType::Inherit => Self::Inherit,
            AuthType::None => Self::None,
            AuthType::Bearer => Self::Bearer { token: needed(auth.token, "token")?, prefix: auth.prefix },
            AuthType::Basic => Self::Basic {
                username: needed(auth.username, "username")?,
                password: auth.password.unwrap_or_default(),
            },
            AuthType::ApiKey => Self::ApiKey {
                name: needed(auth.name, "name")?,
                value: needed(auth.value, "value")?,
                in_query: auth.r#in == Some(KeyPlace::Query),
            },
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Assertion {
    /// What to check.
    target: Choice<Target>,
    /// For header.
    name: Option<String>,
    /// For json: a JSONPath.
    path: Option<String>,
    /// Default equals.
    check: Option<Choice<Comparison>>,
    /// The value.
    expected: Option<Text>,
}

impl From<Assertion> for model::Assertion {
    fn from(Assertion { target: Choice(target), name, path, check, expected }: Assertion) -> Self {
        let check = check.map_or(target.implied_check(), |Choice(check)| check);
        Self { target, check, expected: expected.map(|text| text.0), name, path, line: None }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Capture {
    /// What to set.
    variable: String,
    /// Default json.
    from: Option<Choice<CaptureSource>>,
    /// A JSONPath, or a name.
    path: Option<String>,
    /// Default environment.
    scope: Option<Choice<CaptureScope>>,
    /// Masks it.
    secret: Option<bool>,
}

impl From<Capture> for model::Capture {
    fn from(Capture { variable, from, path, scope, secret }: Capture) -> Self {
        let (from, scope) = (from.map(|it| it.0).unwrap_or_default(), scope.map(|it| it.0).unwrap_or_default());
        Self { variable, from, path, scope, secret: secret.unwrap_or(false), line: None }
    }
}

pub(crate) fn converted<T, U: From<T>>(list: Option<Vec<T>>) -> Option<Vec<U>> {
    list.map(|list| list.into_iter().map(U::from).collect())
}

pub(crate) fn written((saved, files): (SavedRequest, Vec<String>)) -> Value {
    json!({"path": saved.path, "written": files})
}
