//! The shim's connection to one host.

use std::collections::VecDeque;

use echolot_proto::serve::Serving;
use echolot_proto::{Error, Result};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, ReadHalf, WriteHalf};
use tokio::net::UnixStream;

use crate::client::Client;

type Stream = BufReader<UnixStream>;

pub struct Link {
    pub is_daemon: bool,
    pub serving: Serving,
    /// The host has said that it wants no more calls.
    pub is_leaving: bool,
    reader: Reader,
    writer: WriteHalf<Stream>,
    /// What arrived during a write.
    early: VecDeque<Vec<u8>>,
}

struct Reader {
    stream: BufReader<ReadHalf<Stream>>,
    /// Outlasts a read that is dropped.
    line: Vec<u8>,
}

impl Link {
    pub fn of(client: Client) -> Result<Self> {
        let serving = client.serving.ok_or_else(|| Error::internal("the host did not say what it serves"))?;
        let (reader, writer) = tokio::io::split(client.stream);
        let reader = Reader { stream: BufReader::new(reader), line: Vec::new() };
        Ok(Self { is_daemon: client.is_daemon, serving, is_leaving: false, reader, writer, early: VecDeque::new() })
    }

    /// `None` when the host has gone.
    pub async fn receive(&mut self) -> Option<Vec<u8>> {
        match self.early.pop_front() {
            Some(line) => Some(line),
            None => self.reader.next().await,
        }
    }

    /// Says whether all of it was written. It reads meanwhile, since the host may be waiting to write too.
    pub async fn send(&mut self, lines: &[u8]) -> bool {
        let mut writing = std::pin::pin!(self.writer.write_all(lines));
        loop {
            tokio::select! {
                biased;
                written = &mut writing => return written.is_ok(),
                line = self.reader.next() => match line {
                    Some(line) => self.early.push_back(line),
                    None => return false,
                },
            }
        }
    }

    pub async fn shut_down(&mut self) {
        let _ = self.writer.shutdown().await;
    }
}

impl Reader {
    /// Half a line is what a killed host leaves, and counts as none.
    async fn next(&mut self) -> Option<Vec<u8>> {
        self.stream.read_until(b'\n', &mut self.line).await.ok()?;
        Some(std::mem::take(&mut self.line)).filter(|line| line.ends_with(b"\n"))
    }
}
