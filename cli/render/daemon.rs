//! What the daemon holds, and what closing a workspace has ended.

use std::path::Path;

use echolot_proto::approvals::Question;
use echolot_proto::daemon::{Closed, HeldConnection, Status};
use echolot_proto::inspect::watch::KeptWatch;
use echolot_proto::text::{count, visible_line};

use super::{agents, environment_suffix, mock, warning};

pub fn status(status: &Status) -> String {
    let mut lines = vec![visible_line(&format!("echolotd {} is running (pid {}).", status.version, status.pid))];
    lines.extend(section("open workspace", &status.workspaces, |path| visible_line(&path.to_string_lossy())));
    lines.extend(section("agent", &status.agents, agents::agent));
    lines.extend(section("connection", &status.connections, connection));
    lines.extend(section("kept watch", &status.watches, watch));
    lines.extend(section("running mock", &status.mocks, mock::running));
    lines.extend(section("waiting question", &status.questions, question));
    for problem in &status.problems {
        lines.push(warning(problem));
    }
    lines.join("\n")
}

/// A line that counts the items, and an indented line for each.
fn section<T>(noun: &str, items: &[T], describe: impl Fn(&T) -> String) -> Vec<String> {
    let mut lines = vec![count(items.len(), noun)];
    for item in items {
        lines.push(format!("  {}", describe(item)));
    }
    lines
}

fn connection(HeldConnection { server, workspace, environment, idle_seconds }: &HeldConnection) -> String {
    let location = location(workspace.as_deref(), environment.as_deref());
    let state = idle_seconds.map_or("in use".to_owned(), |seconds| format!("idle for {seconds} s"));
    visible_line(&format!("{server}{location}: {state}"))
}

fn watch(KeptWatch { workspace, server, environment, state, cause }: &KeptWatch) -> String {
    let mut text = format!("{server}{}: {state}", location(Some(workspace), environment.as_deref()));
    let cause_words: Vec<_> = cause.as_deref().unwrap_or_default().split_whitespace().collect();
    if !cause_words.is_empty() {
        text += &format!(". {}", cause_words.join(" "));
    }
    visible_line(&text)
}

fn question(question: &Question) -> String {
    visible_line(&format!("{}  {}: {}", question.id, question.client, question.summary))
}

/// The words after a server's name that say which workspace and environment it belongs to.
fn location(workspace: Option<&Path>, environment: Option<&str>) -> String {
    let workspace = workspace.map(|path| format!(" in {}", path.display())).unwrap_or_default();
    workspace + &environment_suffix(environment)
}

/// Confirms `echolot close`.
pub fn closed(Closed { workspace, was_open, watches, agents }: &Closed) -> String {
    let state = if *was_open { "is closed" } else { "was not open" };
    let mut text = format!("{} {state}.", workspace.display());
    if *watches > 0 {
        text += &format!(" Kept watches ended: {watches}.");
    }
    if *agents > 0 {
        text += &format!(" It still has {}, whose next call opens it again.", count(*agents, "connected agent"));
    }
    visible_line(&text)
}
