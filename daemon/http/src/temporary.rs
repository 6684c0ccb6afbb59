//! The former names of public items, kept until their users in other crates have moved.

#[deprecated(note = "use OutgoingRequest")]
pub type Outgoing = crate::OutgoingRequest;
#[deprecated(note = "use ReceivedResponse")]
pub type Response = crate::ReceivedResponse;
#[deprecated(note = "use ResponseBody")]
pub type Body = crate::ResponseBody;
#[deprecated(note = "use ResponseLimits")]
pub type Limits = crate::ResponseLimits;
#[deprecated(note = "use HttpVersion")]
pub type Protocol = crate::HttpVersion;
#[deprecated(note = "use NetworkSettings")]
pub type Network = crate::NetworkSettings;
#[deprecated(note = "use ClientCache")]
pub type Clients = crate::ClientCache;
