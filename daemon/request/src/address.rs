//! A request's URL: reading it, and making sure that no secret is taken apart on the way.

use echolot_proto::{Code, Error, Result};
use echolot_redact::{Redactor, is_short};
use echolot_workspace::template::SecretUse;
use url::{Position, Url};

/// A local MCP server is an origin of its own.
pub fn origin(url: &Url) -> String {
    if url.has_host() && !url.origin().is_tuple() { url.to_string() } else { url.origin().ascii_serialization() }
}

pub fn origin_of(url: &str) -> Option<String> {
    parse_url(url).ok().map(|url| url.origin().ascii_serialization())
}

/// Gives the `{{name}}` of a value that is yet to come its braces back.
pub fn readable_url(url: &str) -> String {
    url.replace("%7B%7B", "{{").replace("%7D%7D", "}}")
}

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

/// Parsing a URL drops fragments and dot segments and rewrites numeric hosts, and messages quote its origin alone.
/// A secret that any of this splits or changes would no longer be masked, so such a URL is refused without a quote.
pub fn ensure_secrets_stay_whole(typed: &str, url: &Url, secrets: &[SecretUse]) -> Result<()> {
    let credentials = &url[Position::BeforeUsername..Position::BeforeHost];
    let parts = [credentials, &url[Position::BeforeHost..Position::BeforePath], &url[Position::BeforePath..]];
    for SecretUse { name, value, .. } in secrets.iter().filter(|secret| !secret.value.is_empty()) {
        // Most of them are in no URL, or in it unchanged, and building a search takes longer than a send.
        let is_address = value.starts_with("http") && url.as_str().starts_with(value.trim());
        if is_address || (parts[2].matches(&**value).count() == 1 && typed.matches(&**value).count() == 1) {
            continue;
        }
        let search = Redactor::of([value.as_str()]);
        let times_in = |text: &str| match is_short(value) {
            true => text.to_lowercase().matches(&value.to_lowercase()).count(),
            false => search.count_secrets(text.as_bytes()),
        };
        if parts.iter().map(|part| times_in(part)).sum::<usize>() < times_in(typed) {
            return Err(Error::new(
                Code::Unresolved,
                format!("The secret `{name}` would be split or changed in this URL."),
            )
            .hint("Put it in a query parameter's value, or in a header."));
        }
    }
    Ok(())
}
