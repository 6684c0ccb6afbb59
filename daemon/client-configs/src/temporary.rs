//! Former names, until their users have moved.

use std::path::PathBuf;

use echolot_proto::Caller;

#[deprecated(note = "use ConfiguredServer")]
pub type Entry = crate::ConfiguredServer;

#[deprecated(note = "use ServeCommand")]
pub type Serve = crate::ServeCommand;

#[deprecated(note = "use config_files")]
pub fn candidates(client: &str, caller: &Caller) -> Vec<PathBuf> {
    crate::config_files(client, caller)
}
