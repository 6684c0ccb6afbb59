//! The eight steps of a check.

use std::time::Instant;

use echolot_proto::inspect::check::{Report, Status, Step, StepName};
use echolot_proto::text::count;

use crate::failure::METHOD_NOT_FOUND;
use crate::{Cause, Connection, Failure, Kind, Listing, Log};

const AFTER_OPENING: [StepName; 4] = [StepName::Liveness, StepName::Tools, StepName::Resources, StepName::Prompts];
const MAX_NAMED_FLAWS: usize = 10;

/// Lists what the server offers, or says why it could not be reached. Whatever goes wrong is in the report.
pub async fn check(opened: Result<&Connection, &Failure>, is_local: bool) -> Report {
    let mut report = Report { steps: opening_steps(is_local, opened), ..Report::default() };
    if let Ok(connection) = opened {
        report.connect_ms = Some(connection.time_to_open.as_millis() as u64);
        Checker { connection, report: &mut report, silences: 0 }.run().await;
    }
    for name in AFTER_OPENING.into_iter().skip(report.steps.len() - 4) {
        report.steps.push(step(name, Status::Skipped, "An earlier step failed."));
    }
    report.ok = report.steps.iter().all(|step| step.status != Status::Failed);
    report
}

/// Call it last: how a server ends is worth a remark too.
pub fn add_remarks(report: &mut Report, log: &Log) {
    log.recall();
    (report.warnings, report.notes) = (log.take_warnings(), log.take_notes());
}

fn opening_steps(local: bool, opened: Result<&Connection, &Failure>) -> Vec<Step> {
    let failed = opened.err().map(|failure| {
        let name = match failure.cause {
            Cause::NotStarted | Cause::Exited => StepName::ServerStarts,
            Cause::Unreachable | Cause::Silent => StepName::Reachable,
            Cause::Unauthorized { .. } => StepName::Authorization,
            _ => StepName::Protocol,
        };
        failed(name, failure)
    });
    let version = opened.map(|connection| format!("MCP {}", connection.greeting.version)).unwrap_or_default();
    let steps = [
        (StepName::ServerStarts, local, if local { "The command runs." } else { "The server is not a local command." }),
        (StepName::Reachable, true, "The server answers."),
        (
            StepName::Authorization,
            !local,
            if local { "A local server needs none." } else { "The server did not refuse access." },
        ),
        (StepName::Protocol, true, &version),
    ];
    let to_step = |(name, applies, detail): (StepName, bool, &str)| match &failed {
        Some(failed) if failed.name == name => failed.clone(),
        Some(failed) if failed.name < name && applies => step(name, Status::Skipped, "An earlier step failed."),
        _ => step(name, if applies { Status::Passed } else { Status::Skipped }, detail),
    };
    steps.into_iter().map(to_step).collect()
}

struct Checker<'a> {
    connection: &'a Connection,
    report: &'a mut Report,
    /// Steps in a row that timed out.
    silences: usize,
}

impl Checker<'_> {
    async fn run(mut self) {
        let greeting = self.connection.greeting.clone();
        self.report.protocol = Some(self.connection.protocol());
        (self.report.server, self.report.capabilities) = (greeting.identity, greeting.capabilities);
        self.report.instructions = greeting.instructions;
        if !["tools", "resources", "prompts"].iter().any(|capability| self.connection.offers(capability)) {
            self.connection.log().warn("no-capabilities", || {
                "The server declares no tools, resources or prompts in its capabilities, so clients ask for none."
                    .to_owned()
            });
        }
        for name in AFTER_OPENING {
            let outcome = match name {
                StepName::Liveness => self.liveness().await,
                StepName::Tools => self.lists(name, "tools", &[Kind::Tools]).await,
                StepName::Resources => self.lists(name, "resources", &[Kind::Resources, Kind::ResourceTemplates]).await,
                _ => self.lists(name, "prompts", &[Kind::Prompts]).await,
            };
            let cause = outcome.as_ref().err().map(|failure| failure.cause.clone());
            self.silences = if cause == Some(Cause::Silent) { self.silences + 1 } else { 0 };
            self.report.steps.push(outcome.unwrap_or_else(|failure| failed(name, &failure)));
            let is_gone = cause.is_some() && !self.connection.is_open();
            if is_gone || self.silences == 2 || cause == Some(Cause::Cancelled) {
                return;
            }
        }
        // Last, because an open stream would block a server that handles one request at a time.
        self.connection.listen().await;
    }

    async fn liveness(&mut self) -> Result<Step, Failure> {
        let started = Instant::now();
        match self.connection.ping().await {
            Ok(_) => {}
            Err(failure) if failure.rpc_error().is_some() && failure.status.is_none_or(|status| status == 404) => {
                let log = self.connection.log();
                log.warn("ping", || format!("Clients that ping the server may drop it. {}", failure.message));
            }
            Err(failure) => return Err(failure),
        }
        let milliseconds = started.elapsed().as_millis() as u64;
        self.report.round_trip_ms = Some(milliseconds);
        Ok(step(StepName::Liveness, Status::Passed, &format!("Answered in {milliseconds} ms.")))
    }

    async fn lists(&mut self, name: StepName, capability: &str, kinds: &[Kind]) -> Result<Step, Failure> {
        if !self.connection.offers(capability) {
            return Ok(step(name, Status::Skipped, &format!("The server declares no {capability}.")));
        }
        let (mut counts, mut flaws) = (Vec::new(), Vec::new());
        for &kind in kinds {
            let Listing { items, malformed, failure, cut_short, .. } = self.connection.list(kind).await;
            counts.push(count(items.len() + malformed.len(), kind.noun()));
            let (malformed, sentences): (Vec<_>, Vec<_>) = malformed.into_iter().unzip();
            flaws.extend(sentences);
            self.report.cut_short |= cut_short && kind == Kind::Tools;
            match kind {
                Kind::Tools => (self.report.tools, self.report.malformed_tools) = (items, malformed),
                Kind::Resources => self.report.resources = items,
                Kind::ResourceTemplates => self.report.resource_templates = items,
                Kind::Prompts => self.report.prompts = items,
            }
            let is_optional = kind == Kind::ResourceTemplates || !self.connection.greeting.capabilities.is_object();
            match failure {
                Some(failure) if is_optional && failure.rpc_code() == Some(METHOD_NOT_FOUND) => {
                    self.connection.log().note(kind.method(), || format!("The server has no {}.", kind.method()));
                }
                Some(failure) => return Err(failure),
                None => {}
            }
        }
        if flaws.is_empty() {
            return Ok(step(name, Status::Passed, &counts.join(", ")));
        }
        let tally = format!("{}, {} of them malformed.", counts.join(", "), flaws.len());
        if flaws.len() > MAX_NAMED_FLAWS {
            let more = flaws.split_off(MAX_NAMED_FLAWS).len();
            flaws.push(format!("{more} more are malformed."));
        }
        let fix = "Correct the definition. Clients on the official SDKs reject the whole list for one such entry.";
        Err(Failure::new(Cause::Malformed, format!("{tally}\n{}", flaws.join("\n")), fix))
    }
}

fn step(name: StepName, status: Status, detail: &str) -> Step {
    Step { name, status, detail: detail.to_owned(), fix: None, http_status: None, challenge: None }
}

fn failed(name: StepName, failure: &Failure) -> Step {
    let challenge = if let Cause::Unauthorized { challenge, .. } = &failure.cause { challenge.clone() } else { None };
    Step {
        fix: Some(failure.fix.clone()),
        http_status: failure.status,
        challenge,
        ..step(name, Status::Failed, &failure.message)
    }
}
