//! The sample marina's data, which its REST routes and its MCP endpoint share.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use tokio::sync::Mutex;

/// The bookings by their id, each as the API returns it.
pub type Bookings = Arc<Mutex<BTreeMap<u64, Value>>>;

/// A place for one boat.
pub struct Berth {
    pub id: &'static str,
    /// The length of the longest boat that fits.
    pub metres: u32,
}

/// All berths, shortest first.
pub const BERTHS: [Berth; 3] =
    [Berth { id: "A1", metres: 8 }, Berth { id: "A2", metres: 12 }, Berth { id: "B1", metres: 20 }];

impl Berth {
    pub fn is_free(&self, bookings: &BTreeMap<u64, Value>) -> bool {
        bookings.values().all(|booking| booking["berth"] != self.id)
    }
}
