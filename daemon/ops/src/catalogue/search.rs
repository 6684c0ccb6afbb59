//! Ranks capabilities by the words of a query. A rare word counts more, and so does one in a name.

use std::collections::{BTreeMap, HashMap};

use super::Capability;

const MAX_QUERY_WORDS: usize = 32;
const FILLERS: [&str; 14] = ["a", "an", "and", "by", "for", "from", "in", "is", "it", "of", "on", "the", "to", "with"];

/// The words of a catalogue's capabilities. It knows each capability by its position in the catalogue.
pub struct SearchIndex {
    /// Where each word occurs. The words are sorted, so that those with one prefix lie together.
    words: BTreeMap<String, Vec<WordOccurrence>>,
    /// How many words each capability's id has. Of two equal matches, the shorter id comes first.
    id_lengths: Vec<usize>,
}

/// A word's occurrence in one capability.
struct WordOccurrence {
    position: usize,
    /// The weight of the heaviest field that has the word.
    weight: f32,
}

impl SearchIndex {
    pub fn of(capabilities: &[Capability]) -> Self {
        let mut by_word = HashMap::<_, Vec<WordOccurrence>>::new();
        for (position, capability) in capabilities.iter().enumerate() {
            for (field, weight) in weighted_fields(capability) {
                for word in words(field) {
                    let occurrences = by_word.entry(word).or_default();
                    if occurrences.last().is_none_or(|last| last.position != position) {
                        occurrences.push(WordOccurrence { position, weight });
                    }
                }
            }
        }
        Self {
            words: by_word.into_iter().collect(),
            id_lengths: capabilities.iter().map(|capability| words(&capability.id).count()).collect(),
        }
    }

    /// Returns the positions of the matches, the best first. A query without words gives everything in its own order.
    pub fn search(&self, query: &str) -> Vec<usize> {
        let total = self.id_lengths.len();
        let query: Vec<_> = words(query).take(MAX_QUERY_WORDS).collect();
        if query.is_empty() {
            return (0..total).collect();
        }
        let mut scores = vec![0.0_f32; total];
        for wanted in &query {
            let weights = self.weights_of(wanted);
            let match_count = weights.iter().filter(|weight| **weight > 0.0).count();
            let rarity = (1.0 + total as f32 / match_count.max(1) as f32).ln();
            for (score, weight) in scores.iter_mut().zip(weights) {
                *score += weight * rarity;
            }
        }
        let mut matches: Vec<_> = (0..total).filter(|position| scores[*position] > 0.0).collect();
        matches.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]).then(self.id_lengths[*a].cmp(&self.id_lengths[*b])));
        matches
    }

    /// Returns the weight of one word in each capability. A word that only starts with it counts half.
    fn weights_of(&self, wanted: &str) -> Vec<f32> {
        let mut weights = vec![0.0_f32; self.id_lengths.len()];
        let may_be_prefix = wanted.len() >= 3 && !wanted.starts_with(|c: char| c.is_ascii_digit());
        let with_prefix = self.words.range(wanted.to_owned()..).take_while(|(word, _)| word.starts_with(wanted));
        for (word, occurrences) in with_prefix {
            let is_exact = word == wanted;
            if !is_exact && !may_be_prefix {
                continue;
            }
            let closeness = if is_exact { 1.0 } else { 0.5 };
            for WordOccurrence { position, weight } in occurrences {
                weights[*position] = weights[*position].max(weight * closeness);
            }
        }
        weights
    }
}

/// Returns the searched texts of a capability. The heaviest come first, since only a word's first occurrence counts.
fn weighted_fields(Capability { id, name, definition, .. }: &Capability) -> impl Iterator<Item = (&str, f32)> {
    let title = definition["title"].as_str().unwrap_or_default();
    let description = definition["description"].as_str().unwrap_or_default();
    let parameters = definition["inputSchema"]["properties"].as_object().into_iter().flatten();
    let fields = [(id.as_str(), 4.0), (name.as_str(), 4.0), (title, 3.0), (description, 1.5)];
    fields.into_iter().chain(parameters.map(|(parameter, _)| (parameter.as_str(), 1.0)))
}

/// Splits a text into words in lower case and in the singular, also where it is in `camelCase`.
fn words(text: &str) -> impl Iterator<Item = String> {
    let mut rest = text;
    let all_words = std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let (word, after) = rest.split_at(end_of_first_word(rest));
        rest = after;
        (!word.is_empty()).then(|| word.to_lowercase())
    });
    all_words.filter(|word| !FILLERS.contains(&word.as_str())).map(singular)
}

fn end_of_first_word(text: &str) -> usize {
    for (previous, (offset, current)) in text.chars().zip(text.char_indices().skip(1)) {
        if !current.is_alphanumeric() || (previous.is_lowercase() && current.is_uppercase()) {
            return offset;
        }
    }
    text.len()
}

fn singular(word: String) -> String {
    match word.strip_suffix('s') {
        Some(stem) if stem.len() > 3 && stem.ends_with("ie") => format!("{}y", &stem[..stem.len() - 2]),
        Some(stem) if stem.len() > 2 && !stem.ends_with(['s', 'u']) => stem.to_owned(),
        _ => word,
    }
}
