//! Notifications on the desktop, where there is one.

use std::process::Stdio;
use std::time::Duration;

use echolot_proto::Caller;
use tokio::process::Command;

const TIMEOUT: Duration = Duration::from_secs(5);

/// `process` is the one whose environment leads to the desktop.
pub async fn show(process: &Caller, title: &str, body: &str) {
    let commands = commands(process, title, body);
    for words in &commands {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env_clear().envs(&process.environment).kill_on_drop(true);
        let status = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
        if matches!(tokio::time::timeout(TIMEOUT, status).await, Ok(Ok(status)) if status.success()) {
            return;
        }
    }
    if let Some(words) = commands.first() {
        tracing::info!("No notification could be shown. That needs a desktop and {}", words[0]);
    }
}

/// To be tried in order. The texts are an agent's, so they are only ever whole arguments.
fn commands(process: &Caller, title: &str, body: &str) -> Vec<Vec<String>> {
    let words = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
    if cfg!(target_os = "macos") {
        let script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";
        return vec![words(&["/usr/bin/osascript", "-e", script, "--", title, body])];
    }
    let desktop = ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "DISPLAY", "WAYLAND_DISPLAY"];
    if desktop.iter().all(|name| process.variable(name).is_none()) {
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
