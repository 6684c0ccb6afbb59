//! Where a new sign-in goes: to the keyring, or else to the person as a line, and to the daemon's memory.

use echolot_auth::store::KeyringError;
use echolot_auth::{FoundSignIn, SignInLocation, SignInRecord, SignInSlot};
use echolot_proto::sign_in::{KeptIn, Printed, SignedIn};
use echolot_proto::text::shorten;
use echolot_proto::{Error, Result};
use echolot_request::Scope;
use echolot_workspace::model::Variable;

use super::attempt::{SignInAttempt, SignInOutcome};
use crate::acceptance::note_stored;

const SHARED_TOKEN_WARNING: &str = "This line shares its refresh token with the sign-in that is in use here, and many \
                                    servers take such a token only once. With --force, it gets its own.";
const SHORT_LIVED_WARNING: &str =
    "The server issued no refresh token, so this sign-in ends when its access token expires.";
const NOT_PRINTED_WARNING: &str = "No keyring holds this sign-in, and it is not printed in an agent's shell. To keep it, \
                                   ask the user to sign in from their own terminal.";

/// Fails if the keyring is there but cannot be used. That is checked before the person is sent anywhere, since they
/// would rather unlock their keyring than get a line instead.
pub async fn ensure_storable(attempt: &SignInAttempt<'_>, slot: &SignInSlot) -> Result<()> {
    if attempt.params.print {
        return Ok(());
    }
    match slot.secrets.probe().await {
        Err(cause) if !cause.is_absence() => {
            let error = Error::from(cause);
            let hint =
                format!("{} With --print, the sign-in is printed instead.", error.hint.as_deref().unwrap_or_default());
            Err(error.hint(hint))
        }
        _ => Ok(()),
    }
}

/// Stores a new sign-in, and words the command's answer. It cannot fail: the person has given their consent by now, and
/// what the keyring does not take is printed.
pub async fn store_and_report(
    attempt: &SignInAttempt<'_>,
    scope: &Scope,
    name: &str,
    slot: &SignInSlot,
    outcome: SignInOutcome,
) -> SignedIn {
    let mut warnings = Vec::new();
    let already = matches!(outcome, SignInOutcome::Working(_));
    let (kept_in, sign_in) = match outcome {
        SignInOutcome::New(sign_in) => (store_new(attempt, slot, &sign_in, &mut warnings).await, sign_in),
        SignInOutcome::Working(FoundSignIn { sign_in, kept }) => {
            if attempt.params.print && sign_in.refresh_token.is_some() {
                warnings.push(SHARED_TOKEN_WARNING.to_owned());
            }
            let kept_in = match kept {
                SignInLocation::Keyring(_) => KeptIn::Keyring,
                SignInLocation::Memory { .. } => KeptIn::Daemon,
                SignInLocation::Variable { .. } => KeptIn::Variable,
            };
            (kept_in, sign_in)
        }
    };
    if !already
        && kept_in != KeptIn::Variable
        && let Err(cause) = note_stored(attempt.context, &scope.workspace.root, None, None)
    {
        warnings.push(format!("The workspace could not be accepted as it stands. {}", cause.message));
    }
    let mut is_printed = attempt.params.print || (!already && kept_in != KeptIn::Keyring);
    if is_printed && attempt.context.caller.agent_mark().is_some() {
        is_printed = false;
        warnings.push(NOT_PRINTED_WARNING.to_owned());
    }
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

async fn store_new(
    attempt: &SignInAttempt<'_>,
    slot: &SignInSlot,
    sign_in: &SignInRecord,
    warnings: &mut Vec<String>,
) -> KeptIn {
    if sign_in.refresh_token.is_none() && sign_in.expires_at.is_some() && slot.unattended.is_none() {
        warnings.push(SHORT_LIVED_WARNING.to_owned());
    }
    for (key, _) in &slot.variables {
        warnings.push(format!("{key} is set, and wins over this sign-in. Replace it, or unset it."));
    }
    // A printed sign-in stays out of the keyring. Renewing it here would spend the refresh token that CI has.
    if !attempt.params.print {
        match slot.store(sign_in).await {
            Ok(()) => return KeptIn::Keyring,
            Err(error) if error == Error::from(KeyringError::Off) => {}
            Err(error) => warnings.push(format!("The sign-in is printed instead of stored. {}", error.message)),
        }
    }
    slot.hold(sign_in);
    if attempt.context.engine.is_daemon() { KeptIn::Daemon } else { KeptIn::Variable }
}
