//! Text from servers, agents and files, made safe to show.

use std::fmt::Write;

/// Spells out every character that could move the cursor, recolour, hide or reorder text. Keeps line feeds and tabs.
pub fn visible(text: &str) -> String {
    spell_out(&text.replace("\r\n", "\n"), |c| matches!(c, '\n' | '\t'))
}

/// Like [`visible`], for text that must stay on one line.
pub fn visible_line(text: &str) -> String {
    spell_out(text, |_| false)
}

/// Replaces each control or invisible character by its escape, except those that `keep` accepts.
fn spell_out(text: &str, keep: impl Fn(char) -> bool) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if (c.is_control() || is_invisible(c)) && !keep(c) {
            let _ = write!(shown, "{}", c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Whether a character takes no space or changes the direction of text. The joiners U+200C and U+200D do not count:
/// emoji and several scripts need them.
pub fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
}

/// Cuts a text to at most `limit` characters, the last being `…` when some were left out.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    let mut start: String = text.chars().take(limit.saturating_sub(1)).collect();
    start.push('…');
    start
}

/// Quotes a word, if a shell would need that.
pub fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-,=:+@".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// A number with its noun, such as `1 request` or `2 requests`.
pub fn count(number: usize, noun: &str) -> String {
    if number == 1 {
        return format!("1 {noun}");
    }
    let ending = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// A size in decimal units, such as `512 B` or `1.5 MB`.
pub fn bytes(size: u64) -> String {
    match size {
        0..1_000 => format!("{size} B"),
        1_000..999_950 => format!("{:.1} kB", size as f64 / 1e3),
        999_950..999_950_000 => format!("{:.1} MB", size as f64 / 1e6),
        _ => format!("{:.1} GB", size as f64 / 1e9),
    }
}

/// The JSON path of `key` within the object at `path`: `$.plain` or `$["not plain"]`.
pub fn child_path(path: &str, key: &str) -> String {
    let is_plain = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '$'));
    if is_plain { format!("{path}.{key}") } else { format!("{path}[{}]", serde_json::Value::from(key)) }
}

/// A template that gives `text` as it is, even if that looks like a `{{variable}}`.
pub fn literal_template(text: &str) -> String {
    if text.contains("{{") || text.ends_with('{') { text.replace('{', "{{'{'}}") } else { text.to_owned() }
}
