//! Takes a request apart into its operation and its named values, by what will really go out.

use std::collections::HashSet;

use echolot_http::OutgoingRequest;
use echolot_proto::approvals::ValuePlace;
use echolot_proto::encoding::without_bom;
use echolot_query::LocatedJson;
use echolot_redact::names::is_credential_name;
use serde_json::{Map, Value};

use crate::address::parse_url;
use crate::draft::Draft;
use crate::prepared::{McpRequest, PreparedRequest, ProtocolDetails};
use crate::scope::Scope;
use crate::url_pattern::{PathFit, UrlPattern};

/// A shorter secret or made-up value would be found in other values by chance.
const MIN_TELLING_LENGTH: usize = 8;

/// What a send is, apart from how it is spelled.
pub struct SendOutline {
    /// The method and the address, with `{name}` for each value in the path.
    pub operation: String,
    /// Whether it goes to its saved request's own address, with each value in its place there.
    pub follows_template: bool,
    pub values: Vec<SentValue>,
}

/// One value of a request or a call.
#[derive(Clone, Debug)]
pub struct SentValue {
    pub place: ValuePlace,
    /// The name is empty for a body that has no fields.
    pub name: String,
    pub value: Value,
    /// The value without what differs from one send to the next by itself: signatures, tokens, UUIDs and times.
    pub steady: String,
    /// Whether a run has yet to compute some of it. That means something only in a request that is planned.
    pub is_unknown: bool,
}

impl SentValue {
    /// Whether a part of it differs from one send to the next by itself.
    pub fn varies(&self) -> bool {
        self.steady.contains('\0')
    }

    /// A value that is what it is.
    pub fn plain(place: ValuePlace, name: &str, value: Value) -> Self {
        Self { place, name: name.to_owned(), steady: value.to_string(), value, is_unknown: false }
    }
}

/// The outline of a request. What a redirect asks for is no longer the draft's.
pub fn outline_of(scope: &Scope, draft: &Draft, request: &PreparedRequest, is_redirect: bool) -> SendOutline {
    let mut outline = match request.mcp() {
        Some(mcp) => outline_of_call(request, mcp),
        None => {
            let fit = if is_redirect || draft.path.is_none() { None } else { fit_of(scope, draft, &request.outgoing) };
            outline_of_http(draft, request, fit)
        }
    };
    for value in &mut outline.values {
        note_varying_parts(value, request);
    }
    outline
}

/// The arguments of a tool as values.
pub fn argument_values(arguments: &Map<String, Value>) -> Vec<SentValue> {
    arguments.iter().map(|(name, value)| SentValue::plain(ValuePlace::Arguments, name, value.clone())).collect()
}

fn outline_of_call(request: &PreparedRequest, mcp: &McpRequest) -> SendOutline {
    let mut arguments = mcp.call.arguments.clone();
    arguments.extend(mcp.call.texts.iter().map(|(name, text)| (name.clone(), text.as_str().into())));
    let operation = format!("{} {} at {}", request.outgoing.method, mcp.call.subject.name(), request.origin());
    SendOutline { operation, follows_template: true, values: argument_values(&arguments) }
}

/// How a request's path fits its draft's pattern, after the base that the files give it.
fn fit_of(scope: &Scope, draft: &Draft, outgoing: &OutgoingRequest) -> Option<PathFit> {
    let mut as_saved = scope.without_call();
    as_saved.captures = scope.captures.clone();
    let base = parse_url(&draft.base(&as_saved)).ok().filter(|base| base.origin() == outgoing.url.origin())?;
    let base_steps = UrlPattern::steps_of_url(&base);
    let steps = UrlPattern::steps_of_url(&outgoing.url);
    let fit = UrlPattern::of(draft).fit(&steps, Some(base_steps.len()))?;
    steps.starts_with(&base_steps).then_some(fit)
}

fn outline_of_http(draft: &Draft, request: &PreparedRequest, fit: Option<PathFit>) -> SendOutline {
    let outgoing = &request.outgoing;
    let path = match &fit {
        Some(fit) => format!("{}{}", fit.prefix, UrlPattern::of(draft)),
        None => outgoing.url.path().to_owned(),
    };
    let mut values = Vec::new();
    let follows_template = fit.is_some();
    add_pairs(&mut values, ValuePlace::Path, fit.into_iter().flat_map(|fit| fit.values));
    add_pairs(&mut values, ValuePlace::Query, outgoing.url.query_pairs().into_owned());
    add_pairs(&mut values, ValuePlace::Header, chosen_headers(draft, request));
    add_body(&mut values, outgoing);
    SendOutline { operation: format!("{} {}{path}", outgoing.method, request.origin()), follows_template, values }
}

/// The headers but for the cookies of the jar and the request's own credentials, with their names in lower case.
fn chosen_headers<'a>(draft: &'a Draft, request: &'a PreparedRequest) -> impl Iterator<Item = (String, String)> {
    let is_typed = |name: &str| draft.agents_headers.iter().any(|header| header.name.trim().eq_ignore_ascii_case(name));
    let of_jar = match &request.protocol {
        ProtocolDetails::Http(http) => http.jar_header.as_ref(),
        ProtocolDetails::Mcp(_) => None,
    };
    let headers = request.outgoing.headers.iter().filter(move |header| Some(*header) != of_jar);
    let chosen = headers.filter(move |header| !is_credential_name(&header.name) || is_typed(&header.name));
    chosen.map(|header| (header.name.to_lowercase(), header.value.clone()))
}

/// Adds a value for each name. One that comes several times has a list.
fn add_pairs(values: &mut Vec<SentValue>, place: ValuePlace, pairs: impl Iterator<Item = (String, String)>) {
    let mut by_name = Map::new();
    let mut repeated = HashSet::new();
    for (name, text) in pairs {
        match by_name.get_mut(&name) {
            None => drop(by_name.insert(name, text.into())),
            Some(Value::Array(items)) if repeated.contains(&name) => items.push(text.into()),
            Some(first) => {
                *first = vec![first.take(), text.into()].into();
                repeated.insert(name);
            }
        }
    }
    values.extend(by_name.into_iter().map(|(name, value)| SentValue::plain(place, &name, value)));
}

/// Adds the fields of a JSON object or a form, or else the body as one value. JSON that has a key twice counts as a
/// text, since servers differ in which of the two they take.
fn add_body(values: &mut Vec<SentValue>, outgoing: &OutgoingRequest) {
    let Some(body) = outgoing.shown_body().filter(|body| !body.is_empty()) else { return };
    let is_form =
        outgoing.header("content-type").is_some_and(|media_type| media_type.contains("x-www-form-urlencoded"));
    let json = LocatedJson::parse(without_bom(&body).as_bytes());
    match json.as_ref().map(LocatedJson::document) {
        Some(Value::Object(fields)) if !fields.contains_key("") => {
            values.extend(fields.iter().map(|(name, value)| SentValue::plain(ValuePlace::Body, name, value.clone())));
        }
        Some(other) => values.push(SentValue::plain(ValuePlace::Body, "", other.clone())),
        None if is_form => {
            add_pairs(values, ValuePlace::Body, url::form_urlencoded::parse(body.as_bytes()).into_owned())
        }
        None => values.push(SentValue::plain(ValuePlace::Body, "", body.into())),
    }
}

/// Takes out of a value's steady form what its sender has not chosen, and notes whether some of it is unknown.
fn note_varying_parts(sent: &mut SentValue, request: &PreparedRequest) {
    // An agent can capture any text as a secret, so a captured one counts as chosen unless it serves as a credential.
    let is_credential = is_credential_name(&sent.name);
    let secrets = request.secrets.iter().filter(|secret| secret.issuer.is_none() || is_credential);
    let secrets = secrets.filter(|_| sent.place != ValuePlace::Path).map(|secret| (&*secret.value, &*secret.name));
    let boundary = request.outgoing.header("content-type").and_then(|media_type| media_type.split_once("boundary="));
    let by_chance = request.made_up.iter().filter(|made_up| !made_up.is_steered).map(|made_up| made_up.text.as_str());
    let by_chance = by_chance.chain(boundary.map(|(_, boundary)| boundary));

    for (text, name) in secrets.chain(by_chance.map(|text| (text, ""))) {
        if text.len() >= MIN_TELLING_LENGTH {
            let quoted = Value::from(text).to_string();
            sent.steady = sent.steady.replace(&quoted[1..quoted.len() - 1], &format!("\0{name}\0"));
        }
    }
    sent.is_unknown =
        sent.steady.contains("{{") || request.made_up.iter().any(|made_up| sent.steady.contains(&made_up.text));
}
