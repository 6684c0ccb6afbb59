//! Says which secrets are too short to be searched for anywhere, and what delimits the value that such a secret is in.

use crate::Span;

/// The bytes that a value can follow, in JSON, a form, XML or a URL.
pub(crate) const VALUE_OPENERS: &[u8] = b"\"'=>/\n";
/// The bytes that can follow a value.
pub(crate) const VALUE_CLOSERS: &[u8] = b"\"'&;<#?/\\,]}\r\n";

const MAX_SHORT_CHARACTERS: usize = 7;

/// Whether a secret is so short that it matches whole values only. Otherwise `1234` would be masked in every longer
/// number.
pub fn is_short(secret: &str) -> bool {
    secret.chars().nth(MAX_SHORT_CHARACTERS).is_none()
}

/// Returns the whole value around `span`. When a short secret is sent inside a longer value, that value is a secret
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
