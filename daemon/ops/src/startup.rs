//! Makes the engine of a daemon or of a headless command.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use echolot_policy::{Approvals, Authority, Tuner, Tuning};
use echolot_proto::Home;

use crate::context::Toolbox;
use crate::engine::Engine;
use crate::moves::last_folder_of;
use crate::servers::watch::resume_watch;

/// Makes an engine with nobody to ask. `program` is the running binary.
pub fn start_headless_engine(home: Home, program: PathBuf, toolbox: &'static dyn Toolbox) -> Arc<Engine> {
    let tuning = Tuning { wait: Duration::from_secs(45), idle: Duration::from_secs(600), ..Tuning::default() };
    let authority = Authority::new(home, None, Box::new(move || tuning));
    new_engine(authority, program, toolbox)
}

/// Makes the daemon's engine, opens what the last daemon had open, and takes up its watches.
pub fn start_daemon_engine(home: Home, program: PathBuf, toolbox: &'static dyn Toolbox, tuner: Tuner) -> Arc<Engine> {
    let authority = Authority::new(home, Some(Approvals::default()), tuner);
    let engine = new_engine(authority, program, toolbox);
    engine.reopen(|folder| last_folder_of(&engine, folder));
    engine
}

fn new_engine(authority: Authority, program: PathBuf, toolbox: &'static dyn Toolbox) -> Arc<Engine> {
    Engine::new(authority, program, Box::new(move |engine, record| resume_watch(engine, toolbox, record)))
}
