use std::path::Path;
use std::time::Duration;

use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use tokio::time::Instant;
use url::Url;

use crate::{Attachment, Body, Limits, failure, receive};

/// A request exactly as it will go out.
#[derive(Clone)]
pub struct Outgoing {
    pub method: String,
    pub url: Url,
    pub headers: Vec<Pair>,
    pub body: Option<String>,
    /// In the order of their places in `body`.
    pub files: Vec<Attachment>,
}

pub struct Response {
    pub status: u16,
    pub reason: &'static str,
    pub headers: Vec<Pair>,
    pub body: Body,
    pub time: Duration,
    /// Set for a stream that was still going at this limit.
    pub closed_after: Option<Duration>,
}

impl Outgoing {
    pub fn new(method: impl Into<String>, url: Url, headers: Vec<Pair>) -> Self {
        Self { method: method.into(), url, headers, body: None, files: Vec::new() }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name)).map(|header| &*header.value)
    }

    /// Fails for whatever would keep it from being sent, so that nobody is asked to approve it first.
    pub fn validate(&self) -> Result<()> {
        self.head().map(drop)
    }

    fn head(&self) -> Result<(Method, HeaderMap)> {
        let method = Method::from_bytes(self.method.as_bytes()).ok().filter(|method| method != Method::CONNECT);
        let method = method.ok_or_else(|| {
            Error::usage(format!("`{}` is not a method that can be sent.", self.method))
                .hint("Use one such as GET or POST.")
        })?;
        let mut headers = HeaderMap::new();
        for Pair { name, value } in &self.headers {
            let wrong = |what: &str, hint: &str| {
                Error::new(Code::Unresolved, format!("The header `{name}` {what}.")).hint(hint)
            };
            let key = HeaderName::from_bytes(name.as_bytes())
                .map_err(|_| wrong("has an invalid name", "Use letters, digits and `-`, without the colon."))?;
            let value = HeaderValue::from_bytes(value.trim().as_bytes())
                .map_err(|_| wrong("holds a line break or a control character", "Remove it from the value."))?;
            // The body decides these. A length that disagrees with it would smuggle a second request past the gate.
            if !matches!(key.as_str(), "content-length" | "transfer-encoding") {
                headers.try_append(key, value).map_err(|_| wrong("is one too many", "Send fewer headers."))?;
            }
        }
        // HTTP/1 allows one such header.
        let cookies: Vec<_> = headers.get_all(http::header::COOKIE).iter().map(HeaderValue::as_bytes).collect();
        if cookies.len() > 1 {
            let joined = HeaderValue::from_bytes(&cookies.join(&b"; "[..])).map_err(Error::internal)?;
            headers.insert(http::header::COOKIE, joined);
        }
        Ok((method, headers))
    }
}

/// A large body is kept in a nameless file in `spool_directory`.
pub async fn send(
    client: &reqwest::Client,
    request: &Outgoing,
    limits: Limits,
    spool_directory: &Path,
) -> Result<Response> {
    let started = Instant::now();
    let (method, mut headers) = request.head()?;
    // Some servers answer 411 to a POST that has no length at all.
    if !request.files.is_empty() || [Method::POST, Method::PUT, Method::PATCH].contains(&method) {
        headers.insert(http::header::CONTENT_LENGTH, HeaderValue::from(request.length()));
    }
    let mut builder = client.request(method, request.url.clone()).headers(headers);
    if let Some(payload) = request.payload().await? {
        builder = builder.body(payload);
    }
    let mut response = tokio::time::timeout(limits.timeout, builder.send())
        .await
        .map_err(|_| failure::timed_out(&request.url, limits.timeout))?
        .map_err(|error| failure::explain(&error, &request.url))?;
    let (body, closed_after) = receive::body(&mut response, limits, started, spool_directory).await?;
    let pair = |(name, value): (&HeaderName, &HeaderValue)| {
        Pair::new(name.as_str(), String::from_utf8_lossy(value.as_bytes()))
    };
    Ok(Response {
        status: response.status().as_u16(),
        reason: response.status().canonical_reason().unwrap_or_default(),
        headers: response.headers().iter().map(pair).collect(),
        body,
        closed_after,
        time: started.elapsed(),
    })
}
