//! Finds and reads the MCP servers that other clients are set up with, and words Echolot's own entry for each.
//! It runs nothing and writes nothing.

mod entry;
#[cfg(test)]
mod fuzz;
mod placeholders;
mod places;
mod setup;

use std::path::Path;

pub use entry::Entry;
pub use places::{CLIENTS, candidates};
use serde_json::Value;
pub use setup::Serve;

/// Reads any client's file, told apart by its content. Fails with the reason.
pub fn read(text: &str, file: &Path) -> Result<Vec<Entry>, String> {
    let config = parse(text, file)?;
    let project = places::project_of(file);
    let roots = [&config["mcpServers"], &config["servers"], &config["mcp"]["servers"], &config["mcp_servers"]];
    let own = roots.into_iter().map(|servers| (servers, project));
    // Claude Code keeps each project's own servers in the user's file.
    let projects = config["projects"].as_object().into_iter().flatten();
    let of_projects = projects.map(|(folder, project)| (&project["mcpServers"], Some(Path::new(folder))));
    let mut entries = Vec::new();
    for (servers, project) in own.chain(of_projects) {
        match servers {
            Value::Object(servers) => {
                entries.extend(servers.iter().map(|(name, server)| Entry::read(name, server, project)))
            }
            Value::Null => {}
            Value::Array(none) if none.is_empty() => {}
            _ => return Err("its servers are not listed by name".to_owned()),
        }
    }
    // A plugin's .mcp.json, or a snippet from a README, may leave the outer key out.
    let is_server = |value: &Value| value["command"].is_string() || value["url"].is_string();
    if let Some(bare) = config.as_object().filter(|bare| entries.is_empty() && bare.values().all(is_server)) {
        entries.extend(bare.iter().map(|(name, server)| Entry::read(name, server, project)));
    }
    Ok(entries)
}

fn parse(text: &str, file: &Path) -> Result<Value, String> {
    let is_toml = |line: &str| line.trim_start().starts_with("[mcp_servers");
    if file.extension().is_some_and(|ending| ending == "toml") || text.lines().any(is_toml) {
        // The error's own text would quote the line, which may hold a credential.
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let line =
                error.span().and_then(|span| text.get(..span.start)).map_or(0, |head| head.matches('\n').count());
            format!("line {} is not valid TOML: {}", line + 1, error.message().trim())
        })?;
        return serde_json::to_value(table).map_err(|error| error.to_string());
    }
    match jsonc_parser::parse_to_serde_value(text, &Default::default()) {
        Ok(config @ (Value::Object(_) | Value::Null)) => Ok(config),
        Ok(_) => Err("it is no client's configuration".to_owned()),
        Err(error) => Err(format!("it is not valid JSON: {error}")),
    }
}
