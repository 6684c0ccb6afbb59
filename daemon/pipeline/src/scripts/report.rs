//! What scripts say, masked: their tests as checks, their console, and why one stopped.

use echolot_proto::send::{Check, ConsoleLine};
use echolot_proto::text::shorten;
use echolot_proto::{Code, Error, Result};
use echolot_script::{CodePosition, SandboxFault, Script, ScriptOutcome, ScriptStop};

use super::state::{ScriptReport, ScriptSendState};
use crate::sent::Sent;

/// The length to which the name of a test or a variable is shortened.
const MAX_NAME: usize = 200;
/// The length to which a failure's message and values are shortened.
const MAX_MESSAGE: usize = 500;
/// The length to which a console line or a warning is shortened.
const MAX_LINE: usize = 10_000;
/// How many of the last console lines the error of a failed send quotes.
const LINES_IN_ERROR: usize = 10;

/// Masks the scripts' report, and adds it to the exchange. If the send has failed, its error tells what would be lost.
pub fn conclude(mut state: ScriptSendState<'_>, sent: Result<Sent>) -> Result<Sent> {
    let ScriptReport { mut checks, mut console, mut warnings, checks_status } = std::mem::take(&mut state.report);
    for line in &mut console {
        line.text = mask(&state, &line.text, MAX_LINE);
    }
    warnings.dedup();
    for warning in &mut warnings {
        *warning = mask(&state, warning, MAX_LINE);
    }

    let mut sent = match sent {
        Ok(sent) => sent,
        Err(error) => {
            let hint = hint_with_output(error.hint, warnings, &console);
            return Err(Error { code: error.code, message: state.traces.mask(&error.message), hint });
        }
    };
    for check in &mut checks {
        check.name = mask(&state, &check.name, MAX_NAME);
        for text in [&mut check.message, &mut check.expected, &mut check.actual].into_iter().flatten() {
            *text = mask(&state, text, MAX_MESSAGE);
        }
    }
    sent.captured = state.changes.iter().filter(|change| change.text.is_some()).cloned().collect();
    sent.exchange.captured = sent.captured.iter().map(|captured| mask(&state, &captured.variable, MAX_NAME)).collect();
    sent.exchange.checks.extend(checks);
    sent.exchange.warnings.extend(warnings);
    sent.exchange.console = console;
    sent.script_checks_status = checks_status;
    Ok(sent)
}

/// Adds a finished script's tests and console lines to the report.
pub fn add_output(state: &mut ScriptSendState<'_>, script: &Script, outcome: &ScriptOutcome) {
    state.report.checks_status |= outcome.checks_status;
    for test in &outcome.tests {
        let failure = test.failure.as_ref();
        state.report.checks.push(Check {
            name: test.name.clone(),
            passed: failure.is_none() && !test.is_skipped,
            skipped: test.is_skipped,
            message: failure.map(|failure| failure.message.clone()),
            expected: failure.and_then(|failure| failure.expected.clone()),
            actual: failure.and_then(|failure| failure.actual.clone()),
            at: failure.map(|failure| file_and_line(script, failure.at.as_ref())),
        });
    }
    // Only a person gets the console. Scripts log what they debug, tokens among it, and no mask is sure to catch all.
    if state.pipeline.actor.is_person() {
        for line in &outcome.console {
            state.report.console.push(ConsoleLine { level: line.level.clone(), text: line.text.clone() });
        }
    }
}

/// Adds a failed check for a test script that did not run to its end.
pub fn add_failure(state: &mut ScriptSendState<'_>, script: &Script, cause: &str, position: Option<&CodePosition>) {
    let check = Check::failed(format!("{} runs to its end", script.file), cause);
    state.report.checks.push(Check { at: Some(file_and_line(script, position)), ..check });
}

/// The error for a pre-request script that did not run to its end.
pub fn not_sent_error(state: &ScriptSendState<'_>, script: &Script, stop: &ScriptStop) -> Error {
    let (code, hint) = match stop.fault {
        SandboxFault::Thrown(_) => (Code::Script, "Mend the script."),
        _ => (Code::Limit, "Look for a loop, a timer or a call that does not end."),
    };
    let cause = mask(state, &stop.to_string(), MAX_MESSAGE);
    let message = format!("{}: {}.", file_and_line(script, stop.at.as_ref()), cause.trim_end_matches('.'));
    Error::new(code, message).hint(format!("The request was not sent. {hint}"))
}

/// An error's `hint`, followed by the scripts' warnings and their last console lines, which are masked already.
fn hint_with_output(hint: Option<String>, warnings: Vec<String>, console: &[ConsoleLine]) -> Option<String> {
    let last_lines = &console[console.len().saturating_sub(LINES_IN_ERROR)..];
    let shortened: Vec<_> = last_lines.iter().map(|line| shorten(&line.text, MAX_MESSAGE)).collect();
    let logged = shortened.join(" | ");

    let mut sentences = Vec::from_iter(hint);
    sentences.extend(warnings);
    if !logged.is_empty() {
        sentences.push(format!("Its scripts logged: {logged}"));
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

/// Masks the scripts' secrets and then the workspace's. The text is shortened last, so that no secret is cut in two.
fn mask(state: &ScriptSendState<'_>, text: &str, max_length: usize) -> String {
    let masked = state.scope.known_redactor().text(&state.traces.mask(text));
    shorten(&masked, max_length)
}

fn file_and_line(script: &Script, position: Option<&CodePosition>) -> String {
    match position {
        Some(position) => format!("{}:{}", position.file, position.line),
        None => script.file.clone(),
    }
}
