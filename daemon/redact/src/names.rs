//! Which names mean a credential.

/// Body fields that are masked whatever they hold. Compared without case, `_` and `-`.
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

/// Every credential field's name holds one of these.
pub(crate) const STEMS: &[&str] = &["token", "key", "secret", "pass", "authorization", "cookie", "jwt"];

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

/// Tokens that mark a place in a list or a retry, and open nothing.
const HARMLESS: &[&str] =
    &["pagetoken", "paginationtoken", "nexttoken", "cursortoken", "continuationtoken", "synctoken", "idempotencytoken"];

const SCHEMES: &[&str] = &["Bearer ", "Basic ", "Token ", "Digest ", "ApiKey "];

/// Also true for custom credential headers, which servers echo as fields.
pub fn is_credential_field(name: &str) -> bool {
    let is_custom_header = name.get(..2).is_some_and(|start| start.eq_ignore_ascii_case("x-"));
    FIELDS.contains(&folded(name).as_str()) || (is_custom_header && looks_like_credential(name))
}

pub fn is_credential_header(name: &str) -> bool {
    looks_like_credential(name) && !name.eq_ignore_ascii_case("access-control-allow-credentials")
}

/// For names that people choose, such as a variable's.
pub fn looks_like_credential(name: &str) -> bool {
    let name = folded(name);
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    ends_in(CREDENTIAL_ENDINGS) && !ends_in(HARMLESS)
}

/// Whether the value of a credential field or header is one. `{"token": "ETH"}` and `X-CSRF-Token: Fetch` are not.
pub fn holds_credential(name: &str, value: &str) -> bool {
    let is_word = ["token", "secret"].iter().any(|vague| name.eq_ignore_ascii_case(vague)) && crate::is_short(value);
    let is_switch = ["no-check", "nocheck", "fetch", "required"].iter().any(|word| value.eq_ignore_ascii_case(word));
    !(is_word || is_reference(value) || (is_switch && is_credential_header(name) && name.contains('-')))
}

/// Whether a value gives no credential away: it is empty, or made of `{{variables}}` after an optional scheme.
pub fn is_reference(value: &str) -> bool {
    let is_scheme =
        |start: &str| start.len() <= 20 && start.chars().all(|c| c.is_ascii_alphabetic() || " -=".contains(c));
    let mut rest = match value.find("{{").map(|open| value.split_at(open)) {
        Some((start, rest)) if is_scheme(start) && start.ends_with([' ', '=']) => rest,
        _ => split_scheme(value).1,
    };
    while let Some((inside, after)) = rest.trim_start().strip_prefix("{{").and_then(|open| open.split_once("}}")) {
        let unquoted: String = inside.split(['\'', '"']).step_by(2).collect();
        let names_variable = unquoted.split(['(', ',']).any(|word| word.trim().starts_with(char::is_alphabetic));
        if unquoted != inside && !names_variable {
            return false;
        }
        rest = after.trim_start_matches([':', '.', '-', '_']);
    }
    rest.trim().is_empty()
}

/// Such as `is too short`, which an API says of a password. Cookies and digests have spaces too, and also `=`.
pub(crate) fn is_sentence(value: &str) -> bool {
    split_scheme(value).1.trim().contains(' ') && !value.contains('=')
}

/// Splits `Bearer abc` after the space. Without a well-known scheme, the first part is empty.
pub fn split_scheme(value: &str) -> (&str, &str) {
    let starts_with =
        |scheme: &&&str| value.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    value.split_at(SCHEMES.iter().find(starts_with).map_or(0, |scheme| scheme.len()))
}

pub(crate) fn ends_with_scheme(text: &[u8]) -> bool {
    SCHEMES.iter().any(|scheme| text[text.len().saturating_sub(scheme.len())..].eq_ignore_ascii_case(scheme.as_bytes()))
}

fn folded(name: &str) -> String {
    name.chars().filter(|c| !matches!(c, '_' | '-' | '.' | ' ')).map(|c| c.to_ascii_lowercase()).collect()
}
