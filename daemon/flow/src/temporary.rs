//! Former names of public items, kept until their users in other crates have moved.

#[deprecated(note = "use SendOutcome")]
pub type Outcome = crate::SendOutcome;

#[deprecated(note = "use VariableLifetime")]
pub type Keep = crate::VariableLifetime;

#[deprecated(note = "use BlockCallee")]
pub type Callee<'a> = crate::BlockCallee<'a>;

#[deprecated(note = "use FlowDependency")]
pub type Use<'a> = crate::FlowDependency<'a>;

#[deprecated(note = "use JournalStore")]
pub type Runs = crate::JournalStore;

#[deprecated(note = "use LaneValue")]
pub type Written<'a, T> = crate::LaneValue<'a, T>;

#[deprecated(note = "use FlowLibrary")]
pub type Library = crate::FlowLibrary;

#[deprecated(note = "use ReplayPlan")]
pub type Replay = crate::ReplayPlan;

#[deprecated(note = "use RerunRequest")]
pub type Rerun<'a> = crate::RerunRequest<'a>;

#[deprecated(note = "use FlowRunSetup")]
pub type Order<'a> = crate::FlowRunSetup<'a>;

#[deprecated(note = "use SendTraces")]
pub type Traces = crate::SendTraces;

/// `inputs.rs` re-exports this.
#[deprecated(note = "use InputTyping")]
pub type Given = crate::inputs::InputTyping;
