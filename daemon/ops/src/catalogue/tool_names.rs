//! Gives tools names that every client takes: of `A-Za-z0-9_-`, and short enough for Cursor.

use std::collections::{HashMap, HashSet};

use echolot_client_configs::MAX_NAMES_IN_CURSOR;
use echolot_common::short_digest;
use echolot_proto::flow::Offer;
use echolot_workspace::names::slug;

use super::{Capability, CapabilitySource};

/// The longest name that model providers take. Only a name that a person has chosen gets that long.
const MAX_CHOSEN_LENGTH: usize = 64;
const MAX_DEFAULT_SERVER_NAME: usize = 20;
const HASH_LENGTH: usize = 6;
/// The words that a name loses before it loses any other of its own.
const FILLERS: [&str; 13] = ["a", "an", "and", "api", "by", "for", "from", "in", "of", "on", "the", "to", "with"];

/// The name under which `setup` gives a client the server of a workspace.
pub fn default_server_name(workspace_name: &str) -> String {
    let mut name = format!("echolot-{}", slug(workspace_name));
    name.truncate(MAX_DEFAULT_SERVER_NAME);
    name.trim_end_matches('-').to_owned()
}

/// The longest name of a tool that fits beside that of its workspace's server.
pub fn max_length_in(workspace_name: &str) -> usize {
    MAX_NAMES_IN_CURSOR - default_server_name(workspace_name).len()
}

/// Gives each capability a name and an id of its own. Where several want one name, each gets a hash, so that no
/// newcomer takes over calls that were meant for another. Only Echolot's own keep theirs.
pub fn assign(capabilities: &mut [Capability], max_length: usize) {
    let mut taken_ids = HashSet::new();
    let mut claims_by_name = HashMap::<_, usize>::new();
    let mut limits = Vec::new();
    for capability in capabilities.iter_mut() {
        let is_chosen = !capability.name.is_empty() && capability.name != of_id(&capability.id);
        limits.push(if is_chosen { MAX_CHOSEN_LENGTH } else { max_length });
        if !is_chosen {
            capability.name = wanted_name(capability, max_length);
        }
        *claims_by_name.entry(capability.name.clone()).or_default() += 1;
        if !taken_ids.insert(capability.id.clone()) {
            capability.id = format!("{}-{}", capability.id, hash(&capability.source));
        }
    }
    for (Capability { name, source, .. }, limit) in capabilities.iter_mut().zip(limits) {
        let is_own = matches!(source, CapabilitySource::Own(_) | CapabilitySource::Builtin(_));
        if !is_own && (name.len() > limit || claims_by_name[&*name] > 1) {
            *name = format!("{}_{}", without_middle(name, limit - HASH_LENGTH - 1), hash(source));
        }
    }
}

/// The longest form of a capability's name that fits. Its folders give way before its own words do. If no form fits,
/// this is the shortest.
fn wanted_name(capability: &Capability, max_length: usize) -> String {
    let whole = of_id(&capability.id);
    let (folders, own): (Vec<_>, _) = match &capability.source {
        _ if whole.len() <= max_length => return whole,
        CapabilitySource::Request(path) => match path.rsplit_once('/') {
            Some((folders, own)) => (folders.split('/').map(of_id).collect(), of_id(own)),
            None => (Vec::new(), whole),
        },
        CapabilitySource::Plugin { server, tool } => (vec![of_id(server)], of_id(tool)),
        CapabilitySource::Flow(slug) => (Vec::new(), of_id(slug)),
        CapabilitySource::Own(_) | CapabilitySource::Builtin(_) => return whole,
    };
    let first_word = |folder: &String| folder.split('_').next().unwrap_or_default().to_owned();
    let outermost = folders.first().map(first_word).unwrap_or_default();
    // An operation's id often starts with its tag, which is its folder too.
    let is_repeated = |folder: &&String| own.starts_with(&format!("{folder}_"));
    let innermost =
        folders.iter().skip(1).next_back().filter(|folder| !is_repeated(folder)).cloned().unwrap_or_default();
    let telling_words: Vec<_> = own.split('_').filter(|word| !word.is_empty() && !FILLERS.contains(word)).collect();
    let telling = telling_words.join("_");

    let forms = [[&*outermost, &innermost, &own], ["", &innermost, &own], [&outermost, "", &own], ["", "", &own]];
    let names = forms.map(|parts| parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_"));
    let name = names.into_iter().find(|name| name.len() <= max_length).unwrap_or(telling);
    // Gemini wants a name to start with a letter or `_`.
    if name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') { name } else { format!("_{name}") }
}

/// Cuts a name to `length` by leaving out words in its middle, since its start says what it does and its end to what.
fn without_middle(name: &str, length: usize) -> String {
    let mut words: Vec<_> = name.split('_').collect();
    while words.len() > 2 && words.join("_").len() > length {
        words.remove(words.len() / 2);
    }
    let mut cut = words.join("_");
    cut.truncate(length);
    cut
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
        assign(&mut all, 46);
        all.into_iter().map(|capability| (capability.id, capability.name)).collect()
    }

    #[test]
    fn the_hash_never_changes() {
        let names = named(["a-b", "a_b", "c.d"].map(String::from).into_iter());
        assert_eq!([&names["shop.a-b"], &names["shop.c.d"]], ["shop_a_b_ce71eb", "shop_c_d"]);
    }

    #[test]
    fn a_name_gives_up_its_folders_before_its_own_words() {
        for (path, expected) in [
            ("forge-api/issue/issue-list", "forge_api_issue_issue_list"),
            ("forge-api/issue/issue-create-comment-attachment", "forge_issue_create_comment_attachment"),
            ("forge-api/branches/create-protection-of-branch", "branches_create_protection_of_branch"),
            ("forge-api/branches/create-the-protection-of-one-branch", "create_the_protection_of_one_branch"),
            ("forge/branches/list-the-protections-of-a-branch-in-a-project", "list_protections_branch_project"),
            ("forge/list-selected-projects-enabled-nightly-builds-team", "list_selected_builds_team_"),
        ] {
            let source = CapabilitySource::Request(path.into());
            let mut all =
                [Capability { id: path.replace('/', "."), name: String::new(), source, definition: ().into() }];
            assign(&mut all, 39);
            let name = &all[0].name;
            assert!(name == expected || name[..name.len() - HASH_LENGTH] == *expected, "{name}");
        }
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
                prop_assert!(name.len() <= 46 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'), "{name}");
            }
        }
    }
}
