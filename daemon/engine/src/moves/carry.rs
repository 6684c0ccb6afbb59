//! Hands a workspace's state over from one path to another. All that is keyed by a workspace's path is listed here.
//!
//! Each part can be repeated, and the sighting moves last. So the next command completes a handover that was killed.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use echolot_proto::{Error, Result};
use echolot_workspace::{Root, Workspace};

use super::recognise::Evidence;
use super::sighting::Sighting;
use crate::gate::standing::fingerprints_across_move;
use crate::reviews::Reviews;
use crate::scope::Scope;
use crate::stored::shelf_of_folder;
use crate::{Engine, short_id};

/// Where [`Reviews::set_aside`] puts reviews among a workspace's state.
const REVIEWS_ASIDE: &str = "reviewed";

impl Engine {
    pub(super) fn carry(self: &Arc<Self>, origin: &Sighting, evidence: Evidence, workspace: &Workspace) -> Result<()> {
        let old_root = Root::remembered(origin.folder.clone());
        match evidence {
            Evidence::SameFolder => {
                let aside = origin.aside.is_some().then(|| self.state_of(&origin.key()));
                Reviews::of(&self.home).follow(&old_root, aside.as_deref(), workspace)?;
            }
            Evidence::SameId => self.drop_reviews(origin).map_err(|cause| Error::io("drop the reviews", cause))?,
            Evidence::Likeness => {}
        }
        if evidence != Evidence::Likeness {
            self.move_trust(&origin.key(), &workspace.root)?;
            self.renew_approvals(&old_root, &workspace.root)?;
        }
        self.move_past(&origin.key(), &workspace.root)
    }

    /// Keeps the state of a workspace whose path another one has taken, until it is seen again.
    pub(super) fn set_aside(&self, mut last: Sighting) -> Result<()> {
        let root = Root::remembered(last.folder.clone());
        let state = self.state_of(&root);
        last.aside.get_or_insert_with(|| format!("{} (replaced, {})", last.folder.display(), short_id()).into());
        let noted = last.write(&state).and_then(|()| Reviews::of(&self.home).set_aside(&root, &state));
        noted.map_err(|cause| Error::io(format_args!("write in {}", state.display()), cause))?;
        self.move_trust(&root, &last.key())?;
        self.move_past(&root, &last.key())
    }

    /// Reviews that stayed would count for the next workspace in the old folder, and those that were set aside would
    /// come along with the rest of the state.
    fn drop_reviews(&self, origin: &Sighting) -> io::Result<()> {
        let state = self.state_of(&origin.key());
        if origin.aside.is_none() {
            Reviews::of(&self.home).set_aside(&origin.key(), &state)?;
        }
        let reviews = state.join(REVIEWS_ASIDE);
        if reviews.exists() { fs::remove_dir_all(reviews) } else { Ok(()) }
    }

    /// Approvals for always, what was vouched for, what agents wrote, and the secrets of a workspace without an id.
    fn move_trust(&self, from: &Root, to: &Root) -> Result<()> {
        self.history.move_trust(&from.path().to_string_lossy(), &to.path().to_string_lossy())?;
        self.vault.move_shelf(&shelf_of_folder(from), &shelf_of_folder(to))
    }

    /// History, the agents' log, flows' journals and plugins' tools.
    fn move_past(&self, from: &Root, to: &Root) -> Result<()> {
        self.history.move_past(&from.path().to_string_lossy(), &to.path().to_string_lossy())?;
        self.note_change();
        let state = self.state_of(from);
        merge(&state, &self.state_of(to)).map_err(|cause| Error::io(format_args!("move {}", state.display()), cause))
    }

    /// The fingerprint of a request that uploads a file has that file's whole path in it.
    fn renew_approvals(&self, old_root: &Root, root: &Root) -> Result<()> {
        for (approval, approved) in self.history.all_standing()? {
            if approval.workspace != root.path() {
                continue;
            }
            let scope = Scope::new(self, Workspace::load(root.clone()), Arc::default(), None);
            if let Some((before, now)) = fingerprints_across_move(&scope, &approval.path, old_root)
                && before == approved
            {
                self.history.set_standing_request(&approval.id, now)?;
            }
        }
        Ok(())
    }
}

/// Where both have a file, the one at `to` stays.
fn merge(from: &Path, to: &Path) -> io::Result<()> {
    if !from.exists() {
        return Ok(());
    }
    if !to.exists() {
        return fs::rename(from, to);
    }
    if !from.is_dir() {
        return fs::remove_file(from);
    }
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        merge(&entry.path(), &to.join(entry.file_name()))?;
    }
    fs::remove_dir(from)
}
