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
    /// The actor's cookies when the run began.
    at_start: CookieJar,
    /// Each change to a cookie, in the order of time.
    versions: Vec<CookieVersion>,
}

/// One value of one cookie.
struct CookieVersion {
    change: CookieChange,
    /// The version that its block had inherited, or `None` for the cookie as it was at the start of the run.
    replaces: Option<usize>,
}

/// What a lane holds of a cookie: its place in [`CookieHistory::versions`].
struct VersionNumber(usize);

/// A cookie that a reused block was given, and whose value this rerun does not have.
struct LostCookie(SetCookie);

/// What the versions of one cookie in a lane come to.
struct SettledCookie {
    /// The version that counts, or `None` for the cookie as it was at the start of the run.
    version: Option<usize>,
    dispute: Option<CookieDispute>,
}

/// Two blocks that ran side by side and gave one cookie different values.
struct CookieDispute {
    first_block: String,
    rival_block: String,
    /// The version that the first block was given.
    version: usize,
}

impl CookieHistory {
    pub fn new(at_start: CookieJar) -> Self {
        Self { at_start, versions: Vec::new() }
    }

    /// Makes a jar of its own for a block of `lane`, which records what is changed in it. Also returns the cookies that
    /// the jar may lack.
    pub fn jar_of(&self, lane: &Lane) -> (CookieJar, Vec<CookieDoubt>) {
        let mut jar = self.at_start.clone();
        let mut doubts = Vec::new();
        for (_, written) in lane.all::<LostCookie>() {
            let Some(first) = written.first() else { continue };
            let LostCookie(cookie) = first.value;
            jar.remove_issued(cookie);
            doubts.push(doubt_of_lost(cookie, first.block));
        }
        let mut versions = BTreeSet::new();
        for (identity, _) in lane.all::<VersionNumber>() {
            let settled = self.settle(lane, identity);
            versions.extend(settled.version);
            if let Some(dispute) = settled.dispute {
                doubts.push(self.doubt_of_dispute(dispute));
            }
        }
        for version in versions {
            jar.apply(&self.versions[version].change);
        }
        // A lost cookie that a later block was given anew is in no doubt.
        doubts.retain(|doubt| {
            let was_lost = !lane.get::<LostCookie>(&name_of_lost(&doubt.cookie)).is_empty();
            !(was_lost && jar.holds(&doubt.cookie))
        });
        (jar.recording(), doubts)
    }

    fn doubt_of_dispute(&self, CookieDispute { first_block, rival_block, version }: CookieDispute) -> CookieDoubt {
        let cookie = self.versions[version].change.cookie();
        let cause = format!(
            "The blocks `{first_block}` and `{rival_block}` ran side by side and were given different cookies `{}`, \
             so neither is used.",
            cookie.name
        );
        let remedy = "Send this request inside the lane whose cookie it needs.".to_owned();
        CookieDoubt { cookie, cause, remedy }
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

    /// Takes back the changes on which the lanes of the run disagree. Each went into `actors_jar` as it came.
    pub fn settle_disputes(&self, lane: &Lane, actors_jar: &mut CookieJar) {
        for (identity, _) in lane.all::<VersionNumber>() {
            let settled = self.settle(lane, identity);
            let Some(dispute) = settled.dispute else { continue };
            match settled.version {
                Some(version) => actors_jar.apply(&self.versions[version].change),
                None => actors_jar.apply(&self.at_start.undoing(&self.versions[dispute.version].change)),
            }
        }
    }

    /// Works out which version of one cookie counts in a lane.
    fn settle(&self, lane: &Lane, identity: &str) -> SettledCookie {
        let written = lane.get::<VersionNumber>(identity);
        let Some(first) = written.first() else { return SettledCookie { version: None, dispute: None } };
        let value_of = |number: &VersionNumber| self.versions[number.0].change.value();
        let Some(rival) = written.iter().find(|other| value_of(other.value) != value_of(first.value)) else {
            return SettledCookie { version: Some(first.value.0), dispute: None };
        };
        // A version is later than the one that it replaces, so going back from the latest ends where the lanes parted.
        let mut ancestors: BTreeSet<_> = written.iter().map(|version| Some(version.value.0)).collect();
        while ancestors.len() > 1 {
            let latest = ancestors.pop_last().flatten();
            ancestors.insert(latest.and_then(|latest| self.versions[latest].replaces));
        }
        let dispute = CookieDispute {
            first_block: first.block.to_owned(),
            rival_block: rival.block.to_owned(),
            version: first.value.0,
        };
        SettledCookie { version: ancestors.pop_first().flatten(), dispute: Some(dispute) }
    }
}

/// Marks a cookie as lost, so that this block and those that it leads to get no other cookie of that name.
pub fn lose(block: &BlockState, cookie: &SetCookie) {
    block.set(&name_of_lost(cookie), LostCookie(cookie.clone()));
}

fn doubt_of_lost(cookie: &SetCookie, block: &str) -> CookieDoubt {
    let cause = format!("The block `{block}` was given the cookie `{}`, which no journal keeps.", cookie.name);
    let remedy = format!("Rerun from `{block}`, which does it again.");
    CookieDoubt { cookie: cookie.clone(), cause, remedy }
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
