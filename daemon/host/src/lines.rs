//! Reads lines of a bounded length.

use echolot_mcp_server::Line;
use futures_util::Stream;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// How much is kept of each end of a line that is too long.
const ENDS: usize = 256;

/// `None` at the end of the stream, or when it breaks.
pub(crate) async fn read_line(reader: &mut (impl AsyncBufRead + Unpin), limit: usize) -> Option<Line> {
    let (mut line, mut is_too_long) = (Vec::new(), false);
    loop {
        let read = (&mut *reader).take(limit as u64 + 1).read_until(b'\n', &mut line).await.ok()?;
        let has_ended = read <= limit || line.ends_with(b"\n");
        if !has_ended || is_too_long {
            is_too_long = true;
            line.drain(ENDS..(line.len() - ENDS).max(ENDS));
        }
        if has_ended {
            return (!line.is_empty()).then_some(if is_too_long { Line::TooLong(line) } else { Line::Whole(line) });
        }
    }
}

pub(crate) fn lines(reader: impl AsyncBufRead + Unpin, limit: usize) -> impl Stream<Item = Line> {
    futures_util::stream::unfold(reader, move |mut reader| async move {
        Some((read_line(&mut reader, limit).await?, reader))
    })
}

#[cfg(test)]
mod tests {
    use futures_util::StreamExt;

    use super::*;

    #[tokio::test]
    async fn a_line_past_the_limit_is_skipped_and_the_next_is_read() {
        let text = format!("{}\n<{}>\n{}\nlast", "a".repeat(1_000), "b".repeat(5_000), "c".repeat(1_001));
        let describe = |line| match line {
            Line::Whole(line) => format!("{} bytes", line.len()),
            Line::TooLong(ends) => format!("{}…{}", ends[0] as char, ends[ends.len() - 2] as char),
        };
        let found: Vec<_> = lines(text.as_bytes(), 1_000).map(describe).collect().await;
        assert_eq!(found, ["1001 bytes", "<…>", "c…c", "4 bytes"]);
    }
}
