//! Works out what brings a folder in step with its spec.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use echolot_proto::specs::{Difference, Verdict};
use echolot_proto::{Error, Result};
use echolot_workspace::edit::{BodyFiles, Change, TomlDocument};
use echolot_workspace::model::{Folder, Kind};
use echolot_workspace::{SavedRequest, Workspace};
use serde_json::json;

use super::Link;
use super::broken::BrokenReferences;
use super::folder::{Wanted, WantedRequest};
use super::lock::{Digests, Lock, Locked, digests, rename, says_the_same};
use super::merge::{Merged, merge};
use super::parts::{File, Parts, SAMPLE, SAMPLE_TEXT};
use super::places::Places;
use super::provenance::{Found, Provenance};
use super::spelling::json_meaning;

pub(super) struct Syncer<'a> {
    link: &'a Link<'a>,
    workspace: &'a Workspace,
    change: &'a mut Change,
    trash: Option<&'a Path>,
    places: Places<'a>,
    bodies: BodyFiles<'a>,
    broken: BrokenReferences<'a>,
    outcome: Outcome,
    samples: HashSet<String>,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub differences: Vec<Difference>,
    /// Of the requests that are written.
    pub urls: Vec<String>,
    /// The variables that the written files use.
    pub names: HashSet<String>,
}

impl<'a> Syncer<'a> {
    pub fn new(link: &'a Link, workspace: &'a Workspace, change: &'a mut Change, trash: Option<&'a Path>) -> Self {
        let (outcome, samples) = Default::default();
        let (places, bodies) = (Places::new(link, &workspace.root), BodyFiles::of(workspace));
        Self { link, workspace, change, trash, places, bodies, broken: BrokenReferences::of(link), outcome, samples }
    }

    /// `url` is where a new folder's spec came from.
    pub fn run(mut self, wanted: Wanted, mut lock: Lock, url: Option<String>) -> Result<Outcome> {
        let (mut existing, mut locked) = (self.existing(&lock)?, std::mem::take(&mut lock.operations));
        let keys: HashSet<_> = wanted.requests.iter().map(|request| request.key.clone()).collect();
        let gone = locked.iter().filter(|(key, _)| !keys.contains(*key));
        let mut renamed: HashMap<_, _> = gone.filter_map(|(key, it)| Some((it.id.clone()?, key.clone()))).collect();
        let is_first = locked.is_empty();
        for request in wanted.requests {
            let earlier =
                request.id.as_ref().filter(|_| !locked.contains_key(&request.key)).and_then(|id| renamed.remove(id));
            let key = earlier.as_ref().unwrap_or(&request.key);
            let base = locked.remove(key);
            let saved = existing.remove(key).unwrap_or_default();
            let mut record = Locked {
                id: request.id.clone(),
                parts: digests(&request.parts),
                json: request.parts.iter().find_map(|(part, value)| json_meaning(part, value)),
                presumed: base.as_ref().map(|base| base.presumed.clone()).unwrap_or_default(),
            };
            for saved in &saved {
                self.update(saved, &request, base.as_ref(), &mut record.parts)?;
            }
            if is_first {
                saved.iter().try_for_each(|saved| self.keep_protection(saved, &mut record))?;
            }
            match base {
                None if saved.is_empty() => self.create(&request, &mut record.parts)?,
                // It was deleted on purpose, or moved out of the folder, where only its old record still fits it.
                Some(base) if saved.is_empty() => record = Locked { id: record.id, ..base },
                _ => {}
            }
            lock.operations.insert(request.key, record);
        }
        for (key, entry) in locked {
            existing.remove(&key).iter().flatten().try_for_each(|saved| self.retire(saved, &key, &entry))?;
            // A request that was deleted on purpose must not come back when its operation can be read again.
            if self.link.spec.may_hide(&key) {
                lock.operations.insert(key, entry);
            }
        }
        lock.folder = self.folder(&wanted.folder, &lock.folder, url)?;
        self.places.add_tag_folders(self.change);
        let (file, text) = (Lock::file(&self.link.directory()), lock.text());
        if !self.workspace.root.read_text(&file).is_ok_and(|current| current.lines().eq(text.lines())) {
            self.change.replace(&file, text)?;
        }
        Ok(self.outcome)
    }

    /// The folder's requests by their operations. One that names none is taken for the one that its URL matches, if that
    /// is new and has no other.
    fn existing(&self, lock: &Lock) -> Result<HashMap<String, Vec<SavedRequest>>> {
        let (Link { spec, folder, .. }, directory) = (self.link, self.link.directory());
        let is_there = self.workspace.root.holds(&directory);
        let mut all = if is_there { self.workspace.requests_of(Kind::Http) } else { Vec::new() };
        all.retain(|saved| {
            let mut inner = saved.folders.iter().skip_while(|it| it.value.directory != directory).skip(1);
            let own = saved.request.value.spec.as_ref();
            saved.is_under(folder)
                && inner.all(|it| it.value.spec.is_none())
                && own.is_none_or(|it| *it == self.link.file)
        });
        all.sort_by_key(|saved| saved.request.value.spec_operation.is_none());
        let mut by_key = HashMap::<_, Vec<_>>::new();
        for saved in all {
            let request = &saved.request.value;
            if request.spec_operation.is_none() {
                // It would count as deleted, and miss what the spec has changed for good.
                saved.request.usable().map_err(|error| Error {
                    message: format!("The folder has a request whose operation cannot be told. {}", error.message),
                    ..error
                })?;
            }
            let key = match &request.spec_operation {
                Some(named) if lock.operations.contains_key(named) => Some(named.clone()),
                Some(named) => spec.operation(named).map(|operation| operation.key()),
                None => spec
                    .operation_at(&request.method, &path_of(&request.url))
                    .map(|operation| operation.key())
                    .filter(|key| !by_key.contains_key(key) && !lock.operations.contains_key(key)),
            };
            key.into_iter().for_each(|key| by_key.entry(key).or_default().push(saved.clone()));
        }
        Ok(by_key)
    }

    fn create(&mut self, request: &WantedRequest, record: &mut Digests) -> Result<()> {
        let stem = self.places.next(request.tag.as_deref(), &request.title);
        let mut file = File::new(TomlDocument::new(&format!("{stem}{}", Kind::Http.ending())), &stem);
        let none = Digests::new();
        merge(&mut file, &Vec::new(), &none, &none, &request.parts, record, self.link.by_agent);
        self.note(Verdict::Added, &stem, &request.key, Vec::new());
        self.write(file, &stem, request)
    }

    fn update(
        &mut self,
        saved: &SavedRequest,
        request: &WantedRequest,
        base: Option<&Locked>,
        record: &mut Digests,
    ) -> Result<()> {
        let (stem, named) = (format!("requests/{}", saved.path), saved.request.value.spec_operation.as_ref());
        if let Some(base) = base.filter(|base| says_the_same(&base.parts, record) && named == Some(&request.key)) {
            record.clone_from(&base.parts);
            return Ok(());
        }
        if let Some(base) = base {
            self.broken.ensure_request_may_change(&request.key, saved, &base.parts, record)?;
        }
        let mut file = File::new(TomlDocument::open(&self.workspace.root, &saved.file)?, &stem);
        let current = file.parts(&self.workspace.root);
        // Without a record, all that differs is the person's.
        let merged = base.map(|base| {
            let mut wanted = request.parts.clone();
            // An `example` beside such a `value` would make that a real one.
            for name in base.presumed_examples(&current) {
                let (example, value) = (format!("example {name}"), format!("value {name}"));
                wanted.iter_mut().filter(|(part, _)| *part == example).for_each(|(part, _)| part.clone_from(&value));
                rename(record, &example, value);
            }
            let actual = base.digests_of(&current);
            merge(&mut file, &current, &actual, &base.base_for(&current), &wanted, record, self.link.by_agent)
        });
        let Merged { mut changed, kept } = merged.unwrap_or_default();
        changed.extend((named != Some(&request.key)).then(|| "spec-operation".into()));
        if !kept.is_empty() {
            self.note(Verdict::Kept, &stem, &request.key, kept);
        }
        if changed.is_empty() {
            return Ok(());
        }
        self.note(Verdict::Updated, &stem, &request.key, changed);
        self.write(file, &stem, request)
    }

    /// Records what counted as an example or as untouched while there was no lock, so that it still does.
    fn keep_protection(&self, saved: &SavedRequest, record: &mut Locked) -> Result<()> {
        if saved.request.value.spec_operation.is_none() {
            return Ok(());
        }
        let found = Found::read(&self.workspace.root, saved)?;
        let Provenance { is_edited, example_values, .. } = found.without_lock();
        for name in &example_values {
            rename(&mut record.parts, &format!("example {name}"), format!("value {name}"));
        }
        let is_example =
            |part: &str| part.strip_prefix("value ").is_some_and(|name| example_values.iter().any(|it| it == name));
        let differences = found.differences(record);
        record.presumed.extend(differences.into_iter().filter(|(part, _)| !is_edited || is_example(part)));
        Ok(())
    }

    fn write(&mut self, mut file: File, stem: &str, request: &WantedRequest) -> Result<()> {
        file.set("spec-operation", Some(&request.key.as_str().into()));
        self.outcome.names.extend(file.variables().map(str::to_owned));
        self.outcome
            .urls
            .extend(file.document.toml.get("url").and_then(|url| url.as_str()).map(|url| url.trim().to_owned()));
        let uploads = request.parts.iter().any(|(_, part)| part["file"] == SAMPLE || part["stream-from"] == SAMPLE);
        let sample = format!("{}/{SAMPLE}", stem.rsplit_once('/').unwrap_or_default().0);
        if uploads && !self.workspace.root.holds(&sample) && self.samples.insert(sample.clone()) {
            self.change.create(&sample, SAMPLE_TEXT)?;
        }
        file.add_to(self.change, &self.bodies)
    }

    /// For a request whose operation is gone.
    fn retire(&mut self, saved: &SavedRequest, key: &str, base: &Locked) -> Result<()> {
        self.broken.ensure_really_gone(key, saved)?;
        let (root, stem) = (&self.workspace.root, format!("requests/{}", saved.path));
        let file = File::new(TomlDocument::open(root, &saved.file)?, &stem);
        let (parts, mut bare) = (file.parts(root), File::new(TomlDocument::new(&saved.file), &stem));
        parts.iter().for_each(|(part, value)| bare.set(part, Some(value)));
        bare.set("spec-operation", Some(&key.into()));
        // With a body that another request shares, the two files differ, and so it stays.
        let body = bare.place_body(&self.bodies);
        // A comment, a capture or a script is an edit too.
        let lines = |file: &File| file.document.toml.to_string().lines().map(str::to_owned).collect::<HashSet<_>>();
        let has_script = ["pre", "test"].iter().any(|event| root.holds(&format!("{stem}.{event}.js")));
        let is_untouched = base.digests_of(&parts) == base.parts && lines(&file) == lines(&bare) && !has_script;
        match self.trash.filter(|_| is_untouched) {
            Some(trash) => {
                [&saved.file].into_iter().chain(&body).try_for_each(|it| self.change.delete(it, trash))?;
                self.note(Verdict::Removed, &stem, key, Vec::new());
            }
            None => self.note(Verdict::Orphaned, &stem, key, Vec::new()),
        }
        Ok(())
    }

    /// Returns the record of its parts.
    fn folder(&mut self, wanted: &Parts, base: &Digests, url: Option<String>) -> Result<Digests> {
        let (root, directory) = (&self.workspace.root, self.link.directory());
        let mut file = File::new(TomlDocument::open(root, &format!("{directory}/{}", Folder::FILE))?, &directory);
        let (current, mut record, is_new) = (file.parts(root), digests(wanted), !root.holds(&directory));
        self.broken.ensure_folder_may_change(base, &record)?;
        if is_new || !base.is_empty() {
            let actual = digests(&current);
            let Merged { changed, kept } =
                merge(&mut file, &current, &actual, base, wanted, &mut record, self.link.by_agent);
            self.outcome.names.extend(file.variables().filter(|_| !changed.is_empty()).map(str::to_owned));
            for (verdict, parts) in [(Verdict::Kept, kept), (Verdict::Updated, changed)] {
                if !is_new && !parts.is_empty() {
                    self.note(verdict, &directory, "", parts);
                }
            }
        }
        let linked = self.workspace.folders_to(&self.link.folder).pop().and_then(|folder| folder.value.spec.clone());
        if linked.as_ref() != Some(&self.link.file) {
            file.set("spec", Some(&self.link.file.as_str().into()));
            file.set("spec-url", url.map(|url| json!(url)).as_ref());
        }
        if is_new {
            file.set("agent-tools", self.link.agent_tools.then_some(&json!(true)));
            self.places.set_order(&mut file.document, &directory);
        }
        file.add_to(self.change, &self.bodies)?;
        Ok(record)
    }

    fn note(&mut self, verdict: Verdict, stem: &str, operation: &str, parts: Vec<String>) {
        let path = stem.trim_start_matches("requests/").to_owned();
        self.outcome.differences.push(Difference { verdict, path, operation: operation.to_owned(), parts });
    }
}

/// The path of a URL's template, with `1` for each variable.
fn path_of(url: &str) -> String {
    let address = url.split('?').next().unwrap_or_default();
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let segments = address.split('/').skip(1).map(|segment| if segment.contains("{{") { "1" } else { segment });
    segments.flat_map(|segment| ["/", segment]).collect()
}
