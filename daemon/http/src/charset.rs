//! Finds the encoding of a response's text, and decodes it.

use std::io::{BufReader, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::ResponseBody;

/// The encoding of a text that is not plain UTF-8.
#[derive(Clone, Copy)]
pub struct Charset(&'static Encoding);

impl Charset {
    /// Finds the encoding of a body, or `None` if the body is plain UTF-8 or no text. The media type is looked at
    /// because some servers name a charset for images too. A byte order mark wins over the header, as in browsers.
    pub fn of(content_type: &str, body: &ResponseBody) -> Option<Self> {
        let content_type = content_type.to_lowercase();
        let mut parts = content_type.split(';').map(str::trim);
        let media_type = parts.next()?;
        let endings = ["json", "xml", "javascript", "urlencoded", "yaml"];
        if !media_type.starts_with("text/") && !endings.iter().any(|ending| media_type.ends_with(ending)) {
            return None;
        }
        let mut start = Vec::new();
        body.reader().take(3).read_to_end(&mut start).ok()?;
        if let Some((marked, _)) = Encoding::for_bom(&start) {
            return Some(Self(marked));
        }
        let label = parts.find_map(|part| part.strip_prefix("charset="))?.trim_matches(['"', '\'']);
        Encoding::for_label_no_replacement(label.as_bytes()).filter(|named| *named != UTF_8).map(Self)
    }

    /// Whether the bytes may hold text in another encoding, which decoding would disguise. UTF-16 of most scripts has
    /// a control byte in each character, and no such text has.
    pub fn may_disguise(self, body: &ResponseBody) -> bool {
        let mut printable_in_a_row = 0;
        let ends_long_run = |byte: u8| {
            printable_in_a_row = if byte < b' ' { 0 } else { printable_in_a_row + 1 };
            printable_in_a_row == 4
        };
        self.0.is_ascii_compatible() || BufReader::new(body.reader()).bytes().map_while(Result::ok).any(ends_long_run)
    }

    /// Wraps `source` in a reader that yields UTF-8 without a byte order mark.
    pub fn decode<R: Read>(self, source: R) -> impl Read + use<R> {
        DecodeReaderBytesBuilder::new().encoding(Some(self.0)).strip_bom(true).build(source)
    }
}
