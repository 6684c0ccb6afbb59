//! Bodies that carry files: a streamed one, and multipart.

use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::Root;
use crate::table::Table;

#[derive(Clone, Debug)]
pub enum Upload {
    File(BodyFile),
    Parts(Vec<Part>),
}

/// One entry of `[[body.parts]]`. Its texts are templates.
#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    /// Empty if it has a file.
    pub value: String,
    pub file: Option<BodyFile>,
    pub content_type: Option<String>,
    /// A value that is a JSON list goes out as one part for each item.
    pub explode: bool,
}

/// A file that is sent byte for byte, as it was when its request was read.
#[derive(Clone, Debug)]
pub struct BodyFile {
    /// As the request names it. It is no template, so that no variable can choose what leaves the machine.
    pub name: String,
    pub path: PathBuf,
    pub size: u64,
    pub modified: SystemTime,
}

/// The files that a request names, relative to its own.
pub(crate) struct Beside<'a> {
    pub root: &'a Root,
    /// The request's file.
    pub file: &'a str,
    /// The body that an edit is about to write.
    pub unwritten: Option<&'a str>,
}

impl Beside<'_> {
    pub fn text(&self, name: &str) -> io::Result<String> {
        self.unwritten.map_or_else(|| self.root.read_text(&self.path(name)), |text| Ok(text.to_owned()))
    }

    pub fn path(&self, name: &str) -> String {
        format!("{}/{}", self.file.rsplit_once('/').unwrap_or_default().0, name.replace('\\', "/"))
    }

    fn body_file(&self, table: &mut Table, key: &'static str) -> Option<BodyFile> {
        let name = table.text(key)?.replace('\\', "/");
        let found = self.root.regular_file(&self.path(&name)).and_then(|(path, metadata)| {
            Ok(BodyFile { name: name.clone(), path, size: metadata.len(), modified: metadata.modified()? })
        });
        let remedy = "Name a file inside the workspace, relative to this request.";
        found.inspect_err(|cause| table.error(key, format!("The file `{name}` cannot be read: {cause}."), remedy)).ok()
    }
}

impl Upload {
    pub(super) fn read_streamed(table: &mut Table, beside: &Beside) -> Option<Self> {
        beside.body_file(table, "stream-from").map(Self::File)
    }

    pub(super) fn read_parts(table: &mut Table, beside: &Beside) -> Self {
        if !table.has("parts") {
            table.error("syntax", "This multipart body has no parts.", "Add each as [[body.parts]].");
        }
        Self::Parts(table.list("parts", |part| {
            if part.has("value") && part.has("file") {
                part.error("file", "This part has both a `value` and a `file`.", "Keep one of them.");
            }
            Part {
                name: part.required_text("name"),
                value: part.text("value").unwrap_or_default(),
                file: beside.body_file(part, "file"),
                content_type: part.text("content-type").filter(|text| !text.trim().is_empty()),
                explode: part.flag("explode").unwrap_or(false),
            }
        }))
    }

    pub fn parts(&self) -> &[Part] {
        if let Self::Parts(parts) = self { parts } else { &[] }
    }

    pub fn files(&self) -> Vec<&BodyFile> {
        match self {
            Self::File(file) => vec![file],
            Self::Parts(parts) => parts.iter().filter_map(|part| part.file.as_ref()).collect(),
        }
    }

    pub(super) fn templates(&self) -> impl Iterator<Item = &String> {
        self.parts().iter().flat_map(|part| [&part.name, &part.value].into_iter().chain(&part.content_type))
    }
}
