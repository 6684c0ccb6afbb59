//! Runs JavaScript in QuickJS, within limits of time and memory.
//!
//! The code has no files, network or timers but those that the host gives it.

mod clock;
mod fault;
mod json;
#[cfg(test)]
mod tests;

use std::thread;
use std::time::Duration;

use rquickjs::context::EvalOptions;
use rquickjs::loader::{Loader, Resolver};
use rquickjs::runtime::RejectionTracker;
use rquickjs::{Context, Ctx, Runtime, Value};

pub use clock::Clock;
pub use fault::{Fault, Position, Thrown};
pub use json::{from_js, to_js};

/// One JavaScript world. It stays on the thread that made it, which should come from [`Limits::thread`].
pub struct Sandbox {
    context: Context,
    clock: Clock,
    limits: Limits,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For each [`Sandbox::run`].
    pub time: Duration,
    /// In bytes, for all that the sandbox holds at once.
    pub memory: usize,
    /// In bytes.
    pub stack: usize,
}

impl Limits {
    pub const DEFAULT: Self = Self { time: Duration::from_secs(5), memory: 128 << 20, stack: 1 << 20 };

    /// A thread whose stack outlasts the sandbox's, with room for what the host does when it is called at that depth.
    pub fn thread(&self, name: &str) -> thread::Builder {
        thread::Builder::new().name(name.to_owned()).stack_size(self.stack + (2 << 20))
    }
}

impl Sandbox {
    /// `cancelled` is asked many times a second while code runs.
    pub fn new(limits: Limits, cancelled: impl Fn() -> bool + 'static) -> Result<Self, Fault> {
        let runtime = Runtime::new()?;
        runtime.set_memory_limit(limits.memory);
        runtime.set_max_stack_size(limits.stack);
        let clock = Clock::new(limits.time, cancelled);
        let watch = clock.clone();
        runtime.set_interrupt_handler(Some(Box::new(move || watch.check().is_err())));
        let sandbox = Self { context: Context::full(&runtime)?, clock, limits };
        sandbox.run(json::install)?;
        Ok(sandbox)
    }

    /// Does one piece of work, with the whole time limit.
    ///
    /// After a fault other than [`Fault::Thrown`], work may be half done and jobs may be left. Drop the sandbox then.
    pub fn run<T>(&self, work: impl for<'js> FnOnce(&Ctx<'js>) -> rquickjs::Result<T>) -> Result<T, Fault> {
        self.clock.restart();
        self.context.with(|ctx| {
            // Describing what was thrown can run the code's own getters, so that is on the clock too.
            let result = work(&ctx).map_err(|error| Fault::caught(&ctx, error, &self.limits));
            // A promise can swallow the interruption.
            self.clock.stopped().map_or(result, Err)
        })
    }

    /// For host functions that wait.
    pub fn clock(&self) -> Clock {
        self.clock.clone()
    }

    /// `tracker` gets each promise that is rejected with no handler, and gets it again if it is handled later.
    pub fn track_rejections(&self, tracker: RejectionTracker) {
        self.context.runtime().set_host_promise_rejection_tracker(Some(tracker));
    }

    /// Lets code `import` modules. Without it, there are none.
    pub fn set_loader(&self, resolver: impl Resolver + 'static, loader: impl Loader + 'static) {
        self.context.runtime().set_loader(resolver, loader);
    }
}

/// Evaluates a classic script, not in strict mode. `file` is what positions name.
pub fn eval<'js>(ctx: &Ctx<'js>, file: &str, source: &str) -> rquickjs::Result<Value<'js>> {
    let mut options = EvalOptions::default();
    options.strict = false;
    options.filename = Some(file.to_owned());
    ctx.eval_with_options(source, options)
}

/// Runs the reactions of promises until none is left.
pub fn run_jobs(ctx: &Ctx<'_>) -> rquickjs::Result<()> {
    ctx.drain_jobs().or_else(|failed| Err(ctx.throw(failed.into_value(ctx)?)))
}

/// What a promise resolves to, or any other value as it is.
pub fn settle<'js>(value: Value<'js>) -> rquickjs::Result<Value<'js>> {
    match value.as_promise() {
        Some(promise) => promise.finish(),
        None => Ok(value),
    }
}
