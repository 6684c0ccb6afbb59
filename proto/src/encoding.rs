//! Turns bytes into text, and deals with byte order marks.

use std::io;

use encoding_rs::{Encoding, UTF_8};

const BOM: &str = "\u{feff}";

/// Decodes a file or standard input: UTF-8 with or without a byte order mark, or UTF-16 with one, as Windows tools save
/// it. The mark is no part of the text.
pub fn decode_text(bytes: &[u8]) -> io::Result<String> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    if !is_malformed {
        return Ok(text.into_owned());
    }
    if encoding == UTF_8 {
        let valid = &bytes[..Encoding::utf8_valid_up_to(bytes)];
        let line = valid.split(|byte| *byte == b'\n').count();
        return Err(io::Error::other(format!("line {line} is not UTF-8 text")));
    }
    // A tool that knows no UTF-16 may have added a line feed of one byte.
    if let Some(whole_units) = bytes.strip_suffix(b"\n").filter(|rest| rest.len() % 2 == 0) {
        return decode_text(whole_units);
    }
    Err(io::Error::other("it is not valid UTF-16"))
}

/// Skips the byte order marks at the start of a text that did not come from [`decode_text`], such as an agent's
/// argument or a response's body.
pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches(BOM)
}

/// Skips UTF-8's byte order mark at the start of bytes that are parsed without being decoded.
pub fn bytes_without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BOM.as_bytes()).unwrap_or(bytes)
}

#[cfg(test)]
mod tests {
    use super::decode_text;

    #[test]
    fn a_mark_names_the_encoding_and_is_left_out() {
        let files: [&[u8]; 5] = [
            b"a\xc3\xa9",
            b"\xef\xbb\xbfa\xc3\xa9",
            b"\xff\xfea\0\xe9\0",
            b"\xfe\xff\0a\0\xe9",
            b"\xff\xfea\0\xe9\0\n",
        ];
        for bytes in files {
            assert_eq!(decode_text(bytes).unwrap(), "aé", "{bytes:?}");
        }
    }

    #[test]
    fn invalid_text_is_refused_with_the_reason() {
        let reason = |bytes: &[u8]| decode_text(bytes).unwrap_err().to_string();
        assert_eq!(reason(b"\xe9"), "line 1 is not UTF-8 text");
        // The replacement character in the first line is valid text.
        assert_eq!(reason(b"\xef\xbb\xbf\xef\xbf\xbd\n\xe9\n"), "line 2 is not UTF-8 text");
        assert_eq!(reason(b"\xff\xfea\0b"), "it is not valid UTF-16");
        assert_eq!(reason(b"\xff\xfe\0\xd8"), "it is not valid UTF-16");
        assert_eq!(reason(b"\xff\xfe\0\xd8a\0\n"), "it is not valid UTF-16");
    }
}
