//! The cookies of a run's lanes.
//!
//! Where lanes side by side gave one cookie different values, it is after their join what it was before they parted. To
//! refuse, as for a capture, would stop every flow whose server renews a cookie with each response.

use std::collections::BTreeSet;

use echolot_flow::{BlockState, Lane};
use echolot_proto::flow::SetCookie;
use echolot_proto::{Code, Error, Result};
use echolot_request::{CookieChange, CookieJar};

use crate::lane_loan::CookieDoubt;

const MAX_COOKIE_CHANGES: usize = 100_000;

/// Every value that a cookie has had in one run.
pub struct CookieHistory {
    at_start: CookieJar,
    /// In the order of time.
    versions: Vec<CookieVersion>,
}

struct CookieVersion {
    change: CookieChange,
    /// The version that its block had inherited. `None` for the cookie as it was at the start of the run.
    replaces: Option<usize>,
}

/// What a lane holds of a cookie: its place in [`CookieHistory::versions`].
struct VersionNumber(usize);

/// A cookie that a reused block was given, and whose value this rerun does not have.
struct Lost(SetCookie);

/// What the versions of one cookie in a lane come to.
struct Settled {
    version: Option<usize>,
    /// Two blocks that gave it different values, and one of these values.
    dispute: Option<(String, String, usize)>,
}

impl CookieHistory {
    pub fn new(at_start: CookieJar) -> Self {
        Self { at_start, versions: Vec::new() }
    }

    /// A jar of its own for a block of `lane`, which records what is changed in it.
    pub fn jar_of(&self, lane: &Lane) -> (CookieJar, Vec<CookieDoubt>) {
        let mut jar = self.at_start.clone();
        let mut doubts = Vec::new();
        for written in lane.all::<Lost>().filter_map(|(_, written)| written.into_iter().next()) {
            let Lost(cookie) = written.value;
            jar.remove_issued(cookie);
            let block = written.block;
            let cause = format!("The block `{block}` was given the cookie `{}`, which no journal keeps.", cookie.name);
            let remedy = format!("Rerun from `{block}`, which does it again.");
            doubts.push(CookieDoubt { cookie: cookie.clone(), cause, remedy });
        }
        let mut versions = BTreeSet::new();
        for (identity, _) in lane.all::<VersionNumber>() {
            let Settled { version, dispute } = self.settle(lane, identity);
            versions.extend(version);
            if let Some((one, other, disputed)) = dispute {
                let cookie = self.versions[disputed].change.cookie();
                let cause = format!(
                    "The blocks `{one}` and `{other}` ran side by side and were given different cookies `{}`, \
                     so neither is used.",
                    cookie.name
                );
                let remedy = "Send this request inside the lane whose cookie it needs.".to_owned();
                doubts.push(CookieDoubt { cookie, cause, remedy });
            }
        }
        for version in versions {
            jar.apply(&self.versions[version].change);
        }
        // A lost cookie that a later block was given anew is in no doubt.
        let is_renewed = |doubt: &CookieDoubt| {
            !lane.get::<Lost>(&name_of_lost(&doubt.cookie)).is_empty() && jar.holds(&doubt.cookie)
        };
        doubts.retain(|doubt| !is_renewed(doubt));
        (jar.recording(), doubts)
    }

    /// Changes cookies for this block and those that it leads to.
    pub fn put(&mut self, block: &BlockState, changes: &[CookieChange]) -> Result<()> {
        if self.versions.len() + changes.len() > MAX_COOKIE_CHANGES {
            let message = format!("The run has been given more than the limit of {MAX_COOKIE_CHANGES} cookies.");
            return Err(Error::new(Code::Limit, message).hint("Set `cookies = false` under the request's [settings]."));
        }
        for change in changes {
            let identity = change.identity();
            let replaces = self.settle(&block.lane(), &identity).version;
            block.set(&identity, VersionNumber(self.versions.len()));
            self.versions.push(CookieVersion { change: change.clone(), replaces });
        }
        Ok(())
    }

    /// Each change went into `lasting` as it came. This takes back those on which the lanes of the run disagree.
    pub fn settle_disputes(&self, lane: &Lane, lasting: &mut CookieJar) {
        for (identity, _) in lane.all::<VersionNumber>() {
            let Settled { version, dispute: Some((.., disputed)) } = self.settle(lane, identity) else { continue };
            match version {
                Some(version) => lasting.apply(&self.versions[version].change),
                None => lasting.apply(&self.at_start.undoing(&self.versions[disputed].change)),
            }
        }
    }

    fn settle(&self, lane: &Lane, identity: &str) -> Settled {
        let written = lane.get::<VersionNumber>(identity);
        let Some(first) = written.first() else { return Settled { version: None, dispute: None } };
        let value_of = |number: &VersionNumber| self.versions[number.0].change.value();
        let Some(rival) = written.iter().find(|other| value_of(other.value) != value_of(first.value)) else {
            return Settled { version: Some(first.value.0), dispute: None };
        };
        // A version is later than the one that it replaces, so going back from the latest ends where the lanes parted.
        let mut ancestors: BTreeSet<_> = written.iter().map(|it| Some(it.value.0)).collect();
        while ancestors.len() > 1 {
            let latest = ancestors.pop_last().flatten();
            ancestors.insert(latest.and_then(|latest| self.versions[latest].replaces));
        }
        let dispute = (first.block.to_owned(), rival.block.to_owned(), first.value.0);
        Settled { version: ancestors.pop_first().flatten(), dispute: Some(dispute) }
    }
}

/// Keeps whatever else the jar has under that name from this block and those that it leads to.
pub fn lose(block: &BlockState, cookie: &SetCookie) {
    block.set(&name_of_lost(cookie), Lost(cookie.clone()));
}

fn name_of_lost(cookie: &SetCookie) -> String {
    format!("{} {}", cookie.origin, cookie.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_takes_no_more_cookies_than_its_limit() {
        let mut jar = CookieJar::default().recording();
        jar.keep(None, &"https://example.com/".parse().unwrap(), "session=1");
        let changes = jar.take_changes();
        let block = BlockState::new("login", 0, Lane::default());
        let mut history = CookieHistory::new(CookieJar::default());
        history
            .versions
            .resize_with(MAX_COOKIE_CHANGES - 1, || CookieVersion { change: changes[0].clone(), replaces: None });
        history.put(&block, &changes).unwrap();
        assert_eq!(history.put(&block, &changes).unwrap_err().code, Code::Limit);
    }
}
