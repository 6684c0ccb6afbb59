//! Takes a person's answer to a question on the terminal.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::Duration;

use echolot_platform::terminal::{self, EchoOff, MAX_LINE_LENGTH};
use echolot_proto::{Code, Error, Result};
use tokio::sync::{Mutex, mpsc};

/// A line that follows another within this time was pasted with it.
const PASTE_TIMEOUT: Duration = Duration::from_millis(50);

/// The lines that the person types. A thread reads them, so that waiting for one can be given up.
pub struct Keyboard {
    reader: &'static Mutex<LineReader>,
}

/// The thread reads only when it is told to, which leaves the keys to a pager meanwhile.
struct LineReader {
    orders: std::sync::mpsc::Sender<()>,
    lines: mpsc::UnboundedReceiver<String>,
    /// Whether the thread has been told to read a line that nobody has taken yet.
    is_reading: bool,
}

impl Keyboard {
    pub fn open() -> Self {
        // The process has one reader, since a thread left over from an earlier question would swallow a line.
        static READER: LazyLock<Mutex<LineReader>> = LazyLock::new(|| {
            let (orders, ordered) = std::sync::mpsc::channel();
            let (typed, lines) = mpsc::unbounded_channel();
            std::thread::spawn(move || forward_typed_lines(&ordered, &typed));
            Mutex::new(LineReader { orders, lines, is_reading: false })
        });
        Self { reader: &READER }
    }

    /// Discards what has been typed so far, since that is no answer to a question that is yet to be shown.
    pub fn discard_typed(&mut self) {
        terminal::discard_unread_input();
        if let Ok(mut reader) = self.reader.try_lock()
            && reader.lines.try_recv().is_ok()
        {
            reader.is_reading = false;
        }
    }

    /// Returns when the terminal is closed, and passes over whatever is typed until then.
    pub async fn closed(&mut self) {
        while self.line("").await.is_some() {}
    }

    /// Shows `prompt`, which must be safe to show, and returns the next line. Returns `None` if the terminal is closed.
    pub async fn line(&mut self, prompt: &str) -> Option<String> {
        let _ = write!(anstream::stderr(), "{prompt}");
        let mut reader = self.reader.lock().await;
        if !reader.is_reading {
            reader.orders.send(()).ok()?;
            reader.is_reading = true;
        }
        let line = reader.lines.recv().await;
        reader.is_reading = false;
        line
    }

    /// Like [`Self::line`], for a choice. The line comes trimmed and in lower case.
    pub async fn choice(&mut self, prompt: &str) -> Option<String> {
        let line = self.line(prompt).await?;
        Some(line.trim().to_lowercase())
    }

    /// Reads a line that the terminal does not show.
    pub async fn secret_line(&mut self, prompt: &str) -> Result<String> {
        let _echo_off = EchoOff::start().map_err(|cause| Error::io("turn the terminal's echo off", cause))?;
        let line = self.line(prompt).await.unwrap_or_default();

        // A paste arrives at once, and its other lines must not go on to the shell.
        let next_line = tokio::time::timeout(PASTE_TIMEOUT, self.line("")).await;
        let has_more_lines = matches!(next_line, Ok(Some(next_line)) if !next_line.is_empty());
        if line.len() >= MAX_LINE_LENGTH || has_more_lines {
            return Err(Error::new(Code::Limit, "That is more than a terminal takes as one line, so it was not used.")
                .hint("Pipe the value in instead."));
        }
        Ok(line)
    }

    /// Asks for a yes or a no. Anything but a yes is a no.
    pub async fn confirm(&mut self, question: &str) -> bool {
        self.discard_typed();
        let choice = self.choice(&format!("{question} [y/N]: ")).await;
        matches!(choice.as_deref(), Some("y" | "yes"))
    }
}

fn forward_typed_lines(orders: &std::sync::mpsc::Receiver<()>, typed: &mpsc::UnboundedSender<String>) {
    let mut lines = io::stdin().lines();
    while orders.recv().is_ok()
        && let Some(Ok(line)) = lines.next()
        && typed.send(line).is_ok()
    {}
}
