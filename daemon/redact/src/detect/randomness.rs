//! Tells a text that a machine has drawn from one that people have worded.

use crate::names::pieces_of;

/// A run of letters and digits must be this long to be judged by itself.
const MIN_RUN: usize = 12;
/// A text that is cut into shorter runs must have this many letters and digits in all.
const MIN_SCATTERED: usize = 16;

/// Whether a text is, or has a part that is, random: a key, a digest or a UUID, and no identifier.
pub fn is_random(text: &str) -> bool {
    let mut runs = text.split(|character: char| !character.is_ascii_alphanumeric() && !"+/".contains(character));
    let is_random_run = |run: &str| run.len() >= MIN_RUN && Makeup::of(run).is_random(6);
    !text.contains(' ') && (runs.any(is_random_run) || is_scattered(text))
}

fn is_scattered(text: &str) -> bool {
    let makeup = Makeup::of(text);
    let length = makeup.letters + makeup.digits;
    let has_both_cases = text.contains(char::is_uppercase) && text.contains(char::is_lowercase);
    let has_numbers = makeup.numbers >= 2 && makeup.is_random(3);
    let has_few_words = has_both_cases && makeup.pieces * 3 >= length && makeup.in_words * 5 < length * 2;
    length >= MIN_SCATTERED && makeup.pieces >= 7 && (has_numbers || has_few_words)
}

/// Whether a text has letters, and digits or signs that no identifier has, as a password that a person chose does.
pub(super) fn is_mixed(text: &str) -> bool {
    let is_sign = |byte: u8| byte.is_ascii_punctuation() && !b"-_.".contains(&byte);
    text.contains(char::is_alphabetic) && text.bytes().any(|byte| byte.is_ascii_digit() || is_sign(byte))
}

/// What a text consists of.
#[derive(Default)]
struct Makeup {
    letters: usize,
    digits: usize,
    /// The number of its words and numbers, as camel case has them.
    pieces: usize,
    numbers: usize,
    /// The number of letters in pieces that can be spoken.
    in_words: usize,
    is_hex: bool,
}

impl Makeup {
    fn of(text: &str) -> Self {
        let mut makeup =
            Self { is_hex: text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-'), ..Self::default() };
        for piece in pieces_of(text) {
            makeup.pieces += 1;
            if piece.starts_with(char::is_numeric) {
                makeup.numbers += 1;
                makeup.digits += piece.len();
            } else {
                makeup.letters += piece.len();
                makeup.in_words += if can_be_spoken(piece) { piece.len() } else { 0 };
            }
        }
        makeup
    }

    /// `tenths` is the share of the text that words may make up.
    fn is_random(&self, tenths: usize) -> bool {
        let length = self.letters + self.digits;
        let has_few_words = self.in_words * 10 < length * tenths;
        match (self.letters, self.numbers) {
            (0, _) => false,
            (_, 0) => length >= 20 && self.in_words * 2 < length,
            _ => self.is_hex || (has_few_words && self.pieces >= 3) || (length >= 20 && self.numbers >= 3),
        }
    }
}

/// A word has three letters or more, a vowel, and no five consonants in a row.
fn can_be_spoken(piece: &str) -> bool {
    let is_vowel = |letter: char| "aeiouyAEIOUY".contains(letter);
    piece.len() >= 3 && piece.contains(is_vowel) && piece.split(is_vowel).all(|consonants| consonants.len() < 5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_are_not_random_and_keys_are() {
        let worded = [
            "ed25519_private_key",
            "XMLHttpRequestUpload2",
            "America/Los_Angeles",
            "1234567890123456",
            "utf8_to_utf16",
        ];
        for text in worded {
            assert!(!is_random(text), "{text}");
        }
        for text in
            ["Zk3MadeUp9QxT7", "4f7a9c21d8e35b60", "3f2b8c1e-7a42-4c0b-9d55-0a6e2b8c4f11", "xKqPzWmRtVbNcYhGdLsF"]
        {
            assert!(is_random(text), "{text}");
        }
    }
}
