//! Stops a sync that would take a part of the spec for changed or deleted when it only cannot be read.

use std::collections::HashMap;

use echolot_openapi::{Operation, Visited};
use echolot_proto::text::shorten;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::SavedRequest;

use super::Link;
use super::lock::Digests;

/// No reference decides these parts, so they follow the spec whatever else is broken in their operation.
const WORDING: [&str; 2] = ["name", "docs"];
const AUTH: &str = "auth";

pub(super) struct BrokenReferences<'a> {
    link: &'a Link<'a>,
    operations: HashMap<String, Operation<'a>>,
    sound: Visited,
}

impl<'a> BrokenReferences<'a> {
    pub fn of(link: &'a Link<'a>) -> Self {
        let operations = link.spec.operations().map(|operation| (operation.key(), operation)).collect();
        Self { link, operations, sound: Visited::default() }
    }

    /// `before` is what the spec said about the request's parts at the last sync, and `now` what it seems to say.
    pub fn ensure_request_may_change(
        &mut self,
        key: &str,
        saved: &SavedRequest,
        before: &Digests,
        now: &Digests,
    ) -> Result<()> {
        let Some(operation) = self.operations.get(key) else { return Ok(()) };
        let differs = |part: &str| before.get(part) != now.get(part);
        let mut broken = self.link.spec.broken_reference_to(key);
        if before.keys().chain(now.keys()).any(|part| differs(part) && !WORDING.contains(&part.as_str())) {
            broken = operation.broken_reference(&mut self.sound);
        }
        // A scheme gives the request its auth, and further keys as parts of their own.
        if differs(AUTH) || before.keys().any(|part| !now.contains_key(part)) {
            broken = broken.or_else(|| operation.broken_scheme());
        }
        match broken {
            Some(reference) => Err(self.unreadable(key, Some(&reference), Some(saved))),
            None => Ok(()),
        }
    }

    /// The folder has the auth that its requests share.
    pub fn ensure_folder_may_change(&self, before: &Digests, now: &Digests) -> Result<()> {
        if before.get(AUTH).is_none_or(|auth| now.get(AUTH) == Some(auth)) {
            return Ok(());
        }
        match self.link.spec.operations().find_map(|operation| Some((operation.key(), operation.broken_scheme()?))) {
            Some((key, reference)) => Err(self.unreadable(&key, Some(&reference), None)),
            None => Ok(()),
        }
    }

    /// For a request whose operation is not among those that can be read.
    pub fn ensure_really_gone(&self, key: &str, saved: &SavedRequest) -> Result<()> {
        if self.link.spec.may_hide(key) {
            return Err(self.unreadable(key, self.link.spec.broken_reference_to(key).as_deref(), Some(saved)));
        }
        Ok(())
    }

    fn unreadable(&self, key: &str, reference: Option<&str>, saved: Option<&SavedRequest>) -> Error {
        let cause = reference.map(|it| format!(": the reference `{}` leads nowhere", shorten(it, 300)));
        let message = format!("In {}, a part of {key} cannot be read{}.", self.link.file, cause.unwrap_or_default());
        let way_around = saved.map(|saved| format!(" To go on without that operation, delete {}.", saved.file));
        Error::new(Code::InvalidFile, message).hint(format!(
            "Nothing was written. `echolot spec lint` shows the place.{}",
            way_around.unwrap_or_default()
        ))
    }
}
