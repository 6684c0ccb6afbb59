//! A request's body: text with files in between, which are read while they are sent.

use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use futures_util::{StreamExt, stream};
use tokio::fs::File;
use tokio::io::AsyncReadExt;

use crate::Outgoing;

const CHUNK: u64 = 256 << 10;

/// A file in a body. It is sent only while it has the size and time that it had when the request was shown.
#[derive(Clone)]
pub struct Attachment {
    /// The offset in the body's text where its bytes go.
    pub at: usize,
    pub name: String,
    pub path: PathBuf,
    pub size: u64,
    pub modified: SystemTime,
}

impl Outgoing {
    /// The body for people and for history, with each file's name and size in its place.
    pub fn shown_body(&self) -> Option<String> {
        let mut text = self.body.clone()?;
        for file in self.files.iter().rev() {
            text.insert_str(file.at, &format!("[the file {}, {}]", file.name, bytes(file.size)));
        }
        Some(text)
    }

    pub(crate) fn length(&self) -> u64 {
        self.body.as_ref().map_or(0, String::len) as u64 + self.files.iter().map(|file| file.size).sum::<u64>()
    }

    /// Opens every file first, so that a missing one stops the request before it starts.
    pub(crate) async fn payload(&self) -> Result<Option<reqwest::Body>> {
        let Some(text) = self.body.as_ref().filter(|_| !self.files.is_empty()) else {
            return Ok(self.body.clone().map(Into::into));
        };
        let literal = |text: &str| stream::iter([Ok(text.as_bytes().to_vec())]).boxed();
        let (mut pieces, mut from) = (Vec::new(), 0);
        for attachment in &self.files {
            let opened = attachment.open().await.map_err(|cause| {
                Error::new(Code::Conflict, format!("The file `{}` cannot be sent: {cause}.", attachment.name))
                    .hint("Nothing was sent. Send the request again once the file is ready.")
            })?;
            let chunks = stream::try_unfold((attachment.clone(), opened, attachment.size), next_chunk);
            pieces.extend([literal(&text[from..attachment.at]), chunks.boxed()]);
            from = attachment.at;
        }
        pieces.push(literal(&text[from..]));
        Ok(Some(reqwest::Body::wrap_stream(stream::iter(pieces).flatten())))
    }
}

impl Attachment {
    async fn open(&self) -> io::Result<File> {
        let file = File::open(&self.path).await?;
        self.ensure_unchanged(&file).await.map(|()| file)
    }

    async fn ensure_unchanged(&self, file: &File) -> io::Result<()> {
        let now = file.metadata().await?;
        let is_same = now.len() == self.size && now.modified()? == self.modified;
        if is_same { Ok(()) } else { Err(io::Error::other("the file changed after the request was read")) }
    }
}

/// With the bytes that are left.
type Reading = (Attachment, File, u64);

async fn next_chunk((attachment, mut file, left): Reading) -> io::Result<Option<(Vec<u8>, Reading)>> {
    if left == 0 {
        return Ok(None);
    }
    let mut chunk = vec![0; left.min(CHUNK) as usize];
    file.read_exact(&mut chunk).await?;
    attachment.ensure_unchanged(&file).await?;
    Ok(Some((chunk, (attachment, file, left.saturating_sub(CHUNK)))))
}
