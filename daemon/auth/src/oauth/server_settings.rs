//! The OAuth settings of an MCP server's file.

use super::SignInRecord;

/// The `[oauth]` table of a server's file, with its variables filled in.
#[derive(Default)]
pub struct ServerOAuthSettings {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub client_metadata_url: Option<String>,
    pub scopes: Vec<String>,
    pub redirect_uri: Option<String>,
}

impl ServerOAuthSettings {
    /// Whether `sign_in` is what these settings ask for.
    pub fn are_met_by(&self, sign_in: &SignInRecord) -> bool {
        self.client_id.as_ref().is_none_or(|id| *id == sign_in.client.id)
            && self.scopes.iter().all(|scope| sign_in.scopes.contains(scope))
    }
}
