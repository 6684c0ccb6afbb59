//! Makes slugs for file names, and suggestions for mistyped names.

pub use crate::credentials::is_credential;

const MAX_SLUG: usize = 80;
/// Names are compared by this many characters, since the time for an edit distance is quadratic.
const MAX_COMPARED: usize = 200;

/// Turns any name into one of `a-z`, digits and `-`. Other scripts are transliterated.
pub fn slug(name: &str) -> String {
    let ascii = deunicode::deunicode(name).to_ascii_lowercase().replace('\'', "");
    let words = ascii.split(|character: char| !character.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "untitled".to_owned() } else { truncate_slug(&words.join("-"), MAX_SLUG) }
}

/// Returns the name's slug, numbered if that is taken.
pub fn unique_slug(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let base = slug(name);
    let mut candidates = (1..).map(|number| numbered(&base, number));
    candidates.find(|candidate| !is_taken(candidate)).unwrap_or(base)
}

/// Appends a number to a slug, within the limit on its length. The number 1 is left out.
pub fn numbered(slug: &str, number: usize) -> String {
    let suffix = if number > 1 { format!("-{number}") } else { String::new() };
    truncate_slug(slug, MAX_SLUG - suffix.len()) + &suffix
}

fn truncate_slug(slug: &str, length: usize) -> String {
    slug[..slug.len().min(length)].trim_end_matches('-').to_owned()
}

/// Words a suggestion of the [`nearest`] known name, if one is near.
pub fn did_you_mean<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    nearest(typed, known).map(|name| format!("Did you mean `{}`?", name.as_ref()))
}

/// Finds the known name that `typed` most likely stands for. The last part of a path counts as well as the whole.
pub fn nearest<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let typed = comparable(typed);
    let typed_length = typed.chars().count();
    let max_edits = (typed_length / 3).max(1);

    let mut nearest = None;
    let mut fewest_edits = max_edits + 1;
    for name in known {
        let candidate = comparable(name.as_ref());
        let last_part = candidate.rsplit_once('/').map(|(_, last_part)| last_part);
        let mut edits = if is_abbreviation(&typed, &candidate) { max_edits } else { usize::MAX };
        for text in std::iter::once(candidate.as_str()).chain(last_part) {
            // Reading workspace.toml compares each key with the safety settings, and most differ in length alone.
            if text.chars().count().abs_diff(typed_length) <= max_edits {
                edits = edits.min(strsim::osa_distance(&typed, text));
            }
        }
        if edits < fewest_edits {
            fewest_edits = edits;
            nearest = Some(name);
        }
    }
    nearest
}

/// Evens out the letter case and the separators of a name.
fn comparable(name: &str) -> String {
    let start: String = name.chars().take(MAX_COMPARED).collect();
    start.to_lowercase().replace(['_', ' '], "-")
}

/// Whether `typed` is short for `name`, as `args` is for `arguments` and `env` for `environment`.
fn is_abbreviation(typed: &str, name: &str) -> bool {
    let singular = typed.strip_suffix('s').unwrap_or(typed);
    typed.len() >= 3 && name.strip_prefix(singular).is_some_and(|rest| rest.chars().all(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_gets_a_usable_slug() {
        assert_eq!(slug("  List the user's Orders (v2)! "), "list-the-users-orders-v2");
        assert_eq!(slug("Größe ändern"), "grosse-andern");
        assert_eq!(slug("Заказы"), "zakazy");
        assert_eq!(slug("../.."), "untitled");
        let long = "a".repeat(100);
        assert_eq!(unique_slug(&long, |slug| slug == &long[..80]), format!("{}-2", &long[..78]));
    }

    #[test]
    fn only_a_close_name_is_suggested() {
        let known = ["auth/sign-in", "orders/list"];
        assert_eq!(nearest("signin", known), Some("auth/sign-in"));
        assert_eq!(nearest("order/list", known), Some("orders/list"));
        assert_eq!(nearest("args", ["command", "arguments"]), Some("arguments"));
        assert_eq!(nearest("health", known), None);
    }
}
