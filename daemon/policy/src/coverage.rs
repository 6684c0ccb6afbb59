//! Which values an answer covers, and the words that say so.

use std::collections::{BTreeMap, BTreeSet};

use echolot_proto::approvals::ValuePlace;
use echolot_proto::text::{count, visible_line};
use echolot_redact::Redactor;
use echolot_request::SentValue;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::digest::Fingerprint;

/// A longer value is called "this one" in the words, and of more values only the first are named.
const MAX_SPELLED_LENGTH: usize = 60;
const MAX_SPELLED_VALUES: usize = 8;

/// The values that an answer leaves free, each by its key. A key without a name stands for its whole place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FreeValues(BTreeSet<String>);

/// The values that an answer covers. Approvals for always are stored in this form.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    /// The digest of each value that must come again, by its key.
    fixed: BTreeMap<String, String>,
    free: FreeValues,
}

impl FreeValues {
    pub fn add(&mut self, value: &SentValue) {
        self.0.insert(key_of(value));
    }

    pub fn add_place(&mut self, place: ValuePlace) {
        self.0.insert(format!("{place}:"));
    }

    /// Frees what a person calls `name` among `values`: the value that is shown so, or else a whole place. It says
    /// whether there is such a thing.
    pub fn add_named(&mut self, name: &str, values: &[SentValue]) -> bool {
        if let Some(value) = values.iter().find(|value| shown_name(value, values) == name) {
            self.add(value);
            return true;
        }
        let places = [ValuePlace::Query, ValuePlace::Body, ValuePlace::Arguments];
        let place =
            places.into_iter().find(|place| place.name() == name && values.iter().any(|value| value.place == *place));
        place.map(|place| self.add_place(place)).is_some()
    }

    fn has(&self, value: &SentValue) -> bool {
        self.has_place(value.place) || self.0.contains(&key_of(value))
    }

    fn has_place(&self, place: ValuePlace) -> bool {
        self.0.contains(&format!("{place}:"))
    }
}

impl Coverage {
    /// Covers `values` as they are, but for the `free` ones.
    pub fn new(values: &[SentValue], free: FreeValues) -> Self {
        let fixed = values.iter().filter(|value| !free.has(value));
        Self { fixed: fixed.map(|value| (key_of(value), digest_of(value))).collect(), free }
    }

    /// Whether each of `values` is free or as it was, and none of the fixed ones is missing.
    pub fn covers(&self, values: &[SentValue]) -> bool {
        let unfree: Vec<_> = values.iter().filter(|value| !self.free.has(value)).collect();
        let is_as_it_was = |value: &&SentValue| self.fixed.get(&key_of(value)) == Some(&digest_of(value));
        unfree.len() == self.fixed.len() && unfree.iter().all(is_as_it_was)
    }

    /// Says what is covered of the `values` that this was made from, as in "any `index`, for `repo=notes`". Headers are
    /// named only if they are free.
    pub fn words(&self, values: &[SentValue], redactor: &Redactor) -> String {
        let by_itself = values.iter().filter(|value| self.free.has(value) && !self.free.has_place(value.place));
        let mut free: Vec<_> = by_itself.map(|value| format!("`{}`", shown_name(value, values))).collect();
        let places = ValuePlace::ALL.iter().filter(|place| self.free.has_place(**place));
        free.extend(places.map(|place| place.name().to_owned()));

        let fixed: Vec<_> =
            values.iter().filter(|value| !self.free.has(value) && value.place != ValuePlace::Header).collect();
        let mut spelled: Vec<_> =
            fixed.iter().take(MAX_SPELLED_VALUES).map(|value| spell(value, values, redactor)).collect();
        if fixed.len() > MAX_SPELLED_VALUES {
            spelled.push(format!("{} as shown", count(fixed.len() - MAX_SPELLED_VALUES, "more value")));
        }
        let words = match (free.split_last(), spelled.join(", ")) {
            (None, fixed) if fixed.is_empty() => "exactly as shown".to_owned(),
            (None, fixed) => format!("only for {fixed}"),
            (Some((last, others)), fixed) => {
                let free = if others.is_empty() { last.clone() } else { format!("{} and {last}", others.join(", ")) };
                if fixed.is_empty() { format!("any {free}") } else { format!("any {free}, for {fixed}") }
            }
        };
        visible_line(&redactor.text(&words))
    }
}

/// The name by which a person knows a value. It has its place before it if an earlier value has the same name.
pub fn shown_name(value: &SentValue, values: &[SentValue]) -> String {
    if value.name.is_empty() {
        return value.place.name().to_owned();
    }
    // The fields of a body come last and can be many, so the search ends where the value's own place begins.
    let first = values.iter().take_while(|other| other.place != value.place).find(|other| other.name == value.name);
    if first.is_some() { format!("{}.{}", value.place, value.name) } else { value.name.clone() }
}

/// A value as a text, which is in JSON unless it is a text already.
pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn spell(value: &SentValue, values: &[SentValue], redactor: &Redactor) -> String {
    let name = shown_name(value, values);
    let text = redactor.text(&text_of(&value.value));
    if value.varies() {
        format!("`{name}` as its template makes it")
    } else if text.chars().count() > MAX_SPELLED_LENGTH || text.contains(['`', '\n']) {
        format!("this `{name}`")
    } else {
        format!("`{name}={text}`")
    }
}

fn key_of(value: &SentValue) -> String {
    format!("{}:{}", value.place, value.name)
}

fn digest_of(value: &SentValue) -> String {
    Fingerprint::of([value.steady.as_str()]).to_string()
}
