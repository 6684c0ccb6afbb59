//! Notifications on the desktop, where there is one.

use std::process::Stdio;
use std::time::Duration;

use echolot_proto::Caller;
use tokio::process::Command;

const NOTIFIER_TIMEOUT: Duration = Duration::from_secs(5);

/// Any of these in the environment means that there may be a desktop.
const DESKTOP_VARIABLES: [&str; 4] = ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "DISPLAY", "WAYLAND_DISPLAY"];

/// Shows a notification with the first program that works. `process` is the one whose environment leads to the desktop.
pub async fn show(process: &Caller, title: &str, body: &str) {
    let commands = notifier_commands(process, title, body);
    for words in &commands {
        if succeeds(process, words).await {
            return;
        }
    }
    if let Some(words) = commands.first() {
        tracing::info!("No notification could be shown. That needs a desktop and {}", words[0]);
    }
}

async fn succeeds(process: &Caller, words: &[String]) -> bool {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env_clear().envs(&process.environment).kill_on_drop(true);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let ended = tokio::time::timeout(NOTIFIER_TIMEOUT, command.status()).await;
    matches!(ended, Ok(Ok(status)) if status.success())
}

/// Returns the commands to try, in order. The texts are an agent's, so they are only ever whole arguments.
fn notifier_commands(process: &Caller, title: &str, body: &str) -> Vec<Vec<String>> {
    if cfg!(target_os = "macos") {
        let script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";
        return vec![owned(&["/usr/bin/osascript", "-e", script, "--", title, body])];
    }
    if DESKTOP_VARIABLES.iter().all(|name| process.variable(name).is_none()) {
        return Vec::new();
    }
    // A body may hold markup.
    let body = html_escape::encode_text(body);
    // notify-send reads backslashes as escapes.
    let notify_send = owned(&["notify-send", "--app-name=Echolot", "--", title, &body.replace('\\', "\\\\")]);
    vec![notify_send, gdbus_command(title, &body)]
}

fn gdbus_command(title: &str, body: &str) -> Vec<String> {
    // gdbus reads quoted text much as JSON does.
    let title = serde_json::Value::from(title).to_string();
    let body = serde_json::Value::from(body).to_string();
    owned(&[
        "gdbus",
        "call",
        "--session",
        "--dest=org.freedesktop.Notifications",
        "--object-path=/org/freedesktop/Notifications",
        "--method=org.freedesktop.Notifications.Notify",
        "Echolot",
        "uint32 0",
        "''",
        &title,
        &body,
        "@as []",
        "@a{sv} {}",
        "int32 -1",
    ])
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}
