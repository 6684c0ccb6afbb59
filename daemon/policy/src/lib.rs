//! Decides what an agent may do: an effect goes in, and a [`Permit`], a question to a person or a refusal comes out.
//!
//! - An [`Effect`] is something about to happen, such as a send or a write. It has a concern for each action that it
//!   is.
//! - An [`Actor`] is a person, who is permitted everything, or one [`ToolCall`] of an [`AgentConnection`].
//!   [`Actor::permit`] is the gate. Only the [`Permit`] that it returns can send or write.
//! - `judgement::judge` is the decision itself, a pure function of the concerns, the rules and what a person has
//!   granted. `gate` gathers those inputs, and asks through the queue of [`Approvals`] where the answer is to ask.
//! - `hosts` knows where a workspace sends and which secret goes where. The [`TrustStore`] and [`Reviews`] keep what
//!   people have accepted across processes.
//! - An [`Authority`] holds what all of a process's agents share.
//!
//! This crate is internal to Echolot. Its items are no public interface, and change with any release.

mod actor;
mod agent_hosts;
mod ahead;
mod approvals;
mod authority;
mod authorship;
mod call;
mod concern;
mod connection;
mod effect;
mod fingerprint;
mod gate;
mod grants;
mod hosts;
mod judgement;
mod limits;
mod permit;
mod persistent;
mod proposals;
mod question;
mod reviews;
mod script_effect;
mod send_effect;
mod snapshot;
mod store;
mod tuning;
mod verdict;
mod workspace_rules;

pub use actor::{Actor, SendStage};
pub use agent_hosts::{adopt_if_reviewed, known_origins};
pub use ahead::{PlannedEffect, ask_for_flow, ask_for_run, planned_send, withdraw_pre_approval};
pub use approvals::Approvals;
pub use authority::{Authority, Tuner};
pub use authorship::{Authored, note_replaceable, refuse_persons_file};
pub use call::{PendingQuestion, ToolCall};
pub use concern::concern_of_change;
pub use connection::{AgentConnection, AgentIdentity};
pub use effect::Effect;
pub use fingerprint::{fingerprint_of_saved, fingerprints_across_move};
pub use hosts::vouching::Voucher;
pub use permit::{ApprovedConcerns, Permit};
pub use proposals::{note_written, write_as_author};
pub use reviews::{Reviews, script_digest};
pub use snapshot::{SnapshotUpdates, snapshot_part};
pub use store::TrustStore;
pub use store::authorship::workspace_key;
pub use tuning::Tuning;
pub use workspace_rules::{read_rules, rules_in};
