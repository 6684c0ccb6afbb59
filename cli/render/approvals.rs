//! Agents' questions, their answers, and what is allowed for always.

use echolot_platform::terminal;
use echolot_proto::approvals::{Answer, PersistentApproval, Question};
use echolot_proto::text::{visible, visible_line};

use super::{environment_suffix, join_lines, local_time};
use crate::output::{BAD, CAUTION, FAINT, GOOD, STRONG, paint};

/// The columns that the indentation and the bar take before each line of an agent's text.
const MARGIN_WIDTH: usize = 4;

pub fn list(questions: &[Question], is_for_agent: bool) -> String {
    if questions.is_empty() {
        return "No questions are waiting.".to_owned();
    }
    let advice = if is_for_agent {
        "The user answers with `echolot approvals` in their own terminal."
    } else {
        "Answer with `echolot approvals allow ID [--session | --always]` or `echolot approvals deny ID`."
    };
    let mut paragraphs: Vec<_> = questions.iter().map(question).collect();
    paragraphs.push(paint(FAINT, advice));
    paragraphs.join("\n\n")
}

/// One question, with all that the person needs to decide.
///
/// The agent's part stands behind a bar, so that it cannot pass for Echolot's words. Those come last, where a long
/// body cannot push them off the screen.
pub fn question(question: &Question) -> String {
    let mut lines = vec![heading(question)];
    let width = width_behind_bar();
    for line in visible(&question.detail).lines() {
        for row in wrap(line, width) {
            lines.push(format!("  {} {row}", paint(FAINT, '│')));
        }
    }
    let actions: Vec<_> = question.actions.iter().map(|action| action.name()).collect();
    lines.push(format!("  {}  {}", paint(CAUTION, actions.join(", ")), visible_line(&question.summary)));
    for reason in &question.reasons {
        lines.push(format!("  {}", visible_line(reason)));
    }
    lines.join("\n")
}

fn heading(question: &Question) -> String {
    let environment = environment_suffix(question.environment.as_deref());
    let minutes = question.expires_in_seconds / 60;
    let seconds = question.expires_in_seconds % 60;
    let about = format!("{}{environment}, {minutes}:{seconds:02} left", question.workspace.display());
    format!("{} {} asks  {}", paint(STRONG, &question.id), paint(STRONG, &question.client), paint(FAINT, about))
}

/// Confirms the answer that a question has been given.
pub fn answered(question: &Question, answer: Answer) -> String {
    let verdict = match answer {
        Answer::Once => paint(GOOD, "Allowed once:"),
        Answer::Session => paint(GOOD, "Allowed for this agent connection:"),
        Answer::Always => paint(GOOD, "Allowed until this request changes:"),
        Answer::Deny => paint(BAD, "Denied:"),
    };
    format!("{verdict} {}", visible_line(&question.summary))
}

/// Lists approvals for always. Each line starts with `prefix`.
pub fn persistent(approvals: &[PersistentApproval], prefix: &str) -> String {
    if approvals.is_empty() {
        return "Nothing is allowed for always.".to_owned();
    }
    join_lines(approvals.iter().map(|approval| format!("{prefix}{}", persistent_approval(approval))))
}

fn persistent_approval(approval: &PersistentApproval) -> String {
    let PersistentApproval { id, workspace, path, environment, address, approved_by, time } = approval;
    let environment = environment_suffix(environment.as_deref());
    let what = visible_line(&format!("{path} at {address}, in {}{environment}", workspace.display()));
    let origin = paint(FAINT, format_args!("({approved_by}, {})", local_time(time, "%F")));
    format!("{}  {what}  {origin}", paint(STRONG, id))
}

/// The columns that are left for an agent's text, if standard output is a terminal that knows its size.
fn width_behind_bar() -> Option<usize> {
    terminal::width()?.checked_sub(MARGIN_WIDTH)
}

/// Breaks a line into rows, since one that the terminal wrapped would go on without its bar.
///
/// What is not ASCII is taken to be two columns wide.
fn wrap(line: &str, width: Option<usize>) -> Vec<String> {
    let Some(width) = width else { return vec![line.to_owned()] };
    let mut rows = Vec::new();
    let mut row = String::new();
    let mut used = 0;
    for character in line.replace('\t', "    ").chars() {
        let columns = if character.is_ascii() { 1 } else { 2 };
        if used + columns > width {
            rows.push(std::mem::take(&mut row));
            used = 0;
        }
        row.push(character);
        used += columns;
    }
    rows.push(row);
    rows
}
