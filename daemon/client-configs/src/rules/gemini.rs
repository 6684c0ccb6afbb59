//! Gemini CLI's rules, in files of their own under `policies/`, and its sandbox, in `settings.json`.

use echolot_proto::setup::Purpose;
use serde_json::Value;

use super::target::{Rules, Target, plain_name};
use crate::edit::{FileEdit, Wanted};

const HEADER: &str = "# Written by `echolot setup`, and removed by `echolot setup --undo`.\n";
const FILE_TOOLS: &str = r#"["read_file", "write_file", "replace", "list_directory", "glob", "grep_search"]"#;

pub(crate) fn gemini(target: &Target) -> Rules {
    let mut rules = Rules::default();
    let policies = target.settings_file.with_file_name("policies");
    let name = plain_name(target.name);
    let allowing = allowing_policy(target.name);
    rules.edits.push(FileEdit::whole_file(policies.join(format!("{name}.toml")), Purpose::AllowTools, allowing));
    let denying = denying_policy(target);
    rules.edits.push(FileEdit::whole_file(policies.join(format!("{name}.deny.toml")), Purpose::DenyState, denying));
    if target.sandbox {
        rules.add(target, Purpose::Sandbox, &["security", "toolSandboxing"], Wanted::Value(true.into()));
        let redaction = ["security", "environmentVariableRedaction", "enabled"];
        rules.add(target, Purpose::Sandbox, &redaction, Wanted::Value(true.into()));
        rules.sandbox_gap = Some("it only stops writes and the network, and hides no socket or folder");
    }
    rules
}

fn allowing_policy(server: &str) -> String {
    let server = toml::Value::from(server);
    format!("{HEADER}[[rule]]\nmcpName = {server}\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 100\n")
}

/// A rule's pattern is matched against a call's arguments as JSON.
fn denying_policy(target: &Target) -> String {
    let quoted = Value::from(target.state_directory.to_string_lossy()).to_string();
    let mut folder = regex::escape(&quoted[1..quoted.len() - 1]);
    if target.has_default_state {
        folder = format!(r"(?:{folder}|(?:~|\$HOME)/\.echolot)");
    }
    let in_path = format!(r#""(?:file_path|dir_path)":"{folder}[/"]"#);
    let in_command = format!(r"{folder}[^\w.-]");
    let mut text = HEADER.to_owned();
    for (tools, pattern) in [(FILE_TOOLS, in_path), (r#""run_shell_command""#, in_command)] {
        let pattern = toml::Value::from(pattern);
        text +=
            &format!("[[rule]]\ntoolName = {tools}\nargsPattern = {pattern}\ndecision = \"deny\"\npriority = 900\n");
    }
    text
}
