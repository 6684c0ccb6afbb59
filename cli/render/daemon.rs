use std::path::Path;

use echolot_proto::daemon::{Closed, HeldConnection, Status};
use echolot_proto::inspect::watch::KeptWatch;
use echolot_proto::text::{count, visible_line};

use super::agents;
use super::check::warning;

pub fn status(status: &Status) -> String {
    let mut lines = vec![visible_line(&format!("echolotd {} is running (pid {}).", status.version, status.pid))];
    let mut section = |noun: &str, rows: Vec<String>| {
        lines.push(count(rows.len(), noun));
        lines.extend(rows.iter().map(|row| format!("  {row}")));
    };
    let question =
        |it: &echolot_proto::approvals::Question| visible_line(&format!("{}  {}: {}", it.id, it.client, it.summary));
    section("open workspace", status.workspaces.iter().map(|path| visible_line(&path.to_string_lossy())).collect());
    section("agent", status.agents.iter().map(agents::agent).collect());
    section("connection", status.connections.iter().map(connection).collect());
    section("kept watch", status.watches.iter().map(watch).collect());
    section("running mock", status.mocks.iter().map(super::mock::running).collect());
    section("waiting question", status.questions.iter().map(question).collect());
    lines.extend(status.problems.iter().map(|problem| warning(problem)));
    lines.join("\n")
}

fn connection(HeldConnection { server, workspace, environment, idle_seconds }: &HeldConnection) -> String {
    let state = idle_seconds.map_or("in use".to_owned(), |seconds| format!("idle for {seconds} s"));
    visible_line(&format!("{server}{}: {state}", place(workspace.as_deref(), environment)))
}

fn watch(KeptWatch { workspace, server, environment, state, cause }: &KeptWatch) -> String {
    let cause =
        cause.iter().flat_map(|cause| cause.split_whitespace()).map(|word| format!(" {word}")).collect::<String>();
    let end = if cause.is_empty() { "" } else { "." };
    visible_line(&format!("{server}{}: {state}{end}{cause}", place(Some(workspace), environment)))
}

fn place(workspace: Option<&Path>, environment: &Option<String>) -> String {
    let workspace = workspace.map(|path| format!(" in {}", path.display())).unwrap_or_default();
    workspace + &environment.as_ref().map(|slug| format!(", environment {slug}")).unwrap_or_default()
}

pub fn closed(Closed { workspace, was_open, watches, agents }: &Closed) -> String {
    let mut text = format!("{} {}.", workspace.display(), if *was_open { "is closed" } else { "was not open" });
    if *watches > 0 {
        text += &format!(" Kept watches ended: {watches}.");
    }
    if *agents > 0 {
        text += &format!(" It still has {}, whose next call opens it again.", count(*agents, "connected agent"));
    }
    visible_line(&text)
}
