//! Reads a response's body up to its end, or up to a limit.

use std::path::Path;
use std::time::Duration;

use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use tokio::time::{Instant, timeout_at};

use crate::body::Spool;
use crate::{Body, failure};

const EVENT_STREAM_LIMIT: Duration = Duration::from_secs(30);
/// Of a stream's unfinished line, which is held back.
const MAX_HELD: usize = 16_000_000;

#[derive(Clone, Copy)]
pub struct Limits {
    /// From connecting to the last byte, or to the headers of a stream.
    pub timeout: Duration,
    /// Makes any response a stream. An event stream is one without it too.
    pub stream: Option<Duration>,
    /// After decompression, so that it also stops a compression bomb.
    pub size: u64,
}

/// Also returns the limit at which a stream was closed, if it was.
pub(crate) async fn body(
    response: &mut reqwest::Response,
    limits: Limits,
    started: Instant,
    spool_directory: &Path,
) -> Result<(Body, Option<Duration>)> {
    let not_stored = |cause| {
        let folder = spool_directory.display();
        let hint = format!("The request was answered, and not repeated. Check that the disk of {folder} has room.");
        Error::io("store the response", cause).hint(hint)
    };
    let kind = response.headers().get(http::header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let has_events = kind.is_some_and(|kind| kind.to_lowercase().starts_with("text/event-stream"));
    let stream = limits.stream.or(has_events.then_some(EVENT_STREAM_LIMIT));
    let deadline = stream.map_or(started + limits.timeout, |limit| Instant::now() + limit);
    if let Some(announced) = response.content_length().filter(|size| stream.is_none() && *size > limits.size) {
        return Err(too_large(announced, limits));
    }

    let (mut spool, mut held, mut size) = (Spool::new(spool_directory), Vec::new(), 0);
    let closed_after = loop {
        // A server that is never silent would keep the timer from being looked at.
        let next = if Instant::now() < deadline { timeout_at(deadline, response.chunk()).await.ok() } else { None };
        let chunk = match next {
            Some(Ok(Some(chunk))) => chunk,
            Some(Ok(None)) => break None,
            Some(Err(error)) => return Err(failure::explain(&error, response.url())),
            None if stream.is_some() => break stream,
            None => return Err(failure::never_ended(response.url(), limits.timeout)),
        };
        size += chunk.len() as u64;
        if size > limits.size || held.len() > MAX_HELD {
            return Err(too_large(size, limits));
        }
        // A stream is cut between lines only, since half a secret would not be masked.
        let line_end = || chunk.iter().rposition(|byte| matches!(byte, b'\n' | b'\r')).map_or(0, |at| at + 1);
        let (whole, rest) = chunk.split_at(if stream.is_some() { line_end() } else { chunk.len() });
        if !whole.is_empty() {
            spool.write(&std::mem::take(&mut held)).await.map_err(not_stored)?;
            spool.write(whole).await.map_err(not_stored)?;
        }
        held.extend_from_slice(rest);
    };
    if closed_after.is_none() {
        spool.write(&held).await.map_err(not_stored)?;
    }
    Ok((spool.finish().await.map_err(not_stored)?, closed_after))
}

fn too_large(size: u64, limits: Limits) -> Error {
    let (what, limit) =
        if size > limits.size { ("The response", limits.size) } else { ("A line of the stream", MAX_HELD as u64) };
    Error::new(Code::Limit, format!("{what} is larger than the limit of {}.", bytes(limit)))
        .hint(format!("{} Ask the server for less.", failure::NOT_REPEATED))
}
