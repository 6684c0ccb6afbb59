//! Values taken from responses or set by scripts, kept in memory for later requests.

use std::collections::{BTreeMap, BTreeSet};

use echolot_query::JsonPath;
use echolot_redact::names::{is_credential_field, is_credential_header, looks_like_credential};
use echolot_script::VariableLevel;
use echolot_workspace::model::{Capture, CaptureSource, Word};
use echolot_workspace::template::{Binding, SecretUse};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::secret_names::split_user;

#[derive(Clone, Default)]
pub struct Captures {
    values: BTreeMap<CaptureKey, Captured>,
    /// The variables that this run failed to renew, each with the request that should have set it. Their older values
    /// count for nothing until they are set again.
    stale: BTreeMap<String, String>,
}

/// The level, the environment, the collection and the name. It is ordered by strength.
type CaptureKey = (VariableLevel, Option<String>, Option<String>, String);

#[derive(Clone, Serialize, Deserialize)]
pub struct Captured {
    pub variable: String,
    /// `None` for the whole workspace.
    pub environment: Option<String>,
    /// The collection whose script set it with `pm.collectionVariables`. Other collections do not see it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub collection: Option<String>,
    /// `None` while a run is planned and the value has not come yet.
    pub text: Option<String>,
    pub secret: bool,
    pub issuer: Option<String>,
    /// See [`recipe`].
    pub recipe: String,
    #[serde(default)]
    pub level: VariableLevel,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scripted: Option<Scripted>,
    /// Set where a flow keeps an older value from being used. Such a capture never outlives its run.
    #[serde(skip)]
    pub withheld: Option<Binding>,
    /// The request that has since failed to renew it. No request that changes data uses such a value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outdated_by: Option<String>,
}

/// What else there is to a value that a script set.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Scripted {
    /// What a script gets back, unless that is the text. It is one value, or none for `undefined`.
    pub value: Option<Vec<Value>>,
    pub is_template: bool,
    /// It hides what the files say at its level.
    pub is_unset: bool,
    /// The file of the script, if it set something that no request could mean, such as `undefined`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_undefined_by: Option<String>,
    pub sources: Vec<SecretSource>,
}

/// A secret that went into a value without the script naming it. It counts as sent wherever the value is.
#[derive(Clone, Serialize, Deserialize)]
pub struct SecretSource {
    pub name: String,
    pub issuer: Option<String>,
}

impl Captures {
    pub fn keep(&mut self, captured: &[Captured]) {
        for each in captured {
            self.stale.remove(&each.variable);
            self.values.insert(each.key(), each.clone());
        }
    }

    pub fn mark_stale(&mut self, variable: &str, request: &str) {
        self.stale.insert(variable.to_owned(), request.to_owned());
    }

    /// Copies of the values of `variables` that say which request failed to renew them. A secret is left out, since an
    /// older token names the same account, and its server refuses it once it has expired.
    pub fn as_outdated(&self, variables: &[&str], environment: Option<&str>, request: &str) -> Vec<Captured> {
        let is_meant = |it: &&Captured| variables.contains(&it.variable.as_str()) && it.is_visible_in(environment);
        let older = self.all().filter(is_meant).filter(|it| !it.secret && it.is_lasting() && it.withheld.is_none());
        older.map(|it| Captured { outdated_by: Some(request.to_owned()), ..it.clone() }).collect()
    }

    /// Each variable that this run failed to renew, with the binding that says so.
    pub fn stale(&self) -> impl Iterator<Item = (&str, Binding)> {
        self.stale.iter().map(|(name, request)| {
            let cause = format!("Not sent: it needs `{name}`, which `{request}` failed to give in this run.");
            let remedy = "A value from before could name something else. Mend that request, or give the value.".into();
            (name.as_str(), Binding::Unset { cause, remedy })
        })
    }

    /// How a secret was captured, if it was.
    pub fn recipe_of(&self, secret: &SecretUse, environment: Option<&str>) -> Option<&str> {
        secret
            .issuer
            .as_ref()
            .and(self.nearest(split_user(&secret.name).0, environment))
            .map(|captured| captured.recipe.as_str())
    }

    /// See [`SecretSource`].
    pub fn sources_of(&self, names: &BTreeSet<String>, environment: Option<&str>) -> Vec<SecretUse> {
        let nearest = names.iter().filter_map(|name| self.nearest(name, environment));
        // The nearest may be another collection's, so every collection's value of that name counts.
        let of_collections = self.all().filter(|it| it.collection.is_some() && names.contains(&it.variable));
        nearest.chain(of_collections).flat_map(Captured::sources).collect()
    }

    fn nearest(&self, name: &str, environment: Option<&str>) -> Option<&Captured> {
        self.values.values().rfind(|it| it.variable == name && it.is_visible_in(environment) && !it.is_unset())
    }

    pub fn all(&self) -> impl Iterator<Item = &Captured> {
        self.values.values()
    }
}

impl Captured {
    pub fn key(&self) -> CaptureKey {
        (self.level, self.environment.clone(), self.collection.clone(), self.variable.clone())
    }

    pub fn is_visible_in(&self, environment: Option<&str>) -> bool {
        self.environment.is_none() || self.environment.as_deref() == environment
    }

    /// What `pm.variables` sets ends with its send or run.
    pub fn is_lasting(&self) -> bool {
        self.level != VariableLevel::Local
    }

    pub fn is_unset(&self) -> bool {
        self.scripted.as_ref().is_some_and(|it| it.is_unset)
    }

    pub fn sources(&self) -> impl Iterator<Item = SecretUse> {
        let sources = self.scripted.iter().flat_map(|it| &it.sources).cloned();
        sources.map(|SecretSource { name, issuer }| SecretUse { name, value: String::new(), issuer, derived: true })
    }

    /// In bytes, roughly.
    pub fn size(&self) -> usize {
        let typed = self.scripted.iter().flat_map(|it| it.value.iter().flatten()).map(|value| value.to_string().len());
        self.variable.len() + self.text.as_ref().map_or(0, String::len) + typed.sum::<usize>()
    }

    pub fn binding(&self) -> Binding {
        if let Some(withheld) = &self.withheld {
            return withheld.clone();
        }
        if let Some(script) = self.scripted.as_ref().and_then(|it| it.left_undefined_by.as_ref()) {
            let cause = format!("Not sent: it needs `{}`, which {script} left undefined.", self.variable);
            return Binding::Unset { cause, remedy: "Look at the value that the script sets.".into() };
        }
        let secret = self.secret;
        let issuer = self.issuer.clone();
        match self.text.clone() {
            Some(template) if self.scripted.as_ref().is_some_and(|it| it.is_template) => {
                Binding::Authored { template, secret }
            }
            Some(text) => Binding::Data { text, secret, issuer, scripted: self.scripted.is_some() },
            None => Binding::Pending { secret, issuer },
        }
    }
}

/// What a capture takes, and under which name.
pub fn recipe(capture: &Capture) -> String {
    format!("{} from {} {}", capture.variable, capture.from.word(), capture.path.as_deref().unwrap_or_default())
}

/// Whether it says so, or takes its value from where credentials are.
pub fn is_secret(capture: &Capture) -> bool {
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
