//! Agents' tool calls, each with its verdict.

use echolot_proto::agents::AgentCall;
use echolot_proto::{Error, Result};
use rusqlite::params;

use crate::{Database, History};

/// The log keeps about so many of the latest calls.
const MAX_CALLS: i64 = 100_000;
/// The older calls are deleted whenever so many have been added.
const PRUNE_EVERY: i64 = 1_000;

/// The tool calls of all agents.
pub struct CallLog<'a>(&'a Database);

impl<'a> CallLog<'a> {
    pub fn of(history: &'a History) -> Self {
        Self(history.database())
    }

    /// Stores a call, and returns its row. Give that as `row` the next time, to replace what was stored.
    pub fn put(&self, row: Option<i64>, call: &AgentCall) -> Result<i64> {
        let text = serde_json::to_string(call).map_err(Error::internal)?;
        self.0.with(|connection| {
            let update = "UPDATE agent_calls SET call = ? WHERE sequence = ? AND agent = ?";
            if let Some(row) = row
                && connection.prepare_cached(update)?.execute(params![text, row, call.agent])? == 1
            {
                return Ok(row);
            }
            let insert = "INSERT INTO agent_calls (agent, workspace, call) VALUES (?, ?, ?)";
            let row = connection.prepare_cached(insert)?.insert(params![call.agent, call.workspace.to_str(), text])?;
            if row % PRUNE_EVERY == 0 {
                connection.execute("DELETE FROM agent_calls WHERE sequence <= ?", [row - MAX_CALLS])?;
            }
            Ok(row)
        })
    }

    /// The latest calls, the oldest of them first. `agent` is an id or a client's name.
    pub fn latest(&self, agent: Option<&str>, workspace: Option<&str>, limit: u32) -> Result<Vec<AgentCall>> {
        let select = "SELECT call FROM agent_calls
                      WHERE (?1 IS NULL OR agent = ?1 OR json_extract(call, '$.client') = ?1 COLLATE NOCASE)
                        AND workspace = coalesce(?2, workspace)
                      ORDER BY sequence DESC LIMIT ?3";
        let texts: Vec<String> = self.0.with(|connection| {
            connection.prepare_cached(select)?.query_map(params![agent, workspace, limit], |row| row.get(0))?.collect()
        })?;
        // A row from a newer version may use words that this one lacks.
        let mut calls: Vec<AgentCall> = texts.iter().rev().filter_map(|text| serde_json::from_str(text).ok()).collect();
        calls.sort_by(|first, second| first.time.cmp(&second.time));
        Ok(calls)
    }
}
