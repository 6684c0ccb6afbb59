//! Works out what brings a folder in step with its spec.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use echolot_proto::Result;
use echolot_proto::specs::{Difference, Verdict};
use echolot_workspace::edit::{BodyFiles, Change, TomlDocument};
use echolot_workspace::model::{Folder, Kind};
use echolot_workspace::{SavedRequest, Workspace};
use serde_json::Value;

use super::FolderLink;
use super::broken::BrokenReferences;
use super::digest::{PartDigests, part_digests, rename_part};
use super::existing::requests_by_operation;
use super::folder::{WantedFiles, WantedRequest};
use super::lock::{LockedOperation, SpecLock};
use super::merge::{MergeOutcome, MergeSides, merge};
use super::parts::{FileParts, PartedFile};
use super::placement::RequestPlacement;
use super::provenance::{Provenance, RequestOnDisk};
use super::sample::{SAMPLE_UPLOAD, SAMPLE_UPLOAD_TEXT, names_sample_upload};
use super::spelling::json_meaning;

/// One sync of one folder, which adds the files that it writes and deletes to a change.
///
/// Throughout, an operation's `base` is what the lock had for it, and its `record` is what the lock is going to have.
pub(super) struct FolderSync<'a> {
    link: &'a FolderLink<'a>,
    workspace: &'a Workspace,
    change: &'a mut Change,
    /// Where deleted requests go. Without it, nothing is deleted.
    trash: Option<&'a Path>,
    placement: RequestPlacement<'a>,
    bodies: BodyFiles<'a>,
    broken: BrokenReferences<'a>,
    outcome: SyncOutcome,
    /// The paths of the sample uploads that the change has already.
    added_samples: HashSet<String>,
}

/// What a sync has found and written.
#[derive(Default)]
pub(super) struct SyncOutcome {
    pub differences: Vec<Difference>,
    /// The names of the variables that the written files use.
    pub used_variables: HashSet<String>,
}

impl<'a> FolderSync<'a> {
    pub fn new(
        link: &'a FolderLink,
        workspace: &'a Workspace,
        change: &'a mut Change,
        trash: Option<&'a Path>,
    ) -> Self {
        Self {
            link,
            workspace,
            change,
            trash,
            placement: RequestPlacement::new(link, &workspace.root),
            bodies: BodyFiles::of(workspace),
            broken: BrokenReferences::of(link),
            outcome: SyncOutcome::default(),
            added_samples: HashSet::new(),
        }
    }

    /// Syncs the requests, then the folder's own file, and then the lock. `spec_url` is where a new folder's spec came
    /// from.
    pub fn run(mut self, wanted: WantedFiles, mut lock: SpecLock, spec_url: Option<String>) -> Result<SyncOutcome> {
        let mut existing = requests_by_operation(self.link, self.workspace, &lock)?;
        let mut bases = std::mem::take(&mut lock.operations);
        let mut former_keys = keys_that_are_gone(&bases, &wanted.requests);
        let is_first_sync = bases.is_empty();
        for request in wanted.requests {
            // An operation whose path has changed is found again by its id.
            let former_key = match &request.id {
                Some(id) if !bases.contains_key(&request.key) => former_keys.remove(id),
                _ => None,
            };
            let key = former_key.as_ref().unwrap_or(&request.key);
            let saved_requests = existing.remove(key).unwrap_or_default();
            let mut record = self.sync_operation(&request, &saved_requests, bases.remove(key))?;
            if is_first_sync {
                for saved in &saved_requests {
                    self.record_presumptions(saved, &mut record)?;
                }
            }
            lock.operations.insert(request.key, record);
        }
        for (key, base) in bases {
            for saved in existing.remove(&key).unwrap_or_default() {
                self.retire_request(&saved, &key, &base)?;
            }
            // A request that was deleted on purpose must not come back when its operation can be read again.
            if self.link.spec.may_hide(&key) {
                lock.operations.insert(key, base);
            }
        }
        lock.folder = self.sync_folder_file(&wanted.folder, &lock.folder, spec_url)?;
        self.placement.add_tag_folders(self.change);
        self.write_lock(&lock)?;
        Ok(self.outcome)
    }

    /// Updates the requests of one operation, or creates its first, and returns the operation's record.
    fn sync_operation(
        &mut self,
        request: &WantedRequest,
        saved_requests: &[SavedRequest],
        base: Option<LockedOperation>,
    ) -> Result<LockedOperation> {
        let mut record = LockedOperation {
            id: request.id.clone(),
            parts: part_digests(&request.parts),
            json: request.parts.iter().find_map(|(part, value)| json_meaning(part, value)),
            presumed: base.as_ref().map(|base| base.presumed.clone()).unwrap_or_default(),
        };
        for saved in saved_requests {
            self.update_request(saved, request, base.as_ref(), &mut record.parts)?;
        }
        if saved_requests.is_empty() {
            match base {
                // The request was deleted on purpose, or moved out of the folder, where only its old record still fits
                // it.
                Some(base) => record = LockedOperation { id: record.id, ..base },
                None => self.create_request(request, &mut record.parts)?,
            }
        }
        Ok(record)
    }

    fn create_request(&mut self, request: &WantedRequest, record: &mut PartDigests) -> Result<()> {
        let stem = self.placement.place(request.tag.as_deref(), &request.title);
        let mut file = PartedFile::new(TomlDocument::new(&format!("{stem}{}", Kind::Http.ending())), &stem);
        let sides = MergeSides {
            base: &PartDigests::new(),
            wanted: &request.parts,
            current: &FileParts::new(),
            current_digests: &PartDigests::new(),
            by_agent: self.link.by_agent,
        };
        merge(&mut file, &sides, record);
        self.add_difference(Verdict::Added, &stem, &request.key, Vec::new());
        self.write_request(file, request)
    }

    fn update_request(
        &mut self,
        saved: &SavedRequest,
        request: &WantedRequest,
        base: Option<&LockedOperation>,
        record: &mut PartDigests,
    ) -> Result<()> {
        let names_operation = saved.request.value.spec_operation.as_ref() == Some(&request.key);
        if let Some(base) = base {
            if names_operation && base.says_the_same(record) {
                record.clone_from(&base.parts);
                return Ok(());
            }
            self.broken.ensure_request_may_change(&request.key, saved, &base.parts, record)?;
        }
        let stem = format!("requests/{}", saved.path);
        let mut file = PartedFile::new(TomlDocument::open(&self.workspace.root, &saved.file)?, &stem);
        let MergeOutcome { mut changed, kept } = match base {
            Some(base) => self.merge_request(&mut file, request, base, record),
            // Without a base, all that differs is the person's.
            None => MergeOutcome::default(),
        };
        if !names_operation {
            changed.push("spec-operation".into());
        }
        if !kept.is_empty() {
            self.add_difference(Verdict::Kept, &stem, &request.key, kept);
        }
        if changed.is_empty() {
            return Ok(());
        }
        self.add_difference(Verdict::Updated, &stem, &request.key, changed);
        self.write_request(file, request)
    }

    fn merge_request(
        &self,
        file: &mut PartedFile,
        request: &WantedRequest,
        base: &LockedOperation,
        record: &mut PartDigests,
    ) -> MergeOutcome {
        let current = file.parts(&self.workspace.root);
        let mut wanted = request.parts.clone();
        // An `example` beside a `value` that is presumed to be an example would make that a real one. So the spec's
        // example counts as the variable's `value` here.
        for name in base.presumed_examples(&current) {
            let example_part = format!("example {name}");
            let value_part = format!("value {name}");
            for (part, _) in wanted.iter_mut().filter(|(part, _)| *part == example_part) {
                part.clone_from(&value_part);
            }
            rename_part(record, &example_part, value_part);
        }
        let sides = MergeSides {
            base: &base.base_for(&current),
            wanted: &wanted,
            current: &current,
            current_digests: &base.digests_of(&current),
            by_agent: self.link.by_agent,
        };
        merge(file, &sides, record)
    }

    /// Records what counted as an example or as untouched while there was no lock, so that it still does.
    fn record_presumptions(&self, saved: &SavedRequest, record: &mut LockedOperation) -> Result<()> {
        if saved.request.value.spec_operation.is_none() {
            return Ok(());
        }
        let on_disk = RequestOnDisk::read(&self.workspace.root, saved)?;
        let Provenance { is_edited, example_values, .. } = on_disk.presumed_provenance();
        let mut example_parts = Vec::new();
        for name in &example_values {
            let value_part = format!("value {name}");
            rename_part(&mut record.parts, &format!("example {name}"), value_part.clone());
            example_parts.push(value_part);
        }
        let mut differences = on_disk.differences(record);
        if is_edited {
            differences.retain(|(part, _)| example_parts.contains(part));
        }
        record.presumed.extend(differences);
        Ok(())
    }

    fn write_request(&mut self, mut file: PartedFile, request: &WantedRequest) -> Result<()> {
        file.set("spec-operation", Some(&request.key.as_str().into()));
        self.outcome.used_variables.extend(file.used_variables().map(str::to_owned));
        if names_sample_upload(&request.parts) {
            let sample = format!("{}/{SAMPLE_UPLOAD}", file.directory());
            if !self.workspace.root.holds(&sample) && self.added_samples.insert(sample.clone()) {
                self.change.create(&sample, SAMPLE_UPLOAD_TEXT)?;
            }
        }
        file.add_to(self.change, &self.bodies)
    }

    /// Deletes a request whose operation is gone. One that a person has edited stays, as an orphan.
    fn retire_request(&mut self, saved: &SavedRequest, key: &str, base: &LockedOperation) -> Result<()> {
        self.broken.ensure_really_gone(key, saved)?;
        let root = &self.workspace.root;
        let stem = format!("requests/{}", saved.path);
        let file = PartedFile::new(TomlDocument::open(root, &saved.file)?, &stem);
        let parts = file.parts(root);

        // A comment or a capture is an edit too. It shows as a line that a file made from the parts alone lacks.
        let mut rebuilt = PartedFile::new(TomlDocument::new(&saved.file), &stem);
        for (part, value) in &parts {
            rebuilt.set(part, Some(value));
        }
        rebuilt.set("spec-operation", Some(&key.into()));
        // With a body that another request shares, the two files differ, and so the request stays.
        let body_file = rebuilt.place_body(&self.bodies);
        let has_script = ["pre", "test"].iter().any(|event| root.holds(&format!("{stem}.{event}.js")));
        let is_untouched =
            base.digests_of(&parts) == base.parts && lines_of(&file) == lines_of(&rebuilt) && !has_script;

        if is_untouched && let Some(trash) = self.trash {
            self.change.delete(&saved.file, trash)?;
            if let Some(body_file) = &body_file {
                self.change.delete(body_file, trash)?;
            }
            self.add_difference(Verdict::Removed, &stem, key, Vec::new());
        } else {
            self.add_difference(Verdict::Orphaned, &stem, key, Vec::new());
        }
        Ok(())
    }

    /// Merges the `_folder.toml` and links it to the spec. Returns the record of its parts.
    fn sync_folder_file(
        &mut self,
        wanted: &FileParts,
        base: &PartDigests,
        spec_url: Option<String>,
    ) -> Result<PartDigests> {
        let root = &self.workspace.root;
        let directory = self.link.directory();
        let is_new = !root.holds(&directory);
        let mut file = PartedFile::new(TomlDocument::open(root, &format!("{directory}/{}", Folder::FILE))?, &directory);
        let mut record = part_digests(wanted);
        self.broken.ensure_folder_may_change(base, &record)?;
        // Without a base, all that an existing folder says is the person's.
        if is_new || !base.is_empty() {
            let current = file.parts(root);
            let current_digests = part_digests(&current);
            let sides = MergeSides {
                base,
                wanted,
                current: &current,
                current_digests: &current_digests,
                by_agent: self.link.by_agent,
            };
            let MergeOutcome { changed, kept } = merge(&mut file, &sides, &mut record);
            if !changed.is_empty() {
                self.outcome.used_variables.extend(file.used_variables().map(str::to_owned));
            }
            for (verdict, parts) in [(Verdict::Kept, kept), (Verdict::Updated, changed)] {
                if !is_new && !parts.is_empty() {
                    self.add_difference(verdict, &directory, "", parts);
                }
            }
        }
        let linked_spec =
            self.workspace.folders_to(&self.link.folder).pop().and_then(|folder| folder.value.spec.clone());
        if linked_spec.as_ref() != Some(&self.link.file) {
            file.set("spec", Some(&self.link.file.as_str().into()));
            file.set("spec-url", spec_url.map(Value::from).as_ref());
        }
        if is_new {
            file.set("agent-tools", self.link.agent_tools.then_some(&Value::Bool(true)));
            self.placement.set_order(&mut file.document, &directory);
        }
        file.add_to(self.change, &self.bodies)?;
        Ok(record)
    }

    /// Writes the lock, unless only its line ends would change.
    fn write_lock(&mut self, lock: &SpecLock) -> Result<()> {
        let file = SpecLock::file(&self.link.directory());
        let text = lock.text();
        if !self.workspace.root.read_text(&file).is_ok_and(|current| current.lines().eq(text.lines())) {
            self.change.replace(&file, text)?;
        }
        Ok(())
    }

    fn add_difference(&mut self, verdict: Verdict, stem: &str, operation: &str, parts: Vec<String>) {
        let path = stem.trim_start_matches("requests/").to_owned();
        self.outcome.differences.push(Difference { verdict, path, operation: operation.to_owned(), parts });
    }
}

/// The method and path of each locked operation that the spec no longer has there, by its `operationId`.
fn keys_that_are_gone(bases: &BTreeMap<String, LockedOperation>, wanted: &[WantedRequest]) -> HashMap<String, String> {
    let wanted_keys: HashSet<_> = wanted.iter().map(|request| &request.key).collect();
    let gone = bases.iter().filter(|(key, _)| !wanted_keys.contains(key));
    gone.filter_map(|(key, base)| Some((base.id.clone()?, key.clone()))).collect()
}

fn lines_of(file: &PartedFile) -> HashSet<String> {
    file.document.toml.to_string().lines().map(str::to_owned).collect()
}
