//! What a rerun needs and no journal keeps: the secrets that each block captured, and its cookies.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use echolot_proto::lock;
use echolot_request::{Captured, CookieChange};

const MAX_RUNS: usize = 20;
const MAX_BYTES_OF_RUN: usize = 8_000_000;

/// The latest runs of a person in one workspace, or of one agent, each with its id. Neither gets what the other
/// captured.
#[derive(Default)]
pub struct RunMemories(Mutex<VecDeque<(String, Arc<RunMemory>)>>);

/// What the blocks of one run have gained.
#[derive(Default)]
pub struct RunMemory(Mutex<GainsByBlock>);

#[derive(Default)]
struct GainsByBlock {
    by_key: HashMap<String, BlockGains>,
    bytes: usize,
}

/// What the sends of a block captured, and the cookies that they were given, each in the order of time.
#[derive(Clone, Default)]
pub struct BlockGains {
    pub captures: Vec<Captured>,
    pub cookies: Vec<CookieChange>,
}

impl RunMemories {
    /// Remembers a run that starts, and forgets the oldest one past the limit.
    pub fn add(&self, run: &str, memory: Arc<RunMemory>) {
        let mut runs = lock(&self.0);
        runs.push_back((run.to_owned(), memory));
        if runs.len() > MAX_RUNS {
            runs.pop_front();
        }
    }

    pub fn get(&self, run: &str) -> Option<Arc<RunMemory>> {
        lock(&self.0).iter().find(|(id, _)| id == run).map(|(_, memory)| memory.clone())
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}

impl RunMemory {
    /// Adds to what a block has gained. Past the limit the whole run is forgotten, or a rerun could take an older value
    /// for one that was not kept.
    pub fn add(&self, block: &str, gains: &BlockGains) {
        let captures_size: usize = gains.captures.iter().map(Captured::size).sum();
        let cookies_size: usize = gains.cookies.iter().map(CookieChange::size).sum();
        let size = captures_size + cookies_size;
        if size == 0 {
            return;
        }
        let mut blocks = lock(&self.0);
        blocks.bytes += size;
        if blocks.bytes > MAX_BYTES_OF_RUN {
            blocks.by_key.clear();
            return;
        }
        let kept = blocks.by_key.entry(block.to_owned()).or_default();
        kept.captures.extend_from_slice(&gains.captures);
        kept.cookies.extend_from_slice(&gains.cookies);
    }

    pub fn get(&self, block: &str) -> Option<BlockGains> {
        lock(&self.0).by_key.get(block).cloned()
    }
}

#[cfg(test)]
mod tests {
    use echolot_request::CookieJar;

    use super::*;

    #[test]
    fn only_the_latest_runs_are_remembered() {
        let memories = RunMemories::default();
        for number in 0..=MAX_RUNS {
            memories.add(&number.to_string(), Arc::default());
        }
        assert!(memories.get("0").is_none());
        assert!(memories.get("1").is_some());
    }

    #[test]
    fn a_run_that_passes_the_limit_is_forgotten_whole() {
        let mut jar = CookieJar::default().recording();
        jar.keep(None, &"https://example.com/".parse().unwrap(), &format!("session={}", "x".repeat(4_000)));
        let gains = BlockGains { captures: Vec::new(), cookies: jar.take_changes() };
        let memory = RunMemory::default();
        memory.add("login", &gains);
        assert!(memory.get("login").is_some());
        for _ in 0..MAX_BYTES_OF_RUN / 4_000 {
            memory.add("poll", &gains);
        }
        assert!(memory.get("login").is_none());
        assert!(memory.get("poll").is_none());
    }
}
