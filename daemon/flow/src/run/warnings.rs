//! What the sends of a run warned of, kept short for its report.

use echolot_proto::text::{count, shorten};

const MAX_WARNINGS: usize = 20;
const MAX_WARNING_LENGTH: usize = 400;

/// The distinct warnings of a run. Those beyond the limit are only counted.
#[derive(Default)]
pub(super) struct RunWarnings {
    listed: Vec<String>,
    unlisted: usize,
}

impl RunWarnings {
    /// Adds a block's warning. `block` is an id without rounds, so that a loop gives the same warning only once.
    pub fn add(&mut self, block: &str, warning: &str) {
        let entry = format!("The block `{block}`: {}", shorten(warning, MAX_WARNING_LENGTH));
        if self.listed.contains(&entry) {
            return;
        }
        if self.listed.len() < MAX_WARNINGS {
            self.listed.push(entry);
        } else {
            self.unlisted += 1;
        }
    }

    pub fn into_list(mut self) -> Vec<String> {
        if self.unlisted > 0 {
            self.listed.push(format!("The notes in the run's journal have {}.", count(self.unlisted, "more warning")));
        }
        self.listed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warnings_are_listed_once_and_within_their_limits() {
        let mut warnings = RunWarnings::default();
        warnings.add("get", &"x".repeat(10 * MAX_WARNING_LENGTH));
        for number in 0..=MAX_WARNINGS {
            warnings.add("get", "The same.");
            warnings.add("get", &format!("Number {number}."));
        }
        let list = warnings.into_list();
        assert!(list[0].len() < 2 * MAX_WARNING_LENGTH);
        assert_eq!(list.iter().filter(|entry| entry.ends_with("The same.")).count(), 1);
        assert_eq!(list[MAX_WARNINGS..], ["The notes in the run's journal have 3 more warnings."]);
    }
}
