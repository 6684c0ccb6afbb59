//! Feeds a parser with damaged copies of its samples, and shrinks an input that fails.
//!
//! Each test gets the same few cases in every run. With `ECHOLOT_FUZZ_SECONDS`, it gets new ones for that long.

use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestError, TestRunner};

const CASES: u32 = 500;
/// Some edits double a text.
const MAX_INPUT: usize = 1 << 16;
/// What tends to break any parser, beside the pieces of its own samples.
const TOKENS: &str = "\0|\n|\r\n|\r|\t| |\"|'|\\|{|}|{{|}}|[|]|(|)|,|:|;|=|$|${|%|é|İ|😀|\u{feff}|\u{a0}|\\u|\\ud83d|\\x|\
                      null|[]|{}|\"\"|-1|1e999|18446744073709551616|../";

/// Runs `check` on damaged copies of `samples`. It fails by panicking.
pub fn bytes(samples: &[impl AsRef<[u8]>], check: impl Fn(&[u8])) {
    let samples: Vec<_> = samples.iter().map(|sample| sample.as_ref().to_vec()).collect();
    let inputs = (select(samples.clone()), prop::collection::vec(edit(), 0..8));
    let inputs =
        inputs.prop_map(|(sample, edits)| edits.iter().fold(sample, |input, edit| edit.apply(input, &samples)));

    #[expect(clippy::disallowed_methods, reason = "only tests run this")]
    let seconds = std::env::var("ECHOLOT_FUZZ_SECONDS").ok().map(|text| text.parse().expect("a number of seconds"));
    let rng_seed = if seconds.is_some() { RngSeed::Random } else { RngSeed::Fixed(1) };
    let config = ProptestConfig { cases: CASES, rng_seed, failure_persistence: None, ..ProptestConfig::default() };
    let end = Instant::now() + Duration::from_secs(seconds.unwrap_or(0));
    loop {
        let outcome = TestRunner::new(config.clone()).run(&inputs, |input| {
            check(&input);
            Ok(())
        });
        match outcome {
            Err(TestError::Fail(why, input)) => panic!("{why}\nThe input: b\"{}\"", input.escape_ascii()),
            Err(TestError::Abort(why)) => panic!("{why}"),
            Ok(()) if Instant::now() >= end => return,
            Ok(()) => {}
        }
    }
}

/// Does what [`bytes`] does, for a parser that only ever gets valid UTF-8.
pub fn text(samples: &[&str], check: impl Fn(&str)) {
    bytes(samples, |input| check(&String::from_utf8_lossy(input)));
}

/// One piece of damage: `length` bytes at some place are replaced.
#[derive(Clone, Debug)]
struct Edit {
    at: Index,
    length: usize,
    /// What takes the place of those bytes.
    with: Replacement,
}

#[derive(Clone, Debug)]
enum Replacement {
    Byte(u8),
    Token(&'static str),
    /// The same bytes, so many times. Nesting and lengths reach their limits this way.
    Repeated(usize),
    /// A piece of one of the samples.
    Piece {
        sample: Index,
        at: Index,
        length: usize,
    },
    /// Nothing, and the rest of the input is cut off too.
    End,
}

fn edit() -> impl Strategy<Value = Edit> {
    let replacement = prop_oneof![
        2 => any::<u8>().prop_map(Replacement::Byte),
        6 => select(TOKENS.split('|').collect::<Vec<_>>()).prop_map(Replacement::Token),
        4 => select(vec![0, 0, 2, 3, 40, 3_000]).prop_map(Replacement::Repeated),
        6 => (any::<Index>(), any::<Index>(), 1..40_usize).prop_map(|(sample, at, length)| Replacement::Piece { sample, at, length }),
        1 => Just(Replacement::End),
    ];
    (any::<Index>(), prop_oneof![0..2_usize, 0..16_usize], replacement).prop_map(|(at, length, with)| Edit {
        at,
        length,
        with,
    })
}

impl Edit {
    fn apply(&self, mut input: Vec<u8>, samples: &[Vec<u8>]) -> Vec<u8> {
        let start = self.at.index(input.len() + 1);
        let end =
            if matches!(self.with, Replacement::End) { input.len() } else { input.len().min(start + self.length) };
        let replacement = match &self.with {
            Replacement::Byte(byte) => vec![*byte],
            Replacement::Token(token) => token.as_bytes().to_vec(),
            Replacement::Repeated(times) => input[start..end].repeat(*times),
            Replacement::Piece { sample, at, length } => {
                let sample = sample.get(samples);
                sample.iter().skip(at.index(sample.len() + 1)).take(*length).copied().collect()
            }
            Replacement::End => Vec::new(),
        };
        input.splice(start..end, replacement);
        input.truncate(MAX_INPUT);
        input
    }
}

#[cfg(test)]
mod tests {
    #[test]
    #[should_panic(expected = "The input: b\"")]
    fn a_slice_through_a_character_is_found() {
        super::text(&["key=value"], |text| assert!(text.len() < 4 || text[..4].len() == 4));
    }
}
