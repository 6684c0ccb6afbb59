//! Gives tools names that every client takes: at most 64 of `A-Za-z0-9_-`.

use std::collections::{HashMap, HashSet};

use echolot_common::short_digest;
use echolot_proto::flow::Offer;

use super::{Capability, CapabilitySource};

const MAX_LENGTH: usize = 64;
const HASH_LENGTH: usize = 6;

/// Gives each capability a name and an id of its own. Where several want one name, each gets a hash, so that no
/// newcomer takes over calls that were meant for another. Only Echolot's own keep theirs.
pub fn assign(capabilities: &mut [Capability]) {
    let mut taken_ids = HashSet::new();
    let mut claims_by_name = HashMap::<_, usize>::new();
    for capability in capabilities.iter_mut() {
        if capability.name.is_empty() {
            capability.name = of_id(&capability.id);
        }
        *claims_by_name.entry(capability.name.clone()).or_default() += 1;
        if !taken_ids.insert(capability.id.clone()) {
            capability.id = format!("{}-{}", capability.id, hash(&capability.source));
        }
    }
    for Capability { name, source, .. } in capabilities {
        let is_own = matches!(source, CapabilitySource::Own(_) | CapabilitySource::Builtin(_));
        if !is_own && (name.len() > MAX_LENGTH || claims_by_name[&*name] > 1) {
            name.truncate(MAX_LENGTH - HASH_LENGTH - 1);
            *name = format!("{name}_{}", hash(source));
        }
    }
}

/// Returns the name that a capability with this id wants.
pub fn of_id(id: &str) -> String {
    id.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

/// Returns the name that a flow wants: the one that it chose, in which dashes stay, or else that of its id.
pub fn tool_of_flow(slug: &str, offer: &Offer) -> String {
    match offer.tool.as_deref().map(str::trim) {
        Some(chosen) if !chosen.is_empty() => chosen.split('-').map(of_id).collect::<Vec<_>>().join("-"),
        _ => of_id(&format!("flow.{slug}")),
    }
}

fn hash(source: &CapabilitySource) -> String {
    let path = match source {
        CapabilitySource::Request(path) | CapabilitySource::Flow(path) => path.clone(),
        CapabilitySource::Plugin { server, tool } => format!("{server}/{tool}"),
        CapabilitySource::Own(_) | CapabilitySource::Builtin(_) => String::new(),
    };
    short_digest(&format!("{} {path}", source.kind()), HASH_LENGTH)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn named(tools: impl Iterator<Item = String>) -> HashMap<String, String> {
        let capability = |tool: String| Capability {
            id: format!("shop.{tool}"),
            name: String::new(),
            source: CapabilitySource::Plugin { server: "shop".into(), tool },
            definition: ().into(),
        };
        let mut all: Vec<_> = tools.map(capability).collect();
        assign(&mut all);
        all.into_iter().map(|capability| (capability.id, capability.name)).collect()
    }

    #[test]
    fn the_hash_never_changes() {
        let names = named(["a-b", "a_b", "c.d"].map(String::from).into_iter());
        assert_eq!([&names["shop.a-b"], &names["shop.c.d"]], ["shop_a_b_ce71eb", "shop_c_d"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn names_are_valid_and_distinct_in_any_order(
            tools in prop::collection::btree_set("(x{58})?[a._/é -]{1,3}", 0..30),
        ) {
            let names = named(tools.iter().cloned());
            prop_assert_eq!(&names, &named(tools.iter().rev().cloned()));
            prop_assert_eq!(names.values().collect::<HashSet<_>>().len(), tools.len());
            for name in names.values() {
                prop_assert!(name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'), "{name}");
            }
        }
    }
}
