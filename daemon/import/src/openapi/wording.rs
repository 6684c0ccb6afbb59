//! Turns a spec's names and descriptions into those of a workspace.

use echolot_proto::text::shorten;

const MAX_DOCS: usize = 10_000;
/// The most characters in the name of a request, a folder or a tag.
pub(super) const MAX_NAME: usize = 200;

/// A description as the `docs` of a request or a folder.
pub(super) fn docs_text(description: &str) -> String {
    shorten(description, MAX_DOCS)
}

/// A name with a space wherever camel case starts a word, so that `listPets` gets the slug `list-pets`.
pub(super) fn split_camel_case(name: &str) -> String {
    let letters: Vec<_> = name.chars().take(MAX_NAME).collect();
    let mut words = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        if index > 0 && starts_word(letters[index - 1], letter, letters.get(index + 1).copied()) {
            words.push(' ');
        }
        words.push(letter);
    }
    words
}

fn starts_word(before: char, letter: char, after: Option<char>) -> bool {
    // `HTTPServer` has two words, and `URLs` has one.
    let follows_acronym = before.is_alphanumeric() && after.is_some_and(|after| after.is_lowercase() && after != 's');
    letter.is_uppercase() && (before.is_lowercase() || follows_acronym)
}
