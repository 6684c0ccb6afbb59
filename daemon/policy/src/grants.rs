//! Approvals that cover more than the one effect which was asked about.
//!
//! Both kinds go by an effect's subject, and cover only the concerns that the person saw.

use std::collections::{BTreeSet, HashMap};

use crate::concern::Concern;

/// What people have allowed for the rest of an agent's connection, by subject.
#[derive(Default)]
pub struct Grants(HashMap<String, Grant>);

/// What has been allowed for one subject.
#[derive(Clone)]
pub struct Grant {
    pub concerns: BTreeSet<Concern>,
    /// The person who first gave it.
    pub by: String,
}

impl Grants {
    /// Adds concerns to the subject's grant. `by` is the person who allowed them.
    pub fn add(&mut self, subject: &str, concerns: &BTreeSet<Concern>, by: &str) {
        let empty = || Grant { concerns: BTreeSet::new(), by: by.to_owned() };
        let grant = self.0.entry(subject.to_owned()).or_insert_with(empty);
        grant.concerns.extend(concerns.iter().cloned());
    }

    pub fn get(&self, subject: &str) -> Option<Grant> {
        self.0.get(subject).cloned()
    }
}

/// An approval given before a run or a flow starts. It ends with the tool call that asked for it.
pub struct PreApproval {
    pub subject: String,
    pub concerns: BTreeSet<Concern>,
    /// Whether it covers any number of such effects. Otherwise it covers one.
    pub repeats: bool,
}

/// The pre-approvals of one tool call that have not been used up.
#[derive(Default)]
pub struct PreApprovals(Vec<PreApproval>);

impl PreApprovals {
    pub fn add(&mut self, approval: PreApproval) {
        self.0.push(approval);
    }

    /// Uses an approval that covers all of `open`, and says whether there was one.
    pub fn redeem(&mut self, subject: &str, open: &BTreeSet<Concern>) -> bool {
        let covers = |approval: &PreApproval| approval.subject == subject && open.is_subset(&approval.concerns);
        let Some(index) = self.0.iter().position(covers) else { return false };
        if !self.0[index].repeats {
            self.0.remove(index);
        }
        true
    }

    pub fn withdraw(&mut self, subject: &str) {
        self.0.retain(|approval| approval.subject != subject);
    }
}

#[cfg(test)]
mod tests {
    use echolot_proto::policy::Action;

    use super::*;

    fn concerns(reasons: &[&str]) -> BTreeSet<Concern> {
        reasons.iter().map(|reason| Concern::new(Action::UnsafeSend, *reason)).collect()
    }

    #[test]
    fn a_grant_grows_for_its_own_subject_only() {
        let mut grants = Grants::default();
        grants.add("POST orders", &concerns(&["a"]), "first");
        grants.add("POST orders", &concerns(&["b"]), "second");
        let grant = grants.get("POST orders").unwrap();
        assert_eq!(grant.concerns, concerns(&["a", "b"]));
        assert_eq!(grant.by, "first");
        assert!(grants.get("POST refunds").is_none());
    }

    #[test]
    fn a_pre_approval_covers_what_was_shown_as_often_as_was_said() {
        for (repeats, subject, open, expected) in [
            (false, "POST orders", &["a"][..], [true, false]),
            (true, "POST orders", &["a", "b"], [true, true]),
            (true, "POST orders", &["a", "c"], [false, false]),
            (true, "POST refunds", &["a"], [false, false]),
        ] {
            let mut approvals = PreApprovals::default();
            approvals.add(PreApproval { subject: "POST orders".into(), concerns: concerns(&["a", "b"]), repeats });
            let first = approvals.redeem(subject, &concerns(open));
            let second = approvals.redeem(subject, &concerns(open));
            assert_eq!([first, second], expected, "{subject} {open:?}");
            approvals.withdraw("POST orders");
            assert!(!approvals.redeem(subject, &concerns(open)));
        }
    }
}
