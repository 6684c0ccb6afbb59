//! The limits in the manual that no other test meets on its way, each passed by as little as it takes.

mod flows;
mod mocks;
mod requests;
mod servers;
mod specs;

/// One byte more than a file, a body or a value may have.
const OVER_16_MB: usize = 16_000_001;

/// `item` for each number below `count`, with `separator` between them.
fn numbered(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}
