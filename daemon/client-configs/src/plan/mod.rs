//! Changes to clients' files that are worked out first, so that a person can see them, and that can be taken back.
//!
//! An [`Owner`] says which edits it wants. The plan makes those that a file lacks, and takes back the owner's earlier
//! ones that are no longer among them. To undo is to want none.

mod record;
mod revision;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use echolot_proto::setup::{FileChange, McpClient, Purpose, RegisteredClient, SetupPlan};
use echolot_proto::{Code, Error, Home, Result};
use serde_json::Value;

use crate::disk;
use crate::document::{Document, Format, Operation};
use crate::edit::FileEdit;
pub(crate) use record::Owner;
use record::{FileRecord, Record};

/// The new text of some files, and the record that goes with it.
#[derive(Clone)]
pub struct Plan {
    pub changes: Vec<FileChange>,
    /// What is skipped or left, each as a sentence.
    pub skipped: Vec<String>,
    /// The files that cannot be read or written, each as a sentence.
    pub problems: Vec<String>,
    home: Home,
    saved: Record,
    planned: Record,
    files: BTreeMap<PathBuf, PlannedFile>,
}

/// A file's text as it was read, and as it is to be. `None` stands for no file.
#[derive(Clone)]
struct PlannedFile {
    before: Option<String>,
    after: Option<String>,
}

impl Plan {
    /// Starts a plan that changes nothing.
    pub fn new(home: &Home) -> Result<Self> {
        let saved = Record::load(home)?;
        Ok(Self {
            changes: Vec::new(),
            skipped: Vec::new(),
            problems: Vec::new(),
            home: home.clone(),
            planned: saved.clone(),
            saved,
            files: BTreeMap::new(),
        })
    }

    /// Waits for other commands that apply a plan. It is taken before the plan is started, and held until it is applied.
    pub fn lock(home: &Home) -> Result<File> {
        home.create()?;
        let failed = |cause| Error::io(format_args!("lock setup.lock in {}", home.path().display()), cause);
        let lock = File::create(home.path().join("setup.lock")).map_err(failed)?;
        lock.lock().map_err(failed)?;
        Ok(lock)
    }

    /// The workspaces that are set up.
    pub fn workspaces(&self) -> BTreeSet<&Path> {
        self.planned.owners().map(|owner| owner.workspace.as_path()).collect()
    }

    /// The workspace that is set up at a path, which need not exist any more.
    pub fn workspace_at(&self, path: &Path) -> Option<PathBuf> {
        Some(disk::real_path(path)).filter(|folder| self.workspaces().contains(folder.as_path()))
    }

    /// Notes a workspace's slug, and hands it the edits of one with that slug whose folder is gone.
    pub fn recognise(&mut self, workspace: &Path, slug: &str) {
        for (folder, its_slug) in self.planned.workspaces.clone() {
            if its_slug == slug && !folder.exists() {
                self.planned.move_workspace(&folder, workspace);
            }
        }
        self.planned.workspaces.insert(workspace.to_owned(), slug.to_owned());
    }

    pub(crate) fn home(&self) -> &Home {
        &self.home
    }

    /// The clients that a workspace has edits in.
    pub(crate) fn clients_of(&self, workspace: &Path) -> BTreeSet<McpClient> {
        self.planned.owners().filter(|owner| owner.workspace == workspace).filter_map(|owner| owner.client).collect()
    }

    /// The recorded edits of an owner that have this purpose.
    pub(crate) fn edits_of(&self, owner: &Owner, purpose: Purpose) -> Vec<FileEdit> {
        let mut edits = Vec::new();
        for (file, record) in &self.planned.files {
            let own = record.edits.iter().filter(|it| it.purpose == purpose && it.owners.contains(owner));
            edits.extend(own.map(|recorded| FileEdit { file: file.clone(), purpose, edit: recorded.edit.clone() }));
        }
        edits
    }

    /// The settings in a file once the plan is applied. They are null if the file cannot be read.
    pub(crate) fn settings_in(&self, file: &Path) -> Value {
        let text = self.text_of(&disk::real_path(file));
        let document = text.and_then(|text| Document::parse(Format::of_settings(file), text));
        document.map_or(Value::Null, |document| document.value().clone())
    }

    /// Plans that the owner has exactly these edits. A file that cannot take them is left alone, and named.
    pub(crate) fn want(&mut self, owner: &Owner, edits: &[FileEdit]) {
        let mut by_file: Vec<(PathBuf, Vec<&FileEdit>)> = Vec::new();
        for edit in edits {
            let file = disk::real_path(&edit.file);
            match by_file.iter_mut().find(|(other, _)| *other == file) {
                Some((_, of_file)) => of_file.push(edit),
                None => by_file.push((file, vec![edit])),
            }
        }
        for (file, record) in &self.planned.files {
            let has_edits = record.edits.iter().any(|recorded| recorded.owners.contains(owner));
            if has_edits && by_file.iter().all(|(other, _)| other != file) {
                by_file.push((file.clone(), Vec::new()));
            }
        }
        for (file, wanted) in by_file {
            if let Err(reason) = self.revise(&file, owner, &wanted) {
                self.leave_alone(&file, &reason);
            }
        }
    }

    /// Plans to set or to remove a value that is the person's own. It may hold credentials, so it is not recorded, and
    /// `shown` has it without them.
    pub(crate) fn change_unrecorded(&mut self, mut shown: FileChange, value: Option<&Value>) {
        shown.file = disk::real_path(&shown.file);
        let file = shown.file.clone();
        let changed = self.text_of(&file).and_then(|text| {
            if disk::is_read_only(&file) {
                return Err("it is read-only".to_owned());
            }
            let mut document = Document::parse(Format::of_settings(&file), text.clone())?;
            document.change(&shown.keys, value.map_or(Operation::Remove, Operation::Set))?;
            Ok((text, document.text().map(str::to_owned)))
        });
        match changed {
            Ok((before, after)) => {
                self.files.entry(file).or_insert(PlannedFile { before, after: None }).after = after;
                self.changes.push(shown);
            }
            Err(reason) => self.leave_alone(&file, &reason),
        }
    }

    pub(crate) fn leave_alone(&mut self, file: &Path, reason: &str) {
        self.problems.push(format!("{} is left alone, since {reason}.", file.display()));
    }

    fn revise(&mut self, file: &Path, owner: &Owner, wanted: &[&FileEdit]) -> Result<(), String> {
        let new_record = || FileRecord::new(wanted.first().map_or(Format::Text, |edit| edit.format()));
        let record = self.planned.files.get(file).cloned().unwrap_or_else(new_record);
        let text = self.text_of(file)?;
        let revision = revision::revise(file, text.clone(), record, owner, wanted)?;
        if revision.text != text && disk::is_read_only(file) {
            return Err("it is read-only".to_owned());
        }
        let planned = self.files.entry(file.to_owned()).or_insert(PlannedFile { before: text, after: None });
        planned.after = revision.text;
        let record = Some(revision.record).filter(|record| !record.edits.is_empty());
        set_record(&mut self.planned, file, record);
        self.changes.extend(revision.changes);
        self.skipped.extend(revision.left);
        Ok(())
    }

    fn text_of(&self, file: &Path) -> Result<Option<String>, String> {
        self.files.get(file).map_or_else(|| disk::read(file), |planned| Ok(planned.after.clone()))
    }

    /// What a person is told of the plan for `workspace`, whose server the `clients` get.
    pub fn into_summary(self, workspace: PathBuf, clients: Vec<RegisteredClient>) -> SetupPlan {
        let Self { changes, skipped, problems, .. } = self;
        SetupPlan {
            workspace,
            clients,
            changes,
            skipped,
            problems,
            adopted: Vec::new(),
            confined: Vec::new(),
            discarded: Vec::new(),
        }
    }

    /// Like [`Self::apply`], but if one file fails, this fails and every file is as it was.
    pub fn apply_whole(&mut self) -> Result<()> {
        let files = self.files.clone();
        let known_problems = self.problems.len();
        let mut outcome = self.apply();
        if let Some(problem) = self.problems.get(known_problems) {
            outcome = Err(Error::new(Code::Conflict, format!("{problem} So no client was changed."))
                .hint("Mend that, and run this again."));
        }
        if outcome.is_err() {
            for (file, PlannedFile { before, after }) in files {
                // This refuses a file that was not written, which is as it should be.
                let _ = write(&file, &PlannedFile { before: after, after: before });
            }
            self.saved.save(&self.home)?;
        }
        outcome
    }

    /// Writes the files and the record. A file that fails joins the `problems`, and its `changes` are dropped.
    pub fn apply(&mut self) -> Result<()> {
        let mut record = self.planned.clone();
        record.folders.extend(self.files.keys().flat_map(|file| disk::missing_folders(file)));
        // The record is saved before the files change, with the edits that are about to go still in it. So a command
        // that is killed leaves no edit that `--undo` does not know.
        record.with_edits_of(&self.saved).save(&self.home)?;

        for (file, planned) in std::mem::take(&mut self.files) {
            if let Err(reason) = write(&file, &planned) {
                self.leave_alone(&file, &reason);
                self.changes.retain(|change| change.file != file);
                set_record(&mut record, &file, self.saved.files.get(&file).cloned());
            }
        }
        for folder in record.folders.clone().iter().rev() {
            if !record.files.keys().any(|file| file.starts_with(folder)) {
                // This fails for a folder that something else has come to use, which is as it should be.
                let _ = fs::remove_dir(folder);
                record.folders.remove(folder);
            }
        }
        let in_use: BTreeSet<_> = record.owners().map(|owner| owner.workspace.clone()).collect();
        record.workspaces.retain(|folder, _| in_use.contains(folder));
        record.save(&self.home)
    }
}

fn set_record(record: &mut Record, file: &Path, of_file: Option<FileRecord>) {
    match of_file {
        Some(of_file) => record.files.insert(file.to_owned(), of_file),
        None => record.files.remove(file),
    };
}

fn write(file: &Path, planned: &PlannedFile) -> Result<(), String> {
    if planned.after == planned.before {
        return Ok(());
    }
    // A client that runs may have saved its file meanwhile.
    if disk::read(file)? != planned.before {
        return Err("another program has just changed it".to_owned());
    }
    let written = match &planned.after {
        Some(text) => disk::write(file, text),
        None => fs::remove_file(file),
    };
    written.map_err(|cause| format!("it cannot be written: {cause}"))
}
