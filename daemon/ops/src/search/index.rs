//! Ranks texts by a query, with BM25F.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::SearchedText;
use super::vocabulary::{KINDS_OF_UPDATE, SYNONYMS, TermReader, VERBS_OF_METHODS};

const MAX_QUERY_TERMS: usize = 64;
/// How much a term counts in each field, in the order of [`fields_of`].
const FIELD_WEIGHTS: [f32; FIELD_COUNT] = [1.5, 0.5, 2.0, 1.0, 1.0, 2.0, 0.7, 0.5];
const FIELD_COUNT: usize = 8;
/// BM25's `k1`: how soon further occurrences of a term stop adding to its score.
const SATURATION: f32 = 1.5;
/// BM25's `b`: how much less a term counts in a long field.
const LENGTH_EFFECT: f32 = 0.5;
const SYNONYM_WEIGHT: f32 = 0.8;
const PREFIX_WEIGHT: f32 = 0.5;
const MIN_PREFIX_LENGTH: usize = 3;
/// What is left of the score of a request whose method does not go with the query's verb.
const OTHER_METHOD_WEIGHT: f32 = 0.65;
/// What is left of the score of a DELETE that the query does not ask for.
const UNASKED_DELETE_WEIGHT: f32 = 0.7;
/// The most that a request loses for the words of its path that the query does not have.
const UNSOUGHT_PATH_LOSS: f32 = 0.7;
/// What is left of the score of a request whose subject the query does not have.
const OTHER_SUBJECT_WEIGHT: f32 = 0.75;

/// The terms of many texts. It knows each text by its position among them.
pub struct SearchIndex {
    /// The positions at which each term occurs, with its weighted count there. Terms with one prefix lie together.
    postings: BTreeMap<String, Vec<(usize, f32)>>,
    entries: Vec<IndexEntry>,
}

/// What ranks one text beside its terms.
struct IndexEntry {
    method: String,
    path_terms: Vec<String>,
    /// The terms of the path's last step, which names what a request is about.
    subject_terms: Vec<String>,
    /// How many terms the name has. Of two equal matches, the shorter name comes first.
    name_length: usize,
}

impl SearchIndex {
    pub fn of(texts: impl Iterator<Item = SearchedText>) -> Self {
        let mut reader = TermReader::new();
        let mut entries = Vec::new();
        let mut lengths = Vec::new();
        let mut counts_by_term = HashMap::<_, Vec<(usize, [u16; FIELD_COUNT])>>::new();
        for (position, text) in texts.enumerate() {
            let path = text.path_steps.join(" ");
            let fields = fields_of(&text, &path).map(|field| reader.terms(field));
            lengths.push(fields.each_ref().map(Vec::len));
            let path_terms = reader.terms(&path);
            let subject_terms = reader.terms(text.path_steps.last().map_or("", String::as_str));
            entries.push(IndexEntry { method: text.method, path_terms, subject_terms, name_length: fields[0].len() });
            for (field, terms) in fields.into_iter().enumerate() {
                for term in terms {
                    let counts = counts_by_term.entry(term).or_default();
                    if counts.last().is_none_or(|(last, _)| *last != position) {
                        counts.push((position, [0; FIELD_COUNT]));
                    }
                    if let Some((_, in_fields)) = counts.last_mut() {
                        in_fields[field] = in_fields[field].saturating_add(1);
                    }
                }
            }
        }

        let usual_lengths = usual_lengths(&lengths);
        let weighted = |(position, counts): (usize, [u16; FIELD_COUNT])| {
            let in_field = |field: usize| {
                let relative_length = lengths[position][field] as f32 / usual_lengths[field];
                FIELD_WEIGHTS[field] * f32::from(counts[field])
                    / (1.0 - LENGTH_EFFECT + LENGTH_EFFECT * relative_length)
            };
            (position, (0..FIELD_COUNT).map(in_field).sum())
        };
        let postings =
            counts_by_term.into_iter().map(|(term, counts)| (term, counts.into_iter().map(weighted).collect()));
        Self { postings: postings.collect(), entries }
    }

    /// Returns the positions of the matches, the best first. A query without words gives everything in its own order.
    pub fn search(&self, query: &str) -> Vec<usize> {
        let mut reader = TermReader::new();
        let mut seen = HashSet::new();
        let mut terms = reader.terms(query);
        terms.retain(|term| seen.insert(term.clone()));
        terms.truncate(MAX_QUERY_TERMS);
        let Some(verb) = terms.first() else { return (0..self.entries.len()).collect() };

        let synonyms = SYNONYMS.map(|group| reader.terms(group));
        let mut scores = vec![0.0; self.entries.len()];
        let mut sought = HashSet::new();
        let update = reader.terms("update");
        let implied = if reader.terms(KINDS_OF_UPDATE).contains(verb) { &update[..] } else { &[] };
        for term in terms.iter().chain(implied) {
            let spellings = self.spellings_of(term, &synonyms);
            self.add_scores(&spellings, &mut scores);
            sought.extend(spellings.into_iter().map(|(spelling, _)| spelling));
        }
        let goes_with_verb = |(method, verbs)| reader.terms(verbs).contains(verb).then_some(method);
        let methods: Vec<_> = VERBS_OF_METHODS.into_iter().filter_map(goes_with_verb).collect();
        let mut matches: Vec<_> = (0..scores.len()).filter(|position| scores[*position] > 0.0).collect();
        for &position in &matches {
            let entry = &self.entries[position];
            scores[position] *= entry.weight_of_method(verb, &methods) * entry.weight_of_path(&sought);
        }
        let name_length = |position: &usize| self.entries[*position].name_length;
        matches.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]).then(name_length(a).cmp(&name_length(b))));
        matches
    }

    /// The terms that count as `term`, each with its weight: itself and its synonyms, or else those that it begins.
    fn spellings_of<'a>(&'a self, term: &'a String, synonyms: &'a [Vec<String>]) -> Vec<(&'a str, f32)> {
        let mut spellings = vec![(term.as_str(), 1.0)];
        if let Some(group) = synonyms.iter().find(|group| group.contains(term)) {
            spellings.extend(group.iter().map(|synonym| (synonym.as_str(), SYNONYM_WEIGHT)));
        } else if !self.postings.contains_key(term) && term.len() >= MIN_PREFIX_LENGTH && term.parse::<u64>().is_err() {
            let longer = self.postings.range(term.clone()..).map(|(known, _)| known.as_str());
            spellings.extend(longer.take_while(|known| known.starts_with(term)).map(|known| (known, PREFIX_WEIGHT)));
        }
        spellings
    }

    /// Adds the score of one query term. Its spellings share one rarity, so that a rare synonym of a common verb does not
    /// outweigh the noun beside it.
    fn add_scores(&self, spellings: &[(&str, f32)], scores: &mut [f32]) {
        let mut best = vec![0.0_f32; scores.len()];
        for (spelling, weight) in spellings {
            for (position, count) in self.postings.get(*spelling).into_iter().flatten() {
                best[*position] = best[*position].max(weight * count * (SATURATION + 1.0) / (count + SATURATION));
            }
        }
        let match_count = best.iter().filter(|score| **score > 0.0).count() as f32;
        let rarity = (1.0 + (scores.len() as f32 - match_count + 0.5) / (match_count + 0.5)).ln();
        for (score, of_term) in scores.iter_mut().zip(best) {
            *score += rarity * of_term;
        }
    }
}

impl IndexEntry {
    /// `methods` are those that go with the query's first term. A path such as `/search` goes with its own word.
    fn weight_of_method(&self, verb: &String, methods: &[&str]) -> f32 {
        if self.method.is_empty() || methods.contains(&self.method.as_str()) {
            return 1.0;
        }
        let is_other = !methods.is_empty() && (!self.path_terms.contains(verb) || self.method == "GET");
        let of_verb = if is_other { OTHER_METHOD_WEIGHT } else { 1.0 };
        if self.method == "DELETE" { of_verb * UNASKED_DELETE_WEIGHT } else { of_verb }
    }

    /// A query for issues means `/issues` before it means `/issues/labels`.
    fn weight_of_path(&self, sought: &HashSet<&str>) -> f32 {
        let unsought = self.path_terms.iter().filter(|term| !sought.contains(term.as_str())).count() as f32;
        let has_subject =
            self.subject_terms.is_empty() || self.subject_terms.iter().any(|term| sought.contains(term.as_str()));
        let of_subject = if has_subject { 1.0 } else { OTHER_SUBJECT_WEIGHT };
        of_subject * (1.0 - UNSOUGHT_PATH_LOSS * unsought / (unsought + 2.0))
    }
}

fn fields_of<'a>(text: &'a SearchedText, path: &'a str) -> [&'a str; FIELD_COUNT] {
    let SearchedText { name, group, title, description, method, input_names, input_descriptions, .. } = text;
    [name, group, title, description, method, path, input_names, input_descriptions]
}

/// The mean length of each field, among the texts that have it.
fn usual_lengths(lengths: &[[usize; FIELD_COUNT]]) -> [f32; FIELD_COUNT] {
    std::array::from_fn(|field| {
        let filled_count = lengths.iter().filter(|of_text| of_text[field] > 0).count();
        let sum: usize = lengths.iter().map(|of_text| of_text[field]).sum();
        sum.max(1) as f32 / filled_count.max(1) as f32
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_everyday_words_for_an_operation_find_it_first() {
        let operations = [
            ("DELETE", "issues", "Delete an issue"),
            ("GET", "issues labels", "List an issue's labels"),
            ("GET", "issues", "List a repository's issues"),
            ("POST", "issues", "Create an issue"),
            ("PATCH", "issues", "Edit an issue"),
            ("POST", "issues search", "Search issues"),
            ("GET", "milestones", "List the open milestones of issues"),
        ];
        let index = SearchIndex::of(operations.iter().map(|(method, path, title)| SearchedText {
            method: (*method).to_owned(),
            path_steps: path.split(' ').map(str::to_owned).collect(),
            title: (*title).to_owned(),
            ..SearchedText::default()
        }));
        for (query, expected) in [
            ("list issues", "List a repository's issues"),
            ("close issue", "Edit an issue"),
            ("remove the issue", "Delete an issue"),
            ("make a new issue", "Create an issue"),
            ("find issues", "Search issues"),
            ("PATCH /issues/{index}", "Edit an issue"),
            ("milest", "List the open milestones of issues"),
        ] {
            assert_eq!(operations[index.search(query)[0]].2, expected, "{query}");
        }
        assert!(index.search("weather").is_empty());
    }
}
