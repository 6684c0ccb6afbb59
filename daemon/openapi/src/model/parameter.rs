use std::collections::HashSet;

use serde_json::Value;

use super::content::examples;
use crate::json::{entries, items, text};
use crate::{Operation, Spec, Version};

#[derive(Clone)]
pub struct Parameter<'a> {
    pub name: &'a str,
    pub place: Place,
    pub required: bool,
    pub style: Style,
    pub explode: bool,
    /// Its `allowReserved`, which only a query heeds.
    pub allows_reserved: bool,
    /// It has `content` of a JSON type.
    pub is_json: bool,
    pub description: Option<&'a str>,
    pub schema: &'a Value,
    pub example: Option<&'a Value>,
    pub(crate) node: &'a Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Path,
    Query,
    Header,
    Cookie,
}

/// How a list or an object is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Simple,
    Label,
    Matrix,
    Form,
    SpaceDelimited,
    PipeDelimited,
    /// Swagger 2.0's `tsv`.
    TabDelimited,
    DeepObject,
    /// It has `content` in place of a style, and goes as one text.
    Whole,
}

impl Place {
    pub fn name(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::Query => "query",
            Self::Header => "header",
            Self::Cookie => "cookie",
        }
    }
}

impl Style {
    const NAMES: [(&str, Self); 8] = [
        ("simple", Self::Simple),
        ("label", Self::Label),
        ("matrix", Self::Matrix),
        ("form", Self::Form),
        ("spaceDelimited", Self::SpaceDelimited),
        ("pipeDelimited", Self::PipeDelimited),
        ("tabDelimited", Self::TabDelimited),
        ("deepObject", Self::DeepObject),
    ];

    pub fn name(self) -> Option<&'static str> {
        Self::NAMES.iter().find(|(_, style)| *style == self).map(|(name, _)| *name)
    }

    /// The style and `explode` of a parameter, or of a form field's `encoding`.
    pub(crate) fn read(node: &Value, place: Place, version: Version) -> (Self, bool) {
        let usual = if matches!(place, Place::Query | Place::Cookie) { Self::Form } else { Self::Simple };
        if version == Version::Swagger2 {
            return match node["collectionFormat"].as_str() {
                Some("ssv") => (Self::SpaceDelimited, false),
                Some("tsv") => (Self::TabDelimited, false),
                Some("pipes") => (Self::PipeDelimited, false),
                format => (usual, format == Some("multi")),
            };
        }
        if node["content"].is_object() || node["contentType"].as_str().is_some_and(crate::media::is_json) {
            return (Self::Whole, false);
        }
        let named = Self::NAMES.iter().find(|(name, _)| node["style"] == *name).map(|(_, style)| *style);
        let style = named.filter(|style| style.suits(place)).unwrap_or(usual);
        (style, node["explode"].as_bool().unwrap_or(style == Self::Form))
    }

    fn suits(self, place: Place) -> bool {
        match self {
            Self::Label | Self::Matrix => place == Place::Path,
            Self::Simple => matches!(place, Place::Path | Place::Header),
            _ => place == Place::Query,
        }
    }
}

impl<'a> Parameter<'a> {
    pub(super) fn read(spec: &'a Spec, name: &'a str, place: Place, node: &'a Value) -> Self {
        let content = entries(&node["content"]).next().map(|(_, media)| media);
        // In Swagger 2.0, the parameter is its own schema.
        let own = if spec.version == Version::Swagger2 { node } else { &Value::Null };
        let (style, explode) = Style::read(node, place, spec.version);
        let examples = [node].into_iter().chain(content).flat_map(|holder| examples(spec, holder));
        Self {
            name,
            place,
            required: place == Place::Path || node["required"] == true,
            style,
            explode,
            allows_reserved: place == Place::Query && node["allowReserved"] == true,
            is_json: entries(&node["content"]).next().is_some_and(|(name, _)| crate::media::is_json(name)),
            description: text(&node["description"]),
            schema: content.unwrap_or(node).get("schema").unwrap_or(own),
            example: examples.map(|example| example.value).next().or(node.get("x-example")),
            node,
        }
    }
}

impl<'a> Operation<'a> {
    /// With the path's, and with one for each `{name}` that the spec forgot to declare.
    pub fn parameters(&self) -> Vec<Parameter<'a>> {
        let read = |node: &'a Value| {
            let places = [Place::Path, Place::Query, Place::Header, Place::Cookie];
            let place = places.into_iter().find(|place| node["in"] == place.name())?;
            Some(Parameter::read(self.spec, text(&node["name"])?, place, node))
        };
        let mut parameters: Vec<_> = self.parameter_nodes().into_iter().filter_map(read).collect();
        for name in self.pattern().names() {
            if !parameters.iter().any(|it| it.place == Place::Path && it.name == name) {
                parameters.push(Parameter::read(self.spec, name, Place::Path, &Value::Null));
            }
        }
        parameters
    }

    /// The path's first. An operation's own replaces one of the same name and place.
    pub(crate) fn parameter_nodes(&self) -> Vec<&'a Value> {
        let declared = [self.item, self.node].into_iter().flat_map(|holder| items(&holder["parameters"]));
        let mut seen = HashSet::new();
        let is_last = |node: &&'a Value| seen.insert((node["name"].as_str(), node["in"].as_str()));
        let mut nodes: Vec<_> = declared.rev().filter_map(|node| self.spec.resolve(node)).filter(is_last).collect();
        nodes.reverse();
        nodes
    }
}
