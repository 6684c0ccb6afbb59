//! Says when code has to stop.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::Fault;

/// The time that the current piece of work has left. Clones share it.
#[derive(Clone)]
pub struct Clock(Rc<State>);

struct State {
    limit: Duration,
    deadline: Cell<Instant>,
    cancelled: Box<dyn Fn() -> bool>,
    stopped: RefCell<Option<Fault>>,
}

impl Clock {
    pub(crate) fn new(limit: Duration, cancelled: impl Fn() -> bool + 'static) -> Self {
        let deadline = Cell::new(Instant::now() + limit);
        Self(Rc::new(State { limit, deadline, cancelled: Box::new(cancelled), stopped: RefCell::new(None) }))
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
    pub fn check(&self) -> Result<(), Fault> {
        let mut stopped = self.0.stopped.borrow_mut();
        if stopped.is_none() {
            if (self.0.cancelled)() {
                *stopped = Some(Fault::Cancelled);
            } else if self.remaining().is_zero() {
                *stopped = Some(Fault::Time(self.0.limit));
            }
        }
        stopped.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn stopped(&self) -> Option<Fault> {
        self.0.stopped.borrow().clone()
    }

    pub(crate) fn restart(&self) {
        self.0.deadline.set(Instant::now() + self.0.limit);
        self.0.stopped.take();
    }
}
