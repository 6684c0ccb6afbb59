//! Drafts a workspace's requests, for going through all of them.

use echolot_request::Draft;
use echolot_workspace::{SavedRequest, Workspace, tool_listing_request};

/// The usable requests with their drafts, and a request for each server that stands for connecting to it.
pub fn drafts_of(workspace: &Workspace, requests: Vec<SavedRequest>) -> Vec<(SavedRequest, Draft)> {
    let listings = workspace.servers().into_iter().map(|server| tool_listing_request(&server.value));
    let with_draft = |saved: SavedRequest| Draft::for_inspection(workspace, &saved).ok().map(|draft| (saved, draft));
    requests.into_iter().chain(listings).filter_map(with_draft).collect()
}
