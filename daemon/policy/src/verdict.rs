//! The policy table, and what a workspace's rules make of it.

use std::collections::BTreeSet;

use echolot_proto::policy::Verdict::{Allow, Ask, Refuse};
use echolot_proto::policy::{Action, Policy, Verdict};
use echolot_workspace::model::AgentRules;

use crate::concern::Concern;

/// All that decides the verdict on an action for one agent.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub policy: Policy,
    pub of_workspace: &'a AgentRules,
    /// Set by `--trust-workspace-policy`, with which the workspace's rules may also loosen the policy.
    pub trusts_workspace: bool,
}

impl Rules<'_> {
    /// The verdict on an action. A workspace's rule always tightens the policy. It loosens only when it is trusted,
    /// and never to allow a new host, a protected send, a new script or a consent.
    pub fn verdict(self, action: Action) -> Verdict {
        let by_policy = of_policy(self.policy, action);
        let Some(rule) = self.of_workspace.rules.get(&action) else { return by_policy };
        let loosest = match action {
            _ if !self.trusts_workspace => by_policy,
            Action::NewHost | Action::ProtectedSend | Action::NewScript | Action::Consent => Ask,
            _ => Allow,
        };
        loosest.max(*rule)
    }

    /// One sentence for each of the workspace's rules that does not count as written.
    pub fn warnings(self) -> Vec<String> {
        let trusting = Self { trusts_workspace: true, ..self };
        let mut warnings = Vec::new();
        for (&action, &rule) in &self.of_workspace.rules {
            if self.verdict(action) == rule {
                continue;
            }
            let why = if trusting.verdict(action) == rule {
                "it would loosen the policy, which needs --trust-workspace-policy"
            } else {
                "this is never allowed without asking"
            };
            warnings.push(format!("Ignored {action} = \"{rule}\" in [agents.rules]: {why}."));
        }
        warnings
    }

    /// Whether any of the concerns needs a person's approval.
    pub fn asks_about(self, concerns: &BTreeSet<Concern>) -> bool {
        concerns.iter().any(|concern| self.verdict(concern.action) == Verdict::Ask)
    }
}

/// The policy table.
fn of_policy(policy: Policy, action: Action) -> Verdict {
    let [readonly, standard, permissive] = match action {
        Action::Read => [Allow, Allow, Allow],
        Action::SafeSend => [Refuse, Allow, Allow],
        Action::UnsafeSend | Action::WorkspaceWrite => [Refuse, Ask, Allow],
        Action::Destructive | Action::NewHost | Action::ProtectedSend | Action::NewScript | Action::Consent => {
            [Refuse, Ask, Ask]
        }
    };
    match policy {
        Policy::Readonly => readonly,
        Policy::Standard => standard,
        Policy::Permissive => permissive,
    }
}

/// Whether a tool that declares `declared` may cause `action`.
pub fn is_within(action: Action, declared: Action) -> bool {
    match action {
        Action::Read => true,
        Action::SafeSend | Action::NewHost | Action::ProtectedSend | Action::NewScript => {
            matches!(declared, Action::SafeSend | Action::UnsafeSend)
        }
        Action::Consent => declared != Action::Read,
        Action::UnsafeSend => declared == Action::UnsafeSend,
        Action::WorkspaceWrite => matches!(declared, Action::WorkspaceWrite | Action::Destructive),
        Action::Destructive => matches!(declared, Action::UnsafeSend | Action::Destructive),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn verdict_of(policy: Policy, action: Action, of_workspace: &AgentRules, trusts_workspace: bool) -> Verdict {
        Rules { policy, of_workspace, trusts_workspace }.verdict(action)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn rules_tighten_always_and_loosen_only_when_trusted(
            policy in select(Policy::ALL),
            written in prop::collection::btree_map(select(Action::ALL), select(Verdict::ALL), 0..7),
            trusted: bool,
        ) {
            let rules = AgentRules { rules: written.clone(), ..AgentRules::default() };
            let mut not_as_written = 0;
            for action in Action::ALL {
                let verdict = verdict_of(policy, *action, &rules, trusted);
                let base = of_policy(policy, *action);
                let rule = written.get(action).copied();
                prop_assert!(verdict >= rule.unwrap_or(base));
                prop_assert!(trusted || verdict >= base);
                prop_assert!(verdict <= base.max(rule.unwrap_or(Allow)));
                prop_assert!(verdict != Allow || !matches!(action, Action::NewHost | Action::ProtectedSend | Action::NewScript | Action::Consent));
                not_as_written += usize::from(rule.is_some_and(|rule| rule != verdict));
            }
            let warnings = Rules { policy, of_workspace: &rules, trusts_workspace: trusted }.warnings();
            prop_assert_eq!(warnings.len(), not_as_written);
        }
    }

    #[test]
    fn each_policy_has_its_verdict_for_each_action() {
        let table = [
            (Action::Read, [Allow, Allow, Allow]),
            (Action::SafeSend, [Refuse, Allow, Allow]),
            (Action::UnsafeSend, [Refuse, Ask, Allow]),
            (Action::WorkspaceWrite, [Refuse, Ask, Allow]),
            (Action::Destructive, [Refuse, Ask, Ask]),
            (Action::NewHost, [Refuse, Ask, Ask]),
            (Action::ProtectedSend, [Refuse, Ask, Ask]),
            (Action::NewScript, [Refuse, Ask, Ask]),
            (Action::Consent, [Refuse, Ask, Ask]),
        ];
        assert_eq!(table.len(), Action::ALL.len());
        for (action, expected) in table {
            let policies = [Policy::Readonly, Policy::Standard, Policy::Permissive];
            assert_eq!(
                policies.map(|policy| verdict_of(policy, action, &AgentRules::default(), false)),
                expected,
                "{action}"
            );
        }
    }

    #[test]
    fn a_workspaces_rule_counts_as_far_as_it_may() {
        for (action, rule, untrusted, trusted) in [
            (Action::SafeSend, Ask, Ask, Ask),
            (Action::UnsafeSend, Refuse, Refuse, Refuse),
            (Action::UnsafeSend, Allow, Ask, Allow),
            (Action::Destructive, Allow, Ask, Allow),
            (Action::NewHost, Allow, Ask, Ask),
            (Action::ProtectedSend, Allow, Ask, Ask),
        ] {
            let rules = AgentRules { rules: [(action, rule)].into(), ..AgentRules::default() };
            assert_eq!(verdict_of(Policy::Standard, action, &rules, false), untrusted, "{action} = {rule}");
            assert_eq!(verdict_of(Policy::Standard, action, &rules, true), trusted, "{action} = {rule}, trusted");
        }
    }

    #[test]
    fn a_tool_that_declares_a_read_can_do_nothing_else() {
        let possible: Vec<_> = Action::ALL.iter().filter(|action| is_within(**action, Action::Read)).collect();
        assert_eq!(possible, [&Action::Read]);
        assert!(
            !is_within(Action::UnsafeSend, Action::WorkspaceWrite)
                && !is_within(Action::WorkspaceWrite, Action::UnsafeSend)
        );
    }
}
