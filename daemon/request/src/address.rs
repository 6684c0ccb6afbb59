//! A request's URL: reading it, and making sure that no secret is taken apart on the way.

use echolot_proto::{Code, Error, Result};
use echolot_redact::{Redactor, is_short};
use echolot_workspace::template::SecretUse;
use url::{Position, Url};

/// The scheme, host and port of a URL. A local MCP server, such as `stdio://files`, is an origin of its own.
pub fn origin(url: &Url) -> String {
    if url.has_host() && !url.origin().is_tuple() { url.to_string() } else { url.origin().ascii_serialization() }
}

/// The origin of a text, if that is an HTTP or HTTPS URL.
pub fn origin_of(url: &str) -> Option<String> {
    parse_url(url).ok().map(|url| url.origin().ascii_serialization())
}

/// Gives the `{{name}}` of a value that is yet to come its braces back.
pub fn readable_url(url: &str) -> String {
    url.replace("%7B%7B", "{{").replace("%7D%7D", "}}")
}

/// Reads a URL that a request can be sent to, and drops its fragment.
pub fn parse_url(text: &str) -> Result<Url> {
    let invalid = |cause: &dyn std::fmt::Display| {
        Error::new(Code::Unresolved, format!("`{text}` is not a URL that can be sent to: {cause}."))
            .hint("Write it with its scheme, such as https://api.example.com/orders.")
    };
    let mut url = Url::parse(text.trim()).map_err(|cause| invalid(&cause))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(invalid(&"it does not start with http:// or https://"));
    }
    if url.host_str().is_none_or(|host| host.contains('{')) {
        return Err(invalid(&"its host is not known"));
    }
    url.set_fragment(None);
    Ok(url)
}

/// Fails if parsing `typed` into `url` has split or changed one of the `secrets`.
///
/// Parsing drops fragments and dot segments and rewrites numeric hosts, and messages quote a URL's origin alone. A
/// secret that any of this touches would no longer be masked, so such a URL is refused without a quote.
pub fn ensure_secrets_stay_whole(typed: &str, url: &Url, secrets: &[SecretUse]) -> Result<()> {
    let credentials = &url[Position::BeforeUsername..Position::BeforeHost];
    let host_and_port = &url[Position::BeforeHost..Position::BeforePath];
    let path_and_query = &url[Position::BeforePath..];
    for secret in secrets.iter().filter(|secret| !secret.value.is_empty()) {
        let value = secret.value.as_str();
        // These two cases need no search, and building one takes longer than a send.
        let is_address = value.starts_with("http") && url.as_str().starts_with(value.trim());
        if is_address || (path_and_query.matches(value).count() == 1 && typed.matches(value).count() == 1) {
            continue;
        }
        let search = Redactor::of([value]);
        let times_in = |text: &str| {
            if is_short(value) {
                text.to_lowercase().matches(&value.to_lowercase()).count()
            } else {
                search.count_secrets(text.as_bytes())
            }
        };
        let times_whole = times_in(credentials) + times_in(host_and_port) + times_in(path_and_query);
        if times_whole < times_in(typed) {
            let message = format!("The secret `{}` would be split or changed in this URL.", secret.name);
            let hint = "Put it in a query parameter's value, or in a header.";
            return Err(Error::new(Code::Unresolved, message).hint(hint));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_secret(typed: &str, value: &str) -> Result<()> {
        let secret = SecretUse { name: "key".into(), value: value.into(), issuer: None, derived: false };
        ensure_secrets_stay_whole(typed, &parse_url(typed).unwrap(), &[secret])
    }

    #[test]
    fn an_origin_has_only_the_scheme_the_host_and_an_unusual_port() {
        for (url, expected) in [
            ("https://user:word@API.example.com:443/a?b", "https://api.example.com"),
            ("http://example.com:8080/", "http://example.com:8080"),
            ("stdio://files", "stdio://files"),
        ] {
            assert_eq!(origin(&url.parse().unwrap()), expected);
        }
    }

    #[test]
    fn a_url_loses_its_fragment_and_the_space_around_it() {
        assert_eq!(parse_url(" https://example.com/a?b=1#c\n").unwrap().as_str(), "https://example.com/a?b=1");
    }

    #[test]
    fn only_an_http_url_with_a_known_host_is_read() {
        for text in ["", "example.com/a", "ftp://example.com/", "stdio://files", "https://{{host}}/a"] {
            assert_eq!(parse_url(text).unwrap_err().code, Code::Unresolved, "{text}");
            assert_eq!(origin_of(text), None, "{text}");
        }
    }

    #[test]
    fn a_value_that_is_yet_to_come_is_shown_with_its_braces() {
        let url = parse_url("https://example.com/orders/{{id}}").unwrap();
        assert_eq!(readable_url(url.as_str()), "https://example.com/orders/{{id}}");
    }

    #[test]
    fn a_secret_that_stays_whole_is_accepted() {
        for (typed, value) in [
            ("https://example.com/?key=sample-value-1", "sample-value-1"),
            ("https://example.com/sample-value-1?key=sample-value-1", "sample-value-1"),
            ("https://user:sample-value-1@example.com/", "sample-value-1"),
            ("https://example.com/hooks/sample", "https://example.com/hooks/sample"),
            ("https://example.com/", "not-in-the-url"),
            ("https://example.com/", ""),
        ] {
            assert!(check_secret(typed, value).is_ok(), "{typed}");
        }
    }

    #[test]
    fn a_secret_that_is_split_or_changed_is_refused_without_a_quote() {
        for (typed, value) in [
            ("https://example.com/?key=sample#value-1", "sample#value-1"),
            ("https://example.com/sample/../value-1", "sample/../value-1"),
            ("https://sample.example/value-1", "sample.example/value-1"),
        ] {
            let error = check_secret(typed, value).unwrap_err();
            assert_eq!(error.message, "The secret `key` would be split or changed in this URL.");
        }
    }
}
