//! Decides which names mean a credential, and which values under such a name really are one.

use crate::short_secrets::is_short;

/// The body fields that are masked whatever they hold. Names are compared without case and separators.
const FIELDS: &[&str] = &[
    "accesstoken",
    "apikey",
    "apisecret",
    "apitoken",
    "authorization",
    "authtoken",
    "bearertoken",
    "clientsecret",
    "cookie",
    "currentpassword",
    "idtoken",
    "jwt",
    "newpassword",
    "oldpassword",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "proxyauthorization",
    "refreshtoken",
    "secret",
    "secretaccesskey",
    "secretkey",
    "sessiontoken",
    "setcookie",
    "token",
];

/// Every credential field's name holds one of these stems, so a text is searched for them first.
pub(crate) const STEMS: &[&str] = &["token", "key", "secret", "pass", "authorization", "cookie", "jwt"];

/// A name that people choose is a credential's if it has one of these endings.
const CREDENTIAL_ENDINGS: &[&str] = &[
    "accesskey",
    "apikey",
    "authkey",
    "authorization",
    "bearer",
    "cookie",
    "credential",
    "credentials",
    "functionskey",
    "jwt",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "secretkey",
    "sessionkey",
    "signingkey",
    "subscriptionkey",
    "token",
];

/// These tokens mark a place in a list or a retry, and open nothing.
const HARMLESS_ENDINGS: &[&str] =
    &["pagetoken", "paginationtoken", "nexttoken", "cursortoken", "continuationtoken", "synctoken", "idempotencytoken"];

const SCHEMES: &[&str] = &["Bearer ", "Basic ", "Token ", "Digest ", "ApiKey "];

/// The longest text before a `{{variable}}` that can pass for a scheme, such as `Bot ` or `key=`.
const MAX_CUSTOM_SCHEME: usize = 20;

/// Whether a body field's name means a credential. Custom credential headers count too, since servers echo them as
/// fields.
pub fn is_credential_field(name: &str) -> bool {
    let is_custom_header = name.get(..2).is_some_and(|start| start.eq_ignore_ascii_case("x-"));
    FIELDS.contains(&normalized(name).as_str()) || (is_custom_header && looks_like_credential(name))
}

pub fn is_credential_header(name: &str) -> bool {
    looks_like_credential(name) && !name.eq_ignore_ascii_case("access-control-allow-credentials")
}

/// Whether a name that people choose, such as a variable's, ends as a credential's does.
pub fn looks_like_credential(name: &str) -> bool {
    let name = normalized(name);
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    ends_in(CREDENTIAL_ENDINGS) && !ends_in(HARMLESS_ENDINGS)
}

/// Whether the value of a credential field or header is one. `{"token": "ETH"}` and `X-CSRF-Token: Fetch` are not.
pub fn holds_credential(name: &str, value: &str) -> bool {
    let is_plain_word = is_one_of(name, &["token", "secret"]) && is_short(value);
    let is_header_switch = is_one_of(value, &["no-check", "nocheck", "fetch", "required"])
        && is_credential_header(name)
        && name.contains('-');
    !(is_plain_word || is_header_switch || is_reference(value))
}

/// Whether a value gives no credential away: it is empty, or made of `{{variables}}` after an optional scheme.
pub fn is_reference(value: &str) -> bool {
    let mut rest = match value.find("{{") {
        Some(open) if is_custom_scheme(&value[..open]) => &value[open..],
        _ => split_scheme(value).1,
    };
    while let Some(opened) = rest.trim_start().strip_prefix("{{")
        && let Some((expression, after)) = opened.split_once("}}")
    {
        if is_made_of_literals(expression) {
            return false;
        }
        rest = after.trim_start_matches([':', '.', '-', '_']);
    }
    rest.trim().is_empty()
}

fn is_custom_scheme(text: &str) -> bool {
    let is_scheme_character = |character: char| character.is_ascii_alphabetic() || " -=".contains(character);
    text.len() <= MAX_CUSTOM_SCHEME && text.chars().all(is_scheme_character) && text.ends_with([' ', '='])
}

/// Whether a template's expression has quoted text and no variable, as `'abc'` has. That text is then the credential.
fn is_made_of_literals(expression: &str) -> bool {
    let outside_quotes: String = expression.split(['\'', '"']).step_by(2).collect();
    let names_variable = outside_quotes.split(['(', ',']).any(|word| word.trim().starts_with(char::is_alphabetic));
    outside_quotes != expression && !names_variable
}

/// Whether a value is prose, such as the `is too short` that an API says of a password. Cookies and digests have spaces
/// too, but also `=`.
pub(crate) fn is_sentence(value: &str) -> bool {
    let (_, after_scheme) = split_scheme(value);
    after_scheme.trim().contains(' ') && !value.contains('=')
}

/// Splits `Bearer abc` after the space. Without a well-known scheme, the first part is empty.
pub fn split_scheme(value: &str) -> (&str, &str) {
    for scheme in SCHEMES {
        if value.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme)) {
            return value.split_at(scheme.len());
        }
    }
    ("", value)
}

pub(crate) fn ends_with_scheme(text: &[u8]) -> bool {
    SCHEMES.iter().any(|scheme| {
        let ending = &text[text.len().saturating_sub(scheme.len())..];
        ending.eq_ignore_ascii_case(scheme.as_bytes())
    })
}

/// Whether `text` is one of `words`, in any letter case.
fn is_one_of(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Returns a name in lower case and without separators.
fn normalized(name: &str) -> String {
    let kept = name.chars().filter(|character| !matches!(character, '_' | '-' | '.' | ' '));
    kept.map(|character| character.to_ascii_lowercase()).collect()
}
