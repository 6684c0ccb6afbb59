//! Sets up logging, and makes the spans that tie a line to its connection and its call.
//!
//! The daemon logs to `daemon.log` and to standard error. A headless command logs nothing, unless `ECHOLOT_LOG` is
//! set. No line and no span may hold a call's parameters or a caller's environment.

mod file;
mod filter;

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use echolot_proto::text::{shorten, visible_line};
use echolot_proto::{Caller, Home, Result};
use tracing::Span;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;

use file::DaemonLogWriter;
pub(crate) use filter::LogFilter;

/// A method's name comes from the caller, who may have made it up, so the log has only this many characters of it.
const MAX_METHOD_CHARS: usize = 40;

/// Starts the daemon's log. The daemon's lock must be held, since only one process may rotate the file.
pub(crate) fn start_daemon_log(home: &Home, filter: LogFilter) {
    install(filter, Mutex::new(DaemonLogWriter::new(home.clone())));
    // A panic's message may quote what was being worked on, so only its place is logged.
    std::panic::set_hook(Box::new(|panic| {
        let location = panic.location().map(ToString::to_string).unwrap_or_default();
        tracing::error!("A bug stopped a task at {location}");
    }));
}

/// Logs to standard error what the caller's `ECHOLOT_LOG` asks for, and nothing if that is not set.
///
/// This is for a process that is no daemon. It fails if the variable holds no valid filter.
pub fn log_to_stderr(caller: &Caller) -> Result<()> {
    let filter = LogFilter::of(caller, LevelFilter::OFF)?;
    if filter.max_level() != LevelFilter::OFF {
        install(filter, std::io::stderr);
    }
    Ok(())
}

fn install(filter: LogFilter, writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    let lines = tracing_subscriber::fmt::layer().with_target(false).log_internal_errors(false).with_writer(writer);
    let max_level = filter.max_level();
    let filter = tracing_subscriber::filter::filter_fn(move |metadata| filter.allows(metadata));
    let subscriber = tracing_subscriber::registry().with(lines).with(filter.with_max_level_hint(max_level));
    // A command may open several headless connections, and the subscriber of the first one stays.
    let _ = subscriber.try_init();
}

/// The span of a new connection. Spans are at the level `debug`, so that the lines of the default log stay plain.
pub(crate) fn connection_span(role: &'static str, caller: &Caller) -> Span {
    static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);
    let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
    tracing::debug_span!("connection", number, %role, pid = caller.pid)
}

/// The span of a control call, within the span of its connection.
pub(crate) fn call_span(id: u64, method: &str) -> Span {
    tracing::debug_span!("call", id, method = %visible_line(&shorten(method, MAX_METHOD_CHARS)))
}
