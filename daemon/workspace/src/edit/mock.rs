//! Edits a mock's file: its settings, or one of its routes.

use echolot_proto::{Code, Error, Result};
use toml_edit::{Array, InlineTable, Item, TableLike, Value};

use super::change::Change;
use super::document::{TomlDocument, TomlEntry, append, is_switched_off, set_one};
use super::entries::unless_default;
use crate::model::{Mock, MockResponse, Route, Scenario, Word};
use crate::{Parsed, Root, names};

/// One edit to a mock. A route is identified by its method and its path.
pub enum MockEdit {
    Settings(MockSettings),
    /// Adds a route, or replaces the responses of the one that is there.
    Route(Route),
    /// Adds a route, or adds its responses to the one that is there. Only a response of the same name is replaced.
    Responses(Route),
    Remove(Route),
}

/// The settings of a mock to set. What is `None` stays as it is.
#[derive(Default)]
pub struct MockSettings {
    pub name: Option<String>,
    pub spec: Option<String>,
    pub port: Option<u16>,
    pub delay_ms: Option<u32>,
    pub failure_rate: Option<f64>,
    pub validate_requests: Option<bool>,
    pub scenarios: Option<Vec<Scenario>>,
}

/// A change to a mock's file.
pub struct MockChange {
    pub change: Change,
    /// The mock as it will read afterwards.
    pub after: Parsed<Mock>,
}

/// Edits the mock `slug`, whose file need not exist yet.
pub fn edit_mock(root: &Root, slug: &str, edit: MockEdit) -> Result<MockChange> {
    let mut document = TomlDocument::open(root, &Mock::file_of(slug))?;
    match edit {
        MockEdit::Settings(settings) => write_settings(&mut document, settings),
        MockEdit::Route(route) => write_route(&mut document, route, OldResponses::Replace),
        MockEdit::Responses(route) => write_route(&mut document, route, OldResponses::Keep),
        MockEdit::Remove(route) => {
            if find_route(&mut document, &route).is_none() {
                return Err(unknown_route(root, slug, &route));
            }
            document.retain_entries("routes", |table| !is_route(table, &route));
        }
    }
    let after = Mock::parse(slug, &document.toml.to_string());
    let mut change = Change::new(root);
    document.add_to(&mut change);
    Ok(MockChange { change, after })
}

fn write_settings(document: &mut TomlDocument, settings: MockSettings) {
    if let Some(name) = settings.name {
        document.set_key("name", Some(name.into()));
    }
    if let Some(spec) = settings.spec {
        document.set_key("spec", Some(spec.into()));
    }
    if let Some(port) = settings.port {
        document.set_key("port", unless_default(i64::from(port), i64::from(Mock::default().port)));
    }
    if let Some(delay) = settings.delay_ms {
        document.set_key("delay", unless_default(i64::from(delay), 0_i64));
    }
    if let Some(rate) = settings.failure_rate {
        document.set_key("failure-rate", unless_default(rate, 0.0_f64));
    }
    if let Some(validates) = settings.validate_requests {
        document.set_key("validate-requests", unless_default(validates, true));
    }
    if let Some(scenarios) = settings.scenarios {
        document.replace_list("scenarios", &["operation"], scenarios.into_iter().map(scenario_entry).collect());
    }
}

/// Says what becomes of the responses that a route has already.
#[derive(Clone, Copy, PartialEq)]
enum OldResponses {
    Keep,
    Replace,
}

fn write_route(document: &mut TomlDocument, route: Route, old_responses: OldResponses) {
    if find_route(document, &route).is_none() {
        let entry = vec![("method", Some(route.method.as_str().into())), ("path", Some(route.path.as_str().into()))];
        append(document.toml.as_table_mut(), "routes", [entry]);
    }
    let Some(table) = find_route(document, &route) else { return };
    if let Some(summary) = route.summary {
        set_one(table, "summary", Some(summary.into()));
    }
    if old_responses == OldResponses::Replace {
        set_one(table, "response", route.response.map(Value::from));
    }

    // Lists can only be edited at the top of a document, so the responses go to one of their own and back.
    let mut scratch = TomlDocument::new("");
    if let Some(list) = table.remove("responses") {
        scratch.toml.insert("responses", list);
    }
    let responses = route.responses.into_iter().map(response_entry).collect();
    match old_responses {
        OldResponses::Keep => scratch.merge_list("responses", &["name"], responses),
        // The order of responses counts, so without an identity they are replaced place by place.
        OldResponses::Replace => scratch.replace_list("responses", &[], responses),
    }
    if let Some(list) = scratch.toml.remove("responses") {
        table.insert("responses", list);
    }
}

fn find_route<'a>(document: &'a mut TomlDocument, route: &Route) -> Option<&'a mut dyn TableLike> {
    document.entries("routes").into_iter().find(|table| is_route(&**table, route))
}

/// Whether an entry of `[[routes]]` is switched on, and has the method and the path of `route`.
fn is_route(table: &dyn TableLike, route: &Route) -> bool {
    let text = |key| table.get(key).and_then(Item::as_str).map(str::trim);
    text("method").unwrap_or("GET").eq_ignore_ascii_case(&route.method)
        && text("path").is_some_and(|path| path.trim_matches('/') == route.path.trim_matches('/'))
        && !is_switched_off(table)
}

fn unknown_route(root: &Root, slug: &str, route: &Route) -> Error {
    let mock = Mock::load(root, slug).value;
    let hint = names::did_you_mean(&route.key(), mock.routes.iter().map(Route::key))
        .unwrap_or("List the mocks to see their routes.".into());
    Error::new(Code::NotFound, format!("The mock {slug} has no route {}.", route.key())).hint(hint)
}

fn scenario_entry(scenario: Scenario) -> TomlEntry {
    vec![
        ("operation", Some(scenario.operation.into())),
        ("status", scenario.status.map(|status| i64::from(status).into())),
        ("example", scenario.example.map(Value::from)),
    ]
}

fn response_entry(response: MockResponse) -> TomlEntry {
    let mut headers = Vec::new();
    for header in &response.headers {
        headers.push(InlineTable::from_iter([("name", &header.name), ("value", &header.value)]));
    }
    let mut rules = Vec::new();
    for rule in &response.rules {
        rules.push(InlineTable::from_iter([
            ("source", rule.source.word()),
            ("name", &rule.name),
            ("value", &rule.value),
        ]));
    }
    vec![
        ("name", response.name.map(Value::from)),
        ("status", unless_default(i64::from(response.status), 200_i64)),
        ("content-type", response.content_type.map(Value::from)),
        ("headers", inline_list(headers)),
        ("rules", inline_list(rules)),
        ("body", unless_default(response.body, "")),
    ]
}

/// Returns an inline list, or `None` to leave an empty one out.
fn inline_list(entries: Vec<InlineTable>) -> Option<Value> {
    (!entries.is_empty()).then(|| Array::from_iter(entries).into())
}
