//! Reaches every saved request as a capability, also those that are not listed as tools.

use std::sync::Arc;

use echolot_common::blocking;
use echolot_pipeline::mask_definitions;
use echolot_proto::Result;
use echolot_proto::policy::Toolset;
use echolot_workspace::SavedRequest;

use super::live::catalogue;
use super::request::{description_of, is_callable, request_capability};
use crate::agent::Agent;
use crate::catalogue::{Capability, CapabilitySource, Catalogue, Directory, DirectoryEntry};
use crate::requests::lookup::{id_of, request_by_path_or_id};
use crate::search::SearchedText;
use crate::signature::SignatureReader;

/// The characters of a request's name and docs in its entry, which leaves room for its method and address.
const MAX_ABOUT: usize = 110;

/// Returns the directory of the agent's capabilities. It is read on first use after each change.
pub fn directory(agent: &Agent) -> Arc<Directory> {
    let catalogue = catalogue(agent);
    blocking(|| catalogue.directory.get_or_init(|| Arc::new(read_directory(agent, &catalogue))).clone())
}

fn read_directory(agent: &Agent, catalogue: &Catalogue) -> Directory {
    let others =
        catalogue.offered(Toolset::ALL).filter(|listed| !matches!(listed.source, CapabilitySource::Request(_)));
    let others = others.map(|Capability { id, source, definition, .. }| {
        let description = definition["description"].as_str().unwrap_or_default().to_owned();
        (DirectoryEntry { id: id.clone(), source: source.clone(), description }, SearchedText::of_tool(id, definition))
    });

    let workspace = agent.workspace_now();
    let redactor = agent.redactor();
    let mut reader = SignatureReader::new(&workspace, &agent.session.open.facts.specs);
    let requests = workspace.shown_tree().requests.into_iter().filter(is_callable).map(|saved| {
        let text = SearchedText::of_request(&saved, &mut reader, &redactor);
        let mut request = saved.request.value.clone();
        // A cut could leave half a secret, which nothing would find afterwards.
        request.name = redactor.text(&request.name);
        request.docs = Some(text.description.clone());
        let description = redactor.text(&description_of(&request, MAX_ABOUT));
        (
            DirectoryEntry {
                id: free_id(&saved, catalogue),
                source: CapabilitySource::Request(saved.path),
                description,
            },
            text,
        )
    });
    Directory::of(others.chain(requests))
}

/// A request's id, or its path if that id leads to another capability.
fn free_id(saved: &SavedRequest, catalogue: &Catalogue) -> String {
    let id = id_of(&saved.path);
    let is_other =
        |listed: &Capability| !matches!(&listed.source, CapabilitySource::Request(path) if *path == saved.path);
    if catalogue.get(&id, Toolset::ALL).is_some_and(is_other) { format!("/{}", saved.path) } else { id }
}

/// Returns the path of the saved request with this id or path.
pub fn find_saved_request(agent: &Agent, wanted: &str) -> Result<String> {
    Ok(blocking(|| request_by_path_or_id(&agent.workspace_now(), wanted))?.path)
}

/// Describes the saved request at `path` as it is now. It has no name as a tool.
pub fn saved_request_capability(agent: &Agent, path: &str) -> Result<Capability> {
    let workspace = agent.workspace_now();
    let saved = workspace.request(path)?;
    saved.usable()?;
    let mut reader = SignatureReader::new(&workspace, &agent.session.open.facts.specs);
    let mut capability = blocking(|| request_capability(&saved, &mut reader));
    mask_definitions([&mut capability.definition], &agent.redactor());
    Ok(capability)
}
