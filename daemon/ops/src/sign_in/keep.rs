//! Where a new sign-in goes: to the keyring, or else to the person as a line, and to the daemon's memory.

use echolot_auth::store::KeyringError;
use echolot_auth::{FoundSignIn, SignInLocation, SignInRecord, SignInSlot};
use echolot_proto::sign_in::{KeptIn, Printed, SignedIn};
use echolot_proto::text::shorten;
use echolot_proto::{Error, Result};
use echolot_request::Scope;
use echolot_workspace::model::Variable;

use super::{Attempt, SignInOutcome};

const SHARED: &str = "This line shares its refresh token with the sign-in that is in use here, and many servers take \
                      such a token only once. With --force, it gets its own.";
const SHORT_LIVED: &str = "The server issued no refresh token, so this sign-in ends when its access token expires.";

impl Attempt<'_> {
    /// Before the person is sent anywhere: they would rather unlock their keyring than get a line instead.
    pub async fn ensure_keepable(&self, slot: &SignInSlot) -> Result<()> {
        let trouble = if self.order.print { None } else { slot.shelf.probe().await.err() };
        let Some(error) = trouble.filter(|trouble| !trouble.is_absence()).map(Error::from) else { return Ok(()) };
        let hint =
            format!("{} With --print, the sign-in is printed instead.", error.hint.as_deref().unwrap_or_default());
        Err(error.hint(hint))
    }

    /// Cannot fail: the person has given their consent by now, and what the keyring does not take is printed.
    pub async fn keep(&self, scope: &Scope, name: &str, slot: &SignInSlot, outcome: SignInOutcome) -> SignedIn {
        let (mut warnings, already) = (Vec::new(), matches!(outcome, SignInOutcome::Working(_)));
        let (kept_in, sign_in) = match outcome {
            SignInOutcome::New(sign_in) => (self.keep_new(slot, &sign_in, &mut warnings).await, sign_in),
            SignInOutcome::Working(FoundSignIn { sign_in, kept }) => {
                warnings.extend((self.order.print && sign_in.refresh_token.is_some()).then(|| SHARED.to_owned()));
                let kept_in = match kept {
                    SignInLocation::Keyring(_) => KeptIn::Keyring,
                    SignInLocation::Memory { .. } => KeptIn::Daemon,
                    SignInLocation::Variable { .. } => KeptIn::Variable,
                };
                (kept_in, sign_in)
            }
        };
        let is_printed = self.order.print || (!already && kept_in != KeptIn::Keyring);
        let variable = Variable::secret_key(&slot.name, scope.slug());
        let redactor = scope.known_redactor();
        SignedIn {
            name: name.to_owned(),
            issuer: shorten(&redactor.text(&sign_in.issuer), 300),
            scopes: sign_in.scopes.iter().map(|scope| redactor.text(scope)).collect(),
            printed: is_printed.then(|| Printed { variable, value: sign_in.to_line() }),
            already,
            kept_in,
            warnings,
        }
    }

    async fn keep_new(&self, slot: &SignInSlot, sign_in: &SignInRecord, warnings: &mut Vec<String>) -> KeptIn {
        if sign_in.refresh_token.is_none() && sign_in.expires_at.is_some() && slot.unattended.is_none() {
            warnings.push(SHORT_LIVED.to_owned());
        }
        let older = slot.variables.iter().map(|(key, _)| key);
        warnings.extend(older.map(|key| format!("{key} is set, and wins over this sign-in. Replace it, or unset it.")));
        // A printed sign-in stays out of the keyring. Renewing it here would spend the refresh token that CI has.
        if !self.order.print {
            match slot.store(sign_in).await {
                Ok(()) => return KeptIn::Keyring,
                Err(error) if error == Error::from(KeyringError::Off) => {}
                Err(error) => warnings.push(format!("The sign-in is printed instead of stored. {}", error.message)),
            }
        }
        slot.hold(sign_in);
        if self.context.engine.is_daemon() { KeptIn::Daemon } else { KeptIn::Variable }
    }
}
