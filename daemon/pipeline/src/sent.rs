//! The outcome of one send.

use echolot_proto::send::Exchange;
use echolot_request::Captured;

use crate::response::{BodyView, ResponseView};

/// A response that has been masked, stored and checked.
pub struct Sent {
    pub exchange: Exchange,
    /// The body that the actor may read: as it came for a person, and masked for an agent.
    pub body: BodyView,
    pub captured: Vec<Captured>,
    /// The response as it came. A flow puts a placeholder wherever this differs from `masked`.
    pub raw: ResponseView,
    /// The response as history has it.
    pub masked: ResponseView,
    /// The origin that answered.
    pub issuer: String,
    /// Whether one of the request's scripts has asserted something about the status.
    pub script_checks_status: bool,
}
