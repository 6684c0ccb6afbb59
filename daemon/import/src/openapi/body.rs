//! An operation's body as the parts of a request.

use std::collections::{BTreeSet, HashSet};

use echolot_openapi::{Direction, Media, Operation, Spec, Style, media};
use echolot_proto::text::literal_template;
use echolot_workspace::model::Word;
use echolot_workspace::template::Syntax;
use serde_json::{Value, json};

use super::parts::{Parts, SAMPLE};
use super::variables::{Input, Serialization, Variables, quoted};
use crate::Notes;

#[derive(Default)]
pub(super) struct Body<'a> {
    pub parts: Parts,
    /// Unless it is the one that the body's syntax implies.
    pub content_type: Option<&'a str>,
}

struct Writer<'a, 'b, 'v> {
    operation: Operation<'a>,
    spec: &'a Spec,
    media: &'b Media<'a>,
    /// The first of the spec's examples that fits, or a made-up one.
    example: Value,
    variables: &'b mut Variables<'v>,
}

impl<'a> Body<'a> {
    /// For a tool, the whole body is one argument. Otherwise the example stands in its file, where it is easier to edit.
    pub fn of(operation: Operation<'a>, is_tool: bool, variables: &mut Variables, notes: &mut Notes) -> Self {
        let (spec, all) = (operation.spec, operation.body());
        let Some(media) = all.first() else { return Self::default() };
        let (name, shape) = (media::concrete(media.name), spec.shape(&media.schema));
        let is_text = name.starts_with("text/") || media::is_xml(name);
        let is_file = shape.is_file()
            || (media.schema.is_null() && media.examples.is_empty() && !is_text && !media::is_json(name));
        let given = media.given(spec, None);
        let example = match given.first() {
            // A body that is written out, such as XML.
            Some(text) if text.is_string() && !media::is_json(name) => text.clone(),
            None if shape.kind().is_none() && !is_text => json!({}),
            _ => spec.fitting_example(&media.schema, given.iter().filter(|it| shape.may_be(it)), Direction::Request),
        };
        let mut writer = Writer { operation, spec, media, example, variables };
        let (parts, implied) = match () {
            () if media::is_form(name) => (writer.form(), Syntax::Form.content_type()),
            () if media::is_multipart(name) && shape.properties().next().is_some() => {
                (writer.multipart(), "multipart/form-data")
            }
            () if media::is_multipart(name) => (
                vec![("body".into(), json!({"syntax": "multipart"})), ("part file".into(), json!({"file": SAMPLE}))],
                "multipart/form-data",
            ),
            () if is_file => (vec![("body".into(), json!({"stream-from": SAMPLE}))], ""),
            () => writer.whole(name, is_tool),
        };
        if parts.iter().any(|(_, part)| part["file"] == SAMPLE || part["stream-from"] == SAMPLE) {
            let message = format!(
                "These name {SAMPLE}, which is only an example. Name your own file, and switch an optional part on."
            );
            notes.add(&operation.key(), message);
        }
        Self { parts, content_type: (name != implied).then_some(name) }
    }
}

impl Writer<'_, '_, '_> {
    /// Also returns the type that its syntax implies.
    fn whole(&mut self, content_type: &str, is_tool: bool) -> (Parts, &'static str) {
        let (text, is_json) = (self.media.write(self.spec, &self.example), media::is_json(content_type));
        if !is_tool {
            let syntax = Syntax::of_content_type(content_type);
            return (text_body(syntax, literal_template(&text)), syntax.content_type());
        }
        let is_string = self.example.is_string();
        let (syntax, schema) = match self.spec.shape(&self.media.schema).kind() {
            _ if !is_json => (Syntax::Text, &Value::Null),
            None if !is_string => {
                (Syntax::Json, &json!({"type": if self.example.is_array() { "array" } else { "object" }}))
            }
            _ => (Syntax::Json, &*self.media.schema),
        };
        let as_type = format!("The body, as {content_type}.");
        let description = self.operation.body_description().or((!is_json).then_some(&*as_type));
        let example = Some(self.example.as_str().unwrap_or(text.trim_end()).to_owned());
        // Required even where the spec says otherwise, or leaving it out would send an empty body of this type.
        let name = self.variables.add(Input { name: "body", description, required: true, schema, example });
        let quote = if is_json && is_string { "\"" } else { "" };
        (text_body(syntax, format!("{quote}{{{{{name}}}}}{quote}")), syntax.content_type())
    }

    fn form(&mut self) -> Parts {
        let mut lines = Vec::new();
        for (name, schema, required) in fields(self.spec, self.media) {
            let style = self.variables.style_argument(schema, self.serialization(name));
            lines.push(format!("{{{{$query({}, {}{style})}}}}\n", quoted(name), self.field(name, schema, required)));
        }
        if lines.is_empty() {
            let (schema, description) = (&json!({"type": "object"}), Some("The form's fields."));
            let name = self.variables.add(Input { name: "body", description, required: false, schema, example: None });
            lines.push(format!("{{{{$query('body', {name}, 'form*')}}}}\n"));
        }
        text_body(Syntax::Form, lines.concat())
    }

    fn multipart(&mut self) -> Parts {
        let mut parts = vec![("body".to_owned(), json!({"syntax": "multipart"}))];
        for (name, schema, required) in fields(self.spec, self.media) {
            let shape = self.spec.shape(schema);
            let part = if shape.is_file() {
                if required { json!({"file": SAMPLE}) } else { json!({"file": SAMPLE, "enabled": false}) }
            } else {
                self.value_part(name, schema, required)
            };
            parts.push((format!("part {}", literal_template(name)), part));
        }
        parts
    }

    /// A list is one part for each item, unless the spec joins it with commas or asks for JSON.
    fn value_part(&mut self, name: &str, schema: &Value, required: bool) -> Value {
        let serialization = self.serialization(name);
        let shape = self.spec.shape(schema);
        let is_list = shape.kind() == Some("array") && serialization.style != Style::Whole;
        let item_kind = if is_list { shape.item().kind() } else { shape.kind() };
        let is_structured = matches!(item_kind, Some("object" | "array"));
        let is_joined = is_list && !serialization.explode && !is_structured;
        let style = match item_kind {
            _ if is_joined => ", 'simple'",
            Some("string") if serialization.is_json => ", 'json'",
            _ => "",
        };
        let variable = self.field(name, schema, required);
        let mut part = json!({"value": format!("{{{{$optional({variable}{style})}}}}")});
        if let Some(content_type) = self.media.content_type_of(name).or(is_structured.then_some("application/json")) {
            part["content-type"] = literal_template(content_type).into();
        }
        if is_list && !is_joined {
            part["explode"] = true.into();
        }
        part
    }

    fn serialization(&self, field: &str) -> Serialization {
        let (style, explode) = self.media.style_of(self.spec, field);
        let allows_reserved = self.media.allows_reserved(field);
        Serialization { style, explode, allows_reserved, is_json: style == Style::Whole }
    }

    /// Returns its variable.
    fn field(&mut self, name: &str, schema: &Value, required: bool) -> String {
        let example = required.then(|| self.variables.sample(schema, self.example.get(name)));
        self.variables.add(Input { name, description: None, required, schema, example })
    }
}

/// Each with its schema, and whether it is required.
fn fields<'a>(spec: &'a Spec, media: &'a Media) -> Vec<(&'a str, &'a Value, bool)> {
    let shape = spec.shape(&media.schema);
    let required: HashSet<_> = shape.required().collect();
    let declared: HashSet<_> = shape.properties().map(|(name, _)| name).collect();
    let undeclared = shape.required().filter(|name| !declared.contains(name)).collect::<BTreeSet<_>>();
    let all = shape.properties().chain(undeclared.into_iter().map(|name| (name, &Value::Null)));
    let sent = all.filter(|(_, schema)| !spec.is_left_out(schema, Direction::Request));
    sent.map(|(name, schema)| (name, schema, required.contains(name))).collect()
}

fn text_body(syntax: Syntax, text: String) -> Parts {
    vec![("body".into(), json!({"syntax": syntax.word(), "text": text}))]
}
