//! Agents' questions, their answers, and what is allowed for always.

use echolot_platform::terminal;
use echolot_proto::approvals::{Answer, Answered, PersistentApproval, Question, QuestionEffect};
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
        "Answer with `echolot approvals allow ID [--session | --always]` or `echolot approvals deny ID [--reason TEXT]`."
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
    lines.extend(behind_bar(&question.detail));
    if question.is_folded {
        let notice = format!("Some of it is folded. `echolot approvals show {}` shows all.", question.id);
        lines.push(format!("  {}", paint(CAUTION, notice)));
    }
    lines.extend(conclusion(question));
    lines.join("\n")
}

/// One question with nothing folded, and with the names by which an answer frees values.
pub fn whole(question: &Question) -> String {
    let mut lines = vec![heading(question)];
    if question.effects.is_empty() {
        lines.extend(behind_bar(&question.detail));
    }
    for effect in &question.effects {
        lines.extend(behind_bar(&whole_effect(effect)));
        let name = |name: &String| format!("`{name}`");
        let names: Vec<_> = effect.values.iter().map(|value| name(&value.name)).collect();
        if !names.is_empty() {
            lines.push(format!("  Its values: {}", visible_line(&names.join(", "))));
        }
        lines.push(String::new());
    }
    lines.extend(conclusion(question));
    lines.join("\n")
}

fn whole_effect(effect: &QuestionEffect) -> String {
    let mut paragraphs = Vec::new();
    if let Some((method, address)) = effect.method.as_ref().zip(effect.address.as_ref()) {
        let headers: String =
            effect.headers.iter().map(|header| format!("\n{}: {}", header.name, header.value)).collect();
        paragraphs.push(format!("{method} {address}{headers}"));
    }
    paragraphs.extend(effect.body.iter().chain(&effect.difference).chain(&effect.notes).cloned());
    if paragraphs.is_empty() { effect.summary.clone() } else { paragraphs.join("\n\n") }
}

fn heading(question: &Question) -> String {
    let Question { id, client, agent, workspace, project, .. } = question;
    let environment = environment_suffix(question.environment.as_deref());
    let minutes = question.expires_in_seconds / 60;
    let seconds = question.expires_in_seconds % 60;
    let about = paint(FAINT, format_args!("{}{environment}, {minutes}:{seconds:02} left", workspace.display()));
    let who = paint(FAINT, format_args!("agent {agent}, project {}", project.display()));
    format!("{} {} asks  {about}\n  {who}", paint(STRONG, id), paint(STRONG, client))
}

fn behind_bar(text: &str) -> Vec<String> {
    let width = width_behind_bar();
    let rows = visible(text).lines().flat_map(|line| wrap(line, width)).collect::<Vec<_>>();
    rows.iter().map(|row| format!("  {} {row}", paint(FAINT, '│'))).collect()
}

/// What is asked and why, and what each lasting answer would cover.
fn conclusion(question: &Question) -> Vec<String> {
    let actions: Vec<_> = question.actions.iter().map(|action| action.name()).collect();
    let mut lines = vec![format!("  {}  {}", paint(CAUTION, actions.join(", ")), visible_line(&question.summary))];
    lines.extend(question.reasons.iter().map(|reason| format!("  {}", visible_line(reason))));
    for (answer, covers) in
        [("For this agent connection", &question.session_covers), ("Always", &question.always_covers)]
    {
        if !covers.is_empty() {
            lines.push(paint(FAINT, format_args!("  “{answer}” would cover")));
            lines.extend(covers.iter().map(|line| format!("    {}", visible_line(line))));
        }
    }
    lines
}

/// Confirms the answer that a question has been given.
pub fn answered(answered: &Answered) -> String {
    let verdict = match answered.answer {
        Answer::Once => paint(GOOD, "Allowed once:"),
        Answer::Session => paint(GOOD, "Allowed for this agent connection:"),
        Answer::Always => paint(GOOD, "Allowed until this request changes:"),
        Answer::Deny => paint(BAD, "Denied:"),
    };
    let covers: String = answered.covers.iter().map(|line| format!("\n  It covers {}", visible_line(line))).collect();
    format!("{verdict} {}{covers}", visible_line(&answered.summary))
}

/// Lists approvals for always. Each line starts with `prefix`.
pub fn persistent(approvals: &[PersistentApproval], prefix: &str) -> String {
    if approvals.is_empty() {
        return "Nothing is allowed for always.".to_owned();
    }
    join_lines(approvals.iter().map(|approval| format!("{prefix}{}", persistent_approval(approval))))
}

fn persistent_approval(approval: &PersistentApproval) -> String {
    let PersistentApproval { id, workspace, path, environment, address, covers, approved_by, time } = approval;
    let environment = environment_suffix(environment.as_deref());
    let what = visible_line(&format!("{path} at {address}, in {}{environment}", workspace.display()));
    let origin = paint(FAINT, format_args!("({approved_by}, {})", local_time(time, "%F")));
    format!("{}  {what}  {origin}\n  {}", paint(STRONG, id), visible_line(covers))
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
