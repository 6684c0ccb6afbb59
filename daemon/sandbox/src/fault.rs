//! Describes why code did not finish, and where.

use std::fmt;
use std::time::Duration;

use rquickjs::{Coerced, Ctx, Value};

use crate::SandboxLimits;

/// Why a piece of work in a sandbox did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SandboxFault {
    /// The code threw, or does not parse.
    Thrown(ThrownValue),
    /// The code ran for longer than this limit.
    Time(Duration),
    /// The code needed more bytes than this limit.
    Memory(usize),
    /// The code's calls nested too deeply.
    Stack,
    Cancelled,
}

/// What code has thrown, copied out of the sandbox.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ThrownValue {
    /// The error's name, such as `TypeError`. It is empty if what was thrown is not an error.
    pub name: String,
    pub message: String,
    /// The calls that led to the throw, the innermost first.
    pub stack: Vec<CodePosition>,
}

/// A position in JavaScript source. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodePosition {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl SandboxFault {
    /// Returns the fault that a failed call into QuickJS means, and takes the pending exception if there is one.
    pub(crate) fn caught(ctx: &Ctx<'_>, error: rquickjs::Error, limits: &SandboxLimits) -> Self {
        match error {
            rquickjs::Error::Exception => Self::of(&ctx.catch(), limits),
            rquickjs::Error::Allocation => Self::Memory(limits.memory),
            other => other.into(),
        }
    }

    /// Returns the fault that a thrown value, or the reason of a rejected promise, means.
    pub fn of(value: &Value<'_>, limits: &SandboxLimits) -> Self {
        // Without the memory for an error, QuickJS throws null.
        if value.is_null() {
            return Self::Memory(limits.memory);
        }
        let thrown = ThrownValue::of(value);
        match (thrown.name.as_str(), thrown.message.as_str()) {
            ("InternalError", message) if message.is_empty() || message.starts_with("out of memory") => {
                Self::Memory(limits.memory)
            }
            ("RangeError", "Maximum call stack size exceeded") => Self::Stack,
            _ => Self::Thrown(thrown),
        }
    }
}

impl From<rquickjs::Error> for SandboxFault {
    fn from(error: rquickjs::Error) -> Self {
        let message = match error {
            rquickjs::Error::WouldBlock => "it waits for a promise that nothing will resolve".to_owned(),
            rquickjs::Error::InvalidString(_) => "it contains a NUL character".to_owned(),
            other => other.to_string(),
        };
        Self::Thrown(ThrownValue { message, ..ThrownValue::default() })
    }
}

impl ThrownValue {
    pub fn of(value: &Value<'_>) -> Self {
        let name = text_property(value, "name").unwrap_or_default();
        let message = text_property(value, "message").or_else(|| coerced_text(value)).unwrap_or_default();
        let stack = text_property(value, "stack").unwrap_or_default();
        Self { name, message, stack: CodePosition::all_in(&stack) }
    }

    /// Returns where the value was thrown.
    pub fn position(&self) -> Option<&CodePosition> {
        self.stack.first()
    }
}

fn text_property(value: &Value<'_>, name: &str) -> Option<String> {
    let property = value.as_object()?.get::<_, Option<String>>(name);
    clear_exception(value.ctx(), property)?
}

fn coerced_text(value: &Value<'_>) -> Option<String> {
    let Coerced(text) = clear_exception(value.ctx(), value.get::<Coerced<String>>())?;
    Some(text)
}

/// Turns a failed read into `None`. Reading a thrown value can throw in turn, and that exception must not stay pending.
fn clear_exception<T>(ctx: &Ctx<'_>, result: rquickjs::Result<T>) -> Option<T> {
    if result.is_err() {
        ctx.catch();
    }
    result.ok()
}

impl CodePosition {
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

/// The text is worded to follow the name of what ran and a colon.
impl fmt::Display for SandboxFault {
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

impl fmt::Display for ThrownValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.as_str() {
            "" => f.write_str(&self.message),
            name => write!(f, "{name}: {}", self.message),
        }
    }
}

impl fmt::Display for CodePosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl std::error::Error for SandboxFault {}
