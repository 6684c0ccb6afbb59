//! Runs the eight steps of a check: four that opening the connection settles, and four that use it.

use std::time::Instant;

use echolot_proto::Code;
use echolot_proto::inspect::check::{Report, Status, Step, StepName};
use echolot_proto::text::count;

use crate::protocol::METHOD_NOT_FOUND;
use crate::{Connection, ConnectionLog, FailureCause, ListKind, McpFailure, ServerListing};

const STEPS_AFTER_OPENING: [StepName; 4] =
    [StepName::Liveness, StepName::Tools, StepName::Resources, StepName::Prompts];
const MAX_NAMED_FLAWS: usize = 10;

/// Lists what the server offers, or says why it could not be reached. Whatever goes wrong is in the report.
pub async fn check_server(opened: Result<&Connection, &McpFailure>, is_local: bool) -> Report {
    let mut report = Report::default();
    add_opening_steps(&mut report, opened, is_local);
    if let Ok(connection) = opened {
        report.connect_ms = Some(connection.time_to_open.as_millis() as u64);
        ServerChecker { connection, report: &mut report }.run().await;
    }
    for name in STEPS_AFTER_OPENING {
        if report.status(name).is_none() {
            report.steps.push(skipped_after_failure(name));
        }
    }
    report.ok = report.steps.iter().all(|step| step.status != Status::Failed);
    report
}

/// Moves the warnings and notes of `log` into the report. Call it last: how a server ends is worth a remark too.
pub fn add_remarks(report: &mut Report, log: &ConnectionLog) {
    log.reopen_remarks();
    report.warnings = log.take_warnings();
    report.notes = log.take_notes();
}

fn add_failed_step(report: &mut Report, name: StepName, failure: &McpFailure) {
    let challenge = match &failure.cause {
        FailureCause::Unauthorized { challenge, .. } => challenge.clone(),
        _ => None,
    };
    report.steps.push(Step {
        fix: Some(failure.fix.clone()),
        http_status: failure.status,
        challenge,
        sign_in_required: failure.code() == Code::SignInRequired,
        ..step(name, Status::Failed, &failure.message)
    });
}

/// Adds the four steps that the attempt to connect has settled.
fn add_opening_steps(report: &mut Report, opened: Result<&Connection, &McpFailure>, is_local: bool) {
    let version = opened.map(|connection| format!("MCP {}", connection.greeting.version)).unwrap_or_default();
    let starts = if is_local {
        step(StepName::ServerStarts, Status::Passed, "The command runs.")
    } else {
        step(StepName::ServerStarts, Status::Skipped, "The server is not a local command.")
    };
    let reachable = step(StepName::Reachable, Status::Passed, "The server answers.");
    let authorization = if is_local {
        step(StepName::Authorization, Status::Skipped, "A local server needs none.")
    } else {
        step(StepName::Authorization, Status::Passed, "The server did not refuse access.")
    };
    let protocol = step(StepName::Protocol, Status::Passed, &version);
    for step in [starts, reachable, authorization, protocol] {
        match opened {
            Err(failure) if step_at_fault(failure) == step.name => add_failed_step(report, step.name, failure),
            Err(failure) if step_at_fault(failure) < step.name && step.status == Status::Passed => {
                report.steps.push(skipped_after_failure(step.name));
            }
            _ => report.steps.push(step),
        }
    }
}

/// Returns the opening step that a failure to connect belongs to.
fn step_at_fault(failure: &McpFailure) -> StepName {
    match failure.cause {
        FailureCause::NotStarted | FailureCause::Exited => StepName::ServerStarts,
        FailureCause::Unreachable | FailureCause::Silent => StepName::Reachable,
        FailureCause::Unauthorized { .. } => StepName::Authorization,
        _ => StepName::Protocol,
    }
}

/// Runs the steps that need an open connection.
struct ServerChecker<'a> {
    connection: &'a Connection,
    report: &'a mut Report,
}

impl ServerChecker<'_> {
    async fn run(mut self) {
        self.describe_server();
        let mut timeouts_in_a_row = 0;
        for name in STEPS_AFTER_OPENING {
            let checked = match name {
                StepName::Liveness => self.check_liveness().await,
                StepName::Tools => self.check_lists(name, "tools", &[ListKind::Tools]).await,
                StepName::Resources => {
                    self.check_lists(name, "resources", &[ListKind::Resources, ListKind::ResourceTemplates]).await
                }
                _ => self.check_lists(name, "prompts", &[ListKind::Prompts]).await,
            };
            match checked {
                Ok(step) => {
                    self.report.steps.push(step);
                    timeouts_in_a_row = 0;
                }
                Err(failure) => {
                    add_failed_step(self.report, name, &failure);
                    timeouts_in_a_row = if failure.cause == FailureCause::Silent { timeouts_in_a_row + 1 } else { 0 };
                    if !self.connection.is_open() || timeouts_in_a_row == 2 || failure.cause == FailureCause::Cancelled
                    {
                        return;
                    }
                }
            }
        }
        // This comes last, because an open stream would block a server that handles one request at a time.
        self.connection.listen().await;
    }

    fn describe_server(&mut self) {
        let greeting = self.connection.greeting.clone();
        let report = &mut self.report;
        report.protocol = Some(self.connection.protocol());
        report.server = greeting.identity;
        report.capabilities = greeting.capabilities;
        report.instructions = greeting.instructions;
        if !["tools", "resources", "prompts"].iter().any(|capability| self.connection.offers(capability)) {
            self.connection.log().warn("no-capabilities", || {
                "The server declares no tools, resources or prompts in its capabilities, so clients ask for none."
                    .to_owned()
            });
        }
    }

    async fn check_liveness(&mut self) -> Result<Step, McpFailure> {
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

    async fn check_lists(&mut self, name: StepName, capability: &str, kinds: &[ListKind]) -> Result<Step, McpFailure> {
        if !self.connection.offers(capability) {
            return Ok(step(name, Status::Skipped, &format!("The server declares no {capability}.")));
        }
        let mut counts = Vec::new();
        let mut flaws = Vec::new();
        for &kind in kinds {
            let ServerListing { items, malformed, failure, cut_short, .. } = self.connection.list(kind).await;
            counts.push(count(items.len() + malformed.len(), kind.noun()));
            let (malformed, sentences): (Vec<_>, Vec<_>) = malformed.into_iter().unzip();
            flaws.extend(sentences);
            let report = &mut self.report;
            match kind {
                ListKind::Tools => {
                    report.tools = items;
                    report.malformed_tools = malformed;
                    report.cut_short |= cut_short;
                }
                ListKind::Resources => report.resources = items,
                ListKind::ResourceTemplates => report.resource_templates = items,
                ListKind::Prompts => report.prompts = items,
            }
            let is_optional = kind == ListKind::ResourceTemplates || !self.connection.greeting.capabilities.is_object();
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
        Err(McpFailure::new(FailureCause::Malformed, format!("{tally}\n{}", flaws.join("\n")), fix))
    }
}

fn step(name: StepName, status: Status, detail: &str) -> Step {
    Step {
        name,
        status,
        detail: detail.to_owned(),
        fix: None,
        http_status: None,
        challenge: None,
        sign_in_required: false,
    }
}

fn skipped_after_failure(name: StepName) -> Step {
    step(name, Status::Skipped, "An earlier step failed.")
}
