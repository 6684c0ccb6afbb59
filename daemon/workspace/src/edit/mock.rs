//! Edits a mock's file.

use echolot_proto::{Code, Error, Result};
use toml_edit::{Array, InlineTable, Item, TableLike, Value};

use super::document::{entries_of, set_all};
use super::{Change, Document, Entry, append};
use crate::model::{Mock, MockResponse, Route, Scenario, Word};
use crate::{Parsed, Root, names};

pub enum MockEdit {
    Settings(MockSettings),
    /// Adds it, or replaces the responses of the one with its method and path.
    Route(Route),
    /// Like that, but the other responses stay.
    Responses(Route),
    Remove(Route),
}

/// What is `None` stays as it is.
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

impl MockEdit {
    /// Also returns the mock as it will read afterwards.
    pub fn work_out(self, root: &Root, slug: &str) -> Result<(Change, Parsed<Mock>)> {
        let mut document = Document::open(root, &Mock::file_of(slug))?;
        match self {
            Self::Settings(settings) => settings.write(&mut document),
            Self::Route(route) => save_route(&mut document, route, false),
            Self::Responses(route) => save_route(&mut document, route, true),
            Self::Remove(route) => {
                let staying: Vec<_> = routes(&mut document).into_iter().map(|it| !is_route(it, &route)).collect();
                if !staying.contains(&false) {
                    let known = Mock::load(root, slug).value.routes.iter().map(Route::key).collect::<Vec<_>>();
                    let hint = names::did_you_mean(&route.key(), &known);
                    return Err(Error::new(Code::NotFound, format!("The mock {slug} has no route {}.", route.key()))
                        .hint(hint.unwrap_or("List the mocks to see their routes.".into())));
                }
                document.retain("routes", staying);
            }
        }
        let (mut change, after) = (Change::new(root), Mock::parse(slug, &document.toml.to_string()));
        document.add_to(&mut change);
        Ok((change, after))
    }
}

impl MockSettings {
    fn write(self, document: &mut Document) {
        let usual = Mock::default();
        let unless = |is_default: bool, value: Value| (!is_default).then_some(value);
        let keys = [
            self.name.map(|name| ("name", Some(name.into()))),
            self.spec.map(|spec| ("spec", Some(spec.into()))),
            self.port.map(|port| ("port", unless(port == usual.port, i64::from(port).into()))),
            self.delay_ms.map(|delay| ("delay", unless(delay == 0, i64::from(delay).into()))),
            self.failure_rate.map(|rate| ("failure-rate", unless(rate == 0.0, rate.into()))),
            self.validate_requests.map(|flag| ("validate-requests", unless(flag, false.into()))),
        ];
        document.set(keys.into_iter().flatten().collect());
        let entry = |it: Scenario| {
            let status = it.status.map(|status| i64::from(status).into());
            vec![("operation", Some(it.operation.into())), ("status", status), ("example", it.example.map(Value::from))]
        };
        if let Some(scenarios) = self.scenarios {
            document.set_list("scenarios", &["operation"], scenarios.into_iter().map(entry).collect(), false);
        }
    }
}

fn routes(document: &mut Document) -> Vec<&mut dyn TableLike> {
    document.toml.get_mut("routes").map(entries_of).unwrap_or_default()
}

fn is_route(table: &dyn TableLike, route: &Route) -> bool {
    let text = |key| table.get(key).and_then(Item::as_str).map(str::trim);
    text("method").unwrap_or("GET").eq_ignore_ascii_case(&route.method)
        && text("path").is_some_and(|path| path.trim_matches('/') == route.path.trim_matches('/'))
        && !super::document::is_off(table)
}

fn save_route(document: &mut Document, route: Route, keep_others: bool) {
    if !routes(document).into_iter().any(|it| is_route(it, &route)) {
        let new = vec![("method", Some(route.method.as_str().into())), ("path", Some(route.path.as_str().into()))];
        append(document.toml.as_table_mut(), "routes", [new]);
    }
    let Some(table) = routes(document).into_iter().find(|it| is_route(&**it, &route)) else { return };
    set_all(table, Vec::from_iter(route.summary.map(|summary| ("summary", Some(summary.into())))));
    if !keep_others {
        set_all(table, vec![("response", route.response.map(Value::from))]);
    }
    // Lists are edited at the top of a document. Their order counts, so a whole one is replaced place by place.
    let mut scratch = Document::new("");
    scratch.toml.extend(table.remove("responses").map(|list| ("responses", list)));
    let identity: &[_] = if keep_others { &["name"] } else { &[] };
    scratch.set_list("responses", identity, route.responses.into_iter().map(response_entry).collect(), keep_others);
    if let Some(list) = scratch.toml.remove("responses") {
        table.insert("responses", list);
    }
}

fn response_entry(it: MockResponse) -> Entry {
    let headers = it.headers.iter().map(|it| InlineTable::from_iter([("name", &it.name), ("value", &it.value)]));
    let rules = it.rules.iter().map(|it| [("source", it.source.word()), ("name", &it.name), ("value", &it.value)]);
    let list = |entries: Array| (!entries.is_empty()).then(|| entries.into());
    vec![
        ("name", it.name.map(Value::from)),
        ("status", (it.status != 200).then(|| i64::from(it.status).into())),
        ("content-type", it.content_type.map(Value::from)),
        ("headers", list(headers.collect())),
        ("rules", list(rules.map(InlineTable::from_iter).collect())),
        ("body", (!it.body.is_empty()).then(|| it.body.into())),
    ]
}
