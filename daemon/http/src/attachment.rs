//! Streams a file into a request's body, and makes sure that it is still the file that was shown.

use std::io;
use std::time::SystemTime;

use echolot_common::FileContent;
use echolot_proto::{Code, Error, Result};
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use tokio::fs::File;
use tokio::io::AsyncReadExt;

const CHUNK_BYTES: u64 = 256 << 10;

/// A file in a body. It is sent only while it has the size and time that it had when the request was shown.
#[derive(Clone)]
pub struct Attachment {
    /// The offset in the body's text where its bytes go.
    pub at: usize,
    pub name: String,
    pub size: u64,
    pub content: FileContent,
}

impl Attachment {
    /// Opens the file now, and returns a stream that reads it as the request goes out.
    pub(crate) async fn chunks(&self) -> Result<BoxStream<'static, io::Result<Vec<u8>>>> {
        let (path, modified) = match &self.content {
            FileContent::OnDisk { path, modified } => (path, *modified),
            FileContent::InMemory(bytes) => return Ok(stream::iter([Ok(bytes.to_vec())]).boxed()),
        };
        let open = async {
            let reader = FileReader { file: File::open(path).await?, size: self.size, modified, bytes_left: self.size };
            reader.ensure_unchanged().await?;
            io::Result::Ok(reader)
        };
        let reader = open.await.map_err(|cause| {
            Error::new(Code::Conflict, format!("The file `{}` cannot be sent: {cause}.", self.name))
                .hint("Nothing was sent. Send the request again once the file is ready.")
        })?;
        Ok(stream::try_unfold(reader, FileReader::next_chunk).boxed())
    }
}

/// An open file, with the size and the time that it must keep.
struct FileReader {
    file: File,
    size: u64,
    modified: SystemTime,
    bytes_left: u64,
}

impl FileReader {
    async fn next_chunk(mut self) -> io::Result<Option<(Vec<u8>, Self)>> {
        if self.bytes_left == 0 {
            return Ok(None);
        }
        let length = self.bytes_left.min(CHUNK_BYTES);
        let mut chunk = vec![0; length as usize];
        self.file.read_exact(&mut chunk).await?;
        self.ensure_unchanged().await?;
        self.bytes_left -= length;
        Ok(Some((chunk, self)))
    }

    async fn ensure_unchanged(&self) -> io::Result<()> {
        let now = self.file.metadata().await?;
        let is_same = now.len() == self.size && now.modified()? == self.modified;
        if is_same { Ok(()) } else { Err(io::Error::other("the file changed after the request was read")) }
    }
}
