//! `daemon logs`: prints the daemon's log. That is a file, so it can be read whether or not the daemon runs.

use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use echolot_platform::files::file_identity;
use echolot_proto::text::visible_line;
use echolot_proto::{Home, Result};
use serde_json::json;

use crate::invocation::Invocation;
use crate::output;

const POLL_INTERVAL: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct DaemonLogsOptions {
    /// How many of the last lines
    #[arg(short = 'n', long, value_name = "N", default_value = "200")]
    lines: usize,
    /// Go on printing what is added, until Ctrl-C
    #[arg(short, long)]
    follow: bool,
}

pub async fn run(options: DaemonLogsOptions, invocation: &Invocation) -> Result<ExitCode> {
    let home = invocation.home()?;
    home.require_readable()?;
    let mut cursor = LogCursor::default();
    let mut text = read_rotated_logs(&home);
    text += &cursor.read_new_text(&home.log());
    if text.is_empty() {
        output::note(format_args!("Nothing has been logged to {}.", visible_line(&home.log().to_string_lossy())));
    }
    let skipped = text.lines().count().saturating_sub(options.lines);
    for line in text.lines().skip(skipped) {
        print_line(line, invocation)?;
    }
    if options.follow {
        follow(&home, cursor, invocation).await?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Returns the text of all files that the log has been rotated into, oldest first.
fn read_rotated_logs(home: &Home) -> String {
    let newest_first: Vec<_> = (1..).map(|number| home.older_log(number)).take_while(|file| file.exists()).collect();
    let mut text = String::new();
    for file in newest_first.iter().rev() {
        text += &LogCursor::default().read_new_text(file);
    }
    text
}

/// Prints what is added to the log, for as long as somebody reads it.
async fn follow(home: &Home, mut cursor: LogCursor, invocation: &Invocation) -> Result<()> {
    let last_rotated = home.older_log(1);
    while output::has_reader() {
        tokio::time::sleep(POLL_INTERVAL).await;
        let mut text = String::new();
        // If the log has been rotated since the last look, the rest of that file comes first.
        if cursor.is_in(&last_rotated) {
            text += &cursor.read_new_text(&last_rotated);
        }
        text += &cursor.read_new_text(&home.log());
        for line in text.lines() {
            print_line(line, invocation)?;
        }
    }
    Ok(())
}

/// How far a file of the log has been read. The file is known by its identity, since rotation changes its name.
#[derive(Default)]
struct LogCursor {
    identity: Option<u64>,
    offset: usize,
}

impl LogCursor {
    fn is_in(&self, file: &Path) -> bool {
        file.metadata().is_ok_and(|metadata| Some(file_identity(&metadata)) == self.identity)
    }

    /// Returns what `file` has beyond the cursor, or all of it if it is another file or has been cut.
    fn read_new_text(&mut self, file: &Path) -> String {
        let Ok(metadata) = file.metadata() else { return String::new() };
        let length = metadata.len() as usize;
        if !self.is_in(file) || length < self.offset {
            *self = Self { identity: Some(file_identity(&metadata)), offset: 0 };
        }
        if length == self.offset {
            return String::new();
        }
        let bytes = fs::read(file).unwrap_or_default();
        let new_bytes = bytes.get(self.offset..).unwrap_or_default();
        self.offset += new_bytes.len();
        String::from_utf8_lossy(new_bytes).into_owned()
    }
}

fn print_line(line: &str, invocation: &Invocation) -> Result<()> {
    if invocation.json { output::print_json(&line_as_json(line)) } else { output::print(visible_line(line)) }
}

/// Splits a line into its time, its level and its message. A line with fewer words is all message.
fn line_as_json(line: &str) -> serde_json::Value {
    if let Some((time, rest)) = line.split_once(' ')
        && let Some((level, message)) = rest.trim_start().split_once(' ')
    {
        return json!({"time": time, "level": level.to_lowercase(), "message": message});
    }
    json!({"time": "", "level": "", "message": line})
}
