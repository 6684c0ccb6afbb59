//! Slugs for file names, and suggestions for mistyped names.

pub use crate::credentials::is_credential;

const MAX_SLUG: usize = 80;

/// `a-z`, digits and `-`. Other scripts are transliterated.
pub fn slug(name: &str) -> String {
    let ascii = deunicode::deunicode(name).to_ascii_lowercase().replace('\'', "");
    let words: Vec<_> = ascii.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "untitled".to_owned() } else { cut(&words.join("-"), MAX_SLUG) }
}

/// The name's slug, numbered if that is taken.
pub fn unique_slug(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let base = slug(name);
    (1..).map(|number| numbered(&base, number)).find(|candidate| !is_taken(candidate)).unwrap_or(base)
}

/// The first of a slug has no number.
pub fn numbered(slug: &str, number: usize) -> String {
    let suffix = if number > 1 { format!("-{number}") } else { String::new() };
    cut(slug, MAX_SLUG - suffix.len()) + &suffix
}

fn cut(slug: &str, length: usize) -> String {
    slug[..slug.len().min(length)].trim_end_matches('-').to_owned()
}

/// The known name that `typed` most likely stands for. The last part of a path counts as well as the whole.
pub fn nearest<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let fold = |name: &str| name.chars().take(200).collect::<String>().to_lowercase().replace(['_', ' '], "-");
    let typed = fold(typed);
    let length = typed.chars().count();
    let allowed = (length / 3).max(1);
    let distance = |name: &S| {
        let name = fold(name.as_ref());
        let last_part = name.rsplit('/').next().unwrap_or_default();
        // Such as `args` or `env`.
        let rest = name.strip_prefix(typed.strip_suffix('s').unwrap_or(&typed));
        let is_short_for = typed.len() >= 3 && rest.is_some_and(|rest| rest.chars().all(char::is_alphabetic));
        // Reading workspace.toml compares each key with the safety settings, and most differ in length alone.
        let is_near = |text: &&str| text.chars().count().abs_diff(length) <= allowed;
        let texts = [name.as_str()].into_iter().chain((last_part != name).then_some(last_part)).filter(is_near);
        let edits = texts.map(|text| strsim::osa_distance(&typed, text)).min().unwrap_or(usize::MAX);
        if is_short_for { edits.min(allowed) } else { edits }
    };
    let scored = known.into_iter().map(|name| (distance(&name), name));
    scored.filter(|(distance, _)| *distance <= allowed).min_by_key(|(distance, _)| *distance).map(|(_, name)| name)
}

pub fn did_you_mean<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    nearest(typed, known).map(|name| format!("Did you mean `{}`?", name.as_ref()))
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
