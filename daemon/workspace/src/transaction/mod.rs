//! Makes a change to a workspace whole or absent, also if its process is killed on the way.
//!
//! A change is first staged in the folder [`PENDING`], under the lock of a [`PendingChange`]. Then the list of its
//! [`ChangeStep`]s appears there, and the steps are taken. Whoever finds the folder while nobody holds the lock
//! finishes the work: without a list it throws the folder away, and with one it takes the remaining steps, or undoes
//! them all if a file has changed meanwhile. Readers do so through [`settle`].
//!
//! What a change consists of is the business of [`crate::edit`], which builds on this module.

mod contents;
mod copy;
mod lock;
mod pending;
mod reading;
mod step;

pub(crate) use contents::{PathContents, digest, real_path};
pub(crate) use copy::link_or_copy;
pub(crate) use pending::{PendingChange, WorkspaceFolder};
pub(crate) use reading::{half_changed, read_locked, read_settled, settle};
#[cfg(test)]
pub(crate) use step::StepBounds;
pub(crate) use step::{ChangeStep, changed_after_reading};

/// A workspace has this folder only while a change is under way, or after one was killed.
pub(crate) const PENDING: &str = ".echolot-change";
/// This area holds what is to come. Like the other two, it mirrors the workspace's paths.
pub(crate) const NEW: &str = ".echolot-change/new";
/// This area holds the files that are being replaced.
pub(crate) const OLD: &str = ".echolot-change/old";
/// This area holds what has been taken out of the workspace.
const DELETED: &str = ".echolot-change/deleted";
/// This file lists the steps, and exists only while they are being taken.
const STEPS: &str = ".echolot-change/steps.json";

/// The hint of an error after which nothing has changed.
pub(crate) const AS_IT_WAS: &str = "The workspace is as it was.";
