//! The URL that `--base-url` gives.

use echolot_proto::{Error, Result};
use url::Url;

/// An HTTP or HTTPS URL with nothing but an origin and perhaps a path.
pub struct BaseUrl {
    origin: String,
    /// The path without a slash at its end, or `None` if none was given.
    path: Option<String>,
}

impl BaseUrl {
    /// Reads what a person typed. No error repeats it, since it may hold a credential.
    pub fn parse(typed: &str) -> Result<Self> {
        let typed = typed.trim();
        let is_plain = typed.contains("://") && !typed.contains(|c: char| c.is_whitespace() || "{}".contains(c));
        let url = Url::parse(typed).ok().filter(|url| is_plain && matches!(url.scheme(), "http" | "https"));
        let Some(url) = url else {
            return Err(Error::usage("The base URL is not an HTTP or HTTPS URL.")
                .hint("Give --base-url one with its scheme, as in https://api.example.com or http://localhost:3000."));
        };
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Error::usage("The base URL holds a user or a password, which would be written to a file.")
                .hint("Leave that out of --base-url, and add --auth basic."));
        }
        if url.query().is_some() || url.fragment().is_some() {
            return Err(Error::usage("The base URL has a query or a fragment, so no path can follow it.")
                .hint("Leave that out of --base-url. For a key in the query, add --auth query:NAME."));
        }
        let path = url.path().trim_end_matches('/');
        // `/.` is how to say that the API lies at the very top.
        let has_path = !path.is_empty() || typed.ends_with("/.");
        Ok(Self { origin: url.origin().ascii_serialization(), path: has_path.then(|| path.to_owned()) })
    }

    /// The URL that takes the place of `replaced`, which may be a mere path. It keeps that path unless it has its own.
    pub(crate) fn in_place_of(&self, replaced: &str) -> String {
        match &self.path {
            Some(path) => format!("{}{path}", self.origin),
            None => with_origin(&self.origin, replaced),
        }
    }
}

/// Splits a URL or its template before its path. The first part is empty for a mere path.
pub(crate) fn split_origin(url: &str) -> (&str, &str) {
    let address = url.split('?').next().unwrap_or_default();
    let host_start = match address.find("://") {
        Some(scheme_end) => scheme_end + "://".len(),
        None if url.starts_with("//") => "//".len(),
        None if url.starts_with('{') => 0,
        None => return ("", url),
    };
    url.split_at(address[host_start..].find('/').map_or(address.len(), |offset| host_start + offset))
}

/// The path of `url` at another origin, without a slash at its end.
pub(crate) fn with_origin(origin: &str, url: &str) -> String {
    let (_, path) = split_origin(url);
    format!("{origin}/{}", path.trim_start_matches(['.', '/'])).trim_end_matches('/').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_keeps_the_replaced_path_unless_it_has_its_own() {
        for (typed, replaced, expected) in [
            ("http://a.test:3000", "/api/v1", "http://a.test:3000/api/v1"),
            ("http://a.test/", "https://b.test/v1", "http://a.test/v1"),
            ("http://a.test/api/v1/", "/api/v1", "http://a.test/api/v1"),
            ("http://a.test/v2", "https://b.test/v1", "http://a.test/v2"),
            ("http://a.test/.", "https://b.test/v1", "http://a.test"),
            (" HTTPS://A.test ", "", "https://a.test"),
            ("http://[::1]:8080", "{scheme}://{host}/v1", "http://[::1]:8080/v1"),
            ("http://a.test", "{server}/v1", "http://a.test/v1"),
            ("http://a.test", "./v1", "http://a.test/v1"),
        ] {
            assert_eq!(BaseUrl::parse(typed).unwrap().in_place_of(replaced), expected);
        }
    }
}
