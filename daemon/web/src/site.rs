//! What all requests to the page share.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, header};

use crate::access::Access;
use crate::host::PageHost;

/// The page while it listens.
pub(crate) struct Site {
    pub host: Arc<dyn PageHost>,
    pub port: u16,
    pub access: Mutex<Access>,
}

impl Site {
    /// The only `Host` header that the page answers to.
    pub fn authority(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// The only `Origin` header that the page answers to.
    pub fn origin(&self) -> String {
        format!("http://{}", self.authority())
    }

    /// The name of the page's cookie. Cookies know no ports, so the daemons of two state directories need two names.
    pub fn cookie_name(&self) -> String {
        format!("echolot-{}", self.port)
    }

    /// The value of the page's cookie in a request. It is empty if the request has none.
    pub fn cookie<'a>(&self, headers: &'a HeaderMap) -> &'a str {
        let own_name = self.cookie_name();
        for cookie in header_text(headers, header::COOKIE).split(';') {
            if let Some((name, value)) = cookie.trim().split_once('=')
                && name == own_name
            {
                return value;
            }
        }
        ""
    }
}

/// The value of a header. It is empty if the header is missing or is no text.
pub(crate) fn header_text(headers: &HeaderMap, name: impl header::AsHeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
