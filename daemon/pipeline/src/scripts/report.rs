//! What scripts say, masked: their tests as checks, their console, and why one stopped.

use echolot_proto::send::{Check, ConsoleLine};
use echolot_proto::text::shorten;
use echolot_proto::{Code, Error, Result};
use echolot_script::{CodePosition, SandboxFault, Script, ScriptOutcome, ScriptStop};

use super::stage::{ScriptReport, ScriptStage};
use crate::sent::Sent;

const MAX_NAME: usize = 200;

const MAX_MESSAGE: usize = 500;

const MAX_LINE: usize = 10_000;

const LINES_IN_ERROR: usize = 10;

pub fn add_output(stage: &mut ScriptStage<'_>, script: &Script, outcome: &ScriptOutcome) {
    stage.report.checks_status |= outcome.checks_status;
    for test in &outcome.tests {
        let failure = test.failure.as_ref();
        stage.report.checks.push(Check {
            name: test.name.clone(),
            passed: failure.is_none() && !test.is_skipped,
            skipped: test.is_skipped,
            message: failure.map(|it| it.message.clone()),
            expected: failure.and_then(|it| it.expected.clone()),
            actual: failure.and_then(|it| it.actual.clone()),
            at: failure.map(|it| place(script, it.at.as_ref())),
        });
    }
    // Scripts log what they debug, tokens among it, and no mask is sure to catch all that.
    if stage.pipeline.actor.is_person() {
        let lines = outcome.console.iter().map(|it| ConsoleLine { level: it.level.clone(), text: it.text.clone() });
        stage.report.console.extend(lines);
    }
}

pub fn add_failure(stage: &mut ScriptStage<'_>, script: &Script, cause: &str, at: Option<&CodePosition>) {
    let check = Check::failed(format!("{} runs to its end", script.file), cause);
    stage.report.checks.push(Check { at: Some(place(script, at)), ..check });
}

pub fn not_sent(stage: &ScriptStage<'_>, script: &Script, stop: &ScriptStop) -> Error {
    let (code, hint) = match stop.fault {
        SandboxFault::Thrown(_) => (Code::Script, "Mend the script."),
        _ => (Code::Limit, "Look for a loop, a timer or a call that does not end."),
    };
    let cause = mask(stage, &stop.to_string(), MAX_MESSAGE);
    Error::new(code, format!("{}: {}.", place(script, stop.at.as_ref()), cause.trim_end_matches('.')))
        .hint(format!("The request was not sent. {hint}"))
}

/// Adds the report to the exchange. Without one, the error tells what would be lost.
pub fn conclude(mut stage: ScriptStage<'_>, sent: Result<Sent>) -> Result<Sent> {
    let ScriptReport { mut checks, mut console, mut warnings, checks_status } = std::mem::take(&mut stage.report);
    console.iter_mut().for_each(|line| line.text = mask(&stage, &line.text, MAX_LINE));
    warnings.dedup();
    warnings.iter_mut().for_each(|warning| *warning = mask(&stage, warning, MAX_LINE));
    let mut sent = sent.map_err(|error| {
        let last = console[console.len().saturating_sub(LINES_IN_ERROR)..].iter();
        let logged = last.map(|line| shorten(&line.text, MAX_MESSAGE)).collect::<Vec<_>>().join(" | ");
        let logged = (!logged.is_empty()).then(|| format!("Its scripts logged: {logged}"));
        let hint =
            error.hint.into_iter().chain(warnings.clone()).chain(logged).reduce(|all, next| format!("{all} {next}"));
        Error { code: error.code, message: stage.traces.mask(&error.message), hint }
    })?;
    for check in &mut checks {
        check.name = mask(&stage, &check.name, MAX_NAME);
        for text in [&mut check.message, &mut check.expected, &mut check.actual].into_iter().flatten() {
            *text = mask(&stage, text, MAX_MESSAGE);
        }
    }
    sent.captured = stage.changes.iter().filter(|it| it.text.is_some()).cloned().collect();
    sent.exchange.captured = sent.captured.iter().map(|it| mask(&stage, &it.variable, MAX_NAME)).collect();
    sent.exchange.checks.extend(checks);
    sent.exchange.warnings.extend(warnings);
    sent.exchange.console = console;
    sent.script_checks_status = checks_status;
    Ok(sent)
}

fn mask(stage: &ScriptStage<'_>, text: &str, length: usize) -> String {
    shorten(&stage.scope.known_redactor().text(&stage.traces.mask(text)), length)
}

fn place(script: &Script, at: Option<&CodePosition>) -> String {
    at.map_or_else(|| script.file.clone(), |at| format!("{}:{}", at.file, at.line))
}
