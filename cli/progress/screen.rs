//! The terminal that progress is drawn on.

use std::io;
use std::sync::Mutex;

use console::Term;
use echolot_proto::lock;
use indicatif::TermLike;

/// The columns that stay free for the `^C` which a terminal echoes, and for the cursor after it.
const FREE_COLUMNS: u16 = 3;

static STATE: Mutex<ScreenState> = Mutex::new(ScreenState { is_hidden: false, has_drawn: false });

struct ScreenState {
    is_hidden: bool,
    has_drawn: bool,
}

/// Takes progress off the terminal for as long as the result is kept, so that a question can stand there.
pub fn hide() -> Hidden {
    let mut state = lock(&STATE);
    state.is_hidden = true;
    if state.has_drawn {
        let _ = Term::stderr().clear_line();
    }
    Hidden
}

/// See [`hide`].
pub struct Hidden;

impl Drop for Hidden {
    fn drop(&mut self) {
        lock(&STATE).is_hidden = false;
    }
}

/// Standard error, a little narrower than it is.
///
/// indicatif pads its line to the full width. The echo of Ctrl-C would then wrap, and the line above it would stay on
/// the screen.
#[derive(Debug)]
pub struct Screen(Term);

impl Screen {
    pub fn stderr() -> Self {
        Self(Term::buffered_stderr())
    }

    /// Changes the terminal by `draw`, unless progress is hidden.
    fn draw(&self, draw: impl FnOnce(&Term) -> io::Result<()>) -> io::Result<()> {
        let mut state = lock(&STATE);
        state.has_drawn |= !state.is_hidden;
        if state.is_hidden { Ok(()) } else { draw(&self.0) }
    }
}

impl TermLike for Screen {
    fn width(&self) -> u16 {
        self.0.width().saturating_sub(FREE_COLUMNS).max(1)
    }

    fn height(&self) -> u16 {
        self.0.height()
    }

    fn move_cursor_up(&self, lines: usize) -> io::Result<()> {
        self.draw(|term| term.move_cursor_up(lines))
    }

    fn move_cursor_down(&self, lines: usize) -> io::Result<()> {
        self.draw(|term| term.move_cursor_down(lines))
    }

    fn move_cursor_right(&self, columns: usize) -> io::Result<()> {
        self.draw(|term| term.move_cursor_right(columns))
    }

    fn move_cursor_left(&self, columns: usize) -> io::Result<()> {
        self.draw(|term| term.move_cursor_left(columns))
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        self.draw(|term| term.write_line(text))
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        self.draw(|term| TermLike::write_str(term, text))
    }

    fn clear_line(&self) -> io::Result<()> {
        self.draw(Term::clear_line)
    }

    fn flush(&self) -> io::Result<()> {
        self.draw(Term::flush)
    }
}
