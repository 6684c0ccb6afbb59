//! Keeping a token fresh: lock, read again, adopt a newer token, save before use.

use std::sync::Arc;

use echolot_proto::{Error, Result};

use crate::oauth::Grant;
use crate::store::{files, sealed};
use crate::{Courier, Found, Kept, SignIn, Slot};

impl Slot {
    /// A sign-in whose access token is neither expired nor `refused`. `None` when that takes a person.
    pub async fn fresh(&self, courier: &Arc<dyn Courier>, refused: Option<&str>) -> Result<Option<Found>> {
        let lock_name = match self.look_and_learn(false, &**courier).await? {
            Some(found) if is_good(&found.sign_in, refused) => return Ok(Some(found)),
            _ if self.unattended.is_some() => self.shelf.name_of(&self.place()),
            Some(found) if found.sign_in.refresh_token.is_some() => self.lock_name(&found.kept),
            _ => return Ok(None),
        };
        // On a task of its own: were the caller to give up halfway, the only new refresh token would be lost.
        let (slot, courier, refused) = (self.clone(), courier.clone(), refused.map(str::to_owned));
        let renewal = tokio::spawn(async move {
            let _lock = files::lock(slot.shelf.home(), &lock_name).await?;
            slot.renew(&*courier, refused.as_deref()).await
        });
        renewal.await.map_err(Error::internal)?
    }

    async fn renew(&self, courier: &dyn Courier, refused: Option<&str>) -> Result<Option<Found>> {
        let found = self.look_and_learn(true, courier).await?;
        if found.as_ref().is_some_and(|found| is_good(&found.sign_in, refused)) {
            return Ok(found);
        }
        if let Some(grant) = &self.unattended {
            return self.fetch(grant, courier).await.map(Some);
        }
        let Some(Found { sign_in, kept }) = found else { return Ok(None) };
        let Some(refresh_token) = &sign_in.refresh_token else { return Ok(None) };
        let client = self.client_of(&sign_in);
        let Some(tokens) = client.refresh(courier, refresh_token).await? else {
            // Presenting a dead token again can make a server revoke the person's other sign-ins too.
            self.save(&SignIn { refresh_token: None, expires_at: Some(0), ..sign_in }, &kept).await;
            return Ok(None);
        };
        let sign_in = sign_in.with(tokens);
        self.save(&sign_in, &kept).await;
        Ok(Some(Found { sign_in, kept }))
    }

    /// The keyring only spares the next command a token request here, so it may fail.
    async fn fetch(&self, grant: &Grant, courier: &dyn Courier) -> Result<Found> {
        let sign_in = grant.as_client(courier, &self.binding).await?;
        if self.shelf.write(&self.place(), &sign_in).await.is_ok() {
            return Ok(Found { sign_in, kept: Kept::Keyring(self.place()) });
        }
        self.hold(&sign_in);
        Ok(Found { kept: Kept::Memory { line: sign_in.to_line() }, sign_in })
    }

    /// The old refresh token is spent by now, so what cannot be saved is at least kept in memory.
    async fn save(&self, sign_in: &SignIn, kept: &Kept) {
        let (saved, place) = match kept {
            Kept::Keyring(place) => (self.shelf.write(place, sign_in).await, place.clone()),
            Kept::Variable { line, .. } | Kept::Memory { line } => {
                (sealed::write(self.shelf.home(), line, sign_in), self.place())
            }
        };
        if let Err(cause) = saved {
            tracing::warn!("A renewed sign-in could not be saved. {cause}");
            self.shelf.hold_line(&place, sign_in.to_line());
        }
    }

    async fn look_and_learn(&self, afresh: bool, courier: &dyn Courier) -> Result<Option<Found>> {
        let found = match self.look(afresh).await {
            Err(_) if self.unattended.is_some() => None,
            found => found?,
        };
        found.iter().try_for_each(|found| courier.learn(&found.sign_in.secrets()))?;
        Ok(found)
    }

    /// A printed line has one lock, whether it came in a variable or is held by the daemon.
    fn lock_name(&self, kept: &Kept) -> String {
        match kept {
            Kept::Keyring(place) => self.shelf.name_of(place),
            Kept::Variable { line, .. } | Kept::Memory { line } => sealed::name(line),
        }
    }
}

fn is_good(sign_in: &SignIn, refused: Option<&str>) -> bool {
    !sign_in.is_expired() && refused != Some(&sign_in.access_token)
}
