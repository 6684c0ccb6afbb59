//! The security schemes that a spec defines, and those that an operation needs.

use serde_json::Value;

use super::style::ParameterLocation;
use crate::json::{entries, items, text};
use crate::{Spec, SpecVersion};

/// A way to send a credential.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SecurityScheme<'a> {
    /// An `Authorization` header, with its scheme in lower case, such as `basic`, `bearer` or `digest`.
    Http(String),
    ApiKey {
        name: &'a str,
        location: ParameterLocation,
    },
    OAuth2(Vec<OAuthFlow<'a>>),
    OpenIdConnect,
    /// A scheme of another `type`, such as `mutualTLS`.
    Other(&'a str),
}

impl<'a> SecurityScheme<'a> {
    pub(super) fn read(node: &'a Value) -> Option<Self> {
        Some(match text(&node["type"])? {
            "basic" => Self::Http("basic".into()),
            "http" => Self::Http(text(&node["scheme"])?.to_lowercase()),
            "apiKey" => {
                let location = match ParameterLocation::of(node) {
                    Some(location @ (ParameterLocation::Query | ParameterLocation::Cookie)) => location,
                    _ => ParameterLocation::Header,
                };
                Self::ApiKey { name: text(&node["name"])?, location }
            }
            "oauth2" => Self::OAuth2(read_flows(node)),
            "openIdConnect" => Self::OpenIdConnect,
            other => Self::Other(other),
        })
    }
}

/// One way to get the token of an OAuth 2.0 scheme.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OAuthFlow<'a> {
    /// The flow's name in OpenAPI 3, such as `clientCredentials`.
    pub kind: &'a str,
    pub authorization_url: Option<&'a str>,
    pub token_url: Option<&'a str>,
}

impl<'a> OAuthFlow<'a> {
    fn read(kind: &'a str, node: &'a Value) -> Self {
        Self { kind, authorization_url: text(&node["authorizationUrl"]), token_url: text(&node["tokenUrl"]) }
    }
}

fn read_flows(scheme: &Value) -> Vec<OAuthFlow<'_>> {
    let mut flows: Vec<_> = entries(&scheme["flows"]).map(|(kind, node)| OAuthFlow::read(kind, node)).collect();
    // In Swagger 2.0, a scheme has one flow, whose keys stand in the scheme itself.
    if let Some(swagger_name) = text(&scheme["flow"]) {
        let kind = match swagger_name {
            "application" => "clientCredentials",
            "accessCode" => "authorizationCode",
            same => same,
        };
        flows.push(OAuthFlow::read(kind, scheme));
    }
    flows
}

/// A security scheme that an operation needs, by its name.
pub struct RequiredScheme<'a> {
    pub name: &'a str,
    pub scopes: Vec<&'a str>,
}

/// Reads one entry of a `security` list.
pub(super) fn read_requirement(requirement: &Value) -> Vec<RequiredScheme<'_>> {
    entries(requirement)
        .map(|(name, scopes)| RequiredScheme { name, scopes: items(scopes).iter().filter_map(text).collect() })
        .collect()
}

/// The object that holds the spec's security schemes by name.
pub(crate) fn scheme_definitions(spec: &Spec) -> &Value {
    match spec.version {
        SpecVersion::Swagger2 => &spec.root["securityDefinitions"],
        _ => &spec.root["components"]["securitySchemes"],
    }
}
