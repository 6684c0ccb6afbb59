//! The texts that stand where a secret was: the mask, and a placeholder, which is a mask with an id.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::Span;
use crate::forms::encoded_forms;
use crate::layer::Layer;

/// The text that stands where a secret was.
pub const MASK: &str = "[REDACTED]";

/// What an agent is told beside a result that has a placeholder.
pub const PLACEHOLDER_ADVICE: &str = "Each [REDACTED:ID] hides a credential. Pass it back as it is, in the same field or line, and it becomes its value.";

const PLACEHOLDER_START: &str = "[REDACTED:";
const WORD: &str = "REDACTED";
const ID_LENGTH: usize = 8;

/// A placeholder in a text. Its signs may be escaped as in a URL.
pub struct Placeholder<'a> {
    pub span: Span,
    pub id: &'a str,
}

impl Placeholder<'_> {
    /// The placeholder with this id, as it is shown.
    pub fn text(id: &str) -> String {
        format!("{PLACEHOLDER_START}{id}]")
    }
}

/// Yields the placeholders in `text`, in order.
pub fn placeholders_in(text: &str) -> impl Iterator<Item = Placeholder<'_>> {
    text.match_indices(WORD).filter_map(|(offset, _)| {
        let before = strip_any(&text[..offset], &["[", "%5B", "%5b"], str::strip_suffix)?;
        let from_id = strip_any(&text[offset + WORD.len()..], &[":", "%3A", "%3a"], str::strip_prefix)?;
        let (id, rest) = from_id.split_at_checked(ID_LENGTH)?;
        let after = strip_any(rest, &["]", "%5D", "%5d"], str::strip_prefix)?;
        let is_id = id.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_id.then_some(Placeholder { span: before.len()..text.len() - after.len(), id })
    })
}

fn strip_any<'a>(
    text: &'a str,
    spellings: &[&'static str],
    strip: impl Fn(&'a str, &'static str) -> Option<&'a str>,
) -> Option<&'a str> {
    spellings.iter().find_map(|spelling| strip(text, spelling))
}

/// Puts what `replacement` returns in the place of each placeholder.
pub fn replace_placeholders(text: &str, mut replacement: impl FnMut(&Placeholder) -> String) -> String {
    let mut replaced = String::new();
    let mut written = 0;
    for placeholder in placeholders_in(text) {
        replaced += &text[written..placeholder.span.start];
        replaced += &replacement(&placeholder);
        written = placeholder.span.end;
    }
    replaced + &text[written..]
}

/// Puts `replacement` in the place of each mask and each placeholder.
pub fn replace_masks(text: &str, replacement: &str) -> String {
    replace_placeholders(text, |_| MASK.to_owned()).replace(MASK, replacement)
}

/// Whether the whole of `text` is one mask or one placeholder.
pub fn is_mask(text: &str) -> bool {
    text == MASK || placeholders_in(text).next().is_some_and(|placeholder| placeholder.span.len() == text.len())
}

/// Whether a text holds a mask or a placeholder: plain, escaped, in hex or in Base64.
pub fn holds_mask(text: &str) -> bool {
    static FORMS: LazyLock<AhoCorasick> = LazyLock::new(|| search_for(&[MASK, PLACEHOLDER_START]));
    is_in_any_layer(&FORMS, text)
}

/// Whether a text holds a mask that can never become a value: the plain one, or any that is encoded.
pub fn holds_dead_mask(text: &str) -> bool {
    holds_mask(&replace_placeholders(text, |_| " ".to_owned()))
}

/// Whether a text holds a placeholder that [`placeholders_in`] does not find, since it is encoded or has been changed.
pub(crate) fn holds_encoded_placeholder(text: &str) -> bool {
    static FORMS: LazyLock<AhoCorasick> = LazyLock::new(|| search_for(&[PLACEHOLDER_START]));
    is_in_any_layer(&FORMS, &replace_placeholders(text, |_| " ".to_owned()))
}

fn search_for(texts: &[&str]) -> AhoCorasick {
    let forms = texts.iter().flat_map(|text| encoded_forms(text).into_iter().chain([text.as_bytes().to_vec()]));
    AhoCorasick::new(forms).expect("a few short constants")
}

fn is_in_any_layer(forms: &AhoCorasick, text: &str) -> bool {
    let mut is_found = false;
    Layer::visit_all(text.as_bytes(), |layer| is_found |= forms.is_match(&*layer.text));
    is_found
}
