use std::time::Duration;

use crate::table::Table;

const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;
const MAX_REDIRECTS: usize = 50;

/// A request's `[settings]`.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// For one hop, from connecting to the last byte of the body.
    pub timeout: Duration,
    pub verify_tls: bool,
    pub follow_redirects: bool,
    pub max_redirects: usize,
    pub decompress: bool,
    pub http_version: HttpVersion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HttpVersion {
    Automatic,
    Http1,
    Http2,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(60),
            verify_tls: true,
            follow_redirects: true,
            max_redirects: 10,
            decompress: true,
            http_version: HttpVersion::Automatic,
        }
    }
}

impl Settings {
    pub(crate) fn read(table: &mut Table) -> Self {
        table.allow(&["stream-limit"]);
        if table.flag("cookies") == Some(true) {
            table.warning(
                "cookies",
                "Cookies are not kept between requests.",
                "Capture the cookie, and set it in a header.",
            );
        }
        let default = Self::default();
        let timeout = table.number::<f64>("timeout").filter(|seconds| {
            let in_range = *seconds > 0.0 && *seconds <= MAX_TIMEOUT_SECONDS;
            if !in_range {
                let remedy = format!("Give seconds, above 0 and at most {MAX_TIMEOUT_SECONDS}.");
                table.error("timeout", "`timeout` is out of range.", remedy);
            }
            in_range
        });
        let max_redirects = table.number("max-redirects").unwrap_or(default.max_redirects);
        if max_redirects > MAX_REDIRECTS {
            table.error("max-redirects", "`max-redirects` is too high.", format!("The limit is {MAX_REDIRECTS}."));
        }
        let versions =
            [("automatic", HttpVersion::Automatic), ("http1", HttpVersion::Http1), ("http2", HttpVersion::Http2)];
        Self {
            timeout: timeout.map_or(default.timeout, Duration::from_secs_f64),
            verify_tls: table.flag("verify-tls").unwrap_or(default.verify_tls),
            follow_redirects: table.flag("follow-redirects").unwrap_or(default.follow_redirects),
            max_redirects,
            decompress: table.flag("decompress").unwrap_or(default.decompress),
            http_version: table.choice("http-version", &versions).unwrap_or(default.http_version),
        }
    }
}
