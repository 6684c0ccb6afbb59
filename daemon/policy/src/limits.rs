//! Counts an agent's sends against the workspace's limits.

use std::collections::VecDeque;

use echolot_proto::text::count;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::AgentRules;
use serde::{Deserialize, Serialize};

const MINUTE: i64 = 60;

/// How much one agent connection has sent. Each redirect counts.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SendCount {
    pub total: usize,
    /// How many in each second, by the clock that all processes share.
    last_minute: VecDeque<(i64, usize)>,
}

impl SendCount {
    /// Keeps a person from being asked about sends that the limit would stop anyway.
    pub fn ensure_room(&self, sends: usize, rules: &AgentRules) -> Result<()> {
        match rules.max_requests.filter(|most| sends > 0 && self.total + sends > *most) {
            None => Ok(()),
            Some(most) => Err(Error::new(
                Code::Limit,
                format!(
                    "Refused: this connection may send {} (`max-requests`), and has sent {}.",
                    count(most, "request"),
                    self.total
                ),
            )
            .hint("A person can raise it under [agents] in workspace.toml.")),
        }
    }

    pub fn count(&mut self, rules: &AgentRules) -> Result<()> {
        self.ensure_room(1, rules)?;
        let now = jiff::Timestamp::now().as_second();
        // Also drops what lies ahead, after the clock was set back.
        self.last_minute.retain(|(second, _)| (now - MINUTE..=now).contains(second));
        let recent: usize = self.last_minute.iter().map(|(_, sends)| sends).sum();
        if let Some(most) = rules.max_requests_per_minute.filter(|most| recent >= *most) {
            let mut left = recent;
            let frees_room = self.last_minute.iter().find(|(_, sends)| {
                left -= sends;
                left < most
            });
            let wait = frees_room.map_or(MINUTE, |(second, _)| second + MINUTE + 1 - now);
            let limit = format!("{} a minute (`max-requests-per-minute`)", count(most, "request"));
            return Err(Error::new(Code::Limit, format!("Refused: this connection may send {limit}."))
                .hint(format!("Try again in {wait} s. A person can raise it under [agents] in workspace.toml.")));
        }
        self.total += 1;
        match self.last_minute.back_mut() {
            Some((second, sends)) if *second == now => *sends += 1,
            _ => self.last_minute.push_back((now, 1)),
        }
        Ok(())
    }
}
