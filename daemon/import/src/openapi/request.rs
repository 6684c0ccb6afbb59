//! One operation as the parts of a request.

use std::collections::HashMap;

use echolot_openapi::{Operation, Parameter, Place, Style, media};
use echolot_proto::text::{literal_template, shorten};
use echolot_redact::names::is_credential_header;
use serde_json::{Value, json};

use super::auth::{Credentials, SignIn};
use super::body::Body;
use super::lock::Names;
use super::parts::{Parts, url_parts};
use super::variables::{Input, Serialization, Variables, quoted};
use crate::Notes;

const MAX_DOCS: usize = 10_000;
const MAX_NAME: usize = 200;
/// The sender sets these itself.
const OWN_HEADERS: [&str; 6] = ["accept", "content-type", "content-length", "transfer-encoding", "host", "cookie"];

pub(super) struct Builder<'a, 'b> {
    pub operation: Operation<'a>,
    pub names: &'a Names,
    pub agent_tools: bool,
    pub credentials: &'b mut Credentials<'a>,
    pub notes: &'b mut Notes,
}

/// Templates, by where they go.
#[derive(Default)]
struct Fields {
    path: HashMap<String, String>,
    query: Vec<String>,
    headers: Vec<(String, String)>,
    cookies: Vec<String>,
}

impl Builder<'_, '_> {
    /// All but its `auth`. `base` is the template that its URL starts with.
    pub fn parts(mut self, base: &str, sign_in: &SignIn) -> Parts {
        let (operation, mut variables) = (self.operation, Variables::new(self.operation.spec, self.names));
        let mut fields = self.fields(sign_in, &mut variables);
        let body = Body::of(operation, self.agent_tools, &mut variables, self.notes);
        fields.headers.extend(body.content_type.map(|name| ("Content-Type".into(), literal_template(name))));
        fields.headers.extend(accepted(operation).map(|name| ("Accept".into(), literal_template(name))));
        fields.headers.extend((!fields.cookies.is_empty()).then(|| ("Cookie".into(), fields.cookies.join("; "))));

        let name = operation.summary().and_then(|it| it.lines().next()).or(operation.id());
        let mut parts = vec![("name".into(), shorten(name.unwrap_or(&operation.key()), MAX_NAME).into())];
        parts.extend((!operation.has_method("GET")).then(|| ("method".into(), operation.method().into())));
        parts.extend(url_parts(&url(operation, base, &fields)));
        parts.extend(docs(operation.description(), operation.is_deprecated()));
        parts.extend(
            fields.headers.into_iter().map(|(name, value)| (format!("header {name}"), json!({"value": value}))),
        );
        parts.extend(body.parts);
        parts.append(&mut variables.parts);
        parts.push(("assertion openapi".into(), json!({})));
        parts
    }

    fn fields(&mut self, sign_in: &SignIn, variables: &mut Variables) -> Fields {
        let (mut fields, mut parameters, key) = (Fields::default(), self.operation.parameters(), self.operation.key());
        parameters.retain(|it| !sign_in.covers(it.place, it.name));
        parameters.retain(|it| it.place != Place::Path || self.operation.pattern().names().any(|name| name == it.name));
        // So that those keep their names.
        parameters.sort_by_key(|parameter| parameter.place != Place::Path);
        for parameter in &parameters {
            let Parameter {
                name, place, required, schema, description, style, explode, allows_reserved, is_json, ..
            } = *parameter;
            if place == Place::Header {
                let is_repeated = fields.headers.iter().any(|(known, _)| known.eq_ignore_ascii_case(name));
                if is_repeated || OWN_HEADERS.iter().any(|own| name.eq_ignore_ascii_case(own)) {
                    continue;
                } else if !is_header_name(name) {
                    self.notes.add(&key, "A header whose name HTTP does not allow was left out.");
                    continue;
                } else if required && is_credential_header(name) {
                    // Some specs have no security scheme for it. It is nothing to ask an agent for.
                    fields.headers.push((name.into(), format!("{{{{{}}}}}", self.credentials.secret(name))));
                    continue;
                }
            }
            let example = required.then(|| variables.sample(schema, parameter.example));
            let variable = variables.add(Input { name, description, required, schema, example });
            let serialization = Serialization { style, explode, allows_reserved, is_json };
            let arguments = variable + &variables.style_argument(schema, serialization);
            fields.add(place, name, &arguments, style == Style::Matrix, required);
        }
        for (place, name, secret) in &sign_in.more_keys {
            fields.add(*place, name, secret, false, true);
        }
        fields
    }
}

impl Fields {
    /// `arguments` is a variable's name, with its style if it has one.
    fn add(&mut self, place: Place, name: &str, arguments: &str, is_matrix: bool, required: bool) {
        let named = quoted(name);
        match place {
            Place::Path if is_matrix => {
                drop(self.path.insert(name.into(), format!("{{{{$path({arguments}, {named})}}}}")))
            }
            Place::Path => drop(self.path.insert(name.into(), format!("{{{{$path({arguments})}}}}"))),
            Place::Query => self.query.push(format!("{{{{$query({named}, {arguments})}}}}")),
            Place::Cookie => self.cookies.push(format!("{{{{$cookie({named}, {arguments})}}}}")),
            Place::Header if required && !arguments.contains(',') => {
                self.headers.push((name.into(), format!("{{{{{arguments}}}}}")))
            }
            Place::Header => self.headers.push((name.into(), format!("{{{{$optional({arguments})}}}}"))),
        }
    }
}

fn url(operation: Operation, base: &str, fields: &Fields) -> String {
    let mut url = format!("{base}{}", if operation.path.starts_with('/') { "" } else { "/" });
    for (literal, name) in operation.pattern().pieces() {
        url += &literal.replace('{', "%7B").replace('}', "%7D");
        url.extend(name.and_then(|name| fields.path.get(name)).map(String::as_str));
    }
    // A query in the path is not allowed, and is how some specs name an action.
    let fixed = operation.path.split('#').next().and_then(|path| path.split_once('?')).unwrap_or_default().1;
    let fixed = fixed.split('&').filter(|field| !field.contains('{'));
    format!("{url}?{}", fixed.chain(fields.query.iter().map(String::as_str)).collect::<Vec<_>>().join("&"))
}

/// JSON, for an API that has other types too.
fn accepted<'a>(operation: Operation<'a>) -> Option<&'a str> {
    let success = operation.responses().into_iter().find(|it| it.status().is_none_or(|status| status < 300))?;
    success.content().first().map(|media| media.name).filter(|name| media::is_json(name) && !name.contains('*'))
}

pub(super) fn docs(description: Option<&str>, is_deprecated: bool) -> Option<(String, Value)> {
    let description = description.map(|text| shorten(text, MAX_DOCS));
    let paragraphs: Vec<_> = is_deprecated.then(|| "Deprecated.".to_owned()).into_iter().chain(description).collect();
    (!paragraphs.is_empty()).then(|| ("docs".into(), paragraphs.join("\n\n").into()))
}

fn is_header_name(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c))
}
