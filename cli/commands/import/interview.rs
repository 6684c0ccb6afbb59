//! Asks a person what a spec leaves open: where its API is, and how to sign in.

use echolot_proto::import::{AuthOption, Import, ImportQuestions, Imported};
use echolot_proto::text::visible_line;
use echolot_proto::{Code, Error, Result};

use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::prompt::Keyboard;
use crate::{output, render};

/// Asks the questions and imports with the answers. If the host cannot use an answer, it asks again.
pub async fn ask_and_import(
    client: &mut HostClient,
    params: &Import,
    questions: &ImportQuestions,
    invocation: &Invocation,
) -> Result<Imported> {
    let mut keyboard = Keyboard::open();
    loop {
        let asking = with_answers(&mut keyboard, params, questions);
        let Some(answered) = invocation.interrupted.run_until_cancelled(asking).await.flatten() else {
            return Err(Error::new(Code::Cancelled, "Nothing was imported."));
        };
        match client.call(answered).await {
            Err(error) if error.code == Code::Usage => output::warn(error),
            outcome => return outcome,
        }
    }
}

/// The import with the person's answers as its options, or `None` if the terminal is closed.
async fn with_answers(keyboard: &mut Keyboard, params: &Import, questions: &ImportQuestions) -> Option<Import> {
    let mut answered = Import { can_ask: false, ..params.clone() };
    if let Some(default) = &questions.default_base_url {
        output::note("The spec names no host. Where is the API? Enter leaves it at the address of a mock.");
        let line = keyboard.line(&visible_line(&format!("Base URL [{default}]: "))).await?;
        answered.base_url = (!line.trim().is_empty()).then_some(line);
    }
    if !questions.auth.is_empty() {
        output::note(render::import::auth_question(&questions.auth));
        answered.auth = ask_auth(keyboard, &questions.auth).await?;
    }
    Some(answered)
}

/// Returns the values for `--auth`. An empty line gives none, which leaves the choice to the import.
async fn ask_auth(keyboard: &mut Keyboard, options: &[AuthOption]) -> Option<Vec<String>> {
    let defaults = options.iter().zip(1..).filter(|(option, _)| option.chosen).map(|(_, number)| number.to_string());
    let defaults: Vec<_> = defaults.collect();
    let default = if defaults.is_empty() { "none".to_owned() } else { defaults.join(",") };
    loop {
        let line = keyboard.line(&format!("Number or name [{default}]: ")).await?;
        let answers = line.split(',').map(str::trim).filter(|answer| !answer.is_empty());
        match answers.map(|answer| auth_value(answer, options)).collect() {
            Some(values) => return Some(values),
            None => output::note(format_args!("The numbers go from 1 to {}.", options.len())),
        }
    }
}

/// The name that a number stands for, or any other answer as it is. A number that is not listed gives `None`.
fn auth_value(answer: &str, options: &[AuthOption]) -> Option<String> {
    match answer.parse::<usize>() {
        Ok(number) => Some(options.get(number.checked_sub(1)?)?.name.clone()),
        Err(_) => Some(answer.to_owned()),
    }
}
