//! Tells the desktop that a question waits. A notification cannot answer it.

use std::collections::HashSet;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use echolot_proto::Caller;
use echolot_proto::approvals::Question;
use echolot_proto::text::count;
use tokio::process::Command;

use crate::Host;

/// Questions that come within this time share a notification.
const PAUSE: Duration = Duration::from_secs(3);
const PATIENCE: Duration = Duration::from_secs(5);

/// `daemon` is the daemon's own process, whose environment leads to the desktop.
pub(crate) async fn run(host: Arc<Host>, daemon: Caller) {
    let (Some(queue), Some(config)) = (host.engine.approvals(), &host.config) else { return };
    let (mut changes, mut announced) = (queue.changes(), HashSet::new());
    while changes.changed().await.is_ok() {
        let waiting = queue.list();
        let new: Vec<_> = waiting.iter().filter(|question| !announced.contains(&question.id)).collect();
        announced = waiting.iter().map(|question| question.id.clone()).collect();
        if let Some(Question { client, summary, .. }) = new.first().filter(|_| config.current().approvals.notify) {
            let more =
                if new.len() > 1 { format!(" (and {})", count(new.len() - 1, "more question")) } else { String::new() };
            let body = format!("{summary}{more}\nAnswer with “echolot ui” or “echolot approvals”.");
            show(&daemon, &format!("{client} asks for approval"), &body).await;
            tokio::time::sleep(PAUSE).await;
        }
    }
}

async fn show(daemon: &Caller, title: &str, body: &str) {
    let commands = commands(daemon, title, body);
    for words in &commands {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env_clear().envs(&daemon.environment).kill_on_drop(true);
        let status = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
        if matches!(tokio::time::timeout(PATIENCE, status).await, Ok(Ok(status)) if status.success()) {
            return;
        }
    }
    if let Some(words) = commands.first() {
        tracing::info!("No notification could be shown. That needs a desktop and {}", words[0]);
    }
}

/// To be tried in order. The texts are an agent's, so they are only ever whole arguments.
fn commands(daemon: &Caller, title: &str, body: &str) -> Vec<Vec<String>> {
    let words = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
    if cfg!(target_os = "macos") {
        let script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";
        return vec![words(&["/usr/bin/osascript", "-e", script, "--", title, body])];
    }
    let desktop = ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "DISPLAY", "WAYLAND_DISPLAY"];
    if desktop.iter().all(|name| daemon.variable(name).is_none()) {
        return Vec::new();
    }
    // A body may hold markup. notify-send reads backslashes as escapes, and gdbus reads quoted text much as JSON does.
    let body = html_escape::encode_text(body);
    let [quoted_title, quoted_body] = [title, &body].map(|text| serde_json::Value::from(text).to_string());
    let service = ["--dest=org.freedesktop.Notifications", "--object-path=/org/freedesktop/Notifications"];
    let method = "--method=org.freedesktop.Notifications.Notify";
    let notify = [method, "Echolot", "uint32 0", "''", &quoted_title, &quoted_body, "@as []", "@a{sv} {}", "int32 -1"];
    vec![
        words(&["notify-send", "--app-name=Echolot", "--", title, &body.replace('\\', "\\\\")]),
        words(&[&["gdbus", "call", "--session"][..], &service, &notify].concat()),
    ]
}
