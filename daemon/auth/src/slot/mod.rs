//! Finds and keeps the sign-in of one MCP server or one `oauth2` auth.

mod renewal;

use std::path::PathBuf;
use std::sync::Arc;

use echolot_proto::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use crate::oauth::{
    AuthorizationServer, BearerChallenge, McpAuthorization, OAuthClient, OAuthGrant, ServerOAuthSettings,
    SignInInteraction, bare_line,
};
use crate::store::{ItemKey, ItemKind, ReadFrom, WorkspaceSecrets, files, sealed};
use crate::{OAuthTransport, SignInRecord, digest, format};

/// Says which sign-in a caller means, and where to look for it. Making a slot reads nothing.
#[derive(Clone, PartialEq)]
pub struct SignInSlot {
    pub secrets: WorkspaceSecrets,
    pub name: String,
    /// A sign-in that was made in this environment counts, and so does one that was made in none. No other does.
    pub environment: Option<String>,
    /// What a sign-in must have been made for: a server's resolved URL, or a digest of an auth's resolved settings.
    pub binding: String,
    /// The names and values of the caller's process variables that may hold the sign-in, the strongest first.
    pub variables: Vec<(String, String)>,
    /// The client id and secret that the files give now. A secret that was changed there still reaches the same client.
    pub configured_client: Option<(String, String)>,
    /// The grant that gets a token without a person, if there is one.
    pub unattended: Option<OAuthGrant>,
}

impl SignInSlot {
    /// Looks for the sign-in, and returns it as it is, also when it has expired.
    pub async fn find(&self) -> Result<Option<FoundSignIn>> {
        self.find_in(ReadFrom::Cache).await
    }

    /// Returns a sign-in whose access token is neither expired nor `refused`, and renews it if need be. Returns `None`
    /// when that takes a person.
    pub async fn fresh(
        &self,
        transport: &Arc<dyn OAuthTransport>,
        refused: Option<&str>,
    ) -> Result<Option<FoundSignIn>> {
        renewal::fresh_sign_in(self, transport, refused).await
    }

    /// Adds to `latest` all that the server has asked for since the last sign-in.
    pub fn challenge(&self, latest: BearerChallenge) -> BearerChallenge {
        latest.merged_with(&self.demand().challenge)
    }

    /// Signs in to an MCP server and returns the new sign-in, which is not stored yet. `previous` gives the scopes that
    /// it should not lose.
    pub async fn sign_in_to_server(
        &self,
        transport: &dyn OAuthTransport,
        server: &AuthorizationServer,
        settings: &ServerOAuthSettings,
        challenge: &BearerChallenge,
        previous: Option<&SignInRecord>,
        interaction: &mut SignInInteraction<'_>,
    ) -> Result<SignInRecord> {
        let authorization = McpAuthorization::prepare(transport, server, settings, challenge, previous).await?;
        let sign_in = authorization.complete(transport, &self.binding, interaction).await;
        // Scopes that were refused once must not keep every later sign-in from succeeding.
        if sign_in.as_ref().is_err_and(|error| error.code == Code::Denied) {
            self.forget_demand();
        }
        sign_in
    }

    /// Puts a new sign-in in the keyring.
    pub async fn store(&self, sign_in: &SignInRecord) -> Result<()> {
        // A renewal of the old one must not end after this, and write over it.
        let _lock = files::lock(self.secrets.home(), &self.secrets.name_of(&self.key())).await?;
        self.secrets.write(&self.key(), sign_in).await?;
        self.secrets.drop_line(&self.key());
        self.forget_demand();
        Ok(())
    }

    /// Keeps a new sign-in in this process's memory.
    pub fn hold(&self, sign_in: &SignInRecord) {
        self.secrets.hold_line(&self.key(), sign_in.to_line());
        self.forget_demand();
    }

    /// Notes a 401 or 403 that no renewal mends.
    pub fn note_refusal(&self, challenge: BearerChallenge, despite_sign_in: bool) {
        let earlier = self.demand();
        let demand = ServerDemand {
            challenge: challenge.merged_with(&earlier.challenge),
            despite_sign_in: despite_sign_in || earlier.despite_sign_in,
        };
        if demand != earlier
            && let Err(cause) = files::write(&self.demand_file(), format::encode(&demand).as_bytes())
        {
            tracing::warn!("What a server asked for could not be noted. {cause}");
        }
    }

    /// Whether the server has refused the sign-in, or asked for more scopes, since it was made.
    pub fn is_outgrown(&self) -> bool {
        self.demand().despite_sign_in
    }

    /// Looks in the caller's variables first, then under the slot's environment, and then under none.
    async fn find_in(&self, read_from: ReadFrom) -> Result<Option<FoundSignIn>> {
        if let Some(found) = self.find_in_variables()? {
            return Ok(Some(found));
        }
        if self.environment.is_some()
            && let Some(found) = self.find_under(self.key(), read_from).await?
        {
            return Ok(Some(found));
        }
        self.find_under(ItemKey::new(ItemKind::SignIn, None, &self.name), read_from).await
    }

    fn find_in_variables(&self) -> Result<Option<FoundSignIn>> {
        for (name, value) in &self.variables {
            let line = bare_line(value).to_owned();
            let sign_in = self.latest_state_of(&line).map_err(|why| {
                Error::new(Code::Unresolved, format!("The value of {name} {why}."))
                    .hint("Set it to the whole value that `--print` gave, or unset it.")
            })?;
            if sign_in.binding == self.binding {
                return Ok(Some(FoundSignIn { sign_in, kept: SignInLocation::Variable { name: name.clone(), line } }));
            }
        }
        Ok(None)
    }

    /// Looks in this process's memory first, and then in the keyring.
    async fn find_under(&self, key: ItemKey, read_from: ReadFrom) -> Result<Option<FoundSignIn>> {
        if let Some(line) = self.secrets.held_line(&key)
            && let Ok(sign_in) = self.latest_state_of(&line)
            && sign_in.binding == self.binding
        {
            return Ok(Some(FoundSignIn { sign_in, kept: SignInLocation::Memory { line } }));
        }
        if let Some(entry) = self.secrets.entries()?.iter().find(|entry| entry.place == key)
            && let Some(sign_in) = self.secrets.sign_in(entry, read_from).await?
            && sign_in.binding == self.binding
        {
            return Ok(Some(FoundSignIn { sign_in, kept: SignInLocation::Keyring(key) }));
        }
        Ok(None)
    }

    fn demand(&self) -> ServerDemand {
        let bytes = files::read(&self.demand_file()).ok().flatten();
        bytes.and_then(|bytes| format::decode(&bytes).ok()).unwrap_or_default()
    }

    fn key(&self) -> ItemKey {
        ItemKey::new(ItemKind::SignIn, self.environment.as_deref(), &self.name)
    }

    /// Returns the client of `sign_in`, with the secret that the files give for it now.
    fn client_of(&self, sign_in: &SignInRecord) -> OAuthClient {
        let mut client = sign_in.client.clone();
        if let Some((id, secret)) = &self.configured_client
            && *id == client.id
        {
            client.secret = Some(secret.clone());
        }
        client
    }

    /// Reads a printed line, or what it has become if it was renewed on this machine.
    fn latest_state_of(&self, line: &str) -> Result<SignInRecord, String> {
        match sealed::read(self.secrets.home(), line) {
            Some(renewed) => Ok(renewed),
            None => SignInRecord::from_line(line),
        }
    }

    fn forget_demand(&self) {
        let _ = std::fs::remove_file(self.demand_file());
    }

    fn demand_file(&self) -> PathBuf {
        let name = digest(&[&self.secrets.name_of(&self.key()), &self.binding]);
        files::path(self.secrets.home(), &name, "demand")
    }
}

/// A sign-in, and where it was found.
pub struct FoundSignIn {
    pub sign_in: SignInRecord,
    pub kept: SignInLocation,
}

/// Where a sign-in is kept, and so where its renewal has to go.
#[derive(Clone, PartialEq)]
pub enum SignInLocation {
    /// One of the caller's process variables holds the printed line.
    Variable {
        name: String,
        line: String,
    },
    /// This process holds the line, and forgets it when it ends.
    Memory {
        line: String,
    },
    Keyring(ItemKey),
}

/// What a server last demanded. It is kept on disk so that a later `sign-in`, in any process, can ask for it.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct ServerDemand {
    challenge: BearerChallenge,
    /// A sign-in was there, and did not satisfy the server.
    despite_sign_in: bool,
}
