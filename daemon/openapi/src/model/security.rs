use serde_json::Value;

use crate::json::{entries, items, text};
use crate::{Operation, Place, Spec, Version};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scheme<'a> {
    /// `basic`, `bearer`, `digest` or another, in lower case.
    Http(String),
    ApiKey {
        name: &'a str,
        place: Place,
    },
    OAuth2(Vec<Flow<'a>>),
    OpenIdConnect,
    /// With its type.
    Other(&'a str),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow<'a> {
    /// As OpenAPI 3 names it, such as `clientCredentials`.
    pub kind: &'a str,
    pub authorization_url: Option<&'a str>,
    pub token_url: Option<&'a str>,
}

/// Each scheme that one way of signing in needs, with its scopes.
type Requirement<'a> = Vec<(&'a str, Vec<&'a str>)>;

impl Spec {
    pub(crate) fn scheme_nodes(&self) -> &Value {
        match self.version {
            Version::Swagger2 => &self.root["securityDefinitions"],
            _ => &self.root["components"]["securitySchemes"],
        }
    }

    pub fn scheme(&self, name: &str) -> Option<Scheme<'_>> {
        let node = self.resolve(self.scheme_nodes().get(name)?)?;
        Some(match text(&node["type"])? {
            "basic" => Scheme::Http("basic".into()),
            "http" => Scheme::Http(text(&node["scheme"])?.to_lowercase()),
            "apiKey" => {
                let place = [Place::Query, Place::Cookie].into_iter().find(|place| node["in"] == place.name());
                Scheme::ApiKey { name: text(&node["name"])?, place: place.unwrap_or(Place::Header) }
            }
            "oauth2" => {
                let of_swagger = text(&node["flow"]).map(|flow| match flow {
                    "application" => ("clientCredentials", node),
                    "accessCode" => ("authorizationCode", node),
                    same => (same, node),
                });
                let flows = entries(&node["flows"]).chain(of_swagger).map(|(kind, flow)| Flow {
                    kind,
                    authorization_url: text(&flow["authorizationUrl"]),
                    token_url: text(&flow["tokenUrl"]),
                });
                Scheme::OAuth2(flows.collect())
            }
            "openIdConnect" => Scheme::OpenIdConnect,
            other => Scheme::Other(other),
        })
    }
}

impl<'a> Operation<'a> {
    /// The ways of signing in, of which one is enough. An empty one means that none is needed.
    pub fn security(&self) -> Vec<Requirement<'a>> {
        let scheme = |(name, scopes): (&'a str, &'a Value)| (name, items(scopes).iter().filter_map(text).collect());
        let listed = self.node.get("security").unwrap_or(&self.spec.root["security"]);
        items(listed).iter().map(|requirement| entries(requirement).map(scheme).collect()).collect()
    }
}
