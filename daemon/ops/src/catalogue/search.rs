//! Ranks capabilities by the words of a query. A rare word counts more, and so does one in a name.

use std::collections::{BTreeMap, HashMap};

use super::Capability;

const MAX_QUERY_WORDS: usize = 32;
const FILLERS: [&str; 14] = ["a", "an", "and", "by", "for", "from", "in", "is", "it", "of", "on", "the", "to", "with"];

pub struct Index {
    /// For each word, the capabilities that have it, with its weight there.
    words: BTreeMap<String, Vec<(usize, f32)>>,
    /// How many words each id has.
    lengths: Vec<usize>,
}

impl Index {
    pub fn of(capabilities: &[Capability]) -> Self {
        let mut all = HashMap::<_, Vec<(usize, f32)>>::new();
        for (place, Capability { id, name, definition, .. }) in capabilities.iter().enumerate() {
            let text = |key| definition[key].as_str().unwrap_or_default();
            let parameters = definition["inputSchema"]["properties"].as_object().into_iter().flatten();
            // The heaviest first, since only a word's first place counts.
            let fields = [(id.as_str(), 4.0), (name, 4.0), (text("title"), 3.0), (text("description"), 1.5)];
            for (field, weight) in fields.into_iter().chain(parameters.map(|(name, _)| (name.as_str(), 1.0))) {
                for word in words(field) {
                    let having = all.entry(word).or_default();
                    having.extend(having.last().is_none_or(|(last, _)| *last != place).then_some((place, weight)));
                }
            }
        }
        Self {
            words: all.into_iter().collect(),
            lengths: capabilities.iter().map(|it| words(&it.id).count()).collect(),
        }
    }

    /// Without words, everything in its own order.
    pub fn search(&self, query: &str) -> Vec<usize> {
        let (total, query) = (self.lengths.len(), words(query).take(MAX_QUERY_WORDS).collect::<Vec<_>>());
        if query.is_empty() {
            return (0..total).collect();
        }
        let mut scores = vec![0.0_f32; total];
        for wanted in &query {
            let mut best = vec![0.0_f32; total];
            let may_be_start = wanted.len() >= 3 && !wanted.starts_with(|c: char| c.is_ascii_digit());
            let matching = self.words.range(wanted.clone()..).take_while(|(word, _)| word.starts_with(wanted));
            for (word, having) in matching.filter(|(word, _)| may_be_start || *word == wanted) {
                let closeness = if word == wanted { 1.0 } else { 0.5 };
                having.iter().for_each(|(place, weight)| best[*place] = best[*place].max(weight * closeness));
            }
            let rarity = (1.0 + total as f32 / best.iter().filter(|weight| **weight > 0.0).count().max(1) as f32).ln();
            scores.iter_mut().zip(best).for_each(|(score, weight)| *score += weight * rarity);
        }
        let mut found: Vec<_> = (0..total).filter(|place| scores[*place] > 0.0).collect();
        found.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]).then(self.lengths[*a].cmp(&self.lengths[*b])));
        found
    }
}

/// In lower case and in the singular, also from `camelCase`.
fn words(text: &str) -> impl Iterator<Item = String> {
    let mut rest = text;
    let parts = std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let mut pairs = rest.chars().zip(rest.char_indices().skip(1));
        let end = pairs.find(|(last, (_, c))| !c.is_alphanumeric() || (last.is_lowercase() && c.is_uppercase()));
        let (word, after) = rest.split_at(end.map_or(rest.len(), |(_, (at, _))| at));
        rest = after;
        (!word.is_empty()).then(|| word.to_lowercase())
    });
    parts.filter(|word| !FILLERS.contains(&word.as_str())).map(|word| match word.strip_suffix('s') {
        Some(stem) if stem.len() > 3 && stem.ends_with("ie") => format!("{}y", &stem[..stem.len() - 2]),
        Some(stem) if stem.len() > 2 && !stem.ends_with(['s', 'u']) => stem.to_owned(),
        _ => word,
    })
}
