//! The two databases in the state directory. `history.sqlite` has past exchanges and agents' calls. `trust.sqlite` has
//! what agents wrote and what people approved; it is apart so that losing or deleting history loosens nothing.
//!
//! It stores what it is given. Redacting comes before.

mod authorship;
mod batch;
mod bound;
mod calls;
mod database;
mod difference;
mod exchanges;
mod moves;
mod schema;
mod standing;

use echolot_proto::Home;

pub use authorship::{AgentsTexts, Reach, WorkspaceKey};
pub use batch::Batch;
use database::Database;
pub use difference::difference;
pub use exchanges::{Entry, Messages, Record, StoredBody};
pub use moves::Usage;
pub use standing::Fingerprint;

/// Shared by the daemon and headless processes. Every method blocks.
pub struct History {
    home: Home,
    past: Database,
    trust: Database,
}

impl History {
    pub fn new(home: Home) -> Self {
        Self { past: Database::new(&home, &schema::HISTORY), trust: Database::new(&home, &schema::TRUST), home }
    }

    /// Whether a row would be written without a wait, as far as this process can tell.
    pub fn is_ready(&self) -> bool {
        self.past.is_ready()
    }

    /// Opening can take as long as a hundred sends on loopback, so it pays to do it beside other work.
    pub fn open_ahead(&self) {
        for database in [&self.trust, &self.past].into_iter().filter(|database| database.exists()) {
            // Whoever needs it next meets the same failure, and reports it.
            let _ = database.with(|_| Ok(()));
        }
    }

    /// Cached pages lie scattered among what calls have freed, and would keep several times their size resident.
    pub fn drop_caches(&self) {
        [&self.past, &self.trust].into_iter().for_each(Database::drop_cache);
    }

    /// A sentence for each database that this process has set aside since it was last asked.
    pub fn take_warnings(&self) -> Vec<String> {
        [&self.past, &self.trust].into_iter().filter_map(Database::take_warning).collect()
    }

    /// A sentence for each damaged database that lies in the state directory.
    pub fn damaged(&self) -> Vec<String> {
        [&self.past, &self.trust].into_iter().flat_map(Database::damaged).collect()
    }
}
