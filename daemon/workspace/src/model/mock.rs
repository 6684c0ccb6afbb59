//! A mock server's file: its settings, and the routes that it answers.

use std::collections::HashSet;

use echolot_proto::send::Pair;

use super::spec::read_spec_key;
use super::{Request, Word};
use crate::table::{Parsed, TableReader};
use crate::{Root, names};

const MAX_DELAY_MS: u64 = 600_000;

/// A file in `mocks/`.
#[derive(Clone, Debug)]
pub struct Mock {
    pub slug: String,
    pub name: String,
    /// The OpenAPI document that the mock answers from, relative to the workspace.
    pub spec: Option<String>,
    /// The port to listen on, where 0 picks a free one.
    pub port: u16,
    pub delay_ms: u64,
    /// The share of requests that fail on purpose, in percent.
    pub failure_rate: f64,
    pub validate_requests: bool,
    pub scenarios: Vec<Scenario>,
    pub routes: Vec<Route>,
}

/// What an operation of the spec answers with, in place of its first success.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub operation: String,
    pub status: Option<u16>,
    pub example: Option<String>,
    pub line: Option<usize>,
}

/// One entry of `[[routes]]`: the responses to one method at one path.
#[derive(Clone, Debug, Default)]
pub struct Route {
    pub id: Option<String>,
    /// The method in upper case, or [`Route::ANY`].
    pub method: String,
    pub path: String,
    pub summary: Option<String>,
    /// The name of the default response.
    pub response: Option<String>,
    pub responses: Vec<MockResponse>,
    pub line: Option<usize>,
}

/// One of a route's responses. Its rules say which requests get it.
#[derive(Clone, Debug, Default)]
pub struct MockResponse {
    pub name: Option<String>,
    pub status: u16,
    pub content_type: Option<String>,
    pub headers: Vec<Pair>,
    pub body: String,
    pub rules: Vec<Rule>,
    pub line: Option<usize>,
}

/// A condition on one value of a request, under which a response is chosen.
#[derive(Clone, Debug)]
pub struct Rule {
    pub source: RuleSource,
    pub name: String,
    /// The value to match, where `*` means any value, and an empty text means none.
    pub value: String,
}

/// The part of a request that a rule looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleSource {
    Path,
    Query,
    Header,
    Body,
}

impl Word for RuleSource {
    const WORDS: &[(&str, Self)] =
        &[("path", Self::Path), ("query", Self::Query), ("header", Self::Header), ("body", Self::Body)];
}

impl Default for Mock {
    fn default() -> Self {
        Self {
            slug: String::new(),
            name: String::new(),
            spec: None,
            port: 4010,
            delay_ms: 0,
            failure_rate: 0.0,
            validate_requests: true,
            scenarios: Vec::new(),
            routes: Vec::new(),
        }
    }
}

impl Mock {
    pub const FOLDER: &str = "mocks";

    /// Returns the file of the mock `slug`, relative to the workspace.
    pub fn file_of(slug: &str) -> String {
        format!("{}/{slug}.toml", Self::FOLDER)
    }

    pub fn load(root: &Root, slug: &str) -> Parsed<Self> {
        Self::with_slug(slug, Parsed::read(root, &Self::file_of(slug), Self::read))
    }

    /// Reads a mock from a text that is not on the disk yet.
    pub fn parse(slug: &str, text: &str) -> Parsed<Self> {
        Self::with_slug(slug, Parsed::parse(&Self::file_of(slug), text, Self::read))
    }

    /// Gives a mock its slug, which is also its name if the file has none.
    fn with_slug(slug: &str, mut parsed: Parsed<Self>) -> Parsed<Self> {
        parsed.value.slug = slug.to_owned();
        if parsed.value.name.is_empty() {
            parsed.value.name = slug.to_owned();
        }
        parsed
    }

    fn read(table: &mut TableReader) -> Self {
        let mock = Self {
            slug: String::new(),
            name: table.text("name").unwrap_or_default(),
            spec: read_spec_key(table),
            port: table.number("port").unwrap_or(Self::default().port),
            delay_ms: table.number("delay").unwrap_or(0),
            failure_rate: table.number("failure-rate").unwrap_or(0.0),
            validate_requests: table.flag("validate-requests").unwrap_or(true),
            scenarios: table.list("scenarios", Scenario::read),
            routes: table.list("routes", Route::read),
        };
        if mock.delay_ms > MAX_DELAY_MS {
            table.error("delay", "This delay is longer than 10 minutes.", "Give it in milliseconds, such as 250.");
        }
        if !(0.0..=100.0).contains(&mock.failure_rate) {
            table.error("failure-rate", "This is not a percentage.", "Give a number from 0 to 100.");
        }
        mock
    }
}

impl Scenario {
    fn read(table: &mut TableReader) -> Self {
        Self {
            operation: table.required_text("operation"),
            status: read_status(table),
            example: table.text("example"),
            line: table.line(),
        }
    }
}

impl Route {
    /// A route with this method answers every method.
    pub const ANY: &str = "ANY";

    /// Makes a route without responses, from a method and a path as someone typed them.
    pub fn at(method: &str, path: &str) -> Self {
        let path = format!("/{}", path.trim().trim_start_matches('/'));
        Self { method: method.trim().to_uppercase(), path, ..Self::default() }
    }

    /// Returns what identifies the route, such as `GET /users/{id}`.
    pub fn key(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// Returns the response that the route names as its default, or else the first without rules.
    pub fn default_response(&self) -> Option<&MockResponse> {
        let named = self.responses.iter().find(|response| response.name.is_some() && response.name == self.response);
        named.or_else(|| self.responses.iter().find(|response| response.rules.is_empty()))
    }

    fn read(table: &mut TableReader) -> Self {
        let route = Self {
            id: table.text("id"),
            summary: table.text("summary"),
            response: table.text("response"),
            responses: table.list("responses", MockResponse::read),
            line: table.line(),
            ..Self::at(table.text("method").as_deref().unwrap_or("GET"), &table.required_text("path"))
        };
        if !Request::is_method(&route.method) {
            table.error("method", format!("`{}` is not an HTTP method.", route.method), "Use one such as GET, or ANY.");
        }
        if route.path.contains('?') {
            table.error("path", "A route's path has no query.", "Give a response a rule with source = \"query\".");
        } else if route.path.contains("/:") || route.path.contains('*') {
            table.warning("path", "`:` and `*` stand for themselves here.", "Write a parameter as {id}.");
        }
        let known: HashSet<_> = route.responses.iter().filter_map(|response| response.name.as_deref()).collect();
        if let Some(name) = route.response.as_deref().filter(|name| !known.contains(name)) {
            let remedy = names::did_you_mean(name, &known).unwrap_or("Give one of its responses that `name`.".into());
            table.error("response", format!("This route has no response `{name}`."), remedy);
        }
        route
    }
}

impl MockResponse {
    fn read(table: &mut TableReader) -> Self {
        Self {
            name: table.text("name"),
            status: read_status(table).unwrap_or(200),
            content_type: table.text("content-type"),
            headers: table.pairs("headers"),
            body: table.text("body").unwrap_or_default(),
            rules: table.list("rules", Rule::read),
            line: table.line(),
        }
    }
}

impl Rule {
    fn read(table: &mut TableReader) -> Self {
        if !table.has("source") {
            table.error("name", "This rule has no `source`.", "Add one of: path, query, header, body.");
        }
        let source = table.choice("source", RuleSource::WORDS).unwrap_or(RuleSource::Query);
        let name = if source == RuleSource::Body { table.text("name") } else { Some(table.required_text("name")) };
        Self { source, name: name.unwrap_or_default(), value: table.text("value").unwrap_or_default() }
    }
}

fn read_status(table: &mut TableReader) -> Option<u16> {
    let status = table.number("status")?;
    if !(200..600).contains(&status) {
        table.error("status", format!("A mock cannot answer with {status}."), "Use a status from 200 to 599.");
    }
    Some(status)
}
