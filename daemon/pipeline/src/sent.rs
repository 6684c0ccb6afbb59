//! The outcome of one send.

use echolot_proto::send::Exchange;
use echolot_request::Captured;

use crate::response::{BodyView, ResponseView};

/// A response that has been masked, stored and checked.
pub struct Sent {
    pub exchange: Exchange,
    /// As it came for a person, and redacted for an agent.
    pub body: BodyView,
    pub captured: Vec<Captured>,
    /// As it came and as history has it, for a flow to seal the difference.
    pub raw: ResponseView,
    pub masked: ResponseView,
    /// The origin that answered.
    pub issuer: String,
    /// One of its scripts has asserted something about the status.
    pub script_checks_status: bool,
}
