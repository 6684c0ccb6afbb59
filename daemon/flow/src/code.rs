//! Runs a flow's conditions and `evaluate` code. They see the values that they are given, and nothing else.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, mpsc};

use echolot_proto::{Code, Error, Result};
use echolot_sandbox::{Sandbox, SandboxFault, SandboxLimits, eval, from_js, settle, to_js};
use rquickjs::{Array, Function};
use serde_json::Value;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

/// Evaluates the code of one run. Its sandbox lives on a thread that starts when it is first needed.
pub(crate) struct Evaluator {
    jobs: OnceLock<std::io::Result<mpsc::Sender<CodeJob>>>,
    cancel: CancellationToken,
}

/// The variables that code sees, each with its name. Of two with the same name, the last counts.
pub(crate) type CodeVariables = Vec<(String, Arc<Value>)>;

/// What the result of some code is used as.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CodePurpose {
    Value,
    Condition,
    /// A request's variables. JSON would drop a member that is `undefined`, and the request would then take an older
    /// value for it, so it becomes null.
    Variables,
}

/// One piece of code on its way to the sandbox's thread.
struct CodeJob {
    code: String,
    variables: CodeVariables,
    purpose: CodePurpose,
    reply: oneshot::Sender<Result<Value, SandboxFault>>,
}

/// The JavaScript that compiles and calls a flow's code. Code is an expression if it parses as one, and otherwise a
/// function's body.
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

impl Evaluator {
    pub fn new(cancel: CancellationToken) -> Self {
        Self { jobs: OnceLock::new(), cancel }
    }

    pub async fn evaluate(&self, code: &str, variables: CodeVariables, purpose: CodePurpose) -> Result<Value> {
        let jobs = self.jobs.get_or_init(|| self.start_thread());
        let jobs = jobs.as_ref().map_err(|cause| Error::io("start a thread", cause))?;
        let (reply, replied) = oneshot::channel();
        jobs.send(CodeJob { code: code.to_owned(), variables, purpose, reply }).map_err(Error::internal)?;
        let result = replied.await.map_err(Error::internal)?;
        result.map_err(|fault| error_of(&fault, purpose))
    }

    fn start_thread(&self) -> std::io::Result<mpsc::Sender<CodeJob>> {
        let (jobs, queue) = mpsc::channel();
        let cancel = self.cancel.clone();
        SandboxLimits::DEFAULT.thread("flow code").spawn(move || serve_jobs(&queue, cancel))?;
        Ok(jobs)
    }
}

fn error_of(fault: &SandboxFault, purpose: CodePurpose) -> Error {
    let noun = if purpose == CodePurpose::Condition { "condition" } else { "code" };
    let message = format!("The {noun} failed: {fault}.");
    match fault {
        SandboxFault::Cancelled => Error::new(Code::Cancelled, message),
        SandboxFault::Thrown(_) => Error::new(Code::Unresolved, message)
            .hint("Code sees `value` and the flow's named values, and no variable around it."),
        _ => Error::new(Code::Limit, message).hint("Look for a loop or a recursion without an end."),
    }
}

/// The body of the sandbox's thread, which ends when the evaluator is dropped.
fn serve_jobs(queue: &mpsc::Receiver<CodeJob>, cancel: CancellationToken) {
    let sandbox = new_sandbox(move || cancel.is_cancelled());
    let mut compiled = HashMap::new();
    for job in queue {
        let result = match &sandbox {
            Ok(sandbox) => run_job(sandbox, &job, &mut compiled),
            Err(fault) => Err(fault.clone()),
        };
        let _ = job.reply.send(result);
    }
}

/// Runs a job's code. `compiled` has the index of each piece of code that the sandbox has compiled so far.
fn run_job(sandbox: &Sandbox, job: &CodeJob, compiled: &mut HashMap<String, u32>) -> Result<Value, SandboxFault> {
    if !compiled.contains_key(&job.code) {
        compiled.insert(job.code.clone(), compile(sandbox, &job.code)?);
    }
    let index = compiled[&job.code];
    sandbox.run(|ctx| {
        let mut names = Vec::new();
        let values = Array::new(ctx.clone())?;
        for (position, (name, value)) in job.variables.iter().enumerate() {
            names.push(name.as_str());
            values.set(position, to_js(ctx, value)?)?;
        }
        let call: Function = ctx.globals().get("call")?;
        let is_condition = job.purpose == CodePurpose::Condition;
        let is_variables = job.purpose == CodePurpose::Variables;
        let result = call.call((index, names, values, is_condition, is_variables))?;
        from_js(settle(result)?)
    })
}

fn new_sandbox(cancelled: impl Fn() -> bool + 'static) -> Result<Sandbox, SandboxFault> {
    let sandbox = Sandbox::new(SandboxLimits::DEFAULT, cancelled)?;
    sandbox.run(|ctx| {
        eval(ctx, "flow", PRELUDE)?;
        Ok(())
    })?;
    Ok(sandbox)
}

/// Compiles code, and returns the index by which the prelude's `call` finds it.
fn compile(sandbox: &Sandbox, code: &str) -> Result<u32, SandboxFault> {
    sandbox.run(|ctx| ctx.globals().get::<_, Function>("compile")?.call((code,)))
}

/// Says for each piece of code why it does not parse, if it does not. None of it is run.
pub(crate) fn syntax_errors(codes: &[&str]) -> Vec<Option<SandboxFault>> {
    if codes.is_empty() {
        return Vec::new();
    }
    let faults = on_own_stack(|| {
        let sandbox = new_sandbox(|| false)?;
        Ok(codes.iter().map(|code| compile(&sandbox, code).err()).collect())
    });
    faults.unwrap_or_default()
}

/// Does work with a sandbox on a new thread and waits for it, since the caller's thread may have little stack left.
pub(crate) fn on_own_stack<T: Send>(work: impl FnOnce() -> Result<T, SandboxFault> + Send) -> Result<T, SandboxFault> {
    std::thread::scope(|scope| {
        let thread =
            SandboxLimits::DEFAULT.thread("flow source").spawn_scoped(scope, work).map_err(rquickjs::Error::Io)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
