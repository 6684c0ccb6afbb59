//! Old names, until their users have moved. `approvals.rs` and `import.rs` export them.

#[deprecated(note = "use PersistentApproval")]
pub type Standing = crate::approvals::PersistentApproval;

#[deprecated(note = "use ListPersistentApprovals")]
pub type ListStanding = crate::approvals::ListPersistentApprovals;

#[deprecated(note = "use RevokePersistentApprovals")]
pub type RevokeStanding = crate::approvals::RevokePersistentApprovals;

#[deprecated(note = "use ImportSource")]
pub type Source = crate::import::ImportSource;

impl crate::Home {
    #[deprecated(note = "use echolot_platform::files::create_private_folder")]
    pub fn create_private(path: &std::path::Path) -> std::io::Result<()> {
        echolot_platform::files::create_private_folder(path)
    }
}
