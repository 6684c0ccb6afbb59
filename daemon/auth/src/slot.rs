//! Finding, keeping and forgetting the sign-in of one server or one `oauth2` auth.

use echolot_proto::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use crate::oauth::{Challenge, Client, Grant};
use crate::sign_in::bare_line;
use crate::store::{Kind, Place, Shelf, files, format, sealed};
use crate::{SignIn, digest};

/// Says which sign-in a caller means. Making one reads nothing.
#[derive(Clone, PartialEq)]
pub struct Slot {
    pub shelf: Shelf,
    pub name: String,
    /// A sign-in that was made in this environment counts, and so does one that was made in none. No other does.
    pub environment: Option<String>,
    /// What a sign-in must have been made for: a server's resolved URL, or a digest of an auth's resolved settings.
    pub binding: String,
    /// The caller's process variables that may hold it, with their values, the strongest first.
    pub variables: Vec<(String, String)>,
    /// The id and secret that the files give now. A secret that was changed there still reaches the same client.
    pub configured_client: Option<(String, String)>,
    /// Set when a token can be had without a person.
    pub unattended: Option<Grant>,
}

pub struct Found {
    pub sign_in: SignIn,
    pub kept: Kept,
}

/// Where a sign-in is.
#[derive(Clone, PartialEq)]
pub enum Kept {
    Variable { name: String, line: String },
    Memory { line: String },
    Keyring(Place),
}

/// What a server last demanded. It is kept so that a later `sign-in`, in any process, can ask for it.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Demand {
    pub challenge: Challenge,
    /// A sign-in was there, and did not satisfy the server.
    pub despite_sign_in: bool,
}

impl Slot {
    pub async fn find(&self) -> Result<Option<Found>> {
        self.look(false).await
    }

    /// With `afresh`, a keyring's item is read again, which also shows that the keyring still works.
    pub(crate) async fn look(&self, afresh: bool) -> Result<Option<Found>> {
        let is_meant = |sign_in: &SignIn| sign_in.binding == self.binding;
        for (name, value) in &self.variables {
            let line = bare_line(value).to_owned();
            let sign_in = self.latest(&line).map_err(|why| {
                Error::new(Code::Unresolved, format!("The value of {name} {why}."))
                    .hint("Set it to the whole value that `--print` gave, or unset it.")
            })?;
            if is_meant(&sign_in) {
                return Ok(Some(Found { sign_in, kept: Kept::Variable { name: name.clone(), line } }));
            }
        }
        let own = self.environment.as_deref().map(Some);
        for place in own.into_iter().chain([None]).map(|environment| Place::new(Kind::SignIn, environment, &self.name))
        {
            if let Some(line) = self.shelf.held_line(&place)
                && let Some(sign_in) = self.latest(&line).ok().filter(is_meant)
            {
                return Ok(Some(Found { sign_in, kept: Kept::Memory { line } }));
            }
            if let Some(entry) = self.shelf.entries()?.iter().find(|entry| entry.place == place)
                && let Some(sign_in) = self.shelf.sign_in(entry, afresh).await?.filter(is_meant)
            {
                return Ok(Some(Found { sign_in, kept: Kept::Keyring(place) }));
            }
        }
        Ok(None)
    }

    /// Puts a new sign-in in the keyring.
    pub async fn store(&self, sign_in: &SignIn) -> Result<()> {
        // A renewal of the old one must not end after this, and write over it.
        let _lock = files::lock(self.shelf.home(), &self.shelf.name_of(&self.place())).await?;
        self.shelf.write(&self.place(), sign_in).await?;
        self.shelf.drop_line(&self.place());
        self.settle_demand();
        Ok(())
    }

    /// Keeps a new sign-in in this process's memory.
    pub fn hold(&self, sign_in: &SignIn) {
        self.shelf.hold_line(&self.place(), sign_in.to_line());
        self.settle_demand();
    }

    /// Notes a 401 or 403 that no renewal mends.
    pub fn note_refusal(&self, challenge: Challenge, despite_sign_in: bool) {
        let earlier = self.demand();
        let demand = Demand {
            challenge: challenge.after(&earlier.challenge),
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

    pub(crate) fn demand(&self) -> Demand {
        let bytes = files::read(&self.demand_file()).ok().flatten();
        bytes.and_then(|bytes| format::decode(&bytes).ok()).unwrap_or_default()
    }

    pub(crate) fn place(&self) -> Place {
        Place::new(Kind::SignIn, self.environment.as_deref(), &self.name)
    }

    pub(crate) fn client_of(&self, sign_in: &SignIn) -> Client {
        let configured = self.configured_client.as_ref().filter(|(id, _)| *id == sign_in.client.id);
        let secret = configured.map(|(_, secret)| secret.clone()).or_else(|| sign_in.client.secret.clone());
        Client { secret, ..sign_in.client.clone() }
    }

    fn latest(&self, line: &str) -> Result<SignIn, String> {
        sealed::read(self.shelf.home(), line).map_or_else(|| SignIn::from_line(line), Ok)
    }

    pub(crate) fn settle_demand(&self) {
        let _ = std::fs::remove_file(self.demand_file());
    }

    fn demand_file(&self) -> std::path::PathBuf {
        let name = digest(&[&self.shelf.name_of(&self.place()), &self.binding]);
        files::path(self.shelf.home(), &name, "demand")
    }
}

impl Shelf {
    /// Whether there is a sign-in of this name, in any environment.
    pub fn holds(&self, name: &str) -> bool {
        self.sign_in_places().is_ok_and(|places| places.iter().any(|place| place.name == name))
    }

    /// Forgets the sign-ins whose place is `wanted`, in memory and in the keyring, and counts them.
    pub async fn sign_out(&self, wanted: impl Fn(&Place) -> bool) -> Result<usize> {
        let mut forgotten = 0;
        for place in self.sign_in_places()?.into_iter().filter(wanted) {
            // A renewal that is under way must not bring it back.
            let _lock = files::lock(self.home(), &self.name_of(&place)).await?;
            let was_held = self.drop_line(&place);
            forgotten += usize::from(self.remove(&place).await? || was_held);
        }
        Ok(forgotten)
    }

    fn sign_in_places(&self) -> Result<Vec<Place>> {
        let stored = self.entries()?.into_iter().map(|entry| entry.place);
        Ok(self.held_places().into_iter().chain(stored).filter(|place| place.kind == Kind::SignIn).collect())
    }
}
