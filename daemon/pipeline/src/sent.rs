//! The outcome of one send.

use echolot_proto::send::Exchange;
use echolot_redact::Redactor;
use echolot_request::Captured;

use crate::response::{BodyView, ResponseView};

/// A response that has been masked, stored and checked.
pub struct Sent {
    pub exchange: Exchange,
    /// The body that the actor may read: as it came for a person, and masked for an agent.
    pub body: BodyView,
    pub captured: Vec<Captured>,
    /// The response as it came.
    pub raw: ResponseView,
    /// The response as history has it.
    pub masked: ResponseView,
    /// What has made `masked` of `raw`, unless the two are known to be the same.
    pub redactor: Option<Redactor>,
    /// Whether one of the request's scripts has asserted something about the status.
    pub script_checks_status: bool,
}

impl Sent {
    /// Whether the actor has got a placeholder in this response.
    pub fn has_placeholder(&self) -> bool {
        self.redactor.iter().flat_map(Redactor::reasons).any(|reason| reason.placeholder.is_some())
    }
}
