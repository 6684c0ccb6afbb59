//! Counts an agent's sends against the workspace's limits.

use std::collections::VecDeque;

use echolot_proto::text::count;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::AgentRules;
use serde::{Deserialize, Serialize};

/// A minute in seconds.
const MINUTE: i64 = 60;

/// How much one agent connection has sent. Each redirect counts.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SendCount {
    pub total: usize,
    /// Each recent second with the number of its sends, by the clock that all processes share.
    last_minute: VecDeque<(i64, usize)>,
}

impl SendCount {
    /// Fails if so many more sends would exceed `max-requests`.
    ///
    /// Asking this first keeps a person from being asked about sends that the limit would stop anyway.
    pub fn ensure_room(&self, sends: usize, rules: &AgentRules) -> Result<()> {
        let Some(most) = rules.max_requests else { return Ok(()) };
        if sends == 0 || self.total + sends <= most {
            return Ok(());
        }
        let limit = format!("{} (`max-requests`)", count(most, "request"));
        let message = format!("Refused: this connection may send {limit}, and has sent {}.", self.total);
        Err(Error::new(Code::Limit, message)
            .hint("A person can raise it under [agents] in workspace.toml, and run `echolot trust`."))
    }

    /// Counts one send, or fails if a limit leaves no room for it.
    pub fn count(&mut self, rules: &AgentRules) -> Result<()> {
        self.count_at(jiff::Timestamp::now().as_second(), rules)
    }

    fn count_at(&mut self, now: i64, rules: &AgentRules) -> Result<()> {
        self.ensure_room(1, rules)?;
        // This also drops what lies ahead, after the clock was set back.
        self.last_minute.retain(|(second, _)| (now - MINUTE..=now).contains(second));
        if let Some(most) = rules.max_requests_per_minute
            && self.sends_in_last_minute() >= most
        {
            let wait = self.seconds_until_room(now, most);
            let limit = format!("{} a minute (`max-requests-per-minute`)", count(most, "request"));
            return Err(Error::new(Code::Limit, format!("Refused: this connection may send {limit}."))
                .hint(format!("Try again in {wait} s. A person can raise it under [agents] in workspace.toml, and run `echolot trust`.")));
        }
        self.total += 1;
        match self.last_minute.back_mut() {
            Some((second, sends)) if *second == now => *sends += 1,
            _ => self.last_minute.push_back((now, 1)),
        }
        Ok(())
    }

    fn sends_in_last_minute(&self) -> usize {
        self.last_minute.iter().map(|(_, sends)| sends).sum()
    }

    /// How long it takes until fewer than `most` sends lie within the last minute.
    fn seconds_until_room(&self, now: i64, most: usize) -> i64 {
        let mut left = self.sends_in_last_minute();
        for (second, sends) in &self.last_minute {
            left -= sends;
            if left < most {
                return second + MINUTE + 1 - now;
            }
        }
        MINUTE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(max_requests: Option<usize>, max_requests_per_minute: Option<usize>) -> AgentRules {
        AgentRules { max_requests, max_requests_per_minute, ..AgentRules::default() }
    }

    fn sent_at(seconds: &[i64]) -> SendCount {
        let mut sends = SendCount::default();
        for second in seconds {
            sends.count_at(*second, &limits(None, None)).unwrap();
        }
        sends
    }

    #[test]
    fn a_connection_sends_no_more_than_its_total() {
        let rules = limits(Some(2), None);
        let mut sends = sent_at(&[0]);
        assert!(sends.ensure_room(1, &rules).is_ok());
        assert!(sends.ensure_room(2, &rules).is_err());

        sends.count_at(1_000, &rules).unwrap();
        let error = sends.count_at(2_000, &rules).unwrap_err();
        assert_eq!(error.message, "Refused: this connection may send 2 requests (`max-requests`), and has sent 2.");
        assert_eq!(sends.total, 2);
    }

    #[test]
    fn an_effect_that_sends_nothing_has_room_beyond_the_total() {
        assert!(sent_at(&[0, 0, 0]).ensure_room(0, &limits(Some(2), None)).is_ok());
    }

    #[test]
    fn the_limit_of_a_minute_says_exactly_when_there_is_room_again() {
        for (seconds, most, wait) in [(&[100, 110][..], 2, 41), (&[100, 100], 2, 41), (&[100, 110, 115], 2, 51)] {
            let rules = limits(None, Some(most));
            let mut sends = sent_at(seconds);
            let hint = sends.count_at(120, &rules).unwrap_err().hint.unwrap();
            assert!(hint.starts_with(&format!("Try again in {wait} s.")), "{seconds:?}: {hint}");
            assert!(sends.count_at(120 + wait - 1, &rules).is_err(), "{seconds:?}");
            assert!(sends.count_at(120 + wait, &rules).is_ok(), "{seconds:?}");
            assert_eq!(sends.total, seconds.len() + 1);
        }
    }

    #[test]
    fn a_clock_that_is_set_back_locks_nobody_out() {
        assert!(sent_at(&[5_000]).count_at(100, &limits(None, Some(1))).is_ok());
    }
}
