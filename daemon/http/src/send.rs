use std::path::Path;
use std::time::{Duration, Instant};

use echolot_proto::send::Pair;
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use url::Url;

use crate::body::Spool;
use crate::{Body, failure};

/// After decompression, so that it also stops a compression bomb.
const MAX_RESPONSE: u64 = 2_000_000_000;

/// A request exactly as it will go out.
#[derive(Clone)]
pub struct Outgoing {
    pub method: String,
    pub url: Url,
    pub headers: Vec<Pair>,
    pub body: Option<String>,
}

pub struct Response {
    pub status: u16,
    pub reason: &'static str,
    pub headers: Vec<Pair>,
    pub body: Body,
    pub time: Duration,
}

impl Outgoing {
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
        Ok((method, headers))
    }
}

/// A large body is kept in a nameless file in `spool_directory`.
pub async fn send(
    client: &reqwest::Client,
    request: &Outgoing,
    timeout: Duration,
    spool_directory: &Path,
) -> Result<Response> {
    let exchange = tokio::time::timeout(timeout, exchange(client, request, spool_directory));
    exchange.await.unwrap_or_else(|_| Err(failure::timed_out(&request.url, timeout)))
}

async fn exchange(client: &reqwest::Client, request: &Outgoing, spool_directory: &Path) -> Result<Response> {
    let started = Instant::now();
    let failed = |error: reqwest::Error| failure::explain(&error, &request.url);
    let not_stored = |cause| {
        let hint = format!(
            "The request was answered, and not repeated. Check that the disk of {} has room.",
            spool_directory.display()
        );
        Error::io("store the response", cause).hint(hint)
    };
    let (method, mut headers) = request.head()?;
    // Some servers answer 411 to a POST that has no length at all.
    if request.body.as_ref().is_none_or(String::is_empty)
        && [Method::POST, Method::PUT, Method::PATCH].contains(&method)
    {
        headers.insert(http::header::CONTENT_LENGTH, HeaderValue::from(0));
    }
    let mut builder = client.request(method, request.url.clone()).headers(headers);
    if let Some(body) = &request.body {
        builder = builder.body(body.clone());
    }
    let mut response = builder.send().await.map_err(failed)?;

    let mut spool = Spool::new(spool_directory);
    let mut size = 0;
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        size += chunk.len() as u64;
        if size > MAX_RESPONSE {
            return Err(Error::new(
                Code::Limit,
                format!("The response is larger than the limit of {}.", bytes(MAX_RESPONSE)),
            )
            .hint(format!("{} Ask the server for less.", failure::NOT_REPEATED)));
        }
        spool.write(&chunk).await.map_err(not_stored)?;
    }
    let pair = |(name, value): (&HeaderName, &HeaderValue)| {
        Pair::new(name.as_str(), String::from_utf8_lossy(value.as_bytes()))
    };
    Ok(Response {
        status: response.status().as_u16(),
        reason: response.status().canonical_reason().unwrap_or_default(),
        headers: response.headers().iter().map(pair).collect(),
        body: spool.finish().await.map_err(not_stored)?,
        time: started.elapsed(),
    })
}
