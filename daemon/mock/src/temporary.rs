//! Earlier names that other crates still use.

/// Use [`MockSource`](crate::MockSource). A trait can have no deprecated alias.
pub use crate::MockSource as Source;

#[deprecated(note = "use MockDefinition")]
pub type Definition = crate::MockDefinition;
#[deprecated(note = "use MockRequest")]
pub type Incoming = crate::MockRequest;
#[deprecated(note = "use MockReply")]
pub type Reply = crate::MockReply;
#[deprecated(note = "use MockServer")]
pub type Server = crate::MockServer;
