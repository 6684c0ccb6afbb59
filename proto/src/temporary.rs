//! Old names, until their users have moved. `approvals.rs` and `import.rs` export them.

#[deprecated(note = "use PersistentApproval")]
pub type Standing = crate::approvals::PersistentApproval;

#[deprecated(note = "use ListPersistentApprovals")]
pub type ListStanding = crate::approvals::ListPersistentApprovals;

#[deprecated(note = "use RevokePersistentApprovals")]
pub type RevokeStanding = crate::approvals::RevokePersistentApprovals;

#[deprecated(note = "use ImportSource")]
pub type Source = crate::import::ImportSource;
