//! Reads TOML as people type it, and turns each mistake into a diagnostic with its line.

mod json;

use std::cell::{OnceCell, RefCell};
use std::io;
use std::ops::Range;

use echolot_proto::send::Pair;
use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_proto::{Error, Result};
use toml_edit::{Document, Item, TableLike, Value};

use crate::{FORMAT_VERSION, Root, names};

/// What could be read from a file, and what was wrong with it.
#[derive(Clone, Debug, Default)]
pub struct Parsed<T> {
    /// Complete only when there is no error.
    pub value: T,
    pub diagnostics: Vec<Diagnostic>,
}

impl<T> Parsed<T> {
    pub fn usable(&self) -> Result<&T> {
        let error = self.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
        error.map_or(Ok(&self.value), |error| Err(Error::from(error)))
    }
}

impl<T: Default> Parsed<T> {
    pub(crate) fn read(root: &Root, file: &str, read: impl FnOnce(&mut Table) -> T) -> Self {
        Self::of(file, root.read_text(file), read)
    }

    /// Like [`Self::read`], for a `read` that depends on the file alone.
    pub(crate) fn recall(root: &Root, file: &str, read: fn(&mut Table) -> T) -> Self
    where
        T: Clone + Send + Sync + 'static,
    {
        root.recall(file, || {
            let parsed = Self::read(root, file, read);
            if parsed.diagnostics.is_empty() { Ok(parsed) } else { Err(parsed) }
        })
        .unwrap_or_else(|flawed| flawed)
    }

    pub(crate) fn of(file: &str, text: io::Result<String>, read: impl FnOnce(&mut Table) -> T) -> Self {
        match text {
            Ok(text) => Self::parse(file, &text, read),
            Err(cause) => Self { value: T::default(), diagnostics: vec![unreadable(file, &cause)] },
        }
    }

    pub(crate) fn parse(file: &str, text: &str, read: impl FnOnce(&mut Table) -> T) -> Self {
        let source = Source { file, text, line_feeds: OnceCell::new(), diagnostics: RefCell::default() };
        let value = match Document::parse(text) {
            Ok(document) => source.read(document.as_table(), None, false, |table| {
                if table.has_known_format() { read(table) } else { table.skip_rest(T::default()) }
            }),
            Err(cause) => {
                let message = format!("This is not valid TOML: {}.", cause.message().trim().replace('\n', "; "));
                let line = cause.span().and_then(|span| text.get(..span.start)).map_or(0, |head| head.lines().count());
                let remedy = syntax_remedy(text.lines().nth(line.saturating_sub(1)).unwrap_or_default());
                source.report(Severity::Error, cause.span(), message, remedy.into());
                T::default()
            }
        };
        let mut diagnostics = source.diagnostics.into_inner();
        diagnostics.sort_by_key(|diagnostic| diagnostic.line);
        Self { value, diagnostics }
    }
}

pub(crate) fn unreadable(file: &str, cause: &io::Error) -> Diagnostic {
    Diagnostic {
        severity: Severity::Error,
        file: file.to_owned(),
        line: None,
        message: format!("This cannot be read: {cause}."),
        remedy: "Keep workspace files inside the workspace, readable, and saved as UTF-8.".into(),
    }
}

fn syntax_remedy(line: &str) -> &'static str {
    if line.contains(['“', '”', '‘', '’', '„']) {
        "Replace the typographic quotes with plain ones (\")."
    } else if line.contains('\u{a0}') {
        "Replace the no-break space with a plain one."
    } else if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) {
        "Resolve the merge conflict."
    } else {
        "Correct that line. Text goes in quotes, as in name = \"value\"."
    }
}

struct Source<'a> {
    file: &'a str,
    text: &'a str,
    line_feeds: OnceCell<Vec<usize>>,
    diagnostics: RefCell<Vec<Diagnostic>>,
}

impl Source<'_> {
    fn read<T>(
        &self,
        items: &dyn TableLike,
        span: Option<Range<usize>>,
        strict: bool,
        read: impl FnOnce(&mut Table) -> T,
    ) -> T {
        let mut table = Table { source: self, items, span, known: Vec::new(), strict, skip_rest: false };
        let value = read(&mut table);
        table.report_unknown_keys();
        value
    }

    fn line(&self, span: Option<Range<usize>>) -> Option<usize> {
        let start = span?.start;
        let line_feeds = self.line_feeds.get_or_init(|| self.text.match_indices('\n').map(|(at, _)| at).collect());
        Some(1 + line_feeds.partition_point(|at| *at < start))
    }

    fn report(&self, severity: Severity, span: Option<Range<usize>>, message: String, remedy: String) {
        let diagnostic = Diagnostic { severity, file: self.file.to_owned(), line: self.line(span), message, remedy };
        self.diagnostics.borrow_mut().push(diagnostic);
    }
}

/// One table. It notes which keys were asked for, and reports the others as unknown when it is done.
pub(crate) struct Table<'a> {
    source: &'a Source<'a>,
    items: &'a dyn TableLike,
    span: Option<Range<usize>>,
    known: Vec<&'static str>,
    /// Makes unknown keys errors, here and in nested tables.
    pub strict: bool,
    skip_rest: bool,
}

impl<'a> Table<'a> {
    fn item(&mut self, key: &'static str) -> Option<&'a Item> {
        self.known.push(key);
        self.items.get(key)
    }

    pub fn has(&mut self, key: &'static str) -> bool {
        self.item(key).is_some()
    }

    /// Keys of the format that nothing here acts on.
    pub fn allow(&mut self, keys: &[&'static str]) {
        self.known.extend(keys);
    }

    /// Leaves the keys that were not read alone.
    pub fn skip_rest<T>(&mut self, value: T) -> T {
        self.skip_rest = true;
        value
    }

    /// Numbers, truth values and dates count as the text that was typed.
    pub fn text(&mut self, key: &'static str) -> Option<String> {
        let text = self.item(key)?.as_value().and_then(|value| self.scalar(value));
        self.or_wrong_type(text, key, "text in quotes")
    }

    pub fn required_text(&mut self, key: &'static str) -> String {
        if !self.has(key) {
            self.error(key, format!("`{key}` is missing."), format!("Add {key} = \"…\"."));
        }
        self.text(key).unwrap_or_default()
    }

    /// A list of texts, or a single one.
    pub fn texts(&mut self, key: &'static str) -> Option<Vec<String>> {
        let texts = match self.item(key)?.as_value() {
            Some(Value::Array(items)) => items.iter().map(|item| self.scalar(item)).collect(),
            single => single.and_then(|value| self.scalar(value)).map(|text| vec![text]),
        };
        self.or_wrong_type(texts, key, "a list of texts, such as [\"a\", \"b\"]")
    }

    pub fn flag(&mut self, key: &'static str) -> Option<bool> {
        let text = self.item(key)?.as_value().and_then(|value| self.scalar(value));
        self.or_wrong_type(text.and_then(|text| text.trim().to_lowercase().parse().ok()), key, "true or false")
    }

    pub fn number<T: std::str::FromStr>(&mut self, key: &'static str) -> Option<T> {
        let text = self.item(key)?.as_value().and_then(|value| self.scalar(value));
        let number = text.filter(|text| !text.starts_with('-')).and_then(|text| text.replace('_', "").parse().ok());
        self.or_wrong_type(number, key, "a number of 0 or more")
    }

    /// One of a fixed set of words, in any case and with `_` for `-`.
    pub fn choice<T: Copy>(&mut self, key: &'static str, choices: &[(&str, T)]) -> Option<T> {
        let typed = self.text(key)?;
        let word = typed.trim().to_lowercase().replace(['_', ' '], "-");
        let found = choices.iter().find(|(name, _)| *name == word).map(|(_, value)| *value);
        if found.is_none() {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            let remedy = names::did_you_mean(&word, &names).unwrap_or(format!("Use one of: {}.", names.join(", ")));
            self.error(key, format!("`{key}` cannot be `{typed}`."), remedy);
        }
        found
    }

    pub fn table<T>(&mut self, key: &'static str, read: impl FnOnce(&mut Table) -> T) -> Option<T> {
        let items = self.item(key)?.as_table_like();
        let items = self.or_wrong_type(items, key, &format!("a table, written [{key}]"))?;
        Some(self.source.read(items, self.key_span(key), self.strict, read))
    }

    /// The entries of `[[key]]`, without those that say `enabled = false`.
    pub fn list<T>(&mut self, key: &'static str, mut read: impl FnMut(&mut Table) -> T) -> Vec<T> {
        let entries: Option<Vec<(&dyn TableLike, _)>> = match self.item(key) {
            None => Some(Vec::new()),
            Some(Item::ArrayOfTables(tables)) => Some(tables.iter().map(|table| (table as _, table.span())).collect()),
            Some(Item::Value(Value::Array(items))) => {
                items.iter().map(|item| Some((item.as_inline_table()? as _, item.span()))).collect()
            }
            Some(_) => None,
        };
        let entries = self.or_wrong_type(entries, key, &format!("a list, with [[{key}]] before each entry"));
        let mut read_enabled = |entry: &mut Table| {
            if entry.flag("enabled") == Some(false) { entry.skip_rest(None) } else { Some(read(entry)) }
        };
        let entries = entries.into_iter().flatten();
        entries.filter_map(|(items, span)| self.source.read(items, span, self.strict, &mut read_enabled)).collect()
    }

    /// A list of entries with `name` and `value`, or a table whose keys are the names.
    pub fn pairs(&mut self, key: &'static str) -> Vec<Pair> {
        let Some(named) = self.item(key).and_then(Item::as_table_like) else {
            return self
                .list(key, |it| Pair::new(it.required_text("name").trim(), it.text("value").unwrap_or_default()));
        };
        let pairs = named.iter().map(|(name, item)| Some(Pair::new(name, self.scalar(item.as_value()?)?))).collect();
        self.or_wrong_type(pairs, key, "a table of texts").unwrap_or_default()
    }

    /// Makes an error of `key` and its misspellings where they would have no effect. A key typed at the end of a file
    /// belongs to the last table, and a safety setting that is silently ignored is worse than a file that is refused.
    pub fn refuse_stray(&mut self, key: &str, is_home: bool, remedy: &str) {
        let is_stray = |typed: &str| names::nearest(typed, [key]).is_some() && !(is_home && typed == key);
        for (typed, _) in self.items.iter().filter(|(typed, _)| is_stray(typed)) {
            self.error(typed, format!("`{typed}` has no effect here, and it looks like a safety setting."), remedy);
        }
    }

    pub fn line(&self) -> Option<usize> {
        self.source.line(self.span.clone())
    }

    pub fn error(&self, key: &str, message: impl Into<String>, remedy: impl Into<String>) {
        self.source.report(Severity::Error, self.key_span(key), message.into(), remedy.into());
    }

    pub fn warning(&self, key: &str, message: impl Into<String>, remedy: impl Into<String>) {
        self.source.report(Severity::Warning, self.key_span(key), message.into(), remedy.into());
    }

    fn key_span(&self, key: &str) -> Option<Range<usize>> {
        self.items.key(key).and_then(|key| key.span()).or(self.span.clone()).or(Some(0..0))
    }

    fn scalar(&self, value: &Value) -> Option<String> {
        match value {
            Value::String(text) => Some(text.value().clone()),
            Value::Array(_) | Value::InlineTable(_) => None,
            Value::Integer(number) => Some(number.value().to_string()),
            typed => self.source.text.get(typed.span()?).map(str::to_owned),
        }
    }

    fn or_wrong_type<T>(&self, value: Option<T>, key: &str, expected: &str) -> Option<T> {
        if value.is_none() {
            self.error(key, format!("`{key}` has the wrong form."), format!("Make it {expected}."));
        }
        value
    }

    fn has_known_format(&mut self) -> bool {
        let newer = self.number::<i64>("echolot").filter(|version| *version > FORMAT_VERSION);
        if let Some(version) = newer {
            let message = format!("This file was written by a newer version of Echolot (format {version}).");
            self.error("echolot", message, format!("Upgrade Echolot. This version reads format {FORMAT_VERSION}."));
        }
        newer.is_none()
    }

    fn report_unknown_keys(&self) {
        let severity = if self.strict { Severity::Error } else { Severity::Warning };
        for (key, _) in self.items.iter().filter(|(key, _)| !self.skip_rest && !self.known.contains(key)) {
            let remedy = names::did_you_mean(key, &self.known).unwrap_or("Remove it, or check the manual.".into());
            self.source.report(severity, self.key_span(key), format!("Unknown key `{key}`."), remedy);
        }
    }
}
