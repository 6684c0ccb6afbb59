//! The thread that holds a sandbox. It runs one script after another, and passes their calls on to the session.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;
use std::sync::mpsc;
use std::time::Duration;

use echolot_proto::{Error, Result};
use echolot_sandbox::{Clock, Fault, Limits, Sandbox, from_js, run_jobs, to_js};
use rquickjs::{Ctx, Exception, Function, IntoJs, Object, Value};
use serde_json::Value as Json;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::call::Call;
use crate::prelude::{self, Prelude};
use crate::{Request, Script, schema, syntax};

pub(crate) enum Event {
    Call(Call, mpsc::Sender<Result<Json>>),
    /// With the request, if the script has used it.
    Ended(Result<Option<Request>, Fault>),
}

/// Dropping it stops the script and ends the thread.
pub(crate) struct Worker {
    pub scripts: mpsc::Sender<(Script, Json)>,
    pub events: UnboundedReceiver<Event>,
}

impl Worker {
    pub fn start(limits: Limits) -> std::io::Result<Self> {
        let ((scripts, queue), (session, events)) = (mpsc::channel(), unbounded_channel());
        limits.thread("script").spawn(move || {
            let world = World::new(limits, session.clone());
            for (script, scene) in queue {
                let ended = world.as_ref().map_err(Clone::clone).and_then(|world| world.run(&script, &scene));
                let _ = session.send(Event::Ended(ended));
            }
        })?;
        Ok(Self { scripts, events })
    }
}

struct World {
    sandbox: Sandbox,
    limits: Limits,
    /// The promises that were rejected and that nothing handles, each by its hash.
    rejected: Rc<RefCell<Vec<(u64, Fault)>>>,
}

struct Bridge {
    session: UnboundedSender<Event>,
    clock: Clock,
    is_skipping: Rc<Cell<bool>>,
}

impl World {
    fn new(limits: Limits, session: UnboundedSender<Event>) -> Result<Self, Fault> {
        let is_skipping = Rc::new(Cell::new(false));
        let (listener, skipped) = (session.clone(), is_skipping.clone());
        let sandbox = Sandbox::new(limits, move || listener.is_closed() || skipped.get())?;
        sandbox.set_loader(Prelude, Prelude);

        let rejected = Rc::new(RefCell::new(Vec::new()));
        let (list, hasher) = (rejected.clone(), RandomState::new());
        sandbox.track_rejections(Box::new(move |_, promise, reason, is_handled| {
            let id = hasher.hash_one(&promise);
            if is_handled {
                list.borrow_mut().retain(|(other, _)| *other != id);
            } else if list.borrow().len() < 100 {
                let fault = Fault::of(&reason, &limits);
                list.borrow_mut().push((id, fault));
            }
        }));

        let bridge = Bridge { session, clock: sandbox.clock(), is_skipping };
        sandbox.run(|ctx| bridge.install(ctx))?;
        Ok(Self { sandbox, limits, rejected })
    }

    /// As in Postman, what a script has begun goes on after it has thrown, and the first error is the one that counts.
    fn run(&self, script: &Script, scene: &Json) -> Result<Option<Request>, Fault> {
        self.rejected.borrow_mut().clear();
        let left = self.sandbox.run(|ctx| {
            let main = prelude::load(ctx.clone(), "main".into())?;
            let (begin, next, end): (Function, Function, Function) =
                (main.get("begin")?, main.get("next")?, main.get("end")?);
            begin.call::<_, ()>((to_js(ctx, scene)?,))?;
            syntax::compile(ctx, script)?.call::<_, ()>(())?;
            let (mut thrown, mut has_more) = (None, true);
            while has_more && self.sandbox.clock().check().is_ok() {
                run_jobs(ctx)?;
                let mut faults: Vec<_> = self.rejected.take().into_iter().map(|(_, fault)| fault).collect();
                match next.call(()) {
                    Ok(has_run) => has_more = has_run,
                    Err(rquickjs::Error::Exception) => faults.push(Fault::of(&ctx.catch(), &self.limits)),
                    Err(other) => return Err(other),
                }
                if let Some(limit) = faults.iter().find(|fault| !matches!(fault, Fault::Thrown(_))) {
                    return Ok(Err(limit.clone()));
                }
                thrown = thrown.or(faults.into_iter().next());
            }
            let request = serde_json::from_value(from_js(end.call(())?)?).map_err(|cause| wrong_type(ctx, &cause))?;
            Ok(thrown.map_or(Ok(request), Err))
        });
        left?
    }
}

impl Bridge {
    fn install<'js>(self, ctx: &Ctx<'js>) -> rquickjs::Result<()> {
        let native = Object::new(ctx.clone())?;
        native.set("load", Function::new(ctx.clone(), prelude::load)?)?;
        native.set("call", Function::new(ctx.clone(), move |call: Value<'js>| self.call(call))?)?;
        ctx.globals().set("native", native)
    }

    fn call<'js>(&self, call: Value<'js>) -> rquickjs::Result<Value<'js>> {
        let ctx = call.ctx().clone();
        let call = serde_json::from_value(from_js(call)?).map_err(|cause| wrong_type(&ctx, &cause))?;
        match self.answer(call) {
            Ok(Json::String(text)) => text.into_js(&ctx),
            Ok(answer) => to_js(&ctx, &answer),
            Err(error) => Err(Exception::throw_message(&ctx, &error.to_string())),
        }
    }

    fn answer(&self, call: Call) -> Result<Json> {
        self.ensure_running()?;
        match call {
            Call::Validate { schema, value } => schema::violations(&schema, &value),
            Call::Sleep { milliseconds } => self.sleep(Duration::from_millis(milliseconds)),
            Call::Send { .. } => self.clock.pause(|| self.ask(call)),
            Call::Skip {} => {
                self.ask(call)?;
                self.is_skipping.set(true);
                self.ensure_running().map(|()| Json::Null)
            }
            call => self.ask(call),
        }
    }

    fn ask(&self, call: Call) -> Result<Json> {
        let (answer, answered) = mpsc::channel();
        // If the session is gone, so is the sender of the answer.
        let _ = self.session.send(Event::Call(call, answer));
        answered.recv().map_err(|_| Error::usage("The script was stopped"))?
    }

    fn sleep(&self, time: Duration) -> Result<Json> {
        if time > self.clock.remaining() {
            self.clock.expire();
        } else {
            std::thread::sleep(time);
        }
        self.ensure_running().map(|()| Json::Null)
    }

    /// A script that catches this error still has no further effect.
    fn ensure_running(&self) -> Result<()> {
        self.clock.check().map_err(|fault| Error::usage(fault.to_string()))
    }
}

fn wrong_type(ctx: &Ctx<'_>, cause: &serde_json::Error) -> rquickjs::Error {
    Exception::throw_type(ctx, &format!("A value does not fit where it was put: {cause}"))
}
