//! The refusals of what no policy or approval lets a tool do.

use echolot_proto::{Code, Error, Result};
use echolot_redact::MASK;
use echolot_workspace::template::variable_names;

/// Refuses texts that hold the mask. An agent that copies it means the value behind it, and would send or save the mask
/// instead.
pub fn refuse_mask<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<()> {
    if texts.into_iter().any(|text| text.contains(MASK)) {
        return Err(Error::usage(format!("Refused: the arguments hold {MASK}, which only stands for a hidden value."))
            .hint("Use a {{variable}} in its place. For a value from a response, add a capture to that request."));
    }
    Ok(())
}

/// Refuses texts that cannot be read as templates.
pub fn refuse_broken_templates<'a>(templates: impl IntoIterator<Item = &'a str>) -> Result<()> {
    for template in templates {
        variable_names(template)?;
    }
    Ok(())
}

/// Returns the error for a change that only a person may make.
pub fn refused(why: String) -> Error {
    Error::new(Code::Refused, format!("Refused: {why}."))
        .hint("Only a person can change that, in the workspace's files.")
}

/// Returns the error for a credential that a tool would write into a file. `place` says where it stands.
pub fn literal_credential(place: &str) -> Error {
    Error::new(Code::Refused, format!("Refused: {place} holds a literal credential, and none is written to a file."))
        .hint("Use a {{variable}}, and ask the person to declare it as a secret.")
}
