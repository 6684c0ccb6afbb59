//! Parses a client's configuration file, and finds the lists of servers in it.

use std::path::Path;

use serde_json::Value;

use crate::document::parse_toml;
use crate::locations;
use crate::locations::ListOrigin;
use crate::placeholders::Placeholders;
use crate::server::ConfiguredServer;

/// Reads the servers in any client's file. The content tells which client's it is.
///
/// The error is the reason why the file cannot be read, as the second half of a sentence.
pub fn read(text: &str, file: &Path, home: Option<&Path>) -> Result<Vec<ConfiguredServer>, String> {
    let config = if is_toml(text, file) { parse_toml(text)? } else { parse_json(text)? };
    // A file in the home folder is the person's own, for all projects.
    let project = locations::project_of(file).filter(|project| Some(*project) != home);
    let placeholders = if is_toml(text, file) { Placeholders::None } else { locations::placeholders_in(file) };
    let origin = ListOrigin { project, home, placeholders };

    let mut servers = Vec::new();
    for list in [&config["mcpServers"], &config["servers"], &config["mcp"]["servers"], &config["mcp_servers"]] {
        servers.extend(read_list(list, origin)?);
    }
    // Claude Code keeps each project's own servers in the user's file.
    if let Some(projects) = config["projects"].as_object() {
        for (folder, settings) in projects {
            servers
                .extend(read_list(&settings["mcpServers"], ListOrigin { project: Some(Path::new(folder)), ..origin })?);
        }
    }
    // A plugin's .mcp.json, or a snippet from a README, may leave the outer key out.
    let is_bare_list = config.as_object().is_some_and(|fields| fields.values().all(looks_like_server));
    if servers.is_empty() && is_bare_list {
        return read_list(&config, origin);
    }
    Ok(servers)
}

/// Reads a table of servers by their names.
fn read_list(list: &Value, origin: ListOrigin) -> Result<Vec<ConfiguredServer>, String> {
    match list {
        Value::Object(servers) => {
            Ok(servers.iter().map(|(name, server)| ConfiguredServer::read(name, server, origin)).collect())
        }
        Value::Null => Ok(Vec::new()),
        Value::Array(items) if items.is_empty() => Ok(Vec::new()),
        _ => Err("its servers are not listed by name".to_owned()),
    }
}

fn looks_like_server(value: &Value) -> bool {
    value["command"].is_string() || value["url"].is_string()
}

fn is_toml(text: &str, file: &Path) -> bool {
    let has_toml_extension = file.extension().is_some_and(|extension| extension == "toml");
    has_toml_extension || text.lines().any(|line| line.trim_start().starts_with("[mcp_servers"))
}

/// Parses JSON with the comments and the trailing commas that clients allow.
fn parse_json(text: &str) -> Result<Value, String> {
    match jsonc_parser::parse_to_serde_value(text, &Default::default()) {
        Ok(config @ (Value::Object(_) | Value::Null)) => Ok(config),
        Ok(_) => Err("it is no client's configuration".to_owned()),
        Err(error) => Err(format!("it is not valid JSON: {error}")),
    }
}
