//! Keeps what an editor of JSON or TOML does not: line endings, a byte order mark, and the spaces around an entry.

use echolot_proto::encoding::without_bom;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Gives an edited text the byte order mark of the original, and each of its lines the ending that it had there.
pub(super) fn with_line_endings_of(original: &str, edited: &str) -> String {
    let content = without_bom(original);
    let mut text = original[..original.len() - content.len()].to_owned();
    let windows_endings = content.matches("\r\n").count();
    if windows_endings == 0 {
        return text + edited;
    }
    let usual_ending = if windows_endings * 2 >= content.matches('\n').count() { "\r\n" } else { "\n" };
    let plain = content.replace("\r\n", "\n");
    let original_lines: Vec<_> = content.split_inclusive('\n').collect();
    let plain_lines: Vec<_> = plain.split_inclusive('\n').collect();
    let edited_lines: Vec<_> = edited.split_inclusive('\n').collect();
    for step in capture_diff_slices(Algorithm::Myers, &plain_lines, &edited_lines) {
        match step.tag() {
            DiffTag::Equal => text += &original_lines[step.old_range()].concat(),
            _ => text += &edited_lines[step.new_range()].concat().replace('\n', usual_ending),
        }
    }
    text
}

/// Turns a text from which edits were taken out again into the text that it was before them.
///
/// The two differ in spaces, commas and the like. A copy of the file would do too, but would hold its credentials.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// The digest of the one text that the splices fit.
    digest: String,
    splices: Vec<Splice>,
}

/// Puts a text in the place of a range of characters.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Splice {
    start: usize,
    end: usize,
    text: String,
}

impl Layout {
    /// Returns `None` if the texts are the same.
    pub fn between(reverted: &str, original: &str) -> Option<Self> {
        if reverted == original {
            return None;
        }
        let from: Vec<_> = reverted.chars().collect();
        let to: Vec<_> = original.chars().collect();
        let mut splices = Vec::new();
        let mut start = 0;
        for step in capture_diff_slices(Algorithm::Myers, &from, &to) {
            let end = start + step.old_range().len();
            if step.tag() != DiffTag::Equal {
                splices.push(Splice { start, end, text: to[step.new_range()].iter().collect() });
            }
            start = end;
        }
        Some(Self { digest: digest_of(reverted), splices })
    }

    /// Returns the original text, or `None` if someone else has changed the file meanwhile.
    pub fn restore(&self, reverted: &str) -> Option<String> {
        if digest_of(reverted) != self.digest {
            return None;
        }
        let characters: Vec<_> = reverted.chars().collect();
        let mut original = String::new();
        let mut position = 0;
        for splice in &self.splices {
            original.extend(characters.get(position..splice.start)?);
            original += &splice.text;
            position = splice.end;
        }
        original.extend(characters.get(position..)?);
        Some(original)
    }
}

fn digest_of(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
