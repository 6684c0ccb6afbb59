//! The log is a file, so it can be read whether or not the daemon runs.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use echolot_proto::Result;
use echolot_proto::text::visible_line;
use serde_json::json;

use crate::invocation::Invocation;
use crate::output;

const POLL: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Options {
    /// How many of the last lines
    #[arg(short = 'n', long, value_name = "N", default_value = "200")]
    lines: usize,
    /// Go on printing what is added, until Ctrl-C
    #[arg(short, long)]
    follow: bool,
}

pub async fn run(options: Options, invocation: &Invocation) -> Result<()> {
    let home = invocation.home()?;
    let older: Vec<_> = (1..).map(|number| home.older_log(number)).take_while(|file| file.exists()).collect();
    let (mut place, mut text) = (Place::default(), String::new());
    older.iter().rev().for_each(|file| text += &Place::default().read_on(file));
    text += &place.read_on(&home.log());
    if text.is_empty() {
        output::note(format_args!("Nothing has been logged to {}.", visible_line(&home.log().to_string_lossy())));
    }
    text.lines()
        .skip(text.lines().count().saturating_sub(options.lines))
        .try_for_each(|line| show(line, invocation))?;
    while options.follow && output::is_read() {
        tokio::time::sleep(POLL).await;
        let rest_of_rotated =
            if place.is_in(&home.older_log(1)) { place.read_on(&home.older_log(1)) } else { String::new() };
        (rest_of_rotated + &place.read_on(&home.log())).lines().try_for_each(|line| show(line, invocation))?;
    }
    Ok(())
}

/// How far a file has been read.
#[derive(Default)]
struct Place {
    inode: Option<u64>,
    offset: usize,
}

impl Place {
    fn is_in(&self, file: &Path) -> bool {
        file.metadata().is_ok_and(|metadata| Some(metadata.ino()) == self.inode)
    }

    fn read_on(&mut self, file: &Path) -> String {
        let Ok(metadata) = file.metadata() else { return String::new() };
        if !self.is_in(file) || (metadata.len() as usize) < self.offset {
            *self = Self { inode: Some(metadata.ino()), offset: 0 };
        }
        let bytes = if metadata.len() as usize > self.offset { fs::read(file).unwrap_or_default() } else { Vec::new() };
        let new = bytes.get(self.offset..).unwrap_or_default();
        self.offset += new.len();
        String::from_utf8_lossy(new).into_owned()
    }
}

fn show(line: &str, invocation: &Invocation) -> Result<()> {
    if !invocation.json {
        return output::print(visible_line(line));
    }
    let parts = line.split_once(' ').and_then(|(time, rest)| Some((time, rest.trim_start().split_once(' ')?)));
    let (time, (level, message)) = parts.unwrap_or(("", ("", line)));
    output::print_json(&json!({"time": time, "level": level.to_lowercase(), "message": message}))
}
