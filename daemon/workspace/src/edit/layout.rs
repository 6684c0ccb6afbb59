//! Gives an edited text the form that its file had: the encoding, and every untouched line byte for byte.

use std::collections::HashMap;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use toml_edit::DocumentMut;

/// `original` with the edit that turned `unedited` into `edited`. Those two are as `toml_edit` prints them, which
/// evens out line ends and the spelling of repeated keys, and gathers dotted keys that lay apart.
pub(super) fn with_edit(original: &str, unedited: &str, edited: &str) -> String {
    let line_end = if original.contains("\r\n") { "\r\n" } else { "\n" };
    let as_saved: Vec<_> = original.split_inclusive('\n').collect();
    let (old, new): (Vec<_>, Vec<_>) = (unedited.lines().collect(), edited.lines().collect());
    let places = places_in(&as_saved, &old);
    // What stands in the place of each saved line, after what comes before them all.
    let mut slots: Vec<_> = [""].iter().chain(&as_saved).map(|line| (*line).to_owned()).collect();
    let mut passed = 0;
    for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, old_range, new_range) = operation.as_tag_tuple();
        let touched = &places[passed..passed + old_range.len()];
        passed += touched.len();
        if tag == DiffTag::Equal {
            continue;
        }
        touched.iter().for_each(|place| slots[place + 1].clear());
        for (number, line) in new[new_range].iter().enumerate() {
            let place = touched.get(number).or(places[..passed].last());
            // A changed line keeps its end too.
            let neighbour = place.and_then(|place| as_saved.get(*place)).filter(|it| it.ends_with('\n'));
            let line_end = neighbour.map_or(line_end, |it| if it.ends_with("\r\n") { "\r\n" } else { "\n" });
            let slot = &mut slots[place.map_or(0, |place| place + 1)];
            if !slot.is_empty() && !slot.ends_with('\n') {
                slot.push_str(line_end);
            }
            slot.extend([line, line_end]);
        }
    }
    let mut text = slots.concat();
    // Lines are only matched by their look, so the result is checked.
    let meaning = |text: &str| Some(parse(text)?.to_string().replace([' ', '\t', '\n'], ""));
    if meaning(&text) != meaning(edited) {
        text = edited.replace('\n', line_end);
    }
    if !original.is_empty() && !original.ends_with('\n') {
        text.truncate(text.trim_end_matches(['\r', '\n']).len());
    }
    text
}

/// For each printed line, its number among the saved ones.
fn places_in(as_saved: &[&str], printed: &[&str]) -> Vec<usize> {
    let look = |line: &str| line.replace([' ', '\t', '\r', '\n', '"', '\''], "");
    let mut unmatched: HashMap<_, Vec<_>> = HashMap::new();
    for (number, line) in as_saved.iter().enumerate().rev() {
        unmatched.entry(look(line)).or_default().push(number);
    }
    let last = as_saved.len().saturating_sub(1);
    let place =
        |(number, line): (usize, &&str)| unmatched.get_mut(&look(line)).and_then(Vec::pop).unwrap_or(number.min(last));
    printed.iter().enumerate().map(place).collect()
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
