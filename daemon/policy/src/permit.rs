//! The proof that an effect has passed the gate.

use std::collections::BTreeSet;

use echolot_proto::{Code, Error, Result};
use tokio_util::sync::CancellationToken;

use crate::concern::Concern;

/// The permission to do one thing. Using it uses it up.
#[must_use]
pub struct Permit {
    cancel: CancellationToken,
    approved: ApprovedConcerns,
}

/// What a person approved for a permit.
#[derive(Clone, Default)]
pub struct ApprovedConcerns {
    /// The origin of the send that they were approved for.
    pub origin: Option<String>,
    pub concerns: BTreeSet<Concern>,
}

impl Permit {
    pub(crate) fn for_person(cancel: CancellationToken) -> Self {
        Self { cancel, approved: ApprovedConcerns::default() }
    }

    pub(crate) fn for_agent(cancel: CancellationToken, approved: ApprovedConcerns) -> Self {
        Self { cancel, approved }
    }

    pub fn cancellation(&self) -> CancellationToken {
        self.cancel.clone()
    }

    /// What a person has approved of this effect, for the send that follows on it.
    pub fn approved(&self) -> ApprovedConcerns {
        self.approved.clone()
    }

    /// Fails once the call that got the permit has been cancelled.
    pub fn ensure_wanted(&self) -> Result<()> {
        if self.cancel.is_cancelled() { Err(Error::new(Code::Cancelled, "The call was cancelled.")) } else { Ok(()) }
    }
}
