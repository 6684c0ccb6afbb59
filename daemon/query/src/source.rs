//! The trait through which queries read a body, wherever it is stored.

use std::io::Read;

/// A body that can be read from its start any number of times.
pub trait BodySource: Sync {
    /// Returns a reader at the start of the body.
    fn open(&self) -> Box<dyn Read + Send + '_>;

    /// Returns roughly the body's size in bytes, which only chooses how a query is run.
    fn size(&self) -> u64;
}

impl BodySource for &[u8] {
    fn open(&self) -> Box<dyn Read + Send + '_> {
        Box::new(*self)
    }

    fn size(&self) -> u64 {
        self.len() as u64
    }
}
