//! What an actor's sends leave for their later ones.

use std::sync::{Arc, Mutex};

use echolot_pipeline::KeptPlugins;
use echolot_redact::Placeholders;
use echolot_request::{Captures, CookieJar};

use super::run_memory::RunMemories;

/// The memory of all people in one workspace, or of one agent. Neither gets what the other captured.
#[derive(Default)]
pub struct ActorMemory {
    pub captures: Mutex<Captures>,
    pub cookies: Arc<Mutex<CookieJar>>,
    pub placeholders: Placeholders,
    pub runs: RunMemories,
    pub plugins: Arc<KeptPlugins>,
}
