//! Conditions and `evaluate` code. They see the values that they are given, and nothing else.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, mpsc};

use echolot_proto::{Code, Error, Result};
use echolot_sandbox::{Fault, Limits, Sandbox, eval, from_js, settle, to_js};
use rquickjs::{Array, Function};
use serde_json::Value;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

/// Code is an expression if it parses as one, and otherwise a function's body.
const PRELUDE: &str = r"
const compiled = [];
const parses = (body) => { try { return new Function('state', `with (state) {${body}\n}`) } catch (error) { return error } };
function compile(code) {
    const expression = parses(`return (${code.replace(/;\s*$/, '')}\n)`);
    const either = expression instanceof Error ? parses(code) : expression;
    if (either instanceof Error) throw either;
    if (either !== expression && !/\b(return|throw|while|for)\b/.test(code)) throw new SyntaxError('its statements have no `return`');
    return compiled.push(either) - 1;
}
function withNulls(value) {
    if (value?.constructor !== Object) return value;
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, member ?? null]));
}
function call(index, names, values, isCondition, isVariables) {
    const result = compiled[index](Object.fromEntries(names.map((name, at) => [name, values[at]])));
    if (isVariables) return Promise.resolve(result).then(withNulls);
    return isCondition ? Promise.resolve(result).then(Boolean) : result;
}";

/// The code of one run. Its sandbox lives on a thread that starts when it is first needed.
pub(crate) struct Evaluator {
    jobs: OnceLock<std::io::Result<mpsc::Sender<Job>>>,
    cancel: CancellationToken,
}

/// The variables that code sees. The last of a name counts.
pub(crate) type Names = Vec<(String, Arc<Value>)>;

/// What the result of some code is used as.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Value,
    Condition,
    /// A request's variables. JSON would drop a member that is `undefined`, and the request would then take an older
    /// value for it, so it becomes null.
    Variables,
}

struct Job {
    code: String,
    names: Names,
    purpose: Purpose,
    result: oneshot::Sender<Result<Value, Fault>>,
}

impl Evaluator {
    pub fn new(cancel: CancellationToken) -> Self {
        Self { jobs: OnceLock::new(), cancel }
    }

    pub async fn evaluate(&self, code: &str, names: Names, purpose: Purpose) -> Result<Value> {
        let jobs = self.jobs.get_or_init(|| {
            let ((jobs, queue), cancel) = (mpsc::channel(), self.cancel.clone());
            Limits::DEFAULT.thread("flow code").spawn(move || work(&queue, cancel)).map(|_| jobs)
        });
        let (result, done) = oneshot::channel();
        let job = Job { code: code.to_owned(), names, purpose, result };
        jobs.as_ref().map_err(|cause| Error::io("start a thread", cause))?.send(job).map_err(Error::internal)?;
        done.await.map_err(Error::internal)?.map_err(|fault| {
            let message =
                format!("The {} failed: {fault}.", if purpose == Purpose::Condition { "condition" } else { "code" });
            match fault {
                Fault::Cancelled => Error::new(Code::Cancelled, message),
                Fault::Thrown(_) => Error::new(Code::Unresolved, message)
                    .hint("Code sees `value` and the flow's named values, and no variable around it."),
                _ => Error::new(Code::Limit, message).hint("Look for a loop or a recursion without an end."),
            }
        })
    }
}

fn work(queue: &mpsc::Receiver<Job>, cancel: CancellationToken) {
    let (sandbox, mut indexes) = (prepared(move || cancel.is_cancelled()), HashMap::new());
    for job in queue {
        let result = sandbox.as_ref().map_err(Clone::clone).and_then(|sandbox| {
            if !indexes.contains_key(&job.code) {
                indexes.insert(job.code.clone(), compile(sandbox, &job.code)?);
            }
            sandbox.run(|ctx| {
                let (values, names): (_, Vec<_>) =
                    (Array::new(ctx.clone())?, job.names.iter().map(|it| &*it.0).collect());
                job.names.iter().enumerate().try_for_each(|(at, (_, value))| values.set(at, to_js(ctx, value)?))?;
                let call: Function = ctx.globals().get("call")?;
                let is_condition = job.purpose == Purpose::Condition;
                let is_variables = job.purpose == Purpose::Variables;
                from_js(settle(call.call((indexes[&job.code], names, values, is_condition, is_variables))?)?)
            })
        });
        let _ = job.result.send(result);
    }
}

fn prepared(cancelled: impl Fn() -> bool + 'static) -> Result<Sandbox, Fault> {
    let sandbox = Sandbox::new(Limits::DEFAULT, cancelled)?;
    sandbox.run(|ctx| eval(ctx, "flow", PRELUDE).map(drop)).map(|()| sandbox)
}

fn compile(sandbox: &Sandbox, code: &str) -> Result<u32, Fault> {
    sandbox.run(|ctx| ctx.globals().get::<_, Function>("compile")?.call((code,)))
}

/// Why each piece of code does not parse, if it does not. None of it is run.
pub(crate) fn syntax_errors(codes: &[&str]) -> Vec<Option<Fault>> {
    let check = || prepared(|| false).map(|sandbox| codes.iter().map(|code| compile(&sandbox, code).err()).collect());
    if codes.is_empty() { Vec::new() } else { on_own_stack(check).unwrap_or_default() }
}

/// The caller's thread may have little stack left.
pub(crate) fn on_own_stack<T: Send>(work: impl FnOnce() -> Result<T, Fault> + Send) -> Result<T, Fault> {
    std::thread::scope(|scope| {
        let thread = Limits::DEFAULT.thread("flow source").spawn_scoped(scope, work);
        thread.map_err(rquickjs::Error::Io)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
