use echolot_proto::daemon::{AgentStatus, Status};
use echolot_proto::text::{count, visible_line};

pub fn status(status: &Status) -> String {
    let mut lines = vec![format!("echolotd {} is running (pid {}).", status.version, status.pid)];
    lines.push(count(status.workspaces.len(), "open workspace"));
    lines.extend(status.workspaces.iter().map(|path| format!("  {}", path.display())));
    lines.push(count(status.agents.len(), "agent"));
    lines.extend(status.agents.iter().map(|AgentStatus { id, client, workspace, policy, .. }| {
        format!("  {id}  {client}, policy {policy}, in {}", workspace.display())
    }));
    lines.push(count(status.approvals, "waiting question"));
    lines.iter().map(|line| visible_line(line)).collect::<Vec<_>>().join("\n")
}
