//! The `mask` and `unmask` that apply to a request, and the place that a `mask` is meant for.
//!
//! A place is the end of a URL's path, such as `/users/*`, or an MCP server with an optional tool, such as
//! `mcp:files/read`. A `mask` holds at its place whichever request goes there, so that a bare URL does not get past it.

use echolot_proto::{Code, Error, Result};
use echolot_query::JsonPath;
use echolot_workspace::model::{Folder, MaskingPaths, Server};
use percent_encoding::percent_decode_str;

use crate::draft::Draft;
use crate::prepared::PreparedRequest;
use crate::url_pattern::UrlPattern;

const SERVER_PREFIX: &str = "mcp:";

/// One path of a `mask` or an `unmask`.
pub struct MaskingPath<'a> {
    pub path: &'a str,
    /// The file that it is written in.
    pub file: String,
    /// Whether that is a server's file, so that the path is for all of its calls.
    pub is_of_server: bool,
}

impl MaskingPath<'_> {
    pub fn parse(&self) -> Result<JsonPath> {
        let in_file = |error: Error| Error {
            code: Code::InvalidFile,
            message: format!("{}: {}", self.file, error.message),
            ..error
        };
        JsonPath::parse(self.path).map_err(in_file)
    }
}

/// The paths under `mask` in the request, its folders and its server.
pub fn mask_paths(draft: &Draft) -> Vec<MaskingPath<'_>> {
    masking_paths(draft, |paths| &paths.mask)
}

/// The same for `unmask`, whether or not a person has accepted them.
pub fn unmask_paths(draft: &Draft) -> Vec<MaskingPath<'_>> {
    masking_paths(draft, |paths| &paths.unmask)
}

fn masking_paths(draft: &Draft, list_of: fn(&MaskingPaths) -> &[String]) -> Vec<MaskingPath<'_>> {
    let mut found = Vec::new();
    for path in list_of(&draft.request.masking) {
        found.push(MaskingPath { path, file: draft.source().to_owned(), is_of_server: false });
    }
    for folder in draft.folders.iter().map(|parsed| &parsed.value) {
        for path in list_of(&folder.masking) {
            let file = format!("{}/{}", folder.directory, Folder::FILE);
            found.push(MaskingPath { path, file, is_of_server: false });
        }
    }
    if let Some(mcp) = draft.mcp() {
        for path in list_of(&mcp.server.masking) {
            found.push(MaskingPath { path, file: Server::file_of(&mcp.server.slug), is_of_server: true });
        }
    }
    found
}

/// The place that one of a draft's masks is meant for. A URL whose path is all variables has none.
pub fn masked_place_of(draft: &Draft, mask: &MaskingPath) -> Option<String> {
    match draft.mcp() {
        Some(mcp) if mask.is_of_server => Some(format!("{SERVER_PREFIX}{}", mcp.server.slug)),
        Some(mcp) => Some(format!("{SERVER_PREFIX}{}/{}", mcp.server.slug, mcp.subject.name())),
        None => Some(UrlPattern::of(draft).with_stars()).filter(|place| place.contains(|sign| !"/*".contains(sign))),
    }
}

/// Whether a request goes to a place that [`masked_place_of`] has named.
pub fn is_masked_place(place: &str, request: &PreparedRequest) -> bool {
    match (place.strip_prefix(SERVER_PREFIX), request.mcp()) {
        (Some(place), Some(mcp)) => {
            place == mcp.server || place == format!("{}/{}", mcp.server, mcp.call.subject.name())
        }
        (None, None) => path_ends_in(request.outgoing.url.path(), place),
        _ => false,
    }
}

fn path_ends_in(path: &str, place: &str) -> bool {
    let steps_backwards = |path: &str| -> Vec<_> {
        let steps = path.rsplit('/').filter(|step| !step.is_empty());
        steps.map(|step| percent_decode_str(step).decode_utf8_lossy().to_lowercase()).collect()
    };
    let actual = steps_backwards(path);
    let wanted = steps_backwards(place);
    wanted.len() <= actual.len() && wanted.iter().zip(&actual).all(|(wanted, actual)| wanted == "*" || wanted == actual)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_the_end_of_a_path_with_any_value_for_a_variable() {
        for (path, fits) in
            [("/v1/users/7/pin", true), ("/Users/7/%70in/", true), ("/users/7", false), ("/users/7/pin/x", false)]
        {
            assert_eq!(path_ends_in(path, "/users/*/pin"), fits, "{path}");
        }
    }
}
