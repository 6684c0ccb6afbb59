//! Sets QuickJS up with the limits, and runs work in it.

use rquickjs::context::EvalOptions;
use rquickjs::loader::{Loader, Resolver};
use rquickjs::runtime::RejectionTracker;
use rquickjs::{Context, Ctx, Runtime, Value};

use crate::{SandboxClock, SandboxFault, SandboxLimits, json};

/// One JavaScript world. It stays on the thread that made it, which should come from [`SandboxLimits::thread`].
pub struct Sandbox {
    context: Context,
    clock: SandboxClock,
    limits: SandboxLimits,
}

impl Sandbox {
    /// Makes an empty sandbox. `cancelled` is asked many times a second while code runs, and stops it by saying yes.
    pub fn new(limits: SandboxLimits, cancelled: impl Fn() -> bool + 'static) -> Result<Self, SandboxFault> {
        let runtime = Runtime::new()?;
        runtime.set_memory_limit(limits.memory);
        runtime.set_max_stack_size(limits.stack);
        let clock = SandboxClock::new(limits.time, cancelled);
        let interrupt_clock = clock.clone();
        runtime.set_interrupt_handler(Some(Box::new(move || interrupt_clock.check().is_err())));
        let sandbox = Self { context: Context::full(&runtime)?, clock, limits };
        sandbox.run(json::install)?;
        Ok(sandbox)
    }

    /// Does one piece of work, with the whole time limit.
    ///
    /// After a fault other than [`SandboxFault::Thrown`], work may be half done and jobs may be left. Drop the sandbox
    /// then.
    pub fn run<T>(&self, work: impl for<'js> FnOnce(&Ctx<'js>) -> rquickjs::Result<T>) -> Result<T, SandboxFault> {
        self.clock.restart();
        self.context.with(|ctx| {
            // Describing what was thrown can run the code's own getters, so that is on the clock too.
            let result = work(&ctx).map_err(|error| SandboxFault::caught(&ctx, error, &self.limits));
            // A promise can swallow the interruption.
            match self.clock.stopped() {
                Some(fault) => Err(fault),
                None => result,
            }
        })
    }

    /// Returns the sandbox's clock, for host functions that wait.
    pub fn clock(&self) -> SandboxClock {
        self.clock.clone()
    }

    /// Gives `tracker` each promise that is rejected with no handler, and gives it again if it is handled later.
    pub fn track_rejections(&self, tracker: RejectionTracker) {
        self.context.runtime().set_host_promise_rejection_tracker(Some(tracker));
    }

    /// Lets code `import` modules. Without a loader, there are none.
    pub fn set_loader(&self, resolver: impl Resolver + 'static, loader: impl Loader + 'static) {
        self.context.runtime().set_loader(resolver, loader);
    }
}

/// Evaluates a classic script, not in strict mode. Positions in its errors name `file`.
pub fn eval<'js>(ctx: &Ctx<'js>, file: &str, source: &str) -> rquickjs::Result<Value<'js>> {
    let mut options = EvalOptions::default();
    options.strict = false;
    options.filename = Some(file.to_owned());
    ctx.eval_with_options(source, options)
}

/// Runs the reactions of promises until none is left.
pub fn run_jobs(ctx: &Ctx<'_>) -> rquickjs::Result<()> {
    match ctx.drain_jobs() {
        Ok(()) => Ok(()),
        Err(failed) => Err(ctx.throw(failed.into_value(ctx)?)),
    }
}

/// Returns what a promise resolves to, or any other value as it is.
pub fn settle<'js>(value: Value<'js>) -> rquickjs::Result<Value<'js>> {
    match value.as_promise() {
        Some(promise) => promise.finish(),
        None => Ok(value),
    }
}
