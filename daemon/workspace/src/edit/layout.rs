//! Gives an edited text the form that its file had: the encoding, and every untouched line byte for byte.

use similar::{Algorithm, DiffTag, capture_diff_slices};
use toml_edit::DocumentMut;

/// `original` with the edit that turned `unedited` into `edited`. Those two are as `toml_edit` prints them, which
/// evens out line ends and the spaces in repeated keys.
pub(super) fn with_edit(original: &str, unedited: &str, edited: &str) -> String {
    let line_end = if original.contains("\r\n") { "\r\n" } else { "\n" };
    let as_saved: Vec<_> = original.split_inclusive('\n').collect();
    let (old, new): (Vec<_>, Vec<_>) = (unedited.lines().collect(), edited.lines().collect());
    let mut text = String::new();
    for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, old_range, new_range) = operation.as_tag_tuple();
        let untouched = as_saved.get(old_range).filter(|_| tag == DiffTag::Equal);
        for line in untouched.unwrap_or(&new[new_range]) {
            text.push_str(line);
            text.push_str(if line.ends_with('\n') { "" } else { line_end });
        }
    }
    // It also gathers dotted keys that lay apart, and then lines cannot be matched by their number.
    let meaning = |text: &str| Some(parse(text)?.to_string().replace([' ', '\t', '\n'], ""));
    if meaning(&text) != meaning(edited) {
        text = edited.replace('\n', line_end);
    }
    if !original.is_empty() && !original.ends_with('\n') {
        text.truncate(text.trim_end_matches(['\r', '\n']).len());
    }
    text
}

pub(super) fn parse(text: &str) -> Option<DocumentMut> {
    text.replace("\r\n", "\n").parse().ok()
}

/// `text` in the encoding of `before`, with its byte order mark.
pub(super) fn encoded_like(before: &[u8], text: &str) -> Vec<u8> {
    let utf16 = |unit: fn(u16) -> [u8; 2]| [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(unit).collect();
    match before {
        [0xff, 0xfe, ..] => utf16(u16::to_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::to_be_bytes),
        [0xef, 0xbb, 0xbf, ..] => format!("\u{feff}{text}").into(),
        _ => text.into(),
    }
}
