//! Reads all of standard input, up to a limit, without blocking the command's thread.

use std::io::{self, Read};

use echolot_proto::{Error, Result};

/// Reads standard input to its end, or until it has `limit` bytes.
pub async fn read_at_most(limit: u64) -> Result<Vec<u8>> {
    let reading = tokio::task::spawn_blocking(move || {
        let mut input = Vec::new();
        io::stdin().take(limit).read_to_end(&mut input).map_err(|cause| Error::io("read standard input", cause))?;
        Ok(input)
    });
    reading.await.map_err(Error::internal)?
}
