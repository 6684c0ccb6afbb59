//! Runs JSONata and TOON in a process of their own that serves one job after another.
//!
//! Like a jq filter, a JSONata expression can ask for more memory than there is, which no process survives.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, ExitCode};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use echolot_proto::text::{bytes, shorten};
use echolot_proto::{Code, Error, Result};
use jsonata_core::Expression;
use jsonata_core::value::JValue;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::long_numbers::LongNumbers;
use crate::worker::{self, MAX_GIGABYTES, SpawnedWorker};

/// A `main` that gets this as its only argument calls [`work`].
pub const WORKER_ARGUMENT: &str = "--transform-worker";

const MAX_TIME: Duration = Duration::from_secs(5);
const MAX_RESULT: u64 = 20_000_000;

/// One transformation, as it goes to the child process.
#[derive(Serialize, Deserialize)]
pub enum TransformJob {
    Jsonata { expression: String, payload: Value },
    ToToon(Value),
    FromToon(String),
}

/// Runs jobs in a child process, which starts with the first job and ends when the worker is dropped.
pub struct TransformWorker {
    program: PathBuf,
    process: Option<WorkerProcess>,
}

/// A live child process and its pipes. Dropping this kills it.
struct WorkerProcess {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

/// What the child process answers to a job. An error is a sentence without its full stop.
type JobResult = Result<Value, String>;

impl TransformWorker {
    /// Makes a worker that will start `program`, which is one of Echolot's binaries.
    pub fn new(program: PathBuf) -> Self {
        Self { program, process: None }
    }

    /// Runs a job, and blocks until it is done. After a job that passed a limit, the next one gets a new process.
    pub fn run(&mut self, job: &TransformJob) -> Result<Value> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => WorkerProcess::start(&self.program)?,
        };
        let line = serde_json::to_string(job).map_err(Error::internal)? + "\n";
        let result = process.exchange(&line).ok_or_else(stopped_at_limit)?;
        self.process = Some(process);
        result.map_err(|message| Error::new(Code::Unfit, format!("{}.", shorten(message.trim_end_matches('.'), 400))))
    }
}

impl WorkerProcess {
    fn start(program: &Path) -> Result<Self> {
        let SpawnedWorker { mut child, input, output } = worker::start(program, WORKER_ARGUMENT)?;
        // The pipe is closed, since the child's last words would fill it and only say that a limit was reached.
        child.stderr = None;
        Ok(Self { child, input, output: BufReader::new(output) })
    }

    /// Sends a job and reads its result. Returns `None` if the process has died or its result is too long.
    fn exchange(&mut self, job_line: &str) -> Option<JobResult> {
        self.input.write_all(job_line.as_bytes()).ok()?;
        let mut result_line = Vec::new();
        self.output.by_ref().take(MAX_RESULT).read_until(b'\n', &mut result_line).ok()?;
        serde_json::from_slice(&result_line).ok()
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn stopped_at_limit() -> Error {
    let seconds = MAX_TIME.as_secs();
    let limits = format!("{seconds} s, {MAX_GIGABYTES} GB of memory, its stack, or a result of {}", bytes(MAX_RESULT));
    Error::new(Code::Limit, format!("The transformation was stopped at a limit: {limits}."))
        .hint("Look for endless recursion, or give it less.")
}

/// Writes a value as TOON, in the calling process.
pub fn to_toon(value: &Value) -> Result<String, String> {
    toon_format::encode_default(value).map_err(|cause| format!("That cannot be written as TOON: {cause}"))
}

/// The `main` of the child process. It reads each job as one line of JSON, and answers with one.
pub fn work() -> ExitCode {
    worker::limit_resources(None);
    match serve_jobs() {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::FAILURE,
    }
}

fn serve_jobs() -> io::Result<()> {
    let watchdog = start_watchdog();
    for line in io::stdin().lines() {
        let job = serde_json::from_str(&line?).map_err(|cause| cause.to_string());
        let _ = watchdog.send(());
        let result_line = serde_json::to_string(&job.and_then(transform))? + "\n";
        let _ = watchdog.send(());
        io::stdout().write_all(result_line.as_bytes())?;
    }
    Ok(())
}

/// Starts a thread that ends the process when a job takes too long. It gets one message as a job begins, and one as
/// that job ends.
fn start_watchdog() -> mpsc::Sender<()> {
    let (sender, messages) = mpsc::channel();
    std::thread::spawn(move || {
        while messages.recv().is_ok() {
            if messages.recv_timeout(MAX_TIME) == Err(RecvTimeoutError::Timeout) {
                std::process::exit(1);
            }
        }
    });
    sender
}

fn transform(job: TransformJob) -> JobResult {
    match job {
        TransformJob::Jsonata { expression, payload } => evaluate_jsonata(&expression, payload),
        TransformJob::ToToon(value) => to_toon(&value).map(Value::from),
        TransformJob::FromToon(text) => {
            toon_format::decode_default(&text).map_err(|cause| format!("That is not valid TOON: {cause}"))
        }
    }
}

fn evaluate_jsonata(expression: &str, mut payload: Value) -> JobResult {
    let long_numbers = LongNumbers::of(&mut payload);
    let compiled =
        Expression::compile(expression).map_err(|cause| format!("The JSONata expression is not valid: {cause}"))?;
    // The payload does not go through serde, which would hand over each decimal as an object.
    let payload = JValue::from(payload);
    let result = compiled.evaluate(&payload).map_err(|cause| format!("The JSONata expression failed: {cause}"))?;
    let text = result.to_json_string().map_err(|cause| cause.to_string())?;
    let result = serde_json::from_str(&text).map_err(|cause| cause.to_string())?;
    long_numbers.put_back(result)
}
