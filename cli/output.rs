//! Results go to standard output, and everything else to standard error. Colour is dropped off a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
pub use echolot_proto::text::shell_word as quoted;
use echolot_proto::text::{visible, visible_line};
use echolot_proto::{Error, Result};
use serde::Serialize;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

/// One line of text, from anywhere, in a style.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", visible_line(&text.to_string()))
}

/// `text` is Echolot's own, or has been through [`paint`] or [`visible`].
pub fn print(text: impl Display) -> Result<()> {
    static COLOUR: LazyLock<ColorChoice> = LazyLock::new(|| AutoStream::choice(&io::stdout()));
    print_bytes(line(text, *COLOUR).as_bytes())
}

/// Whole, so that it takes one write, and no other process's output can land inside it.
fn line(text: impl Display, colour: ColorChoice) -> String {
    let line = format!("{text}\n");
    if colour == ColorChoice::Never { anstream::adapter::strip_str(&line).collect() } else { line }
}

pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    written(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

/// One line of JSON. It escapes the control characters that JSON allows and a terminal acts on.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    print_bytes(format!("{}\n", json_line(value)?).as_bytes())
}

/// JSON that is itself the result: indented on a terminal, and otherwise one line.
pub fn print_document(value: &serde_json::Value) -> Result<()> {
    if io::stdout().is_terminal() { print(visible(&format!("{value:#}"))) } else { print_json(value) }
}

/// On standard error: `value` under `--json`, and otherwise `text`.
pub fn report(json: bool, value: &impl Serialize, text: impl Display) {
    if json { note(json_line(value).unwrap_or_default()) } else { note(text) }
}

fn json_line(value: &impl Serialize) -> Result<String> {
    let mut line = serde_json::to_string(value).map_err(Error::internal)?;
    while let Some(control) = line.chars().find(|c| c.is_control()) {
        line = line.replace(control, &format!("\\u{:04x}", u32::from(control)));
    }
    Ok(line)
}

static READER_HAS_GONE: AtomicBool = AtomicBool::new(false);

/// A command that prints without end stops when this turns false.
pub fn is_read() -> bool {
    !READER_HAS_GONE.load(Ordering::Relaxed)
}

/// A reader that has gone, as `head` does, is no failure.
fn written(outcome: io::Result<()>) -> Result<()> {
    outcome.or_else(|cause| match cause.kind() {
        io::ErrorKind::BrokenPipe => {
            READER_HAS_GONE.store(true, Ordering::Relaxed);
            Ok(())
        }
        _ => Err(Error::io("write to standard output", cause)),
    })
}

/// Like [`print`], on standard error.
pub fn note(text: impl Display) {
    let _ = io::stderr().write_all(line(text, AutoStream::choice(&io::stderr())).as_bytes());
}

pub fn warn(text: impl Display) {
    note(format_args!("{} {}", paint(CAUTION, "warning:"), visible(&text.to_string())));
}

pub fn fail(error: &Error, json: bool) -> ExitCode {
    if json {
        note(json_line(&serde_json::json!({"error": error})).unwrap_or_default());
    } else {
        note(format_args!("{} {}", paint(BAD, "error:"), visible(&error.message)));
        error.hint.iter().for_each(|hint| note(format_args!("  {}", visible(hint))));
    }
    error.exit_code().into()
}

pub fn status(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// A command's result: `value` under `--json`, and otherwise `text`.
pub fn result(json: bool, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<ExitCode> {
    if json { print_json(value) } else { print(text()) }.map(|()| ExitCode::SUCCESS)
}
