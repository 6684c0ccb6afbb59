//! Loads a spec and the files that it refers to. The caller fetches those, so this knows no disk and no network.

use std::collections::HashMap;
use std::io;

use echolot_proto::specs::Finding;
use echolot_proto::text::{bytes, shorten};
use echolot_proto::workspace::Severity;
use echolot_workspace::has_spec_ending;
use serde_json::{Map, Value};

use super::home::SpecHome;
use super::parse::{SpecParseError, VERSION_KEYS, parse};
use crate::json::{JsonStep, pointer, unquoted, walk};
use crate::spec::{EMBEDDED_FILES, SpecFile};
use crate::{Spec, SpecVersion};

const MAX_FILES: usize = 20_000;
/// The most bytes in all files of a spec together.
const MAX_BYTES: usize = 64_000_000;

/// Loads the spec whose main file has `text`, and lies at the path or URL `location`. `read` is called for each other
/// file, with what [`SpecLoader::wanted`] says.
pub fn load_spec(
    location: &str,
    text: String,
    mut read: impl FnMut(&str) -> io::Result<String>,
) -> Result<Spec, Box<Finding>> {
    let mut loader = SpecLoader::new(location, text)?;
    while let Some(name) = loader.wanted() {
        let text = read(name);
        loader.add(text)?;
    }
    Ok(loader.finish())
}

/// A spec that is being loaded, for a caller that fetches its files one by one, perhaps over the network.
pub struct SpecLoader {
    home: SpecHome,
    version: SpecVersion,
    /// All files that are known so far, including those that are still wanted.
    files: Vec<SpecFile>,
    /// The content of each file that has been added, in the order of `files`.
    documents: Vec<Value>,
    index_by_name: HashMap<String, usize>,
    total_bytes: usize,
}

impl SpecLoader {
    /// Starts with the main file, which lies at the path or URL `location`.
    pub fn new(location: &str, text: String) -> Result<Self, Box<Finding>> {
        let root = parse(location, &text).map_err(|error| error.finding)?;
        let version = SpecVersion::of(&root).ok_or_else(|| unknown_version(location, &root))?;
        let (home, name) = SpecHome::of(location);
        let mut loader = Self {
            home,
            version,
            index_by_name: HashMap::from([(name.clone(), 0)]),
            total_bytes: text.len(),
            files: vec![SpecFile { name, shown: location.to_owned(), text: Some(text), failure: None }],
            documents: Vec::new(),
        };
        loader.add_document(root)?;
        Ok(loader)
    }

    /// The file to [`add`](Self::add) next: a path within the main file's folder, or a URL of its origin.
    pub fn wanted(&self) -> Option<&str> {
        let file = self.files.get(self.documents.len())?;
        Some(if self.home.is_origin() { &file.shown } else { &file.name })
    }

    /// Takes the wanted file's text, or why there is none. A file that is missing or broken leaves a gap for lint to
    /// report. One that is past a limit fails the whole spec, since nothing is wrong with it that would explain a gap.
    pub fn add(&mut self, text: io::Result<String>) -> Result<(), Box<Finding>> {
        let Some(file) = self.files.get_mut(self.documents.len()) else { return Ok(()) };
        self.total_bytes += text.as_ref().map_or(0, String::len);
        if self.total_bytes > MAX_BYTES {
            let limit = bytes(MAX_BYTES as u64);
            let message = format!("The spec's files are larger than the limit of {limit} together.");
            return Err(past_limit(&self.files[0].shown, message));
        }
        let mut document = Value::Null;
        match text {
            Ok(text) => match parse(&file.shown, file.text.insert(text)) {
                Ok(parsed) => document = parsed,
                Err(SpecParseError { finding, is_past_limit: true }) => return Err(finding),
                Err(SpecParseError { finding, .. }) => {
                    file.failure = Some(format!("line {}: {}", finding.line, finding.message.trim_end_matches('.')));
                }
            },
            Err(cause) if cause.kind() == io::ErrorKind::FileTooLarge => {
                return Err(past_limit(&file.shown, format!("This cannot be read: {cause}.")));
            }
            Err(cause) => file.failure = Some(cause.to_string()),
        }
        self.add_document(document)
    }

    /// Embeds the other files in the main one.
    pub fn finish(self) -> Spec {
        let mut documents = self.documents.into_iter();
        let mut root = documents.next().unwrap_or_default();
        for (document, file) in documents.zip(self.files.iter().skip(1)) {
            if file.failure.is_some() {
                continue;
            }
            if !root[EMBEDDED_FILES].is_object() {
                root[EMBEDDED_FILES] = Map::new().into();
            }
            root[EMBEDDED_FILES][&file.name] = document;
        }
        Spec { root, version: self.version, files: self.files }
    }

    /// Adds the next file's content, with its references pointed at where their targets will be embedded.
    fn add_document(&mut self, mut document: Value) -> Result<(), Box<Finding>> {
        let index = self.documents.len();
        let links = DocumentLinks::find(&document, index);
        // A schema that extends a parent may be named by nothing but the parent's discriminator.
        for file in &links.mapped_files {
            self.want_file(index, file);
        }
        for (location, reference) in &links.references {
            if let Some(embedded) = self.embedded_reference(index, reference, &links.anchors)
                && let Some(value) = document.pointer_mut(location)
            {
                *value = embedded.into();
            }
        }
        self.documents.push(document);
        if self.files.len() > MAX_FILES {
            let message = format!("The spec has more files than the limit of {MAX_FILES}.");
            return Err(past_limit(&self.files[0].shown, message));
        }
        Ok(())
    }

    /// A reference in the file at index `from` as a pointer into the finished document. With `None`, the reference
    /// stays as it is, never to be followed.
    fn embedded_reference(
        &mut self,
        from: usize,
        reference: &str,
        anchors: &HashMap<String, String>,
    ) -> Option<String> {
        let (file, mut fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let target = if file.is_empty() { from } else { self.want_file(from, file)? };
        if target == from
            && let Some(anchored) = anchors.get(fragment)
        {
            fragment = anchored;
        }
        if target == 0 {
            return Some(format!("#{fragment}"));
        }
        let file_pointer = pointer(&[JsonStep::Key(EMBEDDED_FILES), JsonStep::Key(&self.files[target].name)]);
        Some(format!("#{file_pointer}{fragment}"))
    }

    /// Adds the file that `reference` names to the wanted ones, unless it is known, and returns its index. A file that
    /// may not be read gives `None`.
    fn want_file(&mut self, from: usize, reference: &str) -> Option<usize> {
        let name = self.home.join(&self.files[from].name, reference)?;
        if let Some(index) = self.index_by_name.get(&name) {
            return Some(*index);
        }
        let index = self.files.len();
        self.index_by_name.insert(name.clone(), index);
        self.files.push(SpecFile { shown: self.home.show(&name), name, text: None, failure: None });
        Some(index)
    }
}

/// All in one file that points elsewhere, or can be pointed at by name.
#[derive(Default)]
struct DocumentLinks {
    /// The pointer to each `$ref` that has to be rewritten, and its target as it is written.
    references: Vec<(String, String)>,
    /// The pointer to each schema with an `$anchor`, by the anchor's name.
    anchors: HashMap<String, String>,
    /// The files that the mappings of discriminators name.
    mapped_files: Vec<String>,
}

impl DocumentLinks {
    fn find(document: &Value, file_index: usize) -> Self {
        let is_main_file = file_index == 0;
        let mut links = Self::default();
        walk(document, &mut |path, value| {
            let Some(text) = value.as_str() else { return };
            match path {
                [.., JsonStep::Key("$ref")] if !is_main_file || !text.starts_with("#/") => {
                    links.references.push((pointer(path), text.to_owned()));
                }
                [schema @ .., JsonStep::Key("$anchor")] => {
                    links.anchors.insert(text.to_owned(), pointer(schema));
                }
                [.., JsonStep::Key("discriminator"), JsonStep::Key("mapping"), _] => {
                    let file = text.split('#').next().unwrap_or_default();
                    if has_spec_ending(file) {
                        links.mapped_files.push(file.to_owned());
                    }
                }
                _ => {}
            }
        });
        links
    }
}

fn past_limit(file: &str, message: String) -> Box<Finding> {
    whole_file_error("limit", file, message, "Split the spec into several, each with a part of the paths.")
}

fn unknown_version(file: &str, root: &Value) -> Box<Finding> {
    let message = match VERSION_KEYS.iter().find_map(|key| root.get(key)) {
        Some(declared) => format!("Version {} of OpenAPI is not supported.", shorten(&unquoted(declared), 20)),
        None => "This is not an OpenAPI document: it has neither `openapi` nor `swagger` at its top.".into(),
    };
    whole_file_error("version", file, message, "Echolot reads Swagger 2.0, and OpenAPI 3.0 and 3.1.")
}

fn whole_file_error(rule: &str, file: &str, message: String, remedy: &str) -> Box<Finding> {
    Box::new(Finding {
        rule: rule.into(),
        severity: Severity::Error,
        file: file.into(),
        line: 1,
        column: 1,
        message,
        remedy: remedy.into(),
    })
}
