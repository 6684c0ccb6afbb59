//! Former names of public items, kept until their users in other crates have moved.

#[deprecated(note = "use SandboxFault")]
pub type Fault = crate::SandboxFault;

#[deprecated(note = "use SandboxLimits")]
pub type Limits = crate::SandboxLimits;

#[deprecated(note = "use CodePosition")]
pub type Position = crate::CodePosition;

#[deprecated(note = "use AssignedValue")]
pub type Assigned = crate::AssignedValue;

#[deprecated(note = "use VariableLevel")]
pub type Level = crate::VariableLevel;

#[deprecated(note = "use ScriptInput")]
pub type Scene = crate::ScriptInput;

#[deprecated(note = "use ScriptBody")]
pub type Body = crate::ScriptBody;

#[deprecated(note = "use ScriptFormPart")]
pub type FormPart = crate::ScriptFormPart;

#[deprecated(note = "use ScriptGraphqlBody")]
pub type Graphql = crate::ScriptGraphqlBody;

#[deprecated(note = "use ScriptRequest")]
pub type Request = crate::ScriptRequest;

#[deprecated(note = "use ScriptResponse")]
pub type Response = crate::ScriptResponse;

#[deprecated(note = "use ScriptBodyFile")]
pub type Source = crate::ScriptBodyFile;

#[deprecated(note = "use TestFailure")]
pub type Failure = crate::TestFailure;

#[deprecated(note = "use ScriptLogLine")]
pub type Line = crate::ScriptLogLine;

#[deprecated(note = "use NextRequest")]
pub type Next = crate::NextRequest;

#[deprecated(note = "use ScriptOutcome")]
pub type Outcome = crate::ScriptOutcome;

#[deprecated(note = "use ScriptTest")]
pub type Test = crate::ScriptTest;

#[deprecated(note = "use ScriptSession")]
pub type Session = crate::ScriptSession;

#[deprecated(note = "use ScriptStop")]
pub type Stop = crate::ScriptStop;

#[deprecated(note = "use UnsupportedFeature")]
pub type Lack<'a> = crate::UnsupportedFeature<'a>;

/// Use `ScriptHost`. The second name of a trait cannot be deprecated.
pub use crate::host::ScriptHost as Host;

#[deprecated(note = "use unsupported_features")]
pub fn lacks(source: &str) -> Vec<crate::UnsupportedFeature<'_>> {
    crate::unsupported_features(source)
}
