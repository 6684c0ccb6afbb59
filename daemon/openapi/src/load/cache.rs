//! The specs of a workspace, for something that needs one again and again, such as a run or a mock.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use echolot_proto::{Code, Error, Result, lock};
use echolot_workspace::Root;

use crate::Spec;

/// Saves parsing, and not reading: a spec is used again only while its files hold the same text.
#[derive(Default)]
pub struct Cache(Mutex<HashMap<String, Arc<Spec>>>);

impl Cache {
    /// `file` is relative to `root`.
    pub fn get(&self, root: &Root, file: &str) -> Result<Arc<Spec>> {
        let mut kept = lock(&self.0);
        let is_current = |spec: &&Arc<Spec>| {
            let read = Spec::neighbours(root, file);
            let is_same = root.read_text(file).is_ok_and(|text| text == spec.text());
            is_same && spec.sources.iter().skip(1).all(|source| read(&source.name).ok() == source.text)
        };
        if let Some(spec) = kept.get(file).filter(is_current) {
            return Ok(spec.clone());
        }
        let spec = Arc::new(Spec::read(root, file)?);
        kept.insert(file.to_owned(), spec.clone());
        Ok(spec)
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}

impl Spec {
    /// `file` is relative to `root`.
    pub fn read(root: &Root, file: &str) -> Result<Self> {
        let text = root.read_text(file).map_err(|cause| {
            Error::new(Code::NotFound, format!("The spec {file} cannot be read: {cause}."))
                .hint("Name an OpenAPI document in JSON or YAML, such as specs/shop.yaml.")
        })?;
        Self::load(file, text, Self::neighbours(root, file)).map_err(|finding| Error::from(*finding))
    }

    /// Reads the files in and below the folder of `file`. A link does not lead out of that either.
    pub fn neighbours(root: &Root, file: &str) -> impl Fn(&str) -> io::Result<String> + use<> {
        let folder = Root::at(&root.path().join(file.rsplit_once('/').map_or("", |(folder, _)| folder))).ok();
        let folder = folder.filter(|folder| folder.path().starts_with(root.path()));
        move |name| folder.as_ref().ok_or(io::ErrorKind::NotFound)?.read_text(name)
    }
}
