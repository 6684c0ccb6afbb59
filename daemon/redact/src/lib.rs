//! Masks secrets and credentials in text, JSON and streams, and gives back what an agent hands back.
//!
//! A [`Redactor`] does the masking. It takes text, bytes, a header, a JSON value or a reader, and hides two kinds of
//! things:
//!
//! - The [`KnownSecrets`] of a workspace. Encoders differ in what they escape, and encodings nest, so a list of a
//!   secret's spellings is never complete. Instead, the search peels one layer of escapes after another off the text.
//! - The credentials that nobody has told it of. The module [`detect`] finds those by a value's name, shape and
//!   context, and imports and `validate` ask it too. [`names`] decides which names mean a credential.
//!
//! Most of what is hidden becomes [`MASK`]. A redactor for one response has a [`ResponseMasking`]: it learns what it
//! finds, and puts a placeholder in its place. One actor's [`Placeholders`] keep those values and where each stood.
//!
//! This crate is internal to Echolot. Its items are no public interface, and change with any release.

pub mod detect;
mod forms;
mod json_position;
mod known;
mod layer;
mod masks;
pub mod names;
mod placeholders;
mod redactor;
mod response;
mod stream;
#[cfg(test)]
mod tests;
mod weak_secrets;
mod window;

pub use known::{KnownSecrets, SecretKind};
pub use layer::spans_inside_json_string;
pub use masks::{
    MASK, PLACEHOLDER_ADVICE, Placeholder, holds_dead_mask, holds_mask, is_mask, placeholders_in, replace_masks,
    replace_placeholders,
};
pub use placeholders::{Container, HandedBack, HiddenSource, HiddenValue, Placeholders};
pub use redactor::Redactor;
pub use response::{MAX_BODY_FOR_PATHS, PathSelector, PathSpans, ResponseMasking, ResponseRules};
pub use weak_secrets::{enclosing_value, is_short, is_weak};

/// A range of bytes in a text.
pub type Span = std::ops::Range<usize>;
