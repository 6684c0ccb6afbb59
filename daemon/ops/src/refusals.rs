//! The refusals of what no policy or approval lets a tool do.

use echolot_proto::{Code, Error, Result};
use echolot_redact::{MASK, Placeholder, holds_dead_mask, placeholders_in};
use echolot_workspace::template::variable_names;

/// Refuses texts that are to be saved and hold a mask or a placeholder. An agent that copies one means the value behind
/// it, and no such value is written to a file.
pub fn refuse_mask<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<()> {
    for text in texts {
        refuse_dead_mask([text])?;
        if let Some(placeholder) = placeholders_in(text).next() {
            let placeholder = Placeholder::text(placeholder.id);
            let message = format!("Refused: {placeholder} stands for a hidden value, which can be sent but not saved.");
            return Err(Error::usage(message)
                .hint("Write a {{variable}} in its place, and give it the placeholder with each send."));
        }
    }
    Ok(())
}

/// Refuses texts that are to be sent and hold a mask which cannot become its value, be that plain or encoded.
pub fn refuse_dead_mask<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<()> {
    if texts.into_iter().any(holds_dead_mask) {
        let message =
            format!("Refused: the arguments hold {MASK}, plain or encoded, which only stands for a hidden value.");
        return Err(Error::usage(message)
            .hint("Write a secret of the workspace as a {{variable}}. Pass a [REDACTED:ID] on exactly as it came."));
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
