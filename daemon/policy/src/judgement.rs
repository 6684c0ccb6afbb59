//! The decision on one effect. It is a pure function: what it needs from files and people is gathered before.

use std::collections::BTreeSet;

use echolot_proto::policy::{Action, Verdict};
use echolot_proto::rules::RuleVerdict;

use crate::concern::Concern;
use crate::verdict::{Rules, is_within};

/// What an effect is judged against.
pub struct Circumstances<'a> {
    pub rules: Rules<'a>,
    /// The most that the tool which causes the effect may do.
    pub declared: &'a [Action],
    /// The verdict of the strictest rule that matches the effect.
    pub rule: Option<RuleVerdict>,
    /// Whether a person can be asked.
    pub can_ask: bool,
    /// What a person has approved for this effect already, be it for the connection or for the hop before.
    pub approved: &'a BTreeSet<Concern>,
    /// Whether a person has allowed this very request for always.
    pub is_always_allowed: bool,
}

/// What is to happen with an effect.
#[derive(Debug, PartialEq)]
pub enum Judgement {
    Allow,
    /// A person has to approve these concerns.
    Ask(BTreeSet<Concern>),
    /// The rules refuse these concerns, or they need a person and nobody can be asked.
    Refuse(BTreeSet<Concern>),
    /// The effect is more than its tool declares, which is a bug in that tool.
    Undeclared,
}

/// Judges an effect by its concerns. No approval outweighs a refusal by the rules.
pub fn judge(concerns: &BTreeSet<Concern>, circumstances: &Circumstances) -> Judgement {
    let Circumstances { rules, declared, rule, can_ask, approved, is_always_allowed } = *circumstances;
    let is_declared = |concern: &Concern| declared.iter().any(|most| is_within(concern.action, *most));
    if !concerns.iter().all(is_declared) {
        return Judgement::Undeclared;
    }
    let with_verdict = |verdict| -> BTreeSet<_> {
        concerns.iter().filter(|concern| verdict_on(concern.action, rules, rule) == verdict).cloned().collect()
    };
    let refused = with_verdict(Verdict::Refuse);
    if !refused.is_empty() {
        return Judgement::Refuse(refused);
    }
    let needing_person = with_verdict(Verdict::Ask);
    if needing_person.is_empty() || (is_always_allowed && rule != Some(RuleVerdict::Ask)) {
        return Judgement::Allow;
    }
    if !can_ask {
        return Judgement::Refuse(needing_person);
    }
    let open = &needing_person - approved;
    if open.is_empty() { Judgement::Allow } else { Judgement::Ask(open) }
}

/// The verdict on one action. A rule that allows only takes the place of asking, and only about what the call itself does.
pub fn verdict_on(action: Action, rules: Rules, rule: Option<RuleVerdict>) -> Verdict {
    let by_policy = rules.verdict(action);
    let is_own = !matches!(action, Action::NewHost | Action::ProtectedSend | Action::NewScript | Action::Consent);
    match rule {
        Some(RuleVerdict::Hide | RuleVerdict::Refuse) => Verdict::Refuse,
        Some(RuleVerdict::Ask) => by_policy.max(Verdict::Ask),
        Some(RuleVerdict::Allow) if by_policy == Verdict::Ask && is_own => Verdict::Allow,
        Some(RuleVerdict::Allow) | None => by_policy,
    }
}

#[cfg(test)]
mod tests {
    use echolot_proto::policy::Policy::{self, Permissive, Readonly, Standard};
    use echolot_workspace::model::AgentRules;

    use super::Judgement::{Allow, Ask, Refuse, Undeclared};
    use super::*;

    const GET: &[Action] = &[Action::SafeSend];
    const POST: &[Action] = &[Action::UnsafeSend];
    const DELETE: &[Action] = &[Action::UnsafeSend, Action::Destructive];
    const GET_ELSEWHERE: &[Action] = &[Action::SafeSend, Action::NewHost];

    /// What a case has beside the policy.
    enum With {
        Nothing,
        Headless,
        Approved(&'static [Action]),
        Always,
        AlwaysHeadless,
        ReadingTool,
        Rule(RuleVerdict),
    }

    fn concerns(actions: &[Action]) -> BTreeSet<Concern> {
        actions.iter().map(|action| Concern::new(*action, "A reason.")).collect()
    }

    fn judged(policy: Policy, actions: &[Action], with: &With) -> Judgement {
        let circumstances = Circumstances {
            rules: Rules { policy, of_workspace: &AgentRules::default(), trusts_workspace: false },
            declared: if let With::ReadingTool = with { &[Action::Read] } else { &[Action::UnsafeSend] },
            rule: if let With::Rule(verdict) = with { Some(*verdict) } else { None },
            can_ask: !matches!(with, With::Headless | With::AlwaysHeadless),
            approved: &concerns(if let With::Approved(actions) = with { actions } else { &[] }),
            is_always_allowed: matches!(with, With::Always | With::AlwaysHeadless),
        };
        judge(&concerns(actions), &circumstances)
    }

    #[test]
    fn each_effect_gets_its_judgement() {
        let table = [
            (Standard, GET, With::Nothing, Allow),
            (Standard, GET, With::Headless, Allow),
            (Standard, GET, With::ReadingTool, Undeclared),
            (Standard, POST, With::Nothing, Ask(concerns(POST))),
            (Standard, POST, With::Headless, Refuse(concerns(POST))),
            (Standard, POST, With::Approved(POST), Allow),
            (Standard, POST, With::Always, Allow),
            (Standard, POST, With::AlwaysHeadless, Allow),
            (Standard, DELETE, With::Approved(POST), Ask(concerns(&[Action::Destructive]))),
            (Standard, GET_ELSEWHERE, With::Nothing, Ask(concerns(&[Action::NewHost]))),
            (Permissive, POST, With::Headless, Allow),
            (Permissive, DELETE, With::Headless, Refuse(concerns(&[Action::Destructive]))),
            (Permissive, GET_ELSEWHERE, With::Nothing, Ask(concerns(&[Action::NewHost]))),
            (Standard, DELETE, With::Rule(RuleVerdict::Allow), Allow),
            (Standard, GET_ELSEWHERE, With::Rule(RuleVerdict::Allow), Ask(concerns(&[Action::NewHost]))),
            (Readonly, POST, With::Rule(RuleVerdict::Allow), Refuse(concerns(POST))),
            (Readonly, GET, With::Rule(RuleVerdict::Ask), Refuse(concerns(GET))),
            (Permissive, GET, With::Rule(RuleVerdict::Ask), Ask(concerns(GET))),
            (Permissive, GET, With::Rule(RuleVerdict::Hide), Refuse(concerns(GET))),
            (Readonly, GET, With::Nothing, Refuse(concerns(GET))),
            (Readonly, POST, With::Approved(POST), Refuse(concerns(POST))),
            (Readonly, POST, With::Always, Refuse(concerns(POST))),
        ];
        for (row, (policy, actions, with, expected)) in table.iter().enumerate() {
            assert_eq!(judged(*policy, actions, with), *expected, "row {row}");
        }
    }
}
