//! JSONata and TOON, run in a process of their own that serves one job after another.
//!
//! Like a jq filter, a JSONata expression can ask for more memory than there is, which no process survives.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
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
use crate::worker::{self, MAX_GIGABYTES};

/// A `main` that gets this as its only argument calls [`work`].
pub const WORKER_ARGUMENT: &str = "--transform-worker";

const MAX_TIME: Duration = Duration::from_secs(5);
const MAX_RESULT: u64 = 20_000_000;

#[derive(Serialize, Deserialize)]
pub enum Job {
    Jsonata { expression: String, payload: Value },
    ToToon(Value),
    FromToon(String),
}

/// Its process starts with the first job, and ends when it is dropped.
pub struct Worker {
    program: PathBuf,
    running: Option<Running>,
}

struct Running {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Worker {
    /// `program` is one of Echolot's binaries.
    pub fn new(program: PathBuf) -> Self {
        Self { program, running: None }
    }

    /// Blocks.
    pub fn run(&mut self, job: &Job) -> Result<Value> {
        let mut running = match self.running.take() {
            Some(running) => running,
            None => {
                let (mut process, input, output) = worker::start(&self.program, WORKER_ARGUMENT)?;
                // Its last words would fill the pipe, and only say that a limit was reached.
                drop(process.stderr.take());
                Running { process, input, output: BufReader::new(output) }
            }
        };
        let (job, mut answer) = (serde_json::to_string(job).map_err(Error::internal)? + "\n", Vec::new());
        let sent = running.input.write_all(job.as_bytes());
        let read = sent.and_then(|()| running.output.by_ref().take(MAX_RESULT).read_until(b'\n', &mut answer));
        let Some(answer) = read.ok().and_then(|_| serde_json::from_slice::<Result<Value, String>>(&answer).ok()) else {
            let limits = format!(
                "{} s, {MAX_GIGABYTES} GB of memory, its stack, or a result of {}",
                MAX_TIME.as_secs(),
                bytes(MAX_RESULT)
            );
            return Err(Error::new(Code::Limit, format!("The transformation was stopped at a limit: {limits}."))
                .hint("Look for endless recursion, or give it less."));
        };
        self.running = Some(running);
        answer.map_err(|message| Error::new(Code::Unfit, format!("{}.", shorten(message.trim_end_matches('.'), 400))))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

pub fn to_toon(value: &Value) -> Result<String, String> {
    toon_format::encode_default(value).map_err(|cause| format!("That cannot be written as TOON: {cause}"))
}

/// The worker: reads a job as one line of JSON, and answers with one.
pub fn work() -> ExitCode {
    worker::limit(None);
    let (busy, changes) = mpsc::channel();
    std::thread::spawn(move || {
        while changes.recv().is_ok() {
            if changes.recv_timeout(MAX_TIME) == Err(RecvTimeoutError::Timeout) {
                std::process::exit(1);
            }
        }
    });
    let answer = |line: io::Result<String>| {
        let job = serde_json::from_str(&line?).map_err(|cause| cause.to_string());
        let _ = busy.send(());
        let answer = serde_json::to_string(&job.and_then(transform))? + "\n";
        let _ = busy.send(());
        io::stdout().write_all(answer.as_bytes())
    };
    if io::stdin().lines().try_for_each(answer).is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn transform(job: Job) -> Result<Value, String> {
    match job {
        Job::Jsonata { expression, mut payload } => {
            let long_numbers = LongNumbers::of(&mut payload);
            let compiled = Expression::compile(&expression)
                .map_err(|cause| format!("The JSONata expression is not valid: {cause}"))?;
            // Not through serde, which would give it each decimal as an object.
            let payload = JValue::from(payload);
            let result =
                compiled.evaluate(&payload).map_err(|cause| format!("The JSONata expression failed: {cause}"))?;
            let result = result.to_json_string().and_then(|text| serde_json::from_str(&text));
            long_numbers.put_back(result.map_err(|cause| cause.to_string())?)
        }
        Job::ToToon(value) => to_toon(&value).map(Value::from),
        Job::FromToon(text) => {
            toon_format::decode_default(&text).map_err(|cause| format!("That is not valid TOON: {cause}"))
        }
    }
}
