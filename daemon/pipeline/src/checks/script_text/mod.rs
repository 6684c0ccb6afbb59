//! Tells from a test script's text what it is about, without running it.

mod field_reads;
mod legacy_tests;
mod tokens;

pub use field_reads::{reads_field, starts_at};
pub use legacy_tests::legacy_tests_status;
