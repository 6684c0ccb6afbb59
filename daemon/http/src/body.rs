//! Holds a response's body, in memory or in a file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use echolot_platform::files::read_shared;
use tokio::io::AsyncWriteExt;

/// A body of more bytes than this goes to disk as it arrives.
const MAX_IN_MEMORY: usize = 1 << 20;

/// The bytes of a response, which can be read any number of times. A clone shares them.
#[derive(Clone)]
pub struct ResponseBody {
    bytes: BodyStorage,
    size: u64,
}

#[derive(Clone)]
enum BodyStorage {
    Memory(Arc<[u8]>),
    File(Arc<File>),
}

impl ResponseBody {
    pub fn in_memory(bytes: Vec<u8>) -> Self {
        Self { size: bytes.len() as u64, bytes: BodyStorage::Memory(bytes.into()) }
    }

    pub fn in_file(file: File) -> io::Result<Self> {
        Ok(Self { size: file.metadata()?.len(), bytes: BodyStorage::File(Arc::new(file)) })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn reader(&self) -> Box<dyn Read + Send> {
        match &self.bytes {
            BodyStorage::Memory(bytes) => Box::new(io::Cursor::new(bytes.clone())),
            BodyStorage::File(file) => Box::new(FileReader { file: file.clone(), offset: 0 }),
        }
    }
}

/// A reader with an offset of its own, since the file's offset is shared by every reader.
struct FileReader {
    file: Arc<File>,
    offset: u64,
}

impl Read for FileReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = read_shared(&self.file, self.offset, buffer)?;
        self.offset += length as u64;
        Ok(length)
    }
}

/// Collects a body while it is being received. Its file has no name, since what it holds is not redacted yet.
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
                None => {
                    let file = tempfile::tempfile_in(self.directory).or_else(|_| tempfile::tempfile())?;
                    self.file.insert(file.into())
                }
            };
            file.write_all(&self.memory).await?;
            self.memory.clear();
        }
        Ok(())
    }

    pub async fn finish(self) -> io::Result<ResponseBody> {
        let Some(mut file) = self.file else { return Ok(ResponseBody::in_memory(self.memory)) };
        file.write_all(&self.memory).await?;
        file.flush().await?;
        ResponseBody::in_file(file.into_std().await)
    }
}
