use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use toml_edit::Value;

use super::BodyFiles;
use super::change::{Change, current};
use super::document::{Document, Entry, set_all};
use crate::model::{Assertion, Auth, Beside, Body, Capture, CaptureScope, Kind, Request, Target, Word};
use crate::requests::{REQUESTS, join};
use crate::table::Parsed;
use crate::template::Syntax;
use crate::{Saved, Workspace, names};

/// The parts of a request to set. A list replaces the old one, and an empty body removes the body.
#[derive(Default)]
pub struct RequestEdit {
    pub name: Option<String>,
    pub docs: Option<String>,
    pub method: Option<String>,
    pub url: Option<String>,
    pub headers: Option<Vec<Pair>>,
    pub body: Option<String>,
    pub syntax: Option<Syntax>,
    pub auth: Option<Auth>,
    pub assertions: Option<Vec<Assertion>>,
    pub captures: Option<Vec<Capture>>,
}

pub struct RequestChange {
    pub change: Change,
    /// The request as it will read afterwards.
    pub saved: Saved,
    /// Empty for a new one.
    pub before: Request,
}

impl Workspace {
    /// Folders that do not exist are made, under their slugs.
    pub fn create_request(&self, folder: &str, edit: RequestEdit) -> Result<RequestChange> {
        let path = self.folder_path(folder)?;
        let (directory, taken) = (join(REQUESTS, &path), self.slugs_in(&path)?);
        let slug =
            names::unique_slug(edit.name.as_deref().unwrap_or_default(), |slug| taken.iter().any(|it| it == slug));
        let folders = self.folders_to(&path);
        let scripts = folders.iter().flat_map(|folder| folder.value.scripts.clone()).collect();
        let file = format!("{directory}/{slug}{}", Kind::Http.ending());
        self.edit_request(Saved { path: join(&path, &slug), file, request: Parsed::default(), folders, scripts }, edit)
    }

    pub fn update_request(&self, path: &str, edit: RequestEdit) -> Result<RequestChange> {
        let saved = self.request(path)?;
        let kind = saved.request.value.kind;
        if kind != Kind::Http {
            return Err(Error::new(Code::Unsupported, format!("A request of kind {} cannot be changed.", kind.name()))
                .hint(format!("A person can edit {}.", saved.file)));
        }
        self.edit_request(saved, edit)
    }

    fn edit_request(&self, mut saved: Saved, edit: RequestEdit) -> Result<RequestChange> {
        let mut change = Change::new(&self.root);
        let mut document = Document::open(&self.root, &saved.file)?;
        if edit.name.as_ref().is_some_and(|name| *name != saved.request.value.name) && self.root.holds(&saved.file) {
            self.keep_jumps_to(&saved.path, &mut change)?;
        }

        let texts = [("name", edit.name), ("method", edit.method), ("url", edit.url), ("docs", edit.docs)];
        for (key, text) in texts.into_iter().filter_map(|(key, text)| Some((key, text?))) {
            let text = if key == "method" { text.to_uppercase() } else { text };
            let is_default = matches!((key, text.as_str()), ("method", "GET") | ("docs", ""));
            set_all(document.toml.as_table_mut(), vec![(key, (!is_default).then(|| text.into()))]);
        }
        let old = saved.request.value.clone();
        let kept_text = || old.body.as_ref().filter(|_| edit.syntax.is_some()).map(|body| body.text.clone());
        let body = edit.body.or_else(kept_text).map(|text| match edit.syntax {
            Some(syntax) => Body { syntax, text },
            None => Body::infer(text, edit.headers.as_ref().unwrap_or(&old.headers), old.body.as_ref()),
        });
        if let Some(headers) = edit.headers {
            let entry = |header: Pair| vec![("name", Some(header.name.into())), ("value", Some(header.value.into()))];
            document.set_list("headers", &["name"], headers.into_iter().map(entry).collect(), false);
        }
        if let Some(body) = &body {
            // Always the request's own body file, whichever file it named before: that one may be anything.
            let file = BodyFiles::of(self).place(&join(REQUESTS, &saved.path), body.syntax);
            let name = file.rsplit('/').next().unwrap_or_default();
            let entry = (!body.text.is_empty()).then(|| {
                let replaced = [("stream-from", None), ("parts", None), ("example", None)];
                [("syntax", Some(body.syntax.word().into())), ("file", Some(name.into()))].into_iter().chain(replaced)
            });
            if entry.is_some() {
                change.add(&file, current(&self.root, &file)?, body.text.clone());
            }
            document.set_table("body", entry.map(Iterator::collect));
        }
        if let Some(auth) = edit.auth {
            document.set_table("auth", (auth != Auth::Inherit).then(|| auth_entry(&auth)));
        }
        if let Some(assertions) = edit.assertions {
            let identity = ["target", "name", "path", "check"];
            document.set_list("assertions", &identity, assertions.into_iter().map(assertion_entry).collect(), false);
        }
        if let Some(captures) = edit.captures {
            document.set_list("captures", &["variable"], captures.into_iter().map(capture_entry).collect(), false);
        }

        let unwritten = body.as_ref().map(|body| body.text.as_str());
        let beside = Beside { root: &self.root, file: &saved.file, unwritten };
        let text = document.toml.to_string();
        saved.request = Parsed::parse(&saved.file, &text, |table| Request::read(table, Kind::Http, &beside));
        saved.request.usable().map_err(|error| Error {
            message: format!("Nothing was written, since the request would be broken. {}", error.message),
            ..error
        })?;
        document.add_to(&mut change);
        Ok(RequestChange { change, saved, before: old })
    }
}

pub fn body_file(slug: &str, syntax: Syntax) -> String {
    format!("{slug}.body.{}", syntax.file_ending())
}

/// It also takes out the keys of the type that was there before.
pub fn auth_entry(auth: &Auth) -> Entry {
    let mut entry = vec![("type", Some(auth.type_name().into()))];
    entry.extend(auth.fields().into_iter().map(|(key, value)| (key, Some(value.into()))));
    let others = ["username", "password", "token", "prefix", "name", "value", "in"].into_iter();
    let others: Vec<_> = others.filter(|key| entry.iter().all(|(own, _)| own != key)).map(|key| (key, None)).collect();
    [entry, others].concat()
}

fn assertion_entry(assertion: Assertion) -> Entry {
    let is_numeric = matches!(assertion.target, Target::Status | Target::Time | Target::Size);
    let expected = assertion.expected.map(|text| match text.parse::<i64>() {
        Ok(number) if is_numeric => number.into(),
        _ => text.into(),
    });
    vec![
        ("target", Some(assertion.target.word().into())),
        ("name", assertion.name.map(Value::from)),
        ("path", assertion.path.map(Value::from)),
        ("check", Some(assertion.check.word().into())),
        ("expected", expected),
    ]
}

fn capture_entry(capture: Capture) -> Entry {
    vec![
        ("variable", Some(capture.variable.into())),
        ("from", Some(capture.from.word().into())),
        ("path", capture.path.map(Value::from)),
        ("scope", (capture.scope != CaptureScope::default()).then(|| capture.scope.word().into())),
        ("secret", capture.secret.then(|| true.into())),
    ]
}
