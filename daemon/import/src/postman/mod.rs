//! Postman's exports. They are read as loosely as Postman reads them, and into what its runner would send.

mod auth;
mod behavior;
mod body;
mod url;

use std::collections::HashSet;
use std::sync::LazyLock;

use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::{self, Auth};
use regex::Regex;
use serde_json::Value;

use crate::plan::{Content, Environment, Field, Item, Plan, Request, Scripts, Variable, place_in};
use crate::{Notes, invalid};
use behavior::Behavior;

const MAX_DEPTH: usize = 30;

/// `source` is the text that `json` was parsed from.
pub(crate) fn read(json: &Value, source: &str) -> Result<Option<Plan>> {
    // Postman's API wraps what it returns.
    let wrapped = ["collection", "environment", "globals"].into_iter().find(|key| json[key].is_object());
    let export = wrapped.map_or(json, |key| &json[key]);
    if export["item"].is_array() {
        return collection(export, source).map(Some);
    }
    if export["values"].is_array() {
        let is_globals = wrapped == Some("globals") || export["_postman_variable_scope"] == "globals";
        return Ok(Some(if is_globals || export["name"].is_null() { globals(export) } else { environment(export) }));
    }
    if export["requests"].is_array() && export["order"].is_array() {
        return Err(Error::new(Code::Unsupported, "This is a Postman collection in format 1, which is not read.")
            .hint("Export it as Collection v2.1."));
    }
    if export["collections"].is_array() {
        return Err(Error::new(Code::Unsupported, "This is a list of Postman collections, such as a data dump.")
            .hint("Export each collection as Collection v2.1."));
    }
    Ok(None)
}

fn globals(export: &Value) -> Plan {
    Plan { kind: "Postman globals", name: "Globals".into(), variables: variables(&export["values"]), ..Plan::default() }
}

fn environment(export: &Value) -> Plan {
    let name = named(&export["name"], "Environment");
    let environments = vec![Environment { name: name.clone(), variables: variables(&export["values"]) }];
    Plan { kind: "Postman environment", name, environments, ..Plan::default() }
}

fn collection(export: &Value, source: &str) -> Result<Plan> {
    static IN_SCRIPT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"variables\.(?:get|set|has)\( *\\?["'`]([\w-]+)"#).expect("a constant pattern"));
    let in_templates = source.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0.trim()));
    let in_scripts = IN_SCRIPT.captures_iter(source).filter_map(|found| Some(found.get(1)?.as_str()));
    let mentioned = in_templates.chain(in_scripts).collect();
    let mut reader = Reader { notes: Notes::default(), mentioned };
    let top = Around { place: String::new(), auth: &Auth::None, behavior: Behavior::default(), depth: 0 };
    let mut folder = reader.item(export, named(&export["info"]["name"], "Collection"), &top)?;
    folder.docs = description(&export["info"]);
    Ok(Plan {
        kind: "Postman collection",
        name: folder.name.clone(),
        is_collection: true,
        items: vec![folder],
        variables: variables(&export["variable"]),
        notes: reader.notes,
        ..Plan::default()
    })
}

struct Reader<'a> {
    notes: Notes,
    /// Every `{{name}}` in the collection, and the names that its scripts give to `pm.variables`.
    mentioned: HashSet<&'a str>,
}

/// What an item hands down to those in it.
struct Around<'a> {
    place: String,
    auth: &'a Auth,
    behavior: Behavior,
    depth: usize,
}

impl Reader<'_> {
    fn item(&mut self, json: &Value, name: String, parent: &Around) -> Result<Item> {
        let (place, request) = (place_in(&parent.place, &name), &json["request"]);
        if parent.depth > MAX_DEPTH {
            return Err(
                invalid(format!("The folders lie more than {MAX_DEPTH} deep.")).hint("Move some up in Postman.")
            );
        }
        let auth =
            auth::read(if request["auth"].is_object() { &request["auth"] } else { &json["auth"] }, &mut |message| {
                self.notes.add(&place, message);
            });
        let around = Around {
            auth: if auth == Auth::Inherit { parent.auth } else { &auth },
            behavior: parent.behavior.with(&json["protocolProfileBehavior"], &place, &mut self.notes),
            depth: parent.depth + 1,
            place,
        };
        let mut item = match json["item"].as_array() {
            Some(inside) => Item::new(name, Content::Folder(self.items(inside, &around)?)),
            None => self.request(request, name, &around),
        };
        if parent.depth > 0 && !variables(&json["variable"]).is_empty() {
            self.notes.add(&around.place, "Variables on a folder or request were left out, as newman ignores them.");
        }
        if !list(&json["response"]).is_empty() {
            self.notes.add(&around.place, "Saved example responses were left out.");
        }
        let docs = [description(json), description(request), std::mem::take(&mut item.docs)];
        item.docs = docs.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n");
        item.scripts = self.scripts(&json["event"], &around.place);
        Ok(Item { auth, ..item })
    }

    fn items(&mut self, inside: &[Value], around: &Around) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for json in inside {
            let name = named(&json["name"], "Untitled");
            if json["item"].is_array() || json["request"].is_object() || json["request"].is_string() {
                items.push(self.item(json, name, around)?);
            } else {
                self.notes.add(&place_in(&around.place, &name), "An item that is no folder or request was left out.");
            }
        }
        Ok(items)
    }

    fn request(&mut self, json: &Value, name: String, around: &Around) -> Item {
        let mut note = |message: &str| self.notes.add(&around.place, message);
        let address = if json.is_string() { json } else { &json["url"] };
        let url::Address { url, disabled_params, variables } =
            url::read(address, around.auth, &self.mentioned, &mut note);
        let method = named(&json["method"], "GET").to_uppercase();
        if !model::Request::is_method(&method) {
            note("The method is not one that can be sent. Correct it in the request's file.");
        }
        let headers = headers(&json["header"]);
        let settings = around.behavior.settings(&method);
        let mut request = Request { method, url, disabled_params, headers, settings, ..Request::default() };
        if let Some(replaced) = auth::header_of(around.auth) {
            for header in request.headers.iter_mut().filter(|it| it.enabled && it.name.eq_ignore_ascii_case(replaced)) {
                header.enabled = false;
                note("A header was switched off, since Postman sends the request's auth in its place.");
            }
        }
        body::read(&json["body"], around.behavior.sends_any_body, &mut request, &mut note);
        if json["proxy"].is_object() || json["certificate"].is_object() {
            note("A request's own proxy or certificate was left out. Set those in workspace.toml.");
        }
        Item { variables, docs: field_descriptions(json), ..Item::new(name, Content::Request(Box::new(request))) }
    }

    fn scripts(&mut self, events: &Value, place: &str) -> Scripts {
        let mut scripts = Scripts::default();
        for event in list(events) {
            let script = &event["script"];
            let code = joined(if script.is_object() { &script["exec"] } else { script }, "\n").replace("\r\n", "\n");
            if script["packages"].as_object().is_some_and(|all| !all.is_empty()) || !script["src"].is_null() {
                self.notes.add(place, "A script loads a package or a URL, which is not part of the export.");
            }
            let file = match event["listen"].as_str() {
                _ if code.trim().is_empty() => continue,
                Some("prerequest") if is_enabled(event) => &mut scripts.pre,
                Some("test") if is_enabled(event) => &mut scripts.test,
                _ => {
                    self.notes.add(place, "A script that is switched off, or is for another event, was left out.");
                    continue;
                }
            };
            // Postman runs several scripts for one event apart, so they may declare the same names.
            *file += &if file.is_empty() { format!("{}\n", code.trim_end()) } else { format!(";{{\n{code}\n}}\n") };
        }
        scripts
    }
}

fn headers(json: &Value) -> Vec<Field> {
    let of_line = |line: &str| line.split_once(':').map(|(name, value)| Field::new(name, value.trim()));
    let mut headers = json.as_str().map_or_else(|| fields(json), |text| text.lines().filter_map(of_line).collect());
    headers.extend(list(json).iter().filter_map(|entry| of_line(entry.as_str()?)));
    headers.retain(|header| !header.name.trim().is_empty());
    headers
}

fn variables(json: &Value) -> Vec<Variable> {
    let variable = |entry: &Value| {
        let name = named(&entry["key"], &text(&entry["id"]));
        let secret = entry["type"] == "secret" || entry["secret"] == true;
        Variable { field: Field { name, ..field(entry) }, secret, is_example: false, collection: None }
    };
    list(json).iter().map(variable).filter(|variable| !variable.field.name.is_empty()).collect()
}

/// What a request says of its parameters, headers and form fields, as a list for its docs.
fn field_descriptions(request: &Value) -> String {
    let (url, body) = (&request["url"], &request["body"]);
    let lists = [&url["variable"], &url["query"], &request["header"], &body["urlencoded"], &body["formdata"]];
    let described = lists.into_iter().flat_map(list).map(|entry| (text(&entry["key"]), description(entry)));
    let lines = described.filter(|(_, about)| !about.is_empty()).map(|(name, about)| format!("- `{name}`: {about}"));
    lines.collect::<Vec<_>>().join("\n")
}

fn description(json: &Value) -> String {
    let description = &json["description"];
    text(if description.is_object() { &description["content"] } else { description }).trim().replace("\r\n", "\n")
}

fn fields(json: &Value) -> Vec<Field> {
    list(json).iter().filter(|entry| entry.is_object()).map(field).collect()
}

fn field(entry: &Value) -> Field {
    Field { name: text(&entry["key"]), value: text(&entry["value"]), enabled: is_enabled(entry) }
}

/// Collections say `disabled`, and environments `enabled`.
fn is_enabled(entry: &Value) -> bool {
    entry["disabled"] != true && entry["enabled"] != false
}

fn list(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// Numbers and other values count as their JSON, and nothing as empty.
fn text(json: &Value) -> String {
    match json {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn named(json: &Value, default: &str) -> String {
    Some(text(json).trim()).filter(|name| !name.is_empty()).unwrap_or(default).to_owned()
}

/// A text, or a list of its parts.
fn joined(json: &Value, separator: &str) -> String {
    let part = |part: &Value| text(if part.is_object() { &part["value"] } else { part });
    json.as_array().map_or_else(|| text(json), |parts| parts.iter().map(part).collect::<Vec<_>>().join(separator))
}
