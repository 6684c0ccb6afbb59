//! Where new requests go: into a folder for their tag, under a slug that is free there.

use std::collections::HashMap;

use echolot_workspace::edit::{Change, TomlDocument};
use echolot_workspace::model::Folder;
use echolot_workspace::{Root, names};

use super::Link;
use super::folder::words;
use super::request::docs;
use crate::write::{Slugs, one_per_line};

pub(super) struct Places<'a> {
    link: &'a Link<'a>,
    root: &'a Root,
    /// By directory: its free slugs, and the new ones in their order.
    directories: HashMap<String, (Slugs, Vec<String>)>,
    /// The directories to make, each with its tag.
    new: Vec<(String, String)>,
}

impl<'a> Places<'a> {
    pub fn new(link: &'a Link, root: &'a Root) -> Self {
        Self { link, root, directories: HashMap::new(), new: Vec::new() }
    }

    /// The path of a new request's files, without their endings.
    pub fn next(&mut self, tag: Option<&str>, title: &str) -> String {
        let mut directory = self.link.directory();
        if let Some(tag) = tag {
            let (parent, slug) = (directory, names::slug(&words(tag)));
            directory = format!("{parent}/{slug}");
            if !self.directories.contains_key(&directory) && !self.root.holds(&directory) {
                self.new.push((directory.clone(), tag.to_owned()));
                let (slugs, order) = self.of(&parent);
                slugs.next(&slug);
                order.push(slug);
            }
        }
        let (slugs, order) = self.of(&directory);
        let slug = slugs.next(title);
        order.push(slug.clone());
        format!("{directory}/{slug}")
    }

    /// Requests run in the order of the spec.
    pub fn set_order(&mut self, document: &mut TomlDocument, directory: &str) {
        let order = std::mem::take(&mut self.of(directory).1);
        document.set(vec![("order", (order.len() > 1).then(|| one_per_line(order)))]);
    }

    pub fn add_tag_folders(&mut self, change: &mut Change) {
        for (directory, tag) in std::mem::take(&mut self.new) {
            let mut document = TomlDocument::new(&format!("{directory}/{}", Folder::FILE));
            let docs =
                docs(self.link.spec.tag_description(&tag), false).and_then(|(_, it)| it.as_str().map(Into::into));
            document.set(vec![("name", Some(tag.into())), ("docs", docs)]);
            self.set_order(&mut document, &directory);
            document.add_to(change);
        }
    }

    fn of(&mut self, directory: &str) -> &mut (Slugs, Vec<String>) {
        self.directories.entry(directory.to_owned()).or_insert_with(|| {
            let listing = self.root.list(directory).unwrap_or_default();
            let names = listing.files.iter().chain(&listing.folders);
            (Slugs::beside(names.filter_map(|name| name.split('.').next()).map(str::to_lowercase)), Vec::new())
        })
    }
}
