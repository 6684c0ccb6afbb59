//! Gives an edited text the form that its file had: the encoding, and every untouched line byte for byte.

use std::collections::HashMap;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use toml_edit::DocumentMut;

/// Returns `original` with the edit that turned `unedited` into `edited`.
///
/// Those two are as `toml_edit` prints them, which evens out line ends and the spelling of repeated keys, and gathers
/// dotted keys that lay apart.
pub(super) fn with_edit(original: &str, unedited: &str, edited: &str) -> String {
    let usual_line_end = if original.contains("\r\n") { "\r\n" } else { "\n" };
    let mut text = patch_lines(original, unedited, edited, usual_line_end);
    // Lines are only matched by their look, so the result is checked.
    if meaning(&text) != meaning(edited) {
        text = edited.replace('\n', usual_line_end);
    }
    if !original.is_empty() && !original.ends_with('\n') {
        text.truncate(text.trim_end_matches(['\r', '\n']).len());
    }
    text
}

/// Applies each difference between the lines of `unedited` and `edited` to the matching lines of `original`.
fn patch_lines(original: &str, unedited: &str, edited: &str, usual_line_end: &str) -> String {
    let original_lines: Vec<_> = original.split_inclusive('\n').collect();
    let old_lines: Vec<_> = unedited.lines().collect();
    let new_lines: Vec<_> = edited.lines().collect();
    let origins = original_indices(&original_lines, &old_lines);

    // The first slot has what comes before all lines, and each further one what stands in the place of an original
    // line.
    let mut slots = vec![String::new()];
    slots.extend(original_lines.iter().map(|line| (*line).to_owned()));
    let mut passed = 0;
    for operation in capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines) {
        let (tag, old_range, new_range) = operation.as_tag_tuple();
        let touched = &origins[passed..passed + old_range.len()];
        passed += touched.len();
        if tag == DiffTag::Equal {
            continue;
        }
        for origin in touched {
            slots[origin + 1].clear();
        }
        for (index, line) in new_lines[new_range].iter().enumerate() {
            // A new line replaces the touched one at its position, or else follows the last line that was passed.
            let origin = touched.get(index).or(origins[..passed].last()).copied();
            // A changed line keeps its end too.
            let own_line_end = origin.and_then(|origin| line_end_of(original_lines.get(origin)?));
            let slot = &mut slots[origin.map_or(0, |origin| origin + 1)];
            push_line(slot, line, own_line_end.unwrap_or(usual_line_end));
        }
    }
    slots.concat()
}

/// Finds for each printed line its index among the original ones.
fn original_indices(original_lines: &[&str], printed_lines: &[&str]) -> Vec<usize> {
    let look = |line: &str| line.replace([' ', '\t', '\r', '\n', '"', '\''], "");
    let mut unmatched: HashMap<_, Vec<_>> = HashMap::new();
    for (index, line) in original_lines.iter().enumerate().rev() {
        unmatched.entry(look(line)).or_default().push(index);
    }
    let last_index = original_lines.len().saturating_sub(1);
    let mut indices = Vec::new();
    for (printed_index, line) in printed_lines.iter().enumerate() {
        let matched = unmatched.get_mut(&look(line)).and_then(Vec::pop);
        indices.push(matched.unwrap_or(printed_index.min(last_index)));
    }
    indices
}

fn line_end_of(line: &str) -> Option<&'static str> {
    ["\r\n", "\n"].into_iter().find(|line_end| line.ends_with(line_end))
}

/// Appends a line to `text`, and first ends the line before it if that has no end.
fn push_line(text: &mut String, line: &str, line_end: &str) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push_str(line_end);
    }
    text.push_str(line);
    text.push_str(line_end);
}

/// Reduces a TOML text to a form in which two with the same content are equal.
fn meaning(text: &str) -> Option<String> {
    Some(parse(text)?.to_string().replace([' ', '\t', '\n'], ""))
}

/// Parses TOML with any line ends.
pub(super) fn parse(text: &str) -> Option<DocumentMut> {
    text.replace("\r\n", "\n").parse().ok()
}

/// Encodes `text` as `before` is encoded, with its byte order mark.
pub(super) fn encoded_like(before: &[u8], text: &str) -> Vec<u8> {
    let utf16 = |unit: fn(u16) -> [u8; 2]| [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(unit).collect();
    match before {
        [0xff, 0xfe, ..] => utf16(u16::to_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::to_be_bytes),
        [0xef, 0xbb, 0xbf, ..] => format!("\u{feff}{text}").into(),
        _ => text.into(),
    }
}
