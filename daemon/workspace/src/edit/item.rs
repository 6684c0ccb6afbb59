//! Moves, copies and deletes a request with its files, or a folder with all that is in it.

use std::path::Path;

use echolot_proto::{Error, Result};

use super::change::{Contents, current};
use super::folder::{ensure_shallow, folder_file};
use super::references::{OrderEdit, Renamed, edit_order, file_names, relative, resolve, set_text};
use super::{Change, Document};
use crate::model::Kind;
use crate::requests::{REQUESTS, join};
use crate::{Saved, Workspace, names};

/// Where an item goes. What is left out stays as it is.
pub struct Destination {
    pub folder: Option<String>,
    pub name: Option<String>,
}

pub struct Relocation {
    pub change: Change,
    pub path: String,
    /// The requests that get other folders around them, and so other auth and variables.
    pub rehomed: Vec<Saved>,
}

pub struct Deletion {
    pub change: Change,
    pub path: String,
    pub requests: usize,
    /// The flows, scripts and other requests that still name something of it.
    pub used_by: Vec<String>,
}

struct Item {
    path: String,
    /// Its own TOML file, which a folder may lack.
    file: String,
    /// A request's files, or the folder.
    parts: Vec<String>,
    requests: Vec<Saved>,
    /// Those of the rest of the workspace.
    others: Vec<Saved>,
}

impl Item {
    fn folder_and_slug(&self) -> (&str, &str) {
        split(&self.path)
    }

    /// Where `file` is once the item is at `path`.
    fn carry(&self, file: &str, path: &str) -> String {
        let rest = file.strip_prefix(&join(REQUESTS, &self.path)).filter(|_| self.holds(file));
        rest.map_or_else(|| file.to_owned(), |rest| format!("{REQUESTS}/{path}{rest}"))
    }

    fn holds(&self, file: &str) -> bool {
        self.parts
            .iter()
            .any(|part| file.strip_prefix(part).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
    }

    /// The new path of each request.
    fn renamed(&self, path: &str) -> Renamed {
        self.requests.iter().map(|it| (it.path.clone(), format!("{path}{}", &it.path[self.path.len()..]))).collect()
    }

    fn everyone(&self) -> impl Iterator<Item = &Saved> {
        self.requests.iter().chain(&self.others)
    }

    /// A request's name, if no other has it that a script in its own collection, or else in another, would find.
    fn own_name(&self, is_from_inside: bool) -> Option<&String> {
        let own = self.requests.first().filter(|it| it.file == self.file)?;
        let mut rivals = self.others.iter().filter(|it| !is_from_inside || it.collection() == own.collection());
        rivals.all(|it| it.request.value.name != own.request.value.name).then_some(&own.request.value.name)
    }

    /// What a script must say to `setNextRequest` instead. A path, since a name is any text and goes into code.
    fn jumps<'a>(&'a self, path: &str, loses_name: bool) -> impl Fn(&str, &str) -> Option<String> + 'a {
        let (by_path, path) = (self.renamed(path), path.to_owned());
        let names = [false, true].map(|is_from_inside| self.own_name(is_from_inside).filter(|_| loses_name));
        let collection = self.requests.first().map(Saved::collection);
        move |script, target| {
            let folder = script.split('/').nth(1).filter(|_| script.split('/').count() > 2).unwrap_or_default();
            let name = names[usize::from(collection == Some(folder))];
            by_path.get(target).or(name.filter(|name| *name == target).map(|_| &path)).cloned()
        }
    }

    fn relocation(self, change: Change, path: String) -> Result<Relocation> {
        self.renamed(&path).values().try_for_each(|path| ensure_shallow(path))?;
        let is_rehomed = self.folder_and_slug().0 != split(&path).0;
        Ok(Relocation { change, path, rehomed: if is_rehomed { self.requests } else { Vec::new() } })
    }
}

impl Workspace {
    pub fn move_item(&self, path: &str, to: &Destination) -> Result<Relocation> {
        let (item, mut change) = (self.item(path)?, Change::new(&self.root));
        let (old_folder, old_slug) = item.folder_and_slug();
        let folder = self.destination_folder(&item, to)?;
        let slug = to.name.as_deref().map_or_else(|| old_slug.to_owned(), names::slug);
        let stays = (old_folder, old_slug) == (&folder, &slug);
        let path = if stays { item.path.clone() } else { self.free_path(&folder, &slug)? };

        let files = item.everyone().map(|saved| &saved.file).filter(|file| **file != item.file);
        for file in files.chain([&item.file]) {
            match self.carried(&item, file, &path, to.name.as_deref()) {
                Ok(document) if self.root.holds(file) || to.name.is_some() => document.add_to(&mut change),
                Err(error) if item.holds(file) => return Err(error),
                _ => {}
            }
        }
        let loses_name = to.name.as_ref().is_some_and(|name| item.own_name(true).is_some_and(|old| old != name));
        self.rename_in_scripts(item.everyone(), item.jumps(&path, loses_name), &mut change);
        if !stays {
            item.parts.iter().try_for_each(|part| change.rename(part, &item.carry(part, &path)))?;
            self.rename_in_flows(&item.renamed(&path), &mut change)?;
            if folder == old_folder {
                edit_order(&self.root, &folder, &mut change, OrderEdit::Rename(old_slug, &slug))?;
            } else {
                edit_order(&self.root, old_folder, &mut change, OrderEdit::Remove(old_slug))?;
                edit_order(&self.root, &folder, &mut change, OrderEdit::Add { slug: &slug, after: None })?;
            }
        }
        item.relocation(change, path)
    }

    /// For a request that stays where it is, and loses its name.
    pub(super) fn keep_jumps_to(&self, path: &str, change: &mut Change) -> Result<()> {
        let item = self.item(path)?;
        self.rename_in_scripts(item.everyone(), item.jumps(&item.path, true), change);
        Ok(())
    }

    pub fn duplicate_item(&self, path: &str, to: &Destination) -> Result<Relocation> {
        let (item, mut change) = (self.item(path)?, Change::new(&self.root));
        let ((old_folder, old_slug), folder) = (item.folder_and_slug(), self.destination_folder(&item, to)?);
        let taken = self.slugs_in(&folder)?;
        let slug = names::unique_slug(to.name.as_deref().unwrap_or(old_slug), |slug| taken.iter().any(|it| it == slug));
        let path = join(&folder, &slug);

        let contents = item.parts.iter().map(|part| Contents::of(&self.root, part)).collect::<Result<Vec<_>>>()?;
        let files = contents.iter().flat_map(|it| &it.files).map(|(file, ..)| file).filter(|file| **file != item.file);
        for file in files.chain([&item.file]) {
            let content = match Kind::of_file(file).is_some() || *file == item.file {
                true => self.carried(&item, file, &path, to.name.as_deref())?.bytes(),
                false => current(&self.root, file)?.unwrap_or_default(),
            };
            change.create(&item.carry(file, &path), content)?;
        }
        let after = (folder == old_folder).then_some(old_slug);
        edit_order(&self.root, &folder, &mut change, OrderEdit::Add { slug: &slug, after })?;
        item.relocation(change, path)
    }

    /// A request's file stays if another request uses it too.
    pub fn delete_item(&self, path: &str, trash: &Path) -> Result<Deletion> {
        let (item, mut change) = (self.item(path)?, Change::new(&self.root));
        let named = item.others.iter().flat_map(|it| self.files_named_by(it).into_iter().map(move |file| (file, it)));
        let (kept, lost): (Vec<_>, Vec<_>) = named
            .filter(|(file, _)| item.holds(file))
            .partition(|(file, _)| item.parts.contains(file) && *file != item.file);
        for part in item.parts.iter().filter(|part| kept.iter().all(|(file, _)| file != *part)) {
            change.delete(part, trash)?;
        }
        let (folder, slug) = item.folder_and_slug();
        edit_order(&self.root, folder, &mut change, OrderEdit::Remove(slug))?;

        // The flows and scripts that a rename would touch are those that name it.
        let (mut users, gone) = (Change::new(&self.root), format!("{}-gone", item.path));
        self.rename_in_flows(&item.renamed(&gone), &mut users)?;
        self.rename_in_scripts(item.others.iter(), item.jumps(&gone, true), &mut users);
        let used_by = users.files().chain(lost.iter().map(|(_, user)| user.file.as_str())).map(str::to_owned).collect();
        Ok(Deletion { change, used_by, requests: item.requests.len(), path: item.path })
    }

    /// Where a request and a folder have one path, a closing `/` means the folder.
    fn item(&self, wanted: &str) -> Result<Item> {
        let (path, all) = (self.tidy_path(wanted)?, self.tree().requests);
        let request = all.iter().find(|saved| saved.path == path && !wanted.ends_with('/'));
        let Some(file) = request.map(|saved| saved.file.clone()) else {
            let path = self.existing_folder(&path)?;
            let (requests, others) = all.into_iter().partition(|saved| saved.is_under(&path));
            return Ok(Item { file: folder_file(&path), parts: vec![join(REQUESTS, &path)], path, requests, others });
        };
        let ((directory, own), (_, slug)) = (split(&file), split(&path));
        let listing = self.root.list(directory).map_err(|cause| Error::io(format_args!("read {directory}"), cause))?;
        let is_part = |name: &&String| {
            let ending = name.strip_prefix(slug).filter(|_| Kind::of_file(name).is_none()).unwrap_or_default();
            *name == own || [".pre.js", ".test.js", ".graphql"].contains(&ending) || ending.starts_with(".body.")
        };
        let parts = listing.files.iter().filter(is_part).map(|name| join(directory, name)).collect();
        let (requests, others) = all.into_iter().partition(|saved| saved.file == file);
        Ok(Item { path, file, parts, requests, others })
    }

    fn destination_folder(&self, item: &Item, to: &Destination) -> Result<String> {
        let folder =
            to.folder.as_deref().map_or_else(|| Ok(item.folder_and_slug().0.to_owned()), |it| self.folder_path(it))?;
        if item.holds(&join(REQUESTS, &folder)) {
            return Err(Error::usage(format!("`{}` cannot go into itself.", item.path)).hint("Name another folder."));
        }
        Ok(folder)
    }

    /// A request's or the item's `file`, as it must read once the item is at `path`.
    fn carried(&self, item: &Item, file: &str, path: &str, name: Option<&str>) -> Result<Document> {
        let (mut document, new_file) = (Document::open(&self.root, file)?, item.carry(file, path));
        for value in file_names(&mut document) {
            let Some((typed, named)) = value.as_str().and_then(|typed| Some((typed, resolve(file, typed)?))) else {
                continue;
            };
            let named = item.carry(&named, path);
            if resolve(&new_file, typed).as_ref() != Some(&named) {
                set_text(value, relative(&new_file, &named));
            }
        }
        if let Some(name) = name.filter(|_| file == item.file) {
            document.set(vec![("name", Some(name.into()))]);
        }
        Ok(document)
    }
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
