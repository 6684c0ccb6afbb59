//! Gives back what a burst of work took, so that a daemon that runs for weeks stays as small as it started.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use echolot_engine::Engine;
use tokio::sync::Notify;

use crate::heap;

/// The second comes after the runtime has ended its spare threads, which it does after 10 s.
const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(11)];

#[derive(Default)]
pub(crate) struct Tidy {
    is_due: Notify,
    agent_has_left: AtomicBool,
}

impl Tidy {
    pub fn connection_ended(&self, was_agent: bool) {
        self.agent_has_left.fetch_or(was_agent, Ordering::Relaxed);
        self.is_due.notify_one();
    }

    pub async fn run(&self, engine: &Engine) {
        loop {
            self.is_due.notified().await;
            for pause in PAUSES {
                tokio::time::sleep(pause).await;
                // A person's next `send` still gets the connection of their last.
                if engine.agents().is_empty() && self.agent_has_left.swap(false, Ordering::Relaxed) {
                    engine.hang_up();
                }
                if pause == PAUSES[1] && engine.agents().is_empty() {
                    engine.drop_caches();
                }
                heap::release_free();
            }
        }
    }
}
