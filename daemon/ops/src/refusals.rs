//! The refusals of what no policy or approval lets a tool do.

use echolot_proto::{Code, Error, Result};
use echolot_redact::MASK;

/// An agent that copies the mask means the value behind it, and would send or save the mask instead.
pub fn refuse_mask<'a>(mut texts: impl Iterator<Item = &'a str>) -> Result<()> {
    if texts.any(|text| text.contains(MASK)) {
        return Err(Error::usage(format!("Refused: the arguments hold {MASK}, which only stands for a hidden value."))
            .hint("Use a {{variable}} in its place. For a value from a response, add a capture to that request."));
    }
    Ok(())
}

/// For what no policy or approval allows.
pub fn refused(why: String) -> Error {
    Error::new(Code::Refused, format!("Refused: {why}."))
        .hint("Only a person can change that, in the workspace's files.")
}

pub fn literal_credential(place: &str) -> Error {
    Error::new(Code::Refused, format!("Refused: {place} holds a literal credential, and none is written to a file."))
        .hint("Use a {{variable}}, and ask the person to declare it as a secret.")
}
