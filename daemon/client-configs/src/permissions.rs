//! Takes over what a client's other settings hold against a server and its tools. Those know the server by its own
//! name, and so would no longer apply once it is behind Echolot.

use std::path::{Path, PathBuf};

use echolot_proto::Caller;
use echolot_proto::rules::RuleVerdict;
use echolot_proto::setup::McpClient;
use regex::Regex;
use serde_json::Value;

use crate::clients::Client;
use crate::plan::Plan;
use crate::rules::claude_code_allow_rule;
use crate::server::ConfiguredServer;

/// `project` is the one that the server belongs to. A person's own server takes what any known project says.
pub(crate) fn add_permissions(
    plan: &Plan,
    client: &Client,
    server: &mut ConfiguredServer,
    project: Option<&Path>,
    caller: &Caller,
) {
    let Some(settings_file) = (client.settings)(caller) else { return };
    match client.id {
        McpClient::ClaudeCode => {
            let mut all_settings = claude_code_project_settings(plan, client, project, caller);
            all_settings.push(plan.settings_in(&settings_file));
            for settings in &all_settings {
                add_claude_code_rules(settings, server);
            }
        }
        McpClient::Gemini => {
            for file in [settings_file.clone(), caller.resolve(".gemini/settings.json")] {
                let lists = &plan.settings_in(&file)["mcp"];
                let is_left_out = lists["allowed"].is_array() && !has_name(&lists["allowed"], &server.name);
                server.settings.is_off |= is_left_out || has_name(&lists["excluded"], &server.name);
            }
            let enablement = plan.settings_in(&settings_file.with_file_name("mcp-server-enablement.json"));
            server.settings.is_off |= enablement[server.name.to_lowercase()]["enabled"] == false;
        }
        _ => {}
    }
}

fn claude_code_project_settings(plan: &Plan, client: &Client, project: Option<&Path>, caller: &Caller) -> Vec<Value> {
    let state = client.user_lists(caller).first().map(|list| plan.settings_in(&list.file)).unwrap_or_default();
    let known = state["projects"].as_object().into_iter().flatten().map(|(folder, _)| PathBuf::from(folder));
    let mut all_settings = Vec::new();
    for folder in
        known.chain([caller.directory.clone()]).filter(|folder| project.is_none_or(|project| project == folder))
    {
        all_settings.push(state["projects"][&*folder.to_string_lossy()].clone());
        for file in [".claude/settings.json", ".claude/settings.local.json"] {
            all_settings.push(plan.settings_in(&folder.join(file)));
        }
    }
    all_settings
}

fn add_claude_code_rules(settings: &Value, server: &mut ConfiguredServer) {
    for key in ["disabledMcpServers", "disabledMcpjsonServers"] {
        server.settings.is_off |= has_name(&settings[key], &server.name);
    }
    for (key, verdict) in [("deny", RuleVerdict::Hide), ("ask", RuleVerdict::Ask)] {
        for rule in settings["permissions"][key].as_array().into_iter().flatten().filter_map(Value::as_str) {
            let tools = tools_named_by(rule, &server.name);
            server.settings.tool_rules.extend(tools.map(|tools| (verdict, tools.to_owned())));
        }
    }
}

/// The glob of a server's tools that a rule such as `mcp__shop`, `mcp__shop__order` or `mcp__*__write*` names.
fn tools_named_by<'a>(rule: &'a str, server: &str) -> Option<&'a str> {
    let whole_server = claude_code_allow_rule(server);
    if let Some(tools) = rule.strip_prefix(&whole_server).and_then(|rest| rest.strip_prefix("__")) {
        return Some(tools);
    }
    let rest = rule.strip_prefix("mcp__")?;
    let (servers, tools) = rest.split_once("__").unwrap_or((rest, "*"));
    let pattern = Regex::new(&format!("^mcp__{}$", regex::escape(servers).replace(r"\*", ".*"))).ok()?;
    pattern.is_match(&whole_server).then_some(tools)
}

fn has_name(list: &Value, name: &str) -> bool {
    list.as_array().is_some_and(|names| names.iter().any(|listed| listed == name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_of_claude_code_names_a_servers_tools_also_by_a_glob() {
        for (rule, tools) in [
            ("mcp__shop", Some("*")),
            ("mcp__shop__order", Some("order")),
            ("mcp__*__write*", Some("write*")),
            ("mcp__*", Some("*")),
            ("mcp__shopping__order", None),
            ("Bash(*)", None),
        ] {
            assert_eq!(tools_named_by(rule, "shop"), tools, "{rule}");
        }
    }
}
