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

/// Whether a value gives no credential away: it is empty, or made of `{{variables}}` after an optional scheme.
pub fn is_reference(value: &str) -> bool {
    let mut rest = split_scheme(value).1.trim();
    while let Some((inside, after)) = rest.strip_prefix("{{").and_then(|open| open.split_once("}}")) {
        if inside.contains(['\'', '"']) {
            return false;
        }
        rest = after.trim_start_matches([' ', ':', '.', '-', '_']);
    }
    rest.is_empty()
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
