//! OAuth settings, of a request's auth and of an MCP server. Their values are templates.

use super::Word;
use crate::table::Table;

/// `[auth]` with `type = "oauth2"`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OAuth2 {
    pub grant: GrantKind,
    pub token_url: String,
    /// Where the grant starts. Empty for client credentials.
    pub start_url: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    pub secret_in_body: bool,
    pub scope: Option<String>,
    pub audience: Option<String>,
    pub redirect_uri: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GrantKind {
    ClientCredentials,
    AuthorizationCode,
    DeviceCode,
}

/// A server's `[oauth]`. Most servers need none.
#[derive(Clone, Debug, Default)]
pub struct ServerOAuth {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub client_metadata_url: Option<String>,
    pub scope: Option<String>,
    pub redirect_uri: Option<String>,
}

impl Word for GrantKind {
    const WORDS: &[(&str, Self)] = &[
        ("client-credentials", Self::ClientCredentials),
        ("authorization-code", Self::AuthorizationCode),
        ("device-code", Self::DeviceCode),
    ];
}

impl GrantKind {
    pub fn start_key(self) -> Option<&'static str> {
        match self {
            Self::ClientCredentials => None,
            Self::AuthorizationCode => Some("authorization-url"),
            Self::DeviceCode => Some("device-authorization-url"),
        }
    }
}

impl OAuth2 {
    pub(super) fn read(table: &mut Table) -> Self {
        // A file may keep the settings of a grant that it does not use.
        table.allow(&["authorization-url", "device-authorization-url"]);
        if !table.has("grant") {
            let remedy = "Add grant = \"client-credentials\", \"authorization-code\" or \"device-code\".";
            table.error("type", "`grant` is missing.", remedy);
        }
        let grant = table.choice("grant", GrantKind::WORDS).unwrap_or(GrantKind::ClientCredentials);
        let ways = [("header", false), ("basic", false), ("body", true)];
        Self {
            grant,
            token_url: table.required_text("token-url"),
            start_url: grant.start_key().map(|key| table.required_text(key)).unwrap_or_default(),
            client_id: table.required_text("client-id"),
            client_secret: filled(table, "client-secret"),
            secret_in_body: table.choice("client-authentication", &ways).unwrap_or(false),
            scope: scope(table),
            audience: filled(table, "audience"),
            redirect_uri: filled(table, "redirect-uri"),
        }
    }

    pub(super) fn fields(&self) -> Vec<(&'static str, Option<&str>)> {
        vec![
            ("grant", Some(self.grant.word())),
            ("token-url", Some(&self.token_url)),
            (self.grant.start_key().unwrap_or_default(), self.grant.start_key().map(|_| &*self.start_url)),
            ("client-id", Some(&self.client_id)),
            ("client-secret", self.client_secret.as_deref()),
            ("scope", self.scope.as_deref()),
            ("audience", self.audience.as_deref()),
            ("redirect-uri", self.redirect_uri.as_deref()),
            ("client-authentication", self.secret_in_body.then_some("body")),
        ]
    }
}

impl ServerOAuth {
    pub(super) fn read(table: &mut Table) -> Self {
        let read = Self {
            client_id: filled(table, "client-id"),
            client_secret: filled(table, "client-secret"),
            client_metadata_url: filled(table, "client-metadata-url"),
            scope: scope(table),
            redirect_uri: filled(table, "redirect-uri"),
        };
        match &read.client_secret {
            Some(_) if read.client_id.is_none() => {
                table.warning("client-secret", "`client-secret` has no effect by itself.", "Add `client-id`.");
            }
            Some(secret) if !secret.contains("{{") => table.warning(
                "client-secret",
                "A credential is written in this file.",
                "Use a {{variable}} with `secret = true`, so that it stays out of Git.",
            ),
            _ => {}
        }
        read
    }
}

fn filled(table: &mut Table, key: &'static str) -> Option<String> {
    table.text(key).filter(|text| !text.trim().is_empty())
}

/// Separated by spaces, or as a list.
fn scope(table: &mut Table) -> Option<String> {
    table.texts("scope").map(|scopes| scopes.join(" "))
}
