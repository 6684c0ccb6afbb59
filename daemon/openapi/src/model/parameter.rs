//! The parameters of requests, and the headers of responses.

use serde_json::Value;

use super::example::examples_of;
use super::style::{ParameterLocation, ParameterSerialization};
use crate::json::{entries, text};
use crate::{Spec, SpecVersion, media};

/// A value in a path, a query, a header or a cookie.
#[derive(Clone)]
pub struct SpecParameter<'a> {
    pub name: &'a str,
    pub location: ParameterLocation,
    pub required: bool,
    pub serialization: ParameterSerialization,
    pub description: Option<&'a str>,
    /// The value's schema, or null if the spec gives none.
    pub schema: &'a Value,
    pub example: Option<&'a Value>,
    /// The parameter's object in the document, or null if the path has the parameter and nothing declares it.
    pub(crate) node: &'a Value,
}

impl<'a> SpecParameter<'a> {
    pub(super) fn read(spec: &'a Spec, name: &'a str, location: ParameterLocation, node: &'a Value) -> Self {
        let (media_type, content) = entries(&node["content"]).next().unzip();
        let mut serialization = ParameterSerialization::read(node, location, spec.version);
        serialization.is_json = media_type.is_some_and(media::is_json);
        // In Swagger 2.0, the parameter is its own schema.
        let implied_schema = if spec.version == SpecVersion::Swagger2 { node } else { &Value::Null };
        let first_example = |holder| examples_of(spec, holder).next().map(|example| example.value);
        Self {
            name,
            location,
            required: location == ParameterLocation::Path || node["required"] == true,
            serialization,
            description: text(&node["description"]),
            schema: content.unwrap_or(node).get("schema").unwrap_or(implied_schema),
            example: first_example(node).or_else(|| first_example(content?)).or(node.get("x-example")),
            node,
        }
    }

    /// Whether this is one of the headers that OpenAPI describes in other ways, and says to ignore as parameters.
    pub fn is_ignored(&self) -> bool {
        let names = ["accept", "content-type", "authorization"];
        self.location == ParameterLocation::Header && names.iter().any(|name| self.name.eq_ignore_ascii_case(name))
    }
}
