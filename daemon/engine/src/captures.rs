//! Values taken from responses, kept in memory for later requests.

use std::collections::BTreeMap;

use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_query::{JsonPath, Window, text};
use echolot_redact::names::{is_credential_field, is_credential_header, looks_like_credential};
use echolot_workspace::model::{Capture, CaptureSource, Word};
use echolot_workspace::template::{Binding, SecretUse};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::send::Answer;

const MAX_VALUE: usize = 64_000;

#[derive(Clone, Default)]
pub(crate) struct Captures(BTreeMap<(Option<String>, String), Captured>);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Captured {
    pub variable: String,
    /// `None` for the whole workspace.
    pub environment: Option<String>,
    /// `None` while a run is planned and the value has not come yet.
    pub text: Option<String>,
    pub secret: bool,
    pub issuer: Option<String>,
    /// See [`recipe`].
    pub recipe: String,
}

impl Captures {
    pub fn keep(&mut self, captured: &[Captured]) {
        self.0.extend(captured.iter().map(|each| ((each.environment.clone(), each.variable.clone()), each.clone())));
    }

    /// How a secret was captured, if it was.
    pub fn recipe_of(&self, secret: &SecretUse, environment: Option<&str>) -> Option<&str> {
        let at = |level: Option<&str>| self.0.get(&(level.map(str::to_owned), secret.name.clone()));
        secret.issuer.as_ref().and(at(environment).or_else(|| at(None))).map(|captured| captured.recipe.as_str())
    }

    pub fn all(&self) -> impl Iterator<Item = &Captured> {
        self.0.values()
    }
}

impl Captured {
    pub fn binding(&self) -> Binding {
        let (secret, issuer) = (self.secret, self.issuer.clone());
        match self.text.clone() {
            Some(text) => Binding::Data { text, secret, issuer },
            None => Binding::Pending { secret, issuer },
        }
    }
}

/// What a capture takes, and under which name.
pub(crate) fn recipe(capture: &Capture) -> String {
    format!("{} from {} {}", capture.variable, capture.from.word(), capture.path.as_deref().unwrap_or_default())
}

/// Whether it says so, or takes its value from where credentials are.
pub(crate) fn is_secret(capture: &Capture) -> bool {
    let path = capture.path.as_deref().unwrap_or_default();
    let from_credential = match capture.from {
        CaptureSource::Json => {
            JsonPath::parse(path).is_ok_and(|path| path.last_name().is_some_and(is_credential_field))
        }
        CaptureSource::Header => is_credential_header(path),
        CaptureSource::Cookie => true,
        CaptureSource::Status | CaptureSource::Body => false,
    };
    capture.secret || from_credential || looks_like_credential(&capture.variable)
}

pub(crate) fn extract(capture: &Capture, answer: &Answer) -> Result<Option<String>> {
    let path = capture.path.as_deref().unwrap_or_default();
    let too_large =
        || Error::new(Code::Limit, format!("Its value is larger than the limit of {}.", bytes(MAX_VALUE as u64)));
    let value = match capture.from {
        CaptureSource::Status => Some(answer.status.to_string()),
        CaptureSource::Header => answer.header(path),
        CaptureSource::Cookie => answer.cookie_values().find(|(name, _)| *name == path).map(|(_, value)| value.into()),
        CaptureSource::Body if path.is_empty() => Some(text::page(&answer.body, 0, MAX_VALUE + 1)?.text),
        CaptureSource::Body => text::first_match(&answer.body, &text::regex(path)?)?,
        CaptureSource::Json => {
            let found = JsonPath::parse(path)?.select(&answer.body, Window { skip: 0, memory: 100 * MAX_VALUE })?;
            match found.kept.first() {
                Some(_) if found.last_is_partial && found.kept.len() == 1 => return Err(too_large()),
                None | Some(Value::Null) => None,
                Some(Value::String(text)) => Some(text.clone()),
                Some(other) => Some(other.to_string()),
            }
        }
    };
    if value.as_ref().is_some_and(|value| value.len() > MAX_VALUE) { Err(too_large()) } else { Ok(value) }
}
