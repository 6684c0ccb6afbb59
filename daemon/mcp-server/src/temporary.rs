//! Old names, until their users have moved.

#[deprecated(note = "use AgentServer")]
pub type Server = crate::AgentServer;

#[deprecated(note = "use IncomingLine")]
pub type Line = crate::IncomingLine;

#[deprecated(note = "use OwnToolbox")]
#[allow(non_upper_case_globals)]
pub const Tools: crate::OwnToolbox = crate::OwnToolbox;
