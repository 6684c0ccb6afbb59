//! The scripts of one request, and the answers to their calls.

use std::time::Duration;

use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_sandbox::{Fault, Limits, Position};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use crate::bytes::Encoding;
use crate::call::{Call, Failed};
use crate::syntax::place;
use crate::worker::{Event, Worker};
use crate::{Host, Request, Response, Script, Stop};

const MAX_SENDS: usize = 100;
const MAX_TESTS: usize = 5_000;
const MAX_LINES: usize = 1_000;
/// Of the console, and again of the tests' names and failures.
const MAX_OUTPUT: usize = 4_000_000;
/// QuickJS looks at the clock between steps, and one step, such as a sort, can be long.
const GRACE: Duration = Duration::from_secs(1);

/// Scripts that share their global variables. Its thread starts with the first of them.
pub struct Session {
    limits: Limits,
    worker: Option<Worker>,
}

/// What a script runs for.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scene {
    /// `pm.info`.
    pub info: Value,
    /// The names from the workspace's to the request's.
    pub location: Vec<String>,
    pub environment: Option<String>,
    pub request: Request,
    /// Set for a test script.
    pub response: Option<Response>,
    /// Whether texts may be run as code.
    pub may_eval: bool,
}

/// No text in it is masked or cut.
#[derive(Debug, Default)]
pub struct Outcome {
    pub tests: Vec<Test>,
    /// It has asserted something about its response's status.
    pub checks_status: bool,
    pub console: Vec<Line>,
    /// The request as the script left it, if it has used it.
    pub request: Option<Request>,
    pub next: Option<Next>,
    pub skips_request: bool,
    pub stop: Option<Stop>,
}

#[derive(Debug)]
pub struct Test {
    pub name: String,
    pub is_skipped: bool,
    pub failure: Option<Failure>,
}

#[derive(Debug)]
pub struct Failure {
    pub message: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub at: Option<Position>,
}

#[derive(Debug)]
pub struct Line {
    /// The method of `console`.
    pub level: String,
    pub text: String,
}

/// What `setNextRequest` was given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Next {
    Request(String),
    End,
}

/// One script's run.
#[derive(Default)]
struct Turn {
    outcome: Outcome,
    sends: usize,
    console_bytes: usize,
    test_bytes: usize,
    is_console_full: bool,
}

impl Session {
    pub fn new(limits: Limits) -> Self {
        Self { limits, worker: None }
    }

    /// Dropping the future stops the script. The error is the system's, and a script's own is in the outcome.
    pub async fn run(&mut self, script: &Script, scene: &Scene, host: &mut impl Host) -> Result<Outcome> {
        let start = || Worker::start(self.limits).map_err(|cause| Error::io("start a thread for scripts", cause));
        let mut worker = self.worker.take().map_or_else(start, Ok)?;
        let crashed = || Error::internal("the thread of a script ended early");
        worker.scripts.send((script.clone(), json!(scene))).map_err(|_| crashed())?;

        let (mut turn, mut deadline) = (Turn::default(), Instant::now() + self.limits.time + GRACE);
        let ended = loop {
            match timeout_at(deadline, worker.events.recv()).await {
                Err(_) => break Err(Fault::Time(self.limits.time)),
                Ok(None) => return Err(crashed()),
                Ok(Some(Event::Ended(ended))) => break ended,
                Ok(Some(Event::Call(call, answer))) => {
                    let asked = Instant::now();
                    let _ = answer.send(turn.answer(call, host).await);
                    deadline += asked.elapsed();
                }
            }
        };
        if matches!(ended, Ok(_) | Err(Fault::Thrown(_))) {
            self.worker = Some(worker);
        }
        let mut outcome = turn.outcome;
        match ended {
            Ok(request) => outcome.request = request,
            Err(_) if outcome.skips_request => {}
            Err(fault) => outcome.stop = Some(Stop::of(fault, script)),
        }
        Ok(outcome)
    }
}

impl Turn {
    async fn answer(&mut self, call: Call, host: &mut impl Host) -> Result<Value> {
        match call {
            Call::Get { level, name } => return Ok(host.variable(level, &name).into_iter().collect()),
            Call::Names { level } => return Ok(host.variable_names(level).into()),
            Call::Replace { level, template } => return host.replace_in(level, &template).map(Value::from),
            Call::Body {} => return host.body().map(Value::from),
            Call::Cookies { url } => return Ok(json!(host.cookies(url.as_deref())?)),
            Call::Send { request } => return self.send(request, host).await,
            Call::Random { length } => {
                return Ok(hex::encode(rand::random_iter().take(length.into()).collect::<Vec<u8>>()).into());
            }
            Call::Convert { text, from, to } => {
                let converted = to.encode(&from.decode(&text)?);
                return host.computed(&[&text], &converted).map(|()| converted.into());
            }
            Call::Digest { algorithm, data, key } => {
                let key_bytes = key.as_deref().map(|key| Encoding::Hex.decode(key)).transpose()?;
                let digest = hex::encode(algorithm.digest(&Encoding::Hex.decode(&data)?, key_bytes.as_deref()));
                return host.computed(&[&data, &key.unwrap_or_default()], &digest).map(|()| digest.into());
            }
            Call::Set { level, name, to } => host.set_variable(level, &name, to)?,
            Call::PutCookie { url, name, value } => host.put_cookie(&url, &name, value.as_deref())?,
            Call::Next { name } => self.outcome.next = Some(name.map_or(Next::End, Next::Request)),
            Call::Skip {} => self.outcome.skips_request = true,
            Call::Log { level, text } => self.log(Line { level, text }),
            Call::ChecksStatus {} => self.outcome.checks_status = true,
            Call::Test { name, skipped, failure } => self.add_test(name, skipped == Some(true), failure)?,
            Call::Validate { .. } | Call::Sleep { .. } => unreachable!("the worker answers these itself"),
        }
        Ok(Value::Null)
    }

    async fn send(&mut self, request: Request, host: &mut impl Host) -> Result<Value> {
        self.sends += 1;
        if self.sends > MAX_SENDS {
            return Err(Error::new(Code::Limit, format!("A script may send at most {MAX_SENDS} requests")));
        }
        Ok(match host.send(request).await {
            Ok(response) => json!({"response": response}),
            Err(error) => json!({"error": {"code": error.code, "message": error.to_string()}}),
        })
    }

    /// A line is kept whole or not at all, since half a secret could not be masked.
    fn log(&mut self, line: Line) {
        self.console_bytes = self.console_bytes.saturating_add(line.text.len());
        if self.outcome.console.len() < MAX_LINES && self.console_bytes <= MAX_OUTPUT {
            self.outcome.console.push(line);
        } else if !std::mem::replace(&mut self.is_console_full, true) {
            let text =
                format!("The rest is left out: a script may log {MAX_LINES} lines or {}.", bytes(MAX_OUTPUT as u64));
            self.outcome.console.push(Line { level: "warn".into(), text });
        }
    }

    fn add_test(&mut self, name: String, is_skipped: bool, failed: Option<Failed>) -> Result<()> {
        let failure = failed.map(|Failed { message, expected, actual, stack }| {
            let at = place(&Position::all_in(&stack));
            let size = [Some(&message), expected.as_ref(), actual.as_ref()]
                .into_iter()
                .flatten()
                .map(String::len)
                .sum::<usize>();
            if self.test_bytes + size > MAX_OUTPUT / 2 {
                return Failure {
                    message: "Its values are too large to show".into(),
                    expected: None,
                    actual: None,
                    at,
                };
            }
            self.test_bytes += size;
            Failure { message, expected, actual, at }
        });
        self.test_bytes += name.len();
        if self.outcome.tests.len() >= MAX_TESTS || self.test_bytes > MAX_OUTPUT {
            let limit = format!("{MAX_TESTS} tests, with {} of text", bytes(MAX_OUTPUT as u64));
            return Err(Error::new(Code::Limit, format!("A script may have at most {limit}")));
        }
        self.outcome.tests.push(Test { name, is_skipped, failure });
        Ok(())
    }
}
