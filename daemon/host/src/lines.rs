//! Reads a connection's lines, each of a bounded length.

use echolot_mcp_server::IncomingLine;
use echolot_proto::wire::{Frame, MAX_FRAME};
use echolot_proto::{Code, Error, Result};
use futures_util::Stream;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// How many bytes are kept of each end of a line that is too long.
const KEPT_END_BYTES: usize = 256;

/// The lines of a stream, each read as by [`read_line`].
pub(crate) fn lines(reader: impl AsyncBufRead + Unpin, limit: usize) -> impl Stream<Item = IncomingLine> {
    futures_util::stream::unfold(reader, move |mut reader| async move {
        let line = read_line(&mut reader, limit).await?;
        Some((line, reader))
    })
}

/// Reads one line, and yields nothing at the end of the stream or when it breaks.
///
/// A line of more than `limit` bytes is read to its end too, but only its two ends are kept.
pub(crate) async fn read_line(reader: &mut (impl AsyncBufRead + Unpin), limit: usize) -> Option<IncomingLine> {
    let mut line = Vec::new();
    let mut is_too_long = false;
    loop {
        let mut limited = (&mut *reader).take(limit as u64 + 1);
        let bytes_read = limited.read_until(b'\n', &mut line).await.ok()?;
        let has_ended = bytes_read <= limit || line.ends_with(b"\n");
        if !has_ended {
            is_too_long = true;
        }
        if is_too_long {
            let tail_start = (line.len() - KEPT_END_BYTES).max(KEPT_END_BYTES);
            line.drain(KEPT_END_BYTES..tail_start);
        }
        if has_ended {
            break;
        }
    }
    if line.is_empty() {
        return None;
    }
    Some(if is_too_long { IncomingLine::TooLong(line) } else { IncomingLine::Whole(line) })
}

/// Reads a line of a control connection as a frame.
pub(crate) fn parse_frame(line: IncomingLine) -> Result<Frame> {
    match line {
        IncomingLine::Whole(line) => Frame::parse(&line),
        IncomingLine::TooLong(_) => {
            Err(Error::new(Code::Limit, format!("A message is longer than the limit of {} MiB.", MAX_FRAME >> 20)))
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::StreamExt;

    use super::*;

    #[tokio::test]
    async fn a_line_past_the_limit_is_skipped_and_the_next_is_read() {
        let text = format!("{}\n<{}>\n{}\nlast", "a".repeat(1_000), "b".repeat(5_000), "c".repeat(1_001));
        let describe = |line| match line {
            IncomingLine::Whole(line) => format!("{} bytes", line.len()),
            IncomingLine::TooLong(ends) => format!("{}…{}", ends[0] as char, ends[ends.len() - 2] as char),
        };
        let found: Vec<_> = lines(text.as_bytes(), 1_000).map(describe).collect().await;
        assert_eq!(found, ["1001 bytes", "<…>", "c…c", "4 bytes"]);
    }
}
