//! The step of `setup` that stores the secrets of the environment, and asks for those that are missing.

use echolot_proto::hello::Role;
use echolot_proto::secrets::{SecretName, SetSecret};
use echolot_proto::setup::{SetupPlan, SurveySecrets, UnsettledSecret, secret_words};
use echolot_proto::text::visible_line;
use echolot_proto::{Code, Error, Result};

use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::prompt::Keyboard;
use crate::render::setup::SecretOutcome;

/// Lists the secrets that need something. Only the daemon knows those in its memory, so it is asked if it can be.
pub async fn survey(plan: &SetupPlan, invocation: &Invocation) -> Result<Vec<SecretOutcome>> {
    let params = || SurveySecrets { workspace: Some(plan.workspace.clone()) };
    let unsettled = match HostClient::control(invocation).await?.call(params()).await {
        // The daemon of an older version does not know the call.
        Err(error) if error.code == Code::Unsupported => {
            HostClient::headless(invocation, Role::Control).await?.call(params()).await?
        }
        outcome => outcome?,
    };
    Ok(unsettled.into_iter().map(|secret| SecretOutcome { secret, kept_in: None }).collect())
}

/// Stores each value that can be had. A value that is stored already is never replaced, since it may be another one.
pub async fn settle(plan: &mut SetupPlan, invocation: &Invocation) -> Result<Vec<SecretOutcome>> {
    let mut outcomes = survey(plan, invocation).await?;
    let mut client = HostClient::control(invocation).await?;
    for SecretOutcome { secret, kept_in } in outcomes.iter_mut().filter(|outcome| !outcome.secret.is_stored) {
        let name = SecretName {
            workspace: Some(plan.workspace.clone()),
            environment: secret.environment.clone(),
            name: secret.name.clone(),
        };
        let storing = async {
            let Some(value) = value_of(secret, invocation).await? else { return Ok(None) };
            client.call(SetSecret::with_value(name, Some(value))).await.map(|stored| Some(stored.kept_in))
        };
        match storing.await {
            Ok(place) => *kept_in = place,
            Err(error) if error.code == Code::Cancelled => return Err(error),
            Err(error) => plan.problems.push(format!("The secret {} was not stored. {error}", secret.name)),
        }
    }
    Ok(outcomes)
}

/// The value in the secret's variable, or else the one that the person types, if any.
async fn value_of(secret: &UnsettledSecret, invocation: &Invocation) -> Result<Option<String>> {
    if let Some(variable) = &secret.variable {
        return Ok(invocation.caller.variable(variable).map(str::to_owned));
    }
    if !invocation.caller.terminal {
        return Ok(None);
    }
    let words = visible_line(&secret_words(&secret.name, secret.environment.as_deref()));
    let prompt = format!("Value of {words} (not shown; Enter skips it): ");
    let mut keyboard = Keyboard::open();
    let Some(typed) = invocation.interrupted.run_until_cancelled(keyboard.secret_line(&prompt)).await else {
        return Err(Error::new(Code::Cancelled, "The clients are set up, but not all secrets are stored.")
            .hint("Run `echolot setup` again."));
    };
    Ok(Some(typed?).filter(|value| !value.is_empty()))
}
