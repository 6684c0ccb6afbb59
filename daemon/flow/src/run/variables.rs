//! What a run has set, with the types that the workspace's variables do not keep.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use crate::Lanes;

/// By lane, and the whole run's under the empty name. `None` stands where a capture is newer.
#[derive(Default)]
pub(super) struct Variables(HashMap<String, HashMap<String, Option<Arc<Value>>>>);

impl Variables {
    pub fn get(&self, name: &str, lanes: Lanes) -> Option<Arc<Value>> {
        outwards(lanes).find_map(|lane| self.0.get(lane)?.get(name))?.clone()
    }

    pub fn set(&mut self, name: &str, value: Option<Arc<Value>>, lanes: Lanes) {
        for lane in outwards(lanes) {
            self.0.entry(lane.to_owned()).or_default().insert(name.to_owned(), value.clone());
        }
    }

    pub fn end_lane(&mut self, lane: &str) {
        self.0.remove(lane);
    }
}

fn outwards(lanes: Lanes<'_>) -> impl Iterator<Item = &str> {
    lanes.iter().rev().map(String::as_str).chain([""])
}
