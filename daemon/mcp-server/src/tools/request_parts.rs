//! The arguments that several tools take for the parts of a request, and how they become the workspace's own types.

use echolot_proto::{Error, Result};
use echolot_workspace::model::{self, CaptureScope, CaptureSource, Comparison, Target, Word};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

use crate::tools::arguments::Text;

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
        match T::from_word(&word) {
            Some(choice) => Ok(Self(choice)),
            None => Err(de::Error::custom(format!("use one of {}", Self::words().join(", ")))),
        }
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
        Ok(match auth.r#type {
            AuthType::Inherit => Self::Inherit,
            AuthType::None => Self::None,
            AuthType::Bearer => Self::Bearer { token: required_auth_field(auth.token, "token")?, prefix: auth.prefix },
            AuthType::Basic => Self::Basic {
                username: required_auth_field(auth.username, "username")?,
                password: auth.password.unwrap_or_default(),
            },
            AuthType::ApiKey => Self::ApiKey {
                name: required_auth_field(auth.name, "name")?,
                value: required_auth_field(auth.value, "value")?,
                in_query: auth.r#in == Some(KeyPlace::Query),
            },
        })
    }
}

fn required_auth_field(value: Option<String>, key: &str) -> Result<String> {
    value.ok_or_else(|| Error::usage(format!("This type of auth needs `{key}`.")).hint("Add it to `auth`."))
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
    fn from(assertion: Assertion) -> Self {
        let Assertion { target: Choice(target), name, path, check, expected } = assertion;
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
    fn from(capture: Capture) -> Self {
        Self {
            variable: capture.variable,
            from: capture.from.map(|choice| choice.0).unwrap_or_default(),
            path: capture.path,
            scope: capture.scope.map(|choice| choice.0).unwrap_or_default(),
            secret: capture.secret.unwrap_or(false),
            line: None,
        }
    }
}

/// Converts each item of a list that may have been left out.
pub(crate) fn convert_list<T, U: From<T>>(list: Option<Vec<T>>) -> Option<Vec<U>> {
    list.map(|list| list.into_iter().map(U::from).collect())
}
