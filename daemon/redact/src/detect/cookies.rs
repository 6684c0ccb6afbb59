//! Tells the cookies that hold a session from those that hold a setting.

use super::randomness::is_random;
use super::reading::trimmed;
use super::values::is_placeholder;
use super::{Finding, Rule};
use crate::Span;
use crate::names::NameKind;

/// A cookie is a session's if its name has one of these in it.
const SESSION_WORDS: &[&str] =
    &["auth", "csrf", "identity", "jwt", "login", "remember", "sess", "sid", "token", "xsrf"];
const MIN_RANDOM: usize = 16;

/// Whether a cookie is a secret: by its name, or since its value is long and random.
pub fn is_secret_cookie(name: &str, value: &str) -> bool {
    let lower_name = name.to_ascii_lowercase();
    let has_session_name = SESSION_WORDS.iter().any(|word| lower_name.contains(word))
        || NameKind::of(name).is_some_and(NameKind::is_clear);
    let is_switch = ["", "0", "1", "true", "false", "yes", "no", "deleted"].contains(&value);
    !is_switch && !is_placeholder(value) && (has_session_name || (value.len() >= MIN_RANDOM && is_random(value)))
}

/// Finds the secret values in the cookie header whose value is at `header`. Of a `Set-Cookie`, only the first pair is one.
pub(crate) fn secret_cookies(text: &[u8], header: Span, is_set_cookie: bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut start = header.start;
    for cookie in text[header].split(|byte| *byte == b';').take(if is_set_cookie { 1 } else { usize::MAX }) {
        if let Some(equals) = memchr::memchr(b'=', cookie) {
            let name = String::from_utf8_lossy(cookie[..equals].trim_ascii()).into_owned();
            let value = trimmed(text, start + equals + 1..start + cookie.len());
            if is_secret_cookie(&name, &String::from_utf8_lossy(&text[value.clone()])) {
                findings.push(Finding { value, rule: Rule::Cookie(name) });
            }
        }
        start += cookie.len() + 1;
    }
    findings
}
