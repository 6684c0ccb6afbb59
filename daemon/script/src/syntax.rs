//! A script as a function, and places in it.

use std::fmt;

use echolot_sandbox::{Fault, Limits, Position, Sandbox};
use rquickjs::{Ctx, Function};

use crate::Script;
use crate::prelude::PREFIX;

/// As a function's body, a script has its own `const`s, and may `return` and `await`.
const OPENING: &str = "(async function () {";

/// Why a script did not finish.
#[derive(Clone, Debug)]
pub struct Stop {
    pub fault: Fault,
    pub at: Option<Position>,
}

/// Parses scripts without running them, and gives what is wrong with each.
pub fn check(scripts: &[Script]) -> std::io::Result<Vec<Option<Stop>>> {
    if scripts.is_empty() {
        return Ok(Vec::new());
    }
    let check_all = || {
        let sandbox = Sandbox::new(Limits::DEFAULT, || false);
        let check = |script: &Script| {
            let compiled =
                sandbox.as_ref().map_err(Clone::clone).and_then(|it| it.run(|ctx| compile(ctx, script).map(drop)));
            compiled.err().map(|fault| Stop::of(fault, script))
        };
        scripts.iter().map(check).collect()
    };
    std::thread::scope(|threads| {
        let checking = Limits::DEFAULT.thread("script").spawn_scoped(threads, check_all)?;
        Ok(checking.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

pub(crate) fn compile<'js>(ctx: &Ctx<'js>, script: &Script) -> rquickjs::Result<Function<'js>> {
    echolot_sandbox::eval(ctx, &script.file, &format!("{OPENING}{}\n}})", script.source))?.get()
}

/// The innermost place that is in a script.
pub(crate) fn place(stack: &[Position]) -> Option<Position> {
    let mut place = stack.iter().find(|it| !it.file.starts_with(PREFIX) && !it.file.starts_with('<'))?.clone();
    if place.line == 1 {
        place.column = place.column.saturating_sub(OPENING.len() as u32).max(1);
    }
    Some(place)
}

impl Stop {
    pub(crate) fn of(fault: Fault, script: &Script) -> Self {
        let mut at = if let Fault::Thrown(thrown) = &fault { place(&thrown.stack) } else { None };
        // What was left open shows at the function's end, which is not in the file.
        if let Some(at) = at.as_mut().filter(|at| at.file == script.file) {
            at.line = at.line.min(script.source.lines().count().max(1) as u32);
        }
        Self { fault, at }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fault.fmt(f)
    }
}
