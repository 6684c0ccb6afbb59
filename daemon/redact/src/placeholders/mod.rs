//! The values behind one actor's placeholders, and where each of them stood.
//!
//! An agent or a flow can pass such a value on without ever having it. The values are only in memory.

mod hand_back;
mod spot;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use echolot_common::short_id;
use echolot_proto::lock;
use hashlink::LinkedHashMap;

pub use hand_back::{Container, HandedBack};
pub(crate) use spot::Surroundings;
use spot::{Escaping, Spot};

use crate::masks::{MASK, Placeholder};

/// Past these limits the least recently used placeholders expire.
const MAX_PLACEHOLDERS: usize = 20_000;
const MAX_BYTES: usize = 8_000_000;
/// A longer value is only masked.
const MAX_VALUE_LENGTH: usize = 64_000;
/// A value remembers the latest of its places.
const MAX_HOMES: usize = 16;

/// The placeholders of one agent, or of one run of a person's flow. Clones share them.
#[derive(Clone, Default)]
pub struct Placeholders(Arc<Mutex<Store>>);

#[derive(Default)]
struct Store {
    /// The least recently used one comes first.
    by_id: LinkedHashMap<String, HiddenValue>,
    ids: HashMap<Arc<Hidden>, String>,
    bytes: usize,
}

/// A value that a placeholder stands for.
#[derive(Clone)]
pub struct HiddenValue {
    hidden: Arc<Hidden>,
    homes: Vec<Home>,
}

#[derive(PartialEq, Eq, Hash)]
struct Hidden {
    text: String,
    is_bare: bool,
    source: HiddenSource,
}

/// Where a hidden value comes from. Values from different sources get different placeholders, so comparing two tells
/// nothing about a secret of the workspace.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum HiddenSource {
    /// The response of this origin had it. Only flows get a placeholder for the workspace's own secret there.
    Response { origin: String, is_own: bool },
    /// A flow has read it with this expression. `issuer` is the origin that a captured value came from.
    Variable { expression: String, issuer: Option<String> },
    /// A person has given it to a flow under this name.
    Input(String),
}

/// A place that a value may go back to.
#[derive(Clone, PartialEq)]
struct Home {
    origin: String,
    spot: Spot,
    escaping: Escaping,
}

impl Placeholders {
    /// Returns the placeholder for a text from `source`, or the plain mask if it is too long.
    pub fn hide(&self, text: &str, source: HiddenSource) -> String {
        self.issue(text.to_owned(), false, source).map_or(MASK.to_owned(), |id| Placeholder::text(&id))
    }

    /// The value behind a placeholder's id, unless that is unknown here or has expired.
    pub fn get(&self, id: &str) -> Option<HiddenValue> {
        lock(&self.0).by_id.to_back(id).cloned()
    }

    /// Returns the id for a value. `is_bare` says that JSON had it without quotes.
    pub(crate) fn issue(&self, text: String, is_bare: bool, source: HiddenSource) -> Option<String> {
        if text.len() > MAX_VALUE_LENGTH {
            return None;
        }
        let hidden = Arc::new(Hidden { text, is_bare, source });
        let mut store = lock(&self.0);
        if let Some(id) = store.ids.get(&hidden).cloned() {
            store.by_id.to_back(&id);
            return Some(id);
        }
        let id = std::iter::repeat_with(short_id).find(|id| !store.by_id.contains_key(id))?;
        store.bytes += hidden.text.len();
        store.ids.insert(hidden.clone(), id.clone());
        store.by_id.insert(id.clone(), HiddenValue { hidden, homes: Vec::new() });
        while store.by_id.len() > MAX_PLACEHOLDERS || store.bytes > MAX_BYTES {
            let (_, oldest) = store.by_id.pop_front()?;
            store.ids.remove(&oldest.hidden);
            store.bytes -= oldest.hidden.text.len();
        }
        Some(id)
    }

    /// Notes where a placeholder stands in a response from `origin`. With `is_in_flow`, it may go anywhere there.
    pub(crate) fn note_place(&self, id: &str, origin: &str, surroundings: &Surroundings, is_in_flow: bool) {
        let escaping = surroundings.escaping();
        let home = |origin: &str, spot| Home { origin: origin.to_owned(), spot, escaping };
        let mut homes = match &surroundings.field {
            Some(field) => vec![home(origin, Spot::named(field))],
            None => {
                surroundings.label().into_iter().chain([surroundings.line()]).map(|spot| home(origin, spot)).collect()
            }
        };
        // What stands in a link is meant for the link's own origin.
        if let Some((link_origin, link)) = surroundings.link() {
            homes.extend(surroundings.label().into_iter().chain([link]).map(|spot| home(&link_origin, spot)));
        }
        if is_in_flow {
            homes.push(home(origin, Spot::Anywhere));
        }
        let mut store = lock(&self.0);
        let Some(value) = store.by_id.get_mut(id) else { return };
        value.homes.retain(|known| !homes.contains(known));
        value.homes.extend(homes);
        value.homes.drain(..value.homes.len().saturating_sub(MAX_HOMES));
    }
}

impl HiddenValue {
    /// The value as it stood in its line or its JSON string.
    pub fn text(&self) -> &str {
        &self.hidden.text
    }

    /// Whether JSON had the value without quotes, as a number is.
    pub fn is_bare(&self) -> bool {
        self.hidden.is_bare
    }

    pub fn source(&self) -> &HiddenSource {
        &self.hidden.source
    }

    /// The origin that has issued the value, if one has.
    pub fn issuer(&self) -> Option<&str> {
        match self.source() {
            HiddenSource::Response { origin, .. } => Some(origin),
            HiddenSource::Variable { issuer, .. } => issuer.as_deref(),
            HiddenSource::Input(_) => None,
        }
    }

    /// Whether the value is one that a flow has read or received, and not only one that an agent has given it.
    pub fn is_from_flow(&self) -> bool {
        !matches!(self.source(), HiddenSource::Response { .. })
            || self.homes.iter().any(|home| home.spot == Spot::Anywhere)
    }

    /// Whether an agent may hand the value back, which it may not for a secret of the workspace or of a person.
    pub fn is_for_agents(&self) -> bool {
        matches!(self.source(), HiddenSource::Response { is_own: false, .. })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_expires_past_the_limits_unless_it_is_used() {
        let placeholders = Placeholders::default();
        let issue = |text: String| placeholders.issue(text, false, HiddenSource::Input("name".into()));
        assert_eq!(issue("s".repeat(MAX_VALUE_LENGTH + 1)), None);
        let [unused, used] = ["unused", "used"].map(|text| issue(text.into()).unwrap());
        for number in 0..MAX_PLACEHOLDERS {
            issue(number.to_string());
            assert!(placeholders.get(&used).is_some());
        }
        assert!(placeholders.get(&unused).is_none());
        assert_eq!(issue("used".into()), Some(used));
    }
}
