//! Everything that an agent can call, in brief and ready for a search.

use echolot_proto::policy::Toolset;
use echolot_proto::text::shorten;

use super::CapabilitySource;
use crate::search::{SearchIndex, SearchedText};

const MAX_DESCRIPTION: usize = 200;

/// The capabilities of a catalogue, and the saved requests that are not listed as tools.
pub struct Directory {
    entries: Vec<DirectoryEntry>,
    index: SearchIndex,
}

/// Enough of a capability to choose it by.
pub struct DirectoryEntry {
    pub id: String,
    pub source: CapabilitySource,
    pub description: String,
}

impl Directory {
    pub(crate) fn of(capabilities: impl Iterator<Item = (DirectoryEntry, SearchedText)>) -> Self {
        let mut entries = Vec::new();
        let index = SearchIndex::of(capabilities.map(|(entry, text)| {
            entries.push(DirectoryEntry { description: shorten(&entry.description, MAX_DESCRIPTION), ..entry });
            text
        }));
        Self { entries, index }
    }

    /// Lists the capabilities that an agent with these toolsets gets.
    pub fn offered<'a>(&'a self, toolsets: &'a [Toolset]) -> impl Iterator<Item = &'a DirectoryEntry> {
        self.entries.iter().filter(|entry| entry.source.is_offered_with(toolsets))
    }

    /// Returns the capabilities that match a query, the best first. The meta tools are always at hand, and are left
    /// out.
    pub fn search(&self, query: &str, toolsets: &[Toolset]) -> Vec<&DirectoryEntry> {
        let matches = self.index.search(query).into_iter().map(|position| &self.entries[position]);
        matches
            .filter(|entry| entry.source != CapabilitySource::Own(None))
            .filter(|entry| entry.source.is_offered_with(toolsets))
            .collect()
    }
}
