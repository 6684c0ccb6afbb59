//! Masks secrets and credentials in text, JSON and streams.
//!
//! A [`Redactor`] does the masking. It takes text, bytes, a header, a JSON value or a reader, and puts [`MASK`] in the
//! place of two kinds of things:
//!
//! - The known secrets of its [`SecretSet`]s. A set is compiled once, and can be shared by many redactors.
//! - The value of any field with a credential's name, such as `password`. The module [`names`] decides which names
//!   those are, and other crates ask it too.
//!
//! Encoders differ in what they escape, and encodings nest, so a list of a secret's spellings is never complete.
//! Instead, the search peels one layer of escapes after another off the text, looks in each layer, and masks the part
//! of the original that a hit came from.
//!
//! This crate is internal to Echolot. Its items are no public interface, and change with any release.

mod fields;
mod layer;
mod mask;
pub mod names;
mod redactor;
mod search;
mod secrets;
mod short_secrets;
mod stream;
#[cfg(test)]
mod tests;

pub use redactor::Redactor;
pub use secrets::SecretSet;
pub use short_secrets::{enclosing_value, is_short};

/// The text that stands where a secret was.
pub const MASK: &str = "[REDACTED]";

/// A range of bytes in a text.
type Span = std::ops::Range<usize>;

/// The bytes that a JSON number is written with.
const JSON_NUMBER_BYTES: &[u8] = b"0123456789.eE+-";
