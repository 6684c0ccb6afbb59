//! Splits texts into terms, and knows the everyday words of APIs.

use std::collections::HashMap;

use rust_stemmers::{Algorithm, Stemmer};

/// The words that say nothing about what is sought.
const FILLERS: &str = "a about am an and any are as at be been but by can could did do does for from give had has have \
    he help her his how i if in into is it its like me need of on or our please s she should so some t tell than that \
    the their them then there these they this those to us want was we were what when where which who will with would \
    you your";

/// Short forms, each with the word that it counts as.
const SHORT_FORMS: [(&str, &str); 9] = [
    ("repo", "repository"),
    ("repos", "repository"),
    ("org", "organization"),
    ("orgs", "organization"),
    ("organisation", "organization"),
    ("webhook", "hook"),
    ("webhooks", "hook"),
    ("config", "configuration"),
    ("docs", "document"),
];

/// Words of which APIs use one for another.
pub const SYNONYMS: [&str; 7] = [
    "get show read fetch view retrieve display",
    "list browse enumerate",
    "search find query lookup",
    "create add new make insert",
    "update edit change modify set",
    "delete remove erase destroy drop",
    "upload attach attachment",
];

/// Verbs for which most APIs have no operation of their own, since they change one field of an item.
pub const KINDS_OF_UPDATE: &str = "close reopen assign rename archive enable disable";

/// Each method, with the verbs by which people ask for it.
pub const VERBS_OF_METHODS: [(&str, &str); 5] = [
    ("GET", "get list show read fetch view find retrieve see display browse download search"),
    ("POST", "post create add new make upload submit insert open attach publish comment"),
    ("PUT", "put update set replace edit change modify add upload rename close reopen assign archive enable disable"),
    ("PATCH", "patch update edit change modify set rename close reopen assign archive enable disable"),
    ("DELETE", "delete remove drop erase destroy"),
];

/// Turns texts into terms, and stems each word only once.
pub struct TermReader {
    stemmer: Stemmer,
    /// The term of each word so far. A filler has none.
    known: HashMap<String, Option<String>>,
}

impl TermReader {
    pub fn new() -> Self {
        let known = FILLERS.split(' ').map(|filler| (filler.to_owned(), None)).collect();
        Self { stemmer: Stemmer::create(Algorithm::English), known }
    }

    /// The stems of a text's words, without fillers.
    pub fn terms(&mut self, text: &str) -> Vec<String> {
        let mut terms = Vec::new();
        for word in words(text) {
            let term = self.known.entry(word.to_lowercase()).or_insert_with_key(|word| {
                let long_form = SHORT_FORMS.iter().find(|(short, _)| short == word).map(|(_, long)| *long);
                Some(self.stemmer.stem(long_form.unwrap_or(word)).into_owned())
            });
            terms.extend(term.clone());
        }
        terms
    }
}

/// Splits a text into words, also where it is in `camelCase` or has `HTTPServer`. Scripts without spaces give a word
/// for each character.
fn words(text: &str) -> Vec<&str> {
    let is_unspaced = |c: char| matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}');
    let mut words = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let characters: Vec<_> = run.char_indices().collect();
        let mut start = 0;
        for (index, pair) in characters.windows(2).enumerate() {
            let [(_, previous), (offset, current)] = *pair else { continue };
            // The `s` of `URLs` starts no word.
            let rest = &characters[index + 2..];
            let leads_word = rest.len() > 1 && rest[0].1.is_lowercase();
            let is_new_word = current.is_uppercase() && (previous.is_lowercase() || leads_word);
            if is_new_word || is_unspaced(previous) || is_unspaced(current) {
                words.push(&run[start..offset]);
                start = offset;
            }
        }
        words.push(&run[start..]);
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_split_stemmed_and_spelled_out() {
        let terms = TermReader::new().terms("listHTTPServers of the closed_repos, URLs 订单");
        assert_eq!(terms, ["list", "http", "server", "close", "repositori", "url", "订", "单"]);
    }
}
