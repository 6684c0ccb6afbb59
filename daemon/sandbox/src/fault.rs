//! Why code did not finish.

use std::fmt;
use std::time::Duration;

use rquickjs::{Coerced, Ctx, Value};

use crate::Limits;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The code threw, or does not parse.
    Thrown(Thrown),
    /// It ran for longer than this.
    Time(Duration),
    /// It needed more bytes than these.
    Memory(usize),
    /// Its calls nested too deeply.
    Stack,
    Cancelled,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Thrown {
    /// Such as `TypeError`. Empty if what was thrown is not an error.
    pub name: String,
    pub message: String,
    /// The calls that led there, innermost first.
    pub stack: Vec<Position>,
}

/// Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Fault {
    /// Takes the pending exception, if `error` stands for one.
    pub(crate) fn caught(ctx: &Ctx<'_>, error: rquickjs::Error, limits: &Limits) -> Self {
        match error {
            rquickjs::Error::Exception => Self::of(&ctx.catch(), limits),
            rquickjs::Error::Allocation => Self::Memory(limits.memory),
            other => other.into(),
        }
    }

    /// What a thrown value, or the reason of a rejected promise, means.
    pub fn of(value: &Value<'_>, limits: &Limits) -> Self {
        // Without the memory for an error, QuickJS throws null.
        if value.is_null() {
            return Self::Memory(limits.memory);
        }
        let thrown = Thrown::of(value);
        match (thrown.name.as_str(), thrown.message.as_str()) {
            ("InternalError", message) if message.is_empty() || message.starts_with("out of memory") => {
                Self::Memory(limits.memory)
            }
            ("RangeError", "Maximum call stack size exceeded") => Self::Stack,
            _ => Self::Thrown(thrown),
        }
    }
}

impl From<rquickjs::Error> for Fault {
    fn from(error: rquickjs::Error) -> Self {
        let message = match error {
            rquickjs::Error::WouldBlock => "it waits for a promise that nothing will resolve".to_owned(),
            rquickjs::Error::InvalidString(_) => "it contains a NUL character".to_owned(),
            other => other.to_string(),
        };
        Self::Thrown(Thrown { message, ..Thrown::default() })
    }
}

impl Thrown {
    pub fn of(value: &Value<'_>) -> Self {
        let property = |name: &str| or_nothing(value.ctx(), value.as_object()?.get::<_, Option<String>>(name))?;
        let whole = || or_nothing(value.ctx(), value.get::<Coerced<String>>()).map(|text| text.0);
        Self {
            name: property("name").unwrap_or_default(),
            message: property("message").or_else(whole).unwrap_or_default(),
            stack: Position::all_in(&property("stack").unwrap_or_default()),
        }
    }

    /// Where it was thrown.
    pub fn position(&self) -> Option<&Position> {
        self.stack.first()
    }
}

/// Reading a thrown value can throw in turn, and that must not stay pending.
fn or_nothing<T>(ctx: &Ctx<'_>, result: rquickjs::Result<T>) -> Option<T> {
    result.inspect_err(|_| drop(ctx.catch())).ok()
}

impl Position {
    /// Reads an error's `stack`, whose lines are `at name (file:1:2)` or `at file:1:2`.
    pub fn all_in(stack: &str) -> Vec<Self> {
        stack.lines().filter_map(Self::in_frame).collect()
    }

    fn in_frame(frame: &str) -> Option<Self> {
        let frame = frame.trim().strip_prefix("at ")?;
        let place = match frame.strip_suffix(')') {
            Some(call) => call.split_once(" (")?.1,
            None => frame,
        };
        let (place, column) = place.rsplit_once(':')?;
        let (file, line) = place.rsplit_once(':')?;
        Some(Self { file: file.to_owned(), line: line.parse().ok()?, column: column.parse().ok()? })
    }
}

/// Worded to follow the name of what ran and a colon.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Thrown(thrown) => thrown.fmt(f),
            Self::Time(limit) => write!(f, "it was stopped at the time limit of {} s", limit.as_secs_f64()),
            Self::Memory(limit) => write!(f, "it was stopped at the memory limit of {} MB", limit >> 20),
            Self::Stack => f.write_str("its calls nest too deeply"),
            Self::Cancelled => f.write_str("it was cancelled"),
        }
    }
}

impl fmt::Display for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.as_str() {
            "" => f.write_str(&self.message),
            name => write!(f, "{name}: {}", self.message),
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl std::error::Error for Fault {}
