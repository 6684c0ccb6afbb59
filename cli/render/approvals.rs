use echolot_proto::approvals::{Answer, Question, Standing};
use echolot_proto::text::{visible, visible_line};
use rustix::termios::tcgetwinsize;

use crate::output::{BAD, CAUTION, FAINT, GOOD, STRONG, paint};

pub fn list(questions: &[Question]) -> String {
    if questions.is_empty() {
        return "No questions are waiting.".to_owned();
    }
    let advice = "Answer with `echolot approvals allow ID [--session | --always]` or `echolot approvals deny ID`.";
    questions.iter().map(question).chain([paint(FAINT, advice)]).collect::<Vec<_>>().join("\n\n")
}

/// The agent's part stands behind a bar, so that it cannot pass for Echolot's words. Those come last, where a long
/// body cannot push them off the screen.
pub fn question(question: &Question) -> String {
    let actions = question.actions.iter().map(|action| action.name()).collect::<Vec<_>>().join(", ");
    let environment = question.environment.as_ref().map(|slug| format!(", environment {slug}")).unwrap_or_default();
    let width = tcgetwinsize(std::io::stdout()).ok().and_then(|size| usize::from(size.ws_col).checked_sub(4));
    let left = question.expires_in_seconds;
    let mut lines = vec![format!(
        "{} {} asks  {}",
        paint(STRONG, &question.id),
        paint(STRONG, &question.client),
        paint(
            FAINT,
            format_args!("{}{environment}, {}:{:02} left", question.workspace.display(), left / 60, left % 60)
        ),
    )];
    lines.extend(
        visible(&question.detail)
            .lines()
            .flat_map(|line| wrap(line, width))
            .map(|line| format!("  {} {line}", paint(FAINT, '│'))),
    );
    lines.push(format!("  {}  {}", paint(CAUTION, actions), visible_line(&question.summary)));
    lines.extend(question.reasons.iter().map(|reason| format!("  {}", visible_line(reason))));
    lines.join("\n")
}

pub fn answered(question: &Question, answer: Answer) -> String {
    let verdict = match answer {
        Answer::Once => paint(GOOD, "Allowed once:"),
        Answer::Session => paint(GOOD, "Allowed for this agent connection:"),
        Answer::Always => paint(GOOD, "Allowed until this request changes:"),
        Answer::Deny => paint(BAD, "Denied:"),
    };
    format!("{verdict} {}", visible_line(&question.summary))
}

pub fn standing(all: &[Standing], verb: &str) -> String {
    if all.is_empty() {
        return "Nothing is allowed for always.".to_owned();
    }
    let line = |Standing { id, workspace, path, environment, address, approved_by, time }: &Standing| {
        let environment = environment.as_ref().map(|slug| format!(", environment {slug}")).unwrap_or_default();
        let what = visible_line(&format!("{path} at {address}, in {}{environment}", workspace.display()));
        format!(
            "{verb}{}  {what}  {}",
            paint(STRONG, id),
            paint(FAINT, format_args!("({approved_by}, {})", super::time(time, "%F")))
        )
    };
    all.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A line that the terminal wrapped would go on without its bar. What is not ASCII is taken to be two columns wide.
fn wrap(line: &str, width: Option<usize>) -> Vec<String> {
    let Some(width) = width else { return vec![line.to_owned()] };
    let (mut rows, mut row, mut used) = (Vec::new(), String::new(), 0);
    for c in line.replace('\t', "    ").chars() {
        let columns = if c.is_ascii() { 1 } else { 2 };
        if used + columns > width {
            rows.push(std::mem::take(&mut row));
            used = 0;
        }
        row.push(c);
        used += columns;
    }
    rows.push(row);
    rows
}
