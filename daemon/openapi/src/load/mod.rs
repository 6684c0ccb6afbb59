//! Loads a spec and the files that it refers to. The caller fetches those, so this knows no disk and no network.

mod cache;
mod home;
mod parse;

use std::collections::HashMap;
use std::io;

use echolot_proto::text::{bytes, shorten};
use echolot_proto::workspace::Severity;
use echolot_workspace::has_spec_ending;
use serde_json::Value;

pub use cache::Cache;
use home::Home;
use parse::Unparsed;

use crate::json::{Step, plain, pointer, walk};
use crate::{Finding, Spec, Version};

/// The key of the root under which the other files are embedded, by name.
pub(crate) const EMBEDDED: &str = "x-echolot-files";
const MAX_FILES: usize = 20_000;
const MAX_BYTES: usize = 64_000_000;

/// One file of a spec.
pub(crate) struct Source {
    /// Its path within the spec's folder or origin.
    pub name: String,
    /// As messages name it.
    pub shown: String,
    /// `None` if it could not be read.
    pub text: Option<String>,
    /// Why it cannot be used.
    pub failure: Option<String>,
}

pub struct Loader {
    home: Home,
    version: Version,
    sources: Vec<Source>,
    /// One for each source that has been added, in the same order.
    documents: Vec<Value>,
    known: HashMap<String, usize>,
    size: usize,
}

/// Whether a text means to be a spec, valid or not.
pub fn is_spec(text: &str) -> bool {
    let declares = |key: &str| {
        text.match_indices(key).any(|(at, _)| {
            let (before, after) = (text[..at].trim_end_matches(['"', '\'']), &text[at + key.len()..]);
            let is_key = before.is_empty() || before.ends_with('\n') || before.trim_end().ends_with(['{', ',']);
            let value = after.trim_start_matches(['"', '\'', ' ']).strip_prefix(':').unwrap_or_default();
            is_key && value.trim_start().trim_start_matches(['"', '\'']).starts_with(|c: char| c.is_ascii_digit())
        })
    };
    declares("openapi") || declares("swagger") || declares("swaggerVersion")
}

impl Spec {
    /// `location` is the main file's path or URL. `read` gets paths within its folder.
    pub fn load(
        location: &str,
        text: String,
        mut read: impl FnMut(&str) -> io::Result<String>,
    ) -> Result<Self, Box<Finding>> {
        let mut loader = Loader::new(location, text)?;
        while let Some(name) = loader.wanted() {
            let text = read(name);
            loader.add(text)?;
        }
        Ok(loader.finish())
    }

    /// The files that make a copy of it, the main one first, with paths under the copy's `stem`.
    pub fn copy(&self, stem: &str) -> Vec<(String, String)> {
        let read = || self.sources.iter().filter(|source| source.failure.is_none());
        let text = |source: &Source| source.text.clone().unwrap_or_default();
        match &self.sources[..] {
            [main, ..] if read().count() == 1 => {
                let ending = if parse::is_json(main.text.as_deref().unwrap_or_default()) { "json" } else { "yaml" };
                vec![(format!("{stem}.{ending}"), text(main))]
            }
            // References within an origin can be absolute, which no copy on a disk could follow.
            _ if self.url().is_some() => vec![(format!("{stem}.json"), format!("{:#}\n", self.root))],
            _ => read().map(|source| (format!("{stem}/{}", source.name), text(source))).collect(),
        }
    }

    /// Where it was fetched from.
    pub fn url(&self) -> Option<url::Url> {
        home::web_address(&self.sources.first()?.shown)
    }

    /// The main file.
    pub fn text(&self) -> &str {
        self.sources.first().and_then(|main| main.text.as_deref()).unwrap_or_default()
    }
}

impl Loader {
    pub fn new(location: &str, text: String) -> Result<Self, Box<Finding>> {
        let root = parse::parse(location, &text).map_err(|unparsed| unparsed.finding)?;
        let version = Version::of(&root).ok_or_else(|| unknown_version(location, &root))?;
        let (home, name) = Home::of(location);
        let (known, size) = ([(name.clone(), 0)].into(), text.len());
        let sources = vec![Source { name, shown: location.to_owned(), text: Some(text), failure: None }];
        let mut loader = Self { home, version, sources, documents: Vec::new(), known, size };
        loader.take_in(root)?;
        Ok(loader)
    }

    /// The file to [`add`](Self::add) next: a path within the main file's folder, or a URL of its origin.
    pub fn wanted(&self) -> Option<&str> {
        let source = self.sources.get(self.documents.len())?;
        Some(if self.home.is_origin() { &source.shown } else { &source.name })
    }

    /// Takes the wanted file's text, or why there is none. A file that is missing or broken leaves a gap for lint to
    /// report. One that is past a limit fails the whole spec, since nothing is wrong with it that would explain a gap.
    pub fn add(&mut self, text: io::Result<String>) -> Result<(), Box<Finding>> {
        let Some(source) = self.sources.get_mut(self.documents.len()) else { return Ok(()) };
        self.size += text.as_ref().map_or(0, String::len);
        if self.size > MAX_BYTES {
            let message =
                format!("The spec's files are larger than the limit of {} together.", bytes(MAX_BYTES as u64));
            return Err(past_limit(&self.sources[0].shown, message));
        }
        let parsed = match text {
            Ok(text) => match parse::parse(&source.shown, source.text.insert(text)) {
                Ok(document) => Ok(document),
                Err(Unparsed { finding, is_past_limit: true }) => return Err(finding),
                Err(Unparsed { finding, .. }) => {
                    Err(format!("line {}: {}", finding.line, finding.message.trim_end_matches('.')))
                }
            },
            Err(cause) if cause.kind() == io::ErrorKind::FileTooLarge => {
                return Err(past_limit(&source.shown, format!("This cannot be read: {cause}.")));
            }
            Err(cause) => Err(cause.to_string()),
        };
        source.failure = parsed.as_ref().err().cloned();
        self.take_in(parsed.unwrap_or_default())
    }

    pub fn finish(mut self) -> Spec {
        let mut documents = self.documents.drain(..).zip(&self.sources);
        let mut root = documents.next().map(|(root, _)| root).unwrap_or_default();
        for (document, source) in documents.filter(|(_, source)| source.failure.is_none()) {
            if !root[EMBEDDED].is_object() {
                root[EMBEDDED] = Value::Object(Default::default());
            }
            root[EMBEDDED][&source.name] = document;
        }
        Spec { root, version: self.version, sources: self.sources }
    }

    /// Points the references of the next document at where their targets will be embedded.
    fn take_in(&mut self, mut document: Value) -> Result<(), Box<Finding>> {
        let index = self.documents.len();
        let mut references = Vec::new();
        let mut anchors = HashMap::new();
        let mut mapped_files = Vec::new();
        walk(&document, &mut |path, value| match (path.split_last(), value.as_str()) {
            (Some((Step::Key("$ref"), _)), Some(target)) if index > 0 || !target.starts_with("#/") => {
                references.push((pointer(path), target.to_owned()));
            }
            (Some((Step::Key("$anchor"), parent)), Some(name)) => {
                anchors.insert(name.to_owned(), pointer(parent));
            }
            (Some((_, [.., Step::Key("discriminator"), Step::Key("mapping")])), Some(target)) => {
                let file = target.split('#').next().unwrap_or_default();
                if has_spec_ending(file) {
                    mapped_files.push(file.to_owned());
                }
            }
            _ => {}
        });
        // A schema that extends a parent may be named by nothing but the parent's discriminator.
        for file in mapped_files {
            self.want(index, &file);
        }
        for (place, reference) in references {
            let (file, fragment) = reference.split_once('#').unwrap_or((&reference, ""));
            let Some(target) = (if file.is_empty() { Some(index) } else { self.want(index, file) }) else { continue };
            let fragment = anchors.get(fragment).filter(|_| target == index).map_or(fragment, String::as_str);
            let embedded = [Step::Key(EMBEDDED), Step::Key(&self.sources[target].name)];
            let file = if target == 0 { String::new() } else { pointer(&embedded) };
            if let Some(slot) = document.pointer_mut(&place) {
                *slot = format!("#{file}{fragment}").into();
            }
        }
        self.documents.push(document);
        if self.sources.len() > MAX_FILES {
            let message = format!("The spec has more files than the limit of {MAX_FILES}.");
            return Err(past_limit(&self.sources[0].shown, message));
        }
        Ok(())
    }

    /// The index of the source that `reference` names. `None` leaves the reference as it is, never to be followed.
    fn want(&mut self, from: usize, reference: &str) -> Option<usize> {
        let name = self.home.join(&self.sources[from].name, reference)?;
        if !self.known.contains_key(&name) {
            self.known.insert(name.clone(), self.sources.len());
            self.sources.push(Source { shown: self.home.show(&name), name: name.clone(), text: None, failure: None });
        }
        self.known.get(&name).copied()
    }
}

fn past_limit(file: &str, message: String) -> Box<Finding> {
    let remedy = "Split the spec into several, each with a part of the paths.".into();
    let rule = "limit".into();
    Box::new(Finding { rule, severity: Severity::Error, file: file.into(), line: 1, column: 1, message, remedy })
}

fn unknown_version(file: &str, root: &Value) -> Box<Finding> {
    let message = match ["openapi", "swagger", "swaggerVersion"].iter().find_map(|key| root.get(key)) {
        Some(declared) => format!("Version {} of OpenAPI is not supported.", shorten(&plain(declared), 20)),
        None => "This is not an OpenAPI document: it has neither `openapi` nor `swagger` at its top.".into(),
    };
    let (rule, remedy) = ("version".into(), "Echolot reads Swagger 2.0, and OpenAPI 3.0 and 3.1.".into());
    Box::new(Finding { rule, severity: Severity::Error, file: file.into(), line: 1, column: 1, message, remedy })
}
