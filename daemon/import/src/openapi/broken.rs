//! Stops a sync that would take a part of the spec for changed or deleted when it only cannot be read.

use std::collections::HashMap;

use echolot_openapi::SpecOperation;
use echolot_openapi::inputs::{VisitedInputs, broken_reference_in, broken_reference_to, broken_scheme};
use echolot_proto::text::shorten;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::SavedRequest;

use super::FolderLink;
use super::digest::PartDigests;
use super::parts::is_wording;

const AUTH: &str = "auth";

/// Looks for references that lead nowhere, in the operations that a sync is about to change.
pub(super) struct BrokenReferences<'a> {
    link: &'a FolderLink<'a>,
    /// The operations that can be read, by method and path.
    operations: HashMap<String, SpecOperation<'a>>,
    visited: VisitedInputs,
}

impl<'a> BrokenReferences<'a> {
    pub fn of(link: &'a FolderLink<'a>) -> Self {
        let operations = link.spec.operations().map(|operation| (operation.key(), operation)).collect();
        Self { link, operations, visited: VisitedInputs::default() }
    }

    /// Fails if a difference may be due to a broken reference. `before` is what the spec said about the request's parts
    /// at the last sync, and `now` what it seems to say.
    pub fn ensure_request_may_change(
        &mut self,
        key: &str,
        saved: &SavedRequest,
        before: &PartDigests,
        now: &PartDigests,
    ) -> Result<()> {
        let Some(&operation) = self.operations.get(key) else { return Ok(()) };
        let differs = |part: &str| before.get(part) != now.get(part);
        // No reference decides the wording, so that follows the spec whatever else is broken in the operation.
        let changes_content = before.keys().chain(now.keys()).any(|part| differs(part) && !is_wording(part));
        let mut broken = if changes_content {
            broken_reference_in(operation, &mut self.visited)
        } else {
            broken_reference_to(self.link.spec, key)
        };
        // A scheme gives the request its auth, and further keys as parts of their own.
        let loses_part = before.keys().any(|part| !now.contains_key(part));
        if broken.is_none() && (differs(AUTH) || loses_part) {
            broken = broken_scheme(operation);
        }
        match broken {
            Some(reference) => Err(self.unreadable(key, Some(&reference), Some(saved))),
            None => Ok(()),
        }
    }

    /// Fails if the folder's auth, which its requests share, seems to change while a security scheme is broken.
    pub fn ensure_folder_may_change(&self, before: &PartDigests, now: &PartDigests) -> Result<()> {
        if before.get(AUTH).is_none_or(|auth| now.get(AUTH) == Some(auth)) {
            return Ok(());
        }
        for operation in self.link.spec.operations() {
            if let Some(reference) = broken_scheme(operation) {
                return Err(self.unreadable(&operation.key(), Some(&reference), None));
            }
        }
        Ok(())
    }

    /// Fails if a request's operation, which is not among those that can be read, may still be in the spec.
    pub fn ensure_really_gone(&self, key: &str, saved: &SavedRequest) -> Result<()> {
        if self.link.spec.may_hide(key) {
            let reference = broken_reference_to(self.link.spec, key);
            return Err(self.unreadable(key, reference.as_deref(), Some(saved)));
        }
        Ok(())
    }

    fn unreadable(&self, key: &str, reference: Option<&str>, saved: Option<&SavedRequest>) -> Error {
        let cause = match reference {
            Some(reference) => format!(": the reference `{}` leads nowhere", shorten(reference, 300)),
            None => String::new(),
        };
        let mut hint = "Nothing was written. `echolot spec lint` shows the place.".to_owned();
        if let Some(saved) = saved {
            hint += &format!(" To go on without that operation, delete {}.", saved.file);
        }
        Error::new(Code::InvalidFile, format!("In {}, a part of {key} cannot be read{cause}.", self.link.file))
            .hint(hint)
    }
}
