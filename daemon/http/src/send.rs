//! Sends one request, and waits for its whole response.

use std::path::Path;
use std::time::Duration;

use echolot_proto::Result;
use echolot_proto::send::Pair;
use http::{HeaderValue, Method};
use tokio::time::Instant;

use crate::{OutgoingRequest, ResponseBody, ResponseLimits, failure, receive};

/// Sends `request` and reads the response. A large body is kept in a nameless file in `spool_directory`.
pub async fn send(
    client: &reqwest::Client,
    request: &OutgoingRequest,
    limits: ResponseLimits,
    spool_directory: &Path,
) -> Result<ReceivedResponse> {
    let started = Instant::now();
    let (method, mut headers) = request.method_and_headers()?;
    // Some servers answer 411 to a POST that has no length at all.
    if !request.files.is_empty() || [Method::POST, Method::PUT, Method::PATCH].contains(&method) {
        headers.insert(http::header::CONTENT_LENGTH, HeaderValue::from(request.body_length()));
    }
    let mut builder = client.request(method, request.url.clone()).headers(headers);
    if let Some(payload) = request.payload().await? {
        builder = builder.body(payload);
    }
    let mut response = tokio::time::timeout(limits.timeout, builder.send())
        .await
        .map_err(|_| failure::timed_out(&request.url, limits.timeout))?
        .map_err(|error| failure::explain(&error, &request.url))?;
    let received = receive::read_body(&mut response, limits, started, spool_directory).await?;
    let headers = response.headers().iter();
    let headers = headers.map(|(name, value)| Pair::new(name.as_str(), String::from_utf8_lossy(value.as_bytes())));
    Ok(ReceivedResponse {
        status: response.status().as_u16(),
        reason: response.status().canonical_reason().unwrap_or_default(),
        headers: headers.collect(),
        body: received.body,
        closed_after: received.closed_after,
        time: started.elapsed(),
    })
}

/// A response whose body has been read to its end, or to the time limit of a stream.
pub struct ReceivedResponse {
    pub status: u16,
    pub reason: &'static str,
    pub headers: Vec<Pair>,
    pub body: ResponseBody,
    pub time: Duration,
    /// The time limit at which a stream was closed while it was still going.
    pub closed_after: Option<Duration>,
}
