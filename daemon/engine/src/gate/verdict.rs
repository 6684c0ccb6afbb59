//! The policy table, and what a workspace's rules make of it.

use echolot_proto::policy::Verdict::{Allow, Ask, Refuse};
use echolot_proto::policy::{Action, Policy, Verdict};
use echolot_workspace::model::AgentRules;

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

/// A rule always tightens. It loosens only when `trusted`, and never to allow a new host, a protected send,
/// a new script or a consent.
pub(crate) fn of(policy: Policy, action: Action, rules: &AgentRules, trusted: bool) -> Verdict {
    let loosest = match action {
        _ if !trusted => of_policy(policy, action),
        Action::NewHost | Action::ProtectedSend | Action::NewScript | Action::Consent => Ask,
        _ => Allow,
    };
    rules.rules.get(&action).map_or(of_policy(policy, action), |rule| loosest.max(*rule))
}

/// One sentence for each rule that does not count as written.
pub(crate) fn ignored_rules(policy: Policy, rules: &AgentRules, trusted: bool) -> Vec<String> {
    let ignored = rules.rules.iter().filter(|(action, rule)| of(policy, **action, rules, trusted) != **rule);
    let explain = |(action, rule): (&Action, &Verdict)| {
        let why = match of(policy, *action, rules, true) == *rule {
            true => "it would loosen the policy, which needs --trust-workspace-policy",
            false => "this is never allowed without asking",
        };
        format!("Ignored {action} = \"{rule}\" in [agents.rules]: {why}.")
    };
    ignored.map(explain).collect()
}

/// Whether a tool that declares `declared` may cause `action`.
pub(super) fn is_within(action: Action, declared: Action) -> bool {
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
                let (verdict, base) = (of(policy, *action, &rules, trusted), of_policy(policy, *action));
                let rule = written.get(action).copied();
                prop_assert!(verdict >= rule.unwrap_or(base));
                prop_assert!(trusted || verdict >= base);
                prop_assert!(verdict <= base.max(rule.unwrap_or(Allow)));
                prop_assert!(verdict != Allow || !matches!(action, Action::NewHost | Action::ProtectedSend | Action::NewScript | Action::Consent));
                not_as_written += usize::from(rule.is_some_and(|rule| rule != verdict));
            }
            prop_assert_eq!(ignored_rules(policy, &rules, trusted).len(), not_as_written);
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
