use std::collections::VecDeque;
use std::time::{Duration, Instant};

use echolot_proto::text::count;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::AgentRules;

const MINUTE: Duration = Duration::from_secs(60);

/// How much one agent connection has sent. Each redirect counts.
#[derive(Default)]
pub(crate) struct SendCount {
    pub total: usize,
    last_minute: VecDeque<Instant>,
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
        while self.last_minute.front().is_some_and(|sent| sent.elapsed() >= MINUTE) {
            self.last_minute.pop_front();
        }
        if let Some(most) = rules.max_requests_per_minute.filter(|most| self.last_minute.len() >= *most) {
            let oldest_that_counts = self.last_minute.get(self.last_minute.len() - most);
            let wait = oldest_that_counts.map_or(MINUTE, |sent| MINUTE.saturating_sub(sent.elapsed())).as_secs() + 1;
            let limit = format!("{} a minute (`max-requests-per-minute`)", count(most, "request"));
            return Err(Error::new(Code::Limit, format!("Refused: this connection may send {limit}."))
                .hint(format!("Try again in {wait} s. A person can raise it under [agents] in workspace.toml.")));
        }
        self.total += 1;
        self.last_minute.push_back(Instant::now());
        Ok(())
    }
}
