//! The user that this process runs as.

/// The id of the user whose rights this process has, and who owns the files that it makes.
pub(crate) fn effective_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// The id of the user who started this process.
pub(crate) fn real_id() -> u32 {
    rustix::process::getuid().as_raw()
}
