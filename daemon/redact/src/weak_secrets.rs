//! Says which secrets are too short or too common to be searched for anywhere, and what delimits the value that such a
//! secret is in.

use crate::Span;

/// The bytes that a value can follow, in JSON, a form, XML or a URL.
pub(crate) const VALUE_OPENERS: &[u8] = b"\"'=>/\n";
/// The bytes that can follow a value.
pub(crate) const VALUE_CLOSERS: &[u8] = b"\"'&;<#?/\\,]}\r\n";

const MAX_SHORT_CHARACTERS: usize = 7;
const MAX_COMMON_WORD: usize = 12;
const MAX_DISTINCTIVE_LENGTH: usize = 8 << 10;

/// Whether a secret is so short that it matches whole values only. Otherwise `1234` would be masked in every longer
/// number.
pub fn is_short(secret: &str) -> bool {
    secret.chars().nth(MAX_SHORT_CHARACTERS).is_none()
}

/// Whether a secret is not masked inside of a longer word: it is short, or a word itself.
pub fn is_weak(secret: &str) -> bool {
    is_short(secret) || is_common_word(secret)
}

/// Whether a value that was only found can be masked wherever it appears. A common word or a small number would give
/// itself away by that.
pub(crate) fn is_distinctive(value: &str) -> bool {
    let is_small_number = value.len() < 6 && value.bytes().all(|byte| byte.is_ascii_digit());
    (4..=MAX_DISTINCTIVE_LENGTH).contains(&value.len()) && !is_common_word(value) && !is_small_number
}

/// Whether a text reads like one word of a language, such as `postgres`.
pub(crate) fn is_common_word(text: &str) -> bool {
    let Some((first, rest)) = text.as_bytes().split_first() else { return false };
    let vowels = text.bytes().filter(|letter| b"aeiouyAEIOUY".contains(letter)).count();
    let is_letters = first.is_ascii_alphabetic() && rest.iter().all(u8::is_ascii_lowercase);
    is_letters && text.len() <= MAX_COMMON_WORD && vowels * 5 >= text.len()
}

/// Returns the whole value around `span`. When a weak secret is sent inside a longer value, that value is a secret
/// too.
pub fn enclosing_value(text: &str, span: Span) -> &str {
    let opener = text[..span.start].rfind(|character| is_among(VALUE_OPENERS, character));
    let closer = text[span.end..].find(|character| is_among(VALUE_CLOSERS, character));
    let start = opener.map_or(0, |offset| offset + 1);
    let end = closer.map_or(text.len(), |offset| span.end + offset);
    &text[start..end]
}

fn is_among(bytes: &[u8], character: char) -> bool {
    u8::try_from(character).is_ok_and(|byte| bytes.contains(&byte))
}
