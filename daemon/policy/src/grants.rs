//! Approvals that cover more than the one effect which was asked about.
//!
//! Both kinds go by an effect's subject, and cover only the concerns and the values that the person was told of.

use std::collections::BTreeSet;

use echolot_request::SentValue;

use crate::concern::Concern;
use crate::coverage::Coverage;

/// Some concerns of the effects with one subject and certain values.
#[derive(Clone)]
pub struct Allowance {
    pub subject: String,
    pub concerns: BTreeSet<Concern>,
    pub coverage: Coverage,
    /// The person who gave it.
    pub by: String,
}

impl Allowance {
    fn applies_to(&self, subject: &str, values: &[SentValue]) -> bool {
        self.subject == subject && self.coverage.covers(values)
    }
}

/// What a person has allowed for the rest of an agent's connection.
#[derive(Clone)]
pub struct Grant {
    pub id: String,
    pub words: String,
    pub allowance: Allowance,
}

/// The grants of one connection.
#[derive(Default)]
pub struct Grants(Vec<Grant>);

impl Grants {
    pub fn add(&mut self, grant: Grant) {
        self.0.push(grant);
    }

    pub fn remove(&mut self, id: &str) {
        self.0.retain(|grant| grant.id != id);
    }

    /// The id and the words of each grant.
    pub fn list(&self) -> Vec<(String, String)> {
        self.0.iter().map(|grant| (grant.id.clone(), grant.words.clone())).collect()
    }

    /// The grants that apply to an effect with this subject and these values.
    pub fn for_effect(&self, subject: &str, values: &[SentValue]) -> Vec<Grant> {
        self.0.iter().filter(|grant| grant.allowance.applies_to(subject, values)).cloned().collect()
    }
}

/// An approval given before a run or a flow starts. It ends with the tool call that asked for it.
pub struct PreApproval {
    pub allowance: Allowance,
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

    /// Uses an approval that covers all of `open`, and returns the person who gave it.
    pub fn redeem(&mut self, subject: &str, values: &[SentValue], open: &BTreeSet<Concern>) -> Option<String> {
        let covers =
            |allowance: &Allowance| allowance.applies_to(subject, values) && open.is_subset(&allowance.concerns);
        let index = self.0.iter().position(|approval| covers(&approval.allowance))?;
        let by = self.0[index].allowance.by.clone();
        if !self.0[index].repeats {
            self.0.remove(index);
        }
        Some(by)
    }

    pub fn withdraw(&mut self, subject: &str) {
        self.0.retain(|approval| approval.allowance.subject != subject);
    }
}

#[cfg(test)]
mod tests {
    use echolot_proto::approvals::ValuePlace;
    use echolot_proto::policy::Action;

    use super::*;
    use crate::coverage::FreeValues;

    fn concerns(reasons: &[&str]) -> BTreeSet<Concern> {
        reasons.iter().map(|reason| Concern::new(Action::UnsafeSend, *reason)).collect()
    }

    #[test]
    fn a_pre_approval_covers_what_was_shown_as_often_as_was_said() {
        let values = |id: &str| [SentValue::plain(ValuePlace::Path, "id", id.into())];
        for (repeats, subject, id, open, expected) in [
            (false, "POST orders", "7", &["a"][..], [true, false]),
            (true, "POST orders", "7", &["a", "b"], [true, true]),
            (true, "POST orders", "7", &["a", "c"], [false, false]),
            (true, "POST orders", "8", &["a"], [false, false]),
            (true, "POST refunds", "7", &["a"], [false, false]),
        ] {
            let coverage = Coverage::new(&values("7"), FreeValues::default());
            let allowance = Allowance {
                subject: "POST orders".into(),
                concerns: concerns(&["a", "b"]),
                coverage,
                by: String::new(),
            };
            let mut approvals = PreApprovals::default();
            approvals.add(PreApproval { allowance, repeats });
            let redeem =
                |approvals: &mut PreApprovals| approvals.redeem(subject, &values(id), &concerns(open)).is_some();
            assert_eq!([redeem(&mut approvals), redeem(&mut approvals)], expected, "{subject} {id} {open:?}");
            approvals.withdraw("POST orders");
            assert!(!redeem(&mut approvals));
        }
    }
}
