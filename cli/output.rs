//! Results go to standard output, and everything else to standard error. Colour is dropped off a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use echolot_proto::text::{visible, visible_line};
use echolot_proto::{Error, Result};
use serde::Serialize;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

/// Whether a write to standard output has found the pipe closed.
static READER_HAS_GONE: AtomicBool = AtomicBool::new(false);

/// Prints a command's result, which is `value` under `--json` and otherwise `text`, and returns the code for success.
pub fn result(json: bool, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<ExitCode> {
    if json {
        print_json(value)?;
    } else {
        print(text())?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints the error that ends a command, and returns its exit code.
pub fn fail(error: &Error, json: bool) -> ExitCode {
    if json {
        note(json_line(&serde_json::json!({"error": error})).unwrap_or_default());
    } else {
        note(format_args!("{} {}", paint(BAD, "error:"), visible(&error.message)));
        if let Some(hint) = &error.hint {
            note(format_args!("  {}", visible(hint)));
        }
    }
    error.exit_code().into()
}

pub fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Makes text from anywhere safe to show on one line, and gives it a style.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", visible_line(&text.to_string()))
}

/// Prints a line on standard output. `text` must be Echolot's own, or have been through [`paint`] or [`visible`].
pub fn print(text: impl Display) -> Result<()> {
    static COLOUR: LazyLock<ColorChoice> = LazyLock::new(|| AutoStream::choice(&io::stdout()));
    print_bytes(whole_line(text, *COLOUR).as_bytes())
}

/// Writes to standard output as it is. A reader that has gone, as `head` does, is no failure.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Ok(()) => Ok(()),
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => {
            READER_HAS_GONE.store(true, Ordering::Relaxed);
            Ok(())
        }
        Err(cause) => Err(Error::io("write to standard output", cause)),
    }
}

/// Prints one line of JSON on standard output.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    print_bytes(format!("{}\n", json_line(value)?).as_bytes())
}

/// Prints JSON that is itself the result: indented on a terminal, and otherwise on one line.
pub fn print_document(value: &serde_json::Value) -> Result<()> {
    if io::stdout().is_terminal() { print(visible(&format!("{value:#}"))) } else { print_json(value) }
}

/// Whether standard output is still read. A command that prints without end stops when it is not.
pub fn has_reader() -> bool {
    !READER_HAS_GONE.load(Ordering::Relaxed)
}

/// Prints a line on standard error. `text` must be as safe to show as that of [`print`].
pub fn note(text: impl Display) {
    let line = whole_line(text, AutoStream::choice(&io::stderr()));
    let _ = io::stderr().write_all(line.as_bytes());
}

/// Prints a line on standard error, which is `value` under `--json` and otherwise `text`.
pub fn report(json: bool, value: &impl Serialize, text: impl Display) {
    if json { note(json_line(value).unwrap_or_default()) } else { note(text) }
}

/// Prints a warning on standard error. `text` may come from anywhere.
pub fn warn(text: impl Display) {
    note(format_args!("{} {}", paint(CAUTION, "warning:"), visible(&text.to_string())));
}

pub fn warn_all(warnings: &[impl Display]) {
    for warning in warnings {
        warn(warning);
    }
}

/// Builds a line before it is written, so that it takes one write and no other process's output can land inside it.
fn whole_line(text: impl Display, colour: ColorChoice) -> String {
    let line = format!("{text}\n");
    if colour == ColorChoice::Never { anstream::adapter::strip_str(&line).collect() } else { line }
}

/// Serialises `value`, and escapes the control characters that JSON allows and a terminal acts on.
fn json_line(value: &impl Serialize) -> Result<String> {
    let mut line = serde_json::to_string(value).map_err(Error::internal)?;
    while let Some(control) = line.chars().find(|character| character.is_control()) {
        line = line.replace(control, &format!("\\u{:04x}", u32::from(control)));
    }
    Ok(line)
}
