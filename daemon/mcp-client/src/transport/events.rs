//! Server-sent events, as the HTML standard defines them.

use std::collections::VecDeque;
use std::time::Duration;

use reqwest::Response;

use super::http;
use crate::{Failure, MAX_MESSAGE};

/// The events of one response.
pub(super) struct EventStream {
    response: Response,
    pub parser: Parser,
    ended: bool,
}

#[derive(Debug, PartialEq)]
pub(super) struct Event {
    pub name: String,
    pub data: Vec<u8>,
}

impl EventStream {
    /// `start` is what was already read from the response.
    pub fn new(response: Response, start: &[u8]) -> Self {
        let mut parser = Parser::default();
        parser.push(start);
        Self { response, parser, ended: false }
    }

    pub async fn next(&mut self) -> Result<Option<Event>, Failure> {
        while self.parser.events.is_empty() && !self.ended {
            if self.parser.line.len() + self.parser.data.len() > MAX_MESSAGE {
                return Err(Failure::too_long());
            }
            match self.response.chunk().await.map_err(http::broken)? {
                Some(bytes) => self.parser.push(&bytes),
                None => {
                    self.ended = true;
                    self.parser.finish();
                }
            }
        }
        Ok(self.parser.events.pop_front())
    }
}

#[derive(Default)]
pub(super) struct Parser {
    pub last_id: Option<String>,
    pub retry: Option<Duration>,
    /// The stream's first bytes, to show when it holds no answer.
    pub start: Vec<u8>,
    /// The last event lacked its closing blank line.
    pub unfinished: bool,
    events: VecDeque<Event>,
    line: Vec<u8>,
    name: String,
    data: Vec<u8>,
    after_return: bool,
}

impl Parser {
    fn push(&mut self, bytes: &[u8]) {
        self.start.extend(bytes.iter().take(16_384usize.saturating_sub(self.start.len())));
        for &byte in bytes {
            match (byte, std::mem::replace(&mut self.after_return, byte == b'\r')) {
                (b'\n', true) => {}
                (b'\n' | b'\r', _) => self.end_line(),
                _ => self.line.push(byte),
            }
        }
    }

    /// The standard drops an unfinished event. Keeping it lets us say what is wrong.
    fn finish(&mut self) {
        let before = self.events.len();
        self.push(b"\r\r");
        self.start.truncate(self.start.trim_ascii_end().len());
        self.unfinished = self.events.len() > before;
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        if line.is_empty() {
            let (name, mut data) = (std::mem::take(&mut self.name), std::mem::take(&mut self.data));
            data.pop();
            if !data.trim_ascii().is_empty() {
                self.events.push_back(Event { name, data });
            }
            return;
        }
        let mut parts = line.splitn(2, |byte| *byte == b':');
        let (field, value) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let value = value.strip_prefix(b" ").unwrap_or(value);
        let text = || String::from_utf8_lossy(value).into_owned();
        match field {
            b"data" => self.data.extend(value.iter().chain(b"\n")),
            b"event" => self.name = text(),
            b"id" if !value.contains(&0) => self.last_id = Some(text()).filter(|id| !id.is_empty()),
            b"retry" => self.retry = text().parse().ok().map(Duration::from_millis).or(self.retry),
            _ => {}
        }
    }
}

impl Event {
    /// Other names are keep-alives and the like.
    pub fn is_message(&self) -> bool {
        self.name.is_empty() || self.name == "message"
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn fuzzed_streams_give_the_same_events_in_any_chunks_and_end_at_a_blank_line() {
        let samples =
            ["\u{feff}id: 7\r\nretry: 250\r\nevent:a\r\ndata: {\r\ndata:}\r\n\r\n", ": é\ndata\n\nid\rdata: x\r\r"];
        echolot_fuzz::bytes(&samples, |noise| {
            let stream = [noise, b"\n\n\ndata: next\n\n"].concat();
            let parsed = |chunk| {
                let mut parser = Parser::default();
                stream.chunks(chunk).for_each(|bytes| parser.push(bytes));
                (parser.events, parser.last_id, parser.retry)
            };
            let whole = parsed(stream.len());
            assert_eq!(whole, parsed(1 + noise.len() % 7));
            assert_eq!(whole.0.back(), Some(&Event { name: String::new(), data: b"next".into() }));
        });
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn events_are_the_same_for_every_line_ending_and_chunking(
            events in prop::collection::vec(prop::collection::vec("[a-zé:][a-zé: ]{0,9}", 1..4), 0..5),
            ending in prop::sample::select(vec!["\n", "\r", "\r\n"]),
            chunk in 1..20usize,
        ) {
            let mut stream = "\u{feff}id: 7\nretry: 250\ndata:\n\n".to_owned();
            for lines in &events {
                stream += &format!(": comment\nevent:message\ndata: {}\n\n", lines.join("\ndata:"));
            }
            let mut parser = Parser::default();
            stream.replace('\n', ending).as_bytes().chunks(chunk).for_each(|bytes| parser.push(bytes));
            parser.finish();
            let expected = events.iter().map(|lines| Event { name: "message".into(), data: lines.join("\n").into() });
            prop_assert_eq!(parser.events, expected.collect::<VecDeque<_>>());
            prop_assert_eq!((parser.last_id.as_deref(), parser.unfinished), (Some("7"), false));
            prop_assert_eq!(parser.retry, Some(Duration::from_millis(250)));
        }
    }
}
