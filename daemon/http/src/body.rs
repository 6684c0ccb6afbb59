use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use tokio::io::AsyncWriteExt;

/// Above this, a body goes to disk as it arrives.
const MAX_IN_MEMORY: usize = 1 << 20;

/// Bytes in memory or in a file, to be read any number of times. Cheap to clone.
#[derive(Clone)]
pub struct Body {
    bytes: Bytes,
    size: u64,
}

#[derive(Clone)]
enum Bytes {
    Memory(Arc<[u8]>),
    File(Arc<File>),
}

impl Body {
    pub fn in_memory(bytes: Vec<u8>) -> Self {
        Self { size: bytes.len() as u64, bytes: Bytes::Memory(bytes.into()) }
    }

    pub fn in_file(file: File) -> io::Result<Self> {
        Ok(Self { size: file.metadata()?.len(), bytes: Bytes::File(Arc::new(file)) })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn reader(&self) -> Box<dyn Read + Send> {
        match &self.bytes {
            Bytes::Memory(bytes) => Box::new(io::Cursor::new(bytes.clone())),
            Bytes::File(file) => Box::new(FileReader { file: file.clone(), offset: 0 }),
        }
    }
}

/// Keeps its own offset, since the file's is shared by every reader.
struct FileReader {
    file: Arc<File>,
    offset: u64,
}

impl Read for FileReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read_at(buffer, self.offset)?;
        self.offset += length as u64;
        Ok(length)
    }
}

/// A body being received. Its file has no name, since what it holds is not redacted yet.
pub(crate) struct Spool<'a> {
    directory: &'a Path,
    memory: Vec<u8>,
    file: Option<tokio::fs::File>,
}

impl<'a> Spool<'a> {
    pub fn new(directory: &'a Path) -> Self {
        Self { directory, memory: Vec::new(), file: None }
    }

    pub async fn write(&mut self, chunk: &[u8]) -> io::Result<()> {
        self.memory.extend_from_slice(chunk);
        if self.memory.len() > MAX_IN_MEMORY {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(tempfile::tempfile_in(self.directory).or_else(|_| tempfile::tempfile())?.into()),
            };
            file.write_all(&self.memory).await?;
            self.memory.clear();
        }
        Ok(())
    }

    pub async fn finish(self) -> io::Result<Body> {
        let Some(mut file) = self.file else { return Ok(Body::in_memory(self.memory)) };
        file.write_all(&self.memory).await?;
        file.flush().await?;
        Body::in_file(file.into_std().await)
    }
}
