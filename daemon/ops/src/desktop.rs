//! Notifications and the browser on the desktop, where there is one.

use std::process::Stdio;
use std::time::Duration;

use echolot_platform::desktop::{browser_opener, notification_commands};
use echolot_proto::Caller;
use tokio::process::Command;

const NOTIFIER_TIMEOUT: Duration = Duration::from_secs(5);
/// An opener such as `xdg-open` ends at once. A program that runs longer than this is a browser that has started.
const OPENER_TIMEOUT: Duration = Duration::from_secs(2);

/// Shows a notification with the first program that works. `process` is the one whose environment leads to the desktop.
pub async fn show(process: &Caller, title: &str, body: &str) {
    let commands = notification_commands(title, body, |name| process.variable(name).is_some());
    for words in &commands {
        if succeeds(process, words).await {
            return;
        }
    }
    if let Some(words) = commands.first() {
        tracing::info!("No notification could be shown. That needs a desktop and {}", words[0]);
    }
}

/// Opens `url` with the system's own opener in the environment of `process`, and says whether a browser has started.
pub async fn open_in_browser(process: &Caller, url: &str) -> bool {
    let Some(opener) = browser_opener(|name| process.variable(name).is_some()) else { return false };
    let mut command = Command::new(opener);
    command.arg(url).env_clear().envs(&process.environment);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    match tokio::time::timeout(OPENER_TIMEOUT, command.status()).await {
        Ok(exit) => exit.is_ok_and(|status| status.success()),
        Err(_still_running) => true,
    }
}

async fn succeeds(process: &Caller, words: &[String]) -> bool {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env_clear().envs(&process.environment).kill_on_drop(true);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let ended = tokio::time::timeout(NOTIFIER_TIMEOUT, command.status()).await;
    matches!(ended, Ok(Ok(status)) if status.success())
}
