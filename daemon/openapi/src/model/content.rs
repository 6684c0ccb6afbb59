//! Bodies of requests and responses.

use std::borrow::Cow;

use serde_json::{Map, Value, json};

use crate::json::{entries, items, text};
use crate::{Operation, Parameter, Place, Spec, Style, Version, media};

/// A body in one media type.
#[derive(Clone)]
pub struct Media<'a> {
    /// It may be a range, such as `image/*`.
    pub name: &'a str,
    /// Null if there is none.
    pub schema: Cow<'a, Value>,
    pub examples: Vec<Example<'a>>,
    /// By field, for a form.
    encoding: Cow<'a, Value>,
}

#[derive(Clone, Copy)]
pub struct Example<'a> {
    pub name: Option<&'a str>,
    pub value: &'a Value,
}

#[derive(Clone, Copy)]
pub struct Response<'a> {
    /// Such as `200`, `4XX` or `default`.
    pub key: &'a str,
    node: &'a Value,
    operation: Operation<'a>,
}

impl<'a> Media<'a> {
    fn new(name: &'a str, schema: &'a Value) -> Self {
        Self { name, schema: Cow::Borrowed(schema), examples: Vec::new(), encoding: Cow::default() }
    }

    /// The style and `explode` of a form's field.
    pub fn style_of(&self, spec: &Spec, field: &str) -> (Style, bool) {
        Style::read(&self.encoding[field], Place::Query, spec.version)
    }

    /// Whether a form's field says `allowReserved`.
    pub fn allows_reserved(&self, field: &str) -> bool {
        self.encoding[field]["allowReserved"] == true
    }

    /// The one type that the spec names for a form's field. A list or a range of types leaves the choice open.
    pub fn content_type_of(&self, field: &str) -> Option<&str> {
        text(&self.encoding[field]["contentType"]).filter(|name| !name.contains([',', '*']))
    }

    /// The entry for `content_type`. A type that is named beats a range.
    pub(crate) fn find<'m>(all: &'m [Self], content_type: &str) -> Option<&'m Self> {
        let covering = all.iter().filter(|it| media::covers(it.name, content_type));
        covering.min_by_key(|it| it.name.matches('*').count())
    }
}

impl<'a> Operation<'a> {
    /// The types that its body can have, JSON first. Empty if it takes none.
    pub fn body(&self) -> Vec<Media<'a>> {
        if self.spec.version > Version::Swagger2 {
            return content(self.spec, self.request_body());
        }
        let (nodes, consumes) = (self.parameter_nodes(), self.swagger_types("consumes"));
        if let Some(body) = nodes.iter().find(|node| node["in"] == "body") {
            return consumes.into_iter().map(|name| Media::new(name, &body["schema"])).collect();
        }
        let fields: Vec<_> = nodes.into_iter().filter(|node| node["in"] == "formData").collect();
        if fields.is_empty() {
            return Vec::new();
        }
        let has_file = fields.iter().any(|field| field["type"] == "file");
        let is_fit = |name: &&str| media::is_multipart(name) || (media::is_form(name) && !has_file);
        let mut names: Vec<_> = consumes.into_iter().filter(is_fit).collect();
        if names.is_empty() {
            names.push(if has_file { "multipart/form-data" } else { "application/x-www-form-urlencoded" });
        }
        let by_name: Map<_, _> =
            fields.iter().filter_map(|&it| Some((text(&it["name"])?.into(), it.clone()))).collect();
        let required: Vec<_> = fields.iter().filter(|it| it["required"] == true).map(|it| &it["name"]).collect();
        let schema = json!({"type": "object", "properties": by_name, "required": required});
        let form = |name| {
            let (schema, encoding) = (Cow::Owned(schema.clone()), Cow::Owned(schema["properties"].clone()));
            Media { name, schema, examples: Vec::new(), encoding }
        };
        names.into_iter().map(form).collect()
    }

    pub fn requires_body(&self) -> bool {
        let is_body = |node: &&Value| node["in"] == "body" || node["in"] == "formData";
        let mut nodes = self.parameter_nodes().into_iter().filter(is_body).chain([self.request_body()]);
        nodes.any(|node| node["required"] == true)
    }

    pub fn body_description(&self) -> Option<&'a str> {
        let node = self.parameter_nodes().into_iter().find(|node| node["in"] == "body");
        text(&node.unwrap_or(self.request_body())["description"])
    }

    fn request_body(&self) -> &'a Value {
        self.spec.resolve(&self.node["requestBody"]).unwrap_or(&Value::Null)
    }

    pub fn responses(&self) -> Vec<Response<'a>> {
        let listed = entries(&self.node["responses"]).filter(|(key, _)| !key.starts_with("x-"));
        listed.map(|(key, it)| Response { key, node: self.spec.resolve(it).unwrap_or(it), operation: *self }).collect()
    }

    /// The one for exactly that status, else for its range, else the default.
    pub fn response(&self, status: u16) -> Option<Response<'a>> {
        let responses = self.responses();
        let keys = [status.to_string(), format!("{}XX", status / 100), "default".into()];
        keys.iter().find_map(|key| responses.iter().find(|it| it.key.eq_ignore_ascii_case(key))).copied()
    }

    /// Many list only their errors.
    pub fn describes_success(&self) -> bool {
        let is_success = |it: &Response| it.key == "default" || it.status().is_some_and(|it| (200..400).contains(&it));
        self.responses().iter().any(is_success)
    }

    fn swagger_types(&self, key: &str) -> Vec<&'a str> {
        let listed = self.node.get(key).unwrap_or(&self.spec.root[key]);
        let mut names: Vec<_> = items(listed).iter().filter_map(text).collect();
        names.sort_by_key(|name| media::preference(name));
        if names.is_empty() { vec!["application/json"] } else { names }
    }
}

impl<'a> Response<'a> {
    /// Its reference or a header's, if that cannot be followed.
    pub(crate) fn dangling(&self) -> Option<&'a str> {
        let mut nodes = [self.node].into_iter().chain(entries(&self.node["headers"]).map(|(_, header)| header));
        nodes.find(|node| self.operation.spec.resolve(node).is_none())?["$ref"].as_str()
    }

    /// A status that it stands for. `None` for the default.
    pub fn status(&self) -> Option<u16> {
        self.key.to_uppercase().replace('X', "0").parse().ok().filter(|status| (100..600).contains(status))
    }

    /// JSON first. Empty if the spec describes no body.
    pub fn content(&self) -> Vec<Media<'a>> {
        if self.operation.spec.version > Version::Swagger2 {
            return content(self.operation.spec, self.node);
        }
        let (schema, examples) = (&self.node["schema"], &self.node["examples"]);
        let mut names = if schema.is_null() { Vec::new() } else { self.operation.swagger_types("produces") };
        let more: Vec<_> =
            entries(examples).map(|(name, _)| name).filter(|it| it.contains('/') && !names.contains(it)).collect();
        names.extend(more);
        let example = |name| examples.get(name).map(|value| Example { name: None, value });
        names
            .into_iter()
            .map(|name| Media { examples: Vec::from_iter(example(name)), ..Media::new(name, schema) })
            .collect()
    }

    pub fn headers(&self) -> Vec<Parameter<'a>> {
        let spec = self.operation.spec;
        let read = |(name, node)| Some(Parameter::read(spec, name, Place::Header, spec.resolve(node)?));
        entries(&self.node["headers"]).filter_map(read).collect()
    }
}

fn content<'a>(spec: &'a Spec, holder: &'a Value) -> Vec<Media<'a>> {
    let read = |(name, node): (&'a str, &'a Value)| Media {
        examples: examples(spec, node).collect(),
        encoding: Cow::Borrowed(&node["encoding"]),
        ..Media::new(name, &node["schema"])
    };
    let mut all: Vec<_> = entries(&holder["content"]).map(read).collect();
    all.sort_by_key(|it| media::preference(it.name));
    all
}

pub(crate) fn examples<'a>(spec: &'a Spec, holder: &'a Value) -> impl Iterator<Item = Example<'a>> {
    let named = entries(&holder["examples"])
        .filter_map(|(name, node)| Some(Example { name: Some(name), value: spec.resolve(node)?.get("value")? }));
    let single = holder.get("example").map(|value| Example { name: None, value: spec.resolve(value).unwrap_or(value) });
    single.into_iter().chain(named)
}
