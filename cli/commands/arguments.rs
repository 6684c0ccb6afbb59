//! The options and the parsers of values that several commands share.
//!
//! A struct of options has a plain comment and no doc comment, since clap would show that as its command's summary.

use std::path::PathBuf;

use echolot_proto::send::Pair;

const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;

// The workspace as `-w DIR`.
#[derive(clap::Args)]
pub struct WorkspaceOption {
    /// The workspace's folder [default: the nearest one, in or above this folder]
    #[arg(short, long, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
}

// The workspace as a plain argument, for a command whose subject it is. `-w` works too, as it does everywhere else.
#[derive(clap::Args)]
pub struct WorkspaceArgument {
    /// The workspace's folder [default: the nearest one, in or above this folder]
    #[arg(value_name = "WORKSPACE")]
    folder: Option<PathBuf>,
    #[arg(short, long, hide = true, conflicts_with = "folder")]
    workspace: Option<PathBuf>,
}

impl WorkspaceArgument {
    /// The folder that was given, in either way.
    pub fn location(self) -> Option<PathBuf> {
        self.folder.or(self.workspace)
    }
}

/// Parses `Name: value`.
pub fn parse_header(text: &str) -> Result<Pair, &'static str> {
    match text.split_once(':') {
        Some((name, value)) if !name.trim().is_empty() => Ok(Pair::new(name.trim(), value.trim())),
        _ => Err("write it as 'Name: value'"),
    }
}

/// Parses `NAME=VALUE`. The value keeps its spaces.
pub fn parse_variable(text: &str) -> Result<Pair, &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.trim().is_empty() => Ok(Pair::new(name.trim(), value)),
        _ => Err("write it as NAME=VALUE"),
    }
}

/// Parses a timeout in seconds, and returns it in milliseconds.
pub fn parse_timeout(text: &str) -> Result<u64, String> {
    match text.parse::<f64>() {
        Ok(seconds) if seconds > 0.0 && seconds <= MAX_TIMEOUT_SECONDS => Ok((seconds * 1000.0).ceil() as u64),
        _ => Err(format!("give seconds, above 0 and at most {MAX_TIMEOUT_SECONDS}")),
    }
}
