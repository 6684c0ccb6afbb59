//! The commands that open a browser and show a notification.
//!
//! Each function takes `is_set`, which says whether the environment that the command will run in has a variable.

/// The program that opens an address in the person's browser, or `None` if there is no screen.
pub fn browser_opener(is_set: impl Fn(&str) -> bool) -> Option<&'static str> {
    if cfg!(target_os = "macos") {
        return Some("open");
    }
    // Without a screen, xdg-open starts a text browser, which would fight the command for the terminal.
    let has_screen = ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"].into_iter().any(is_set);
    has_screen.then_some("xdg-open")
}

/// The commands that can show a notification, to be tried in order. There are none without a desktop.
///
/// The texts may be an agent's, so they are only ever whole arguments.
pub fn notification_commands(title: &str, body: &str, is_set: impl Fn(&str) -> bool) -> Vec<Vec<String>> {
    if cfg!(target_os = "macos") {
        let script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";
        return vec![owned(&["/usr/bin/osascript", "-e", script, "--", title, body])];
    }
    let has_desktop =
        ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "DISPLAY", "WAYLAND_DISPLAY"].into_iter().any(is_set);
    if !has_desktop {
        return Vec::new();
    }
    // A desktop reads markup in the body.
    let body = html_escape::encode_text(body);
    vec![notify_send_command(title, &body), gdbus_command(title, &body)]
}

fn notify_send_command(title: &str, body: &str) -> Vec<String> {
    // notify-send reads backslashes in the body as escapes.
    owned(&["notify-send", "--app-name=Echolot", "--", title, &body.replace('\\', "\\\\")])
}

fn gdbus_command(title: &str, body: &str) -> Vec<String> {
    // gdbus reads quoted text much as JSON does.
    let title = serde_json::Value::from(title).to_string();
    let body = serde_json::Value::from(body).to_string();
    let mut command = owned(&[
        "gdbus",
        "call",
        "--session",
        "--dest=org.freedesktop.Notifications",
        "--object-path=/org/freedesktop/Notifications",
        "--method=org.freedesktop.Notifications.Notify",
    ]);
    command.extend(owned(&["Echolot", "uint32 0", "''", &title, &body, "@as []", "@a{sv} {}", "int32 -1"]));
    command
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}
