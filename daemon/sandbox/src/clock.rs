//! Says when code has to stop.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::SandboxFault;

/// The time that the current piece of work has left. Clones share it.
#[derive(Clone)]
pub struct SandboxClock(Rc<ClockState>);

struct ClockState {
    limit: Duration,
    deadline: Cell<Instant>,
    cancelled: Box<dyn Fn() -> bool>,
    /// Why the work was stopped. It stays set, so that code which catches the interruption is stopped again.
    stopped: RefCell<Option<SandboxFault>>,
}

impl SandboxClock {
    pub(crate) fn new(limit: Duration, cancelled: impl Fn() -> bool + 'static) -> Self {
        let deadline = Cell::new(Instant::now() + limit);
        Self(Rc::new(ClockState { limit, deadline, cancelled: Box::new(cancelled), stopped: RefCell::new(None) }))
    }

    /// Does something of the host's, such as waiting for a response, without counting its time.
    pub fn pause<T>(&self, wait: impl FnOnce() -> T) -> T {
        let left = self.remaining();
        let result = wait();
        self.0.deadline.set(Instant::now() + left);
        result
    }

    pub fn remaining(&self) -> Duration {
        self.0.deadline.get().saturating_duration_since(Instant::now())
    }

    /// Uses up the time at once, for work that is known to need more than is left.
    pub fn expire(&self) {
        self.0.deadline.set(Instant::now());
    }

    /// Fails once the time is up or the work is cancelled, and the current `run` then ends with that fault.
    pub fn check(&self) -> Result<(), SandboxFault> {
        let mut stopped = self.0.stopped.borrow_mut();
        if stopped.is_none() {
            if (self.0.cancelled)() {
                *stopped = Some(SandboxFault::Cancelled);
            } else if self.remaining().is_zero() {
                *stopped = Some(SandboxFault::Time(self.0.limit));
            }
        }
        match &*stopped {
            Some(fault) => Err(fault.clone()),
            None => Ok(()),
        }
    }

    pub(crate) fn stopped(&self) -> Option<SandboxFault> {
        self.0.stopped.borrow().clone()
    }

    /// Gives the next piece of work the whole time limit.
    pub(crate) fn restart(&self) {
        self.0.deadline.set(Instant::now() + self.0.limit);
        self.0.stopped.take();
    }
}
