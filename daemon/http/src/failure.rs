//! Says why a request failed, and whether it may have arrived.

use std::error::Error as _;
use std::time::Duration;

use echolot_proto::{Code, Error};
use url::Url;

pub(crate) const NOT_REPEATED: &str = "It may have been carried out, so it was not repeated.";

pub(crate) fn explain(error: &reqwest::Error, url: &Url) -> Error {
    let (origin, cause) = (url.origin().ascii_serialization(), root_cause(error));
    // With TLS 1.3, a server turns a client down only after the handshake has ended on this side.
    if cause.contains("alert: CertificateRequired") {
        return Error::new(Code::Network, format!("{origin} wants a client certificate."))
            .hint("Name one for this host under [[certificates]] in workspace.toml.");
    }
    if !error.is_connect() {
        return Error::new(Code::OutcomeUnknown, format!("{origin} sent no whole answer: {cause}."))
            .hint(format!("{NOT_REPEATED} Check on the server before you send it again."));
    }
    let causes = std::iter::successors(error.source(), |cause| (*cause).source());
    let story = causes.map(ToString::to_string).collect::<String>().to_lowercase();
    let hint = if story.contains("certificate") {
        "To trust a private CA, name its PEM file under [[certificates]] in workspace.toml, or in SSL_CERT_FILE. A self-signed certificate that is marked as a CA needs `verify-tls = false` under [settings]."
    } else if story.contains("dns") {
        "Check the host's name, and the network."
    } else if story.contains("tunnel") || story.contains("socks") {
        "Check [proxy] in workspace.toml, or HTTPS_PROXY and NO_PROXY."
    } else if story.contains("corrupt message") {
        "The server does not seem to speak TLS on this port. Try http://."
    } else {
        "Check that the server is running, the URL's host and port, and any proxy."
    };
    Error::new(Code::Network, format!("Could not connect to {origin}: {cause}."))
        .hint(format!("Nothing was sent. {hint}"))
}

pub(crate) fn timed_out(url: &Url, timeout: Duration) -> Error {
    let (origin, seconds) = (url.origin().ascii_serialization(), timeout.as_secs_f64());
    Error::new(Code::OutcomeUnknown, format!("The request to {origin} timed out after {seconds} s."))
        .hint(format!("{NOT_REPEATED} To wait longer, set `timeout` under [settings]."))
}

pub(crate) fn never_ended(url: &Url, timeout: Duration) -> Error {
    timed_out(url, timeout).hint(format!(
        "Its answer began and did not end. {NOT_REPEATED} Under [settings], raise `timeout`, or set `stream-limit` to keep the start of a stream."
    ))
}

/// reqwest's own message quotes the whole URL, and says less.
pub(crate) fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| (*cause).source());
    causes.last().map_or_else(|| "no cause given".to_owned(), ToString::to_string)
}
