//! Maps an enum's variants to the words that stand for them in a file.

/// An enum whose variants are words in a file.
pub trait Word: Copy + PartialEq + 'static {
    /// Each word with its variant.
    const WORDS: &[(&str, Self)];

    /// Returns the variant's word, or an empty text for a variant that no file can name.
    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(_, variant)| *variant == self).map_or("", |(word, _)| word)
    }

    fn from_word(word: &str) -> Option<Self> {
        Self::WORDS.iter().find(|(known, _)| *known == word).map(|(_, variant)| *variant)
    }
}
