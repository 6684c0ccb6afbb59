//! The shim's connection to one host.

use std::collections::VecDeque;

use echolot_proto::serve::Serving;
use echolot_proto::{Error, Result};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, ReadHalf, WriteHalf};

use crate::client::HostClient;
use crate::host_stream::HostStream;

/// A connection in the role `mcp`, on which lines pass both ways at once.
pub struct HostConnection {
    pub is_daemon: bool,
    pub serving: Serving,
    /// Whether the host has said that it wants no more calls.
    pub is_leaving: bool,
    reader: HostLineReader,
    writer: WriteHalf<BufReader<HostStream>>,
    /// The lines that arrived during a write, and that [`Self::receive`] has yet to return.
    backlog: VecDeque<Vec<u8>>,
}

impl HostConnection {
    pub fn new(client: HostClient) -> Result<Self> {
        let serving = client.serving.ok_or_else(|| Error::internal("the host did not say what it serves"))?;
        let (reader, writer) = tokio::io::split(client.stream);
        let reader = HostLineReader { stream: BufReader::new(reader), partial_line: Vec::new() };
        Ok(Self { is_daemon: client.is_daemon, serving, is_leaving: false, reader, writer, backlog: VecDeque::new() })
    }

    /// Returns the host's next line, or `None` when the host has gone.
    pub async fn receive(&mut self) -> Option<Vec<u8>> {
        match self.backlog.pop_front() {
            Some(line) => Some(line),
            None => self.reader.next_line().await,
        }
    }

    /// Writes `lines`, and returns whether all was written. It reads meanwhile, since the host may wait to write too.
    pub async fn send(&mut self, lines: &[u8]) -> bool {
        let mut writing = std::pin::pin!(self.writer.write_all(lines));
        loop {
            tokio::select! {
                biased;
                written = &mut writing => return written.is_ok(),
                line = self.reader.next_line() => match line {
                    Some(line) => self.backlog.push_back(line),
                    None => return false,
                },
            }
        }
    }

    /// Tells the host that nothing more will come. Its remaining lines can still be received.
    pub async fn close_writing(&mut self) {
        let _ = self.writer.shutdown().await;
    }
}

struct HostLineReader {
    stream: BufReader<ReadHalf<BufReader<HostStream>>>,
    /// The start of the next line. It is kept here so that a read can be dropped halfway.
    partial_line: Vec<u8>,
}

impl HostLineReader {
    /// Returns the next whole line. Half a line is what a killed host leaves, and counts as none.
    async fn next_line(&mut self) -> Option<Vec<u8>> {
        self.stream.read_until(b'\n', &mut self.partial_line).await.ok()?;
        let line = std::mem::take(&mut self.partial_line);
        line.ends_with(b"\n").then_some(line)
    }
}
