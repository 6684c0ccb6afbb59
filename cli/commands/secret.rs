//! `secret`: stores, lists and removes a workspace's secrets.

use std::path::PathBuf;
use std::process::ExitCode;

use echolot_proto::secrets::{
    ChangedSecret, ListSecrets, MAX_SECRET, RemoveSecret, SecretName, SecretSource, SetSecret,
};
use echolot_proto::text::{bytes, visible_line};
use echolot_proto::{Code, Error, Result};

use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::prompt::Keyboard;
use crate::{output, render, standard_input};

/// A piped value may end in a line break of up to this many bytes, which does not count towards the limit.
const MAX_LINE_BREAK: usize = 2;

#[derive(clap::Subcommand)]
pub enum SecretCommand {
    /// Store a secret's value in the keyring, or without one in the daemon's memory. It is asked for on a terminal, and
    /// otherwise read from standard input
    Set(SetOptions),
    /// List the workspace's secrets and where each has its value from. Shows no value
    List(SecretScopeOptions),
    /// Forget a secret's stored value or command
    Remove(SecretNameOptions),
}

#[derive(clap::Args)]
pub struct SecretScopeOptions {
    /// The workspace's folder [default: the nearest one, in or above this folder]
    #[arg(short, long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// An environment [default: the whole workspace]
    #[arg(long = "env", alias = "environment", value_name = "NAME")]
    environment: Option<String>,
}

#[derive(clap::Args)]
pub struct SecretNameOptions {
    /// The variable's name
    name: String,
    /// Taken only to refuse it without repeating it, as clap would
    #[arg(hide = true)]
    value: Vec<String>,
    #[command(flatten)]
    scope: SecretScopeOptions,
}

#[derive(clap::Args)]
pub struct SetOptions {
    #[command(flatten)]
    secret: SecretNameOptions,
    /// Store a shell command that prints the value, such as 'op read …'. It runs at first use and after a 401, in this
    /// folder and with this PATH
    #[arg(long, value_name = "COMMAND")]
    command: Option<String>,
    /// Also run the command again once its value is this old: seconds, or as in 15m, 8h or 1d
    #[arg(long, value_name = "TIME", requires = "command", value_parser = parse_lifetime)]
    lifetime: Option<u64>,
}

impl SecretCommand {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let mut client = HostClient::control(invocation).await?;
        match self {
            Self::Set(SetOptions { secret, command, lifetime }) => {
                let secret = secret.into_secret_name()?;
                let stored = match command {
                    Some(command) => set_command(secret, command, lifetime, &mut client).await?,
                    None => set(secret, &mut client, invocation).await?,
                };
                print_change(&stored, render::secrets::stored, invocation)
            }
            Self::Remove(options) => {
                let removed = client.call(RemoveSecret { secret: options.into_secret_name()? }).await?;
                print_change(&removed, render::secrets::removed, invocation)
            }
            Self::List(SecretScopeOptions { workspace, environment }) => {
                let secrets = client.call(ListSecrets { workspace, environment }).await?;
                output::result(invocation.json, &secrets, || render::secrets::list(&secrets))
            }
        }
    }
}

impl SecretNameOptions {
    fn into_secret_name(self) -> Result<SecretName> {
        if !self.value.is_empty() {
            return Err(Error::usage("This takes one name, and no value.")
                .hint("On the command line, a value would show in `ps` and in the shell's history. Type or pipe it."));
        }
        Ok(SecretName { workspace: self.scope.workspace, environment: self.scope.environment, name: self.name })
    }
}

async fn set(secret: SecretName, client: &mut HostClient, invocation: &Invocation) -> Result<ChangedSecret> {
    if invocation.caller.terminal {
        // Without a value, the call only checks, so that the person does not type a secret in vain.
        client.call(SetSecret::with_value(secret.clone(), None)).await?;
    }
    let reading = read_value(&secret.name, invocation);
    let Some(value) = invocation.interrupted.run_until_cancelled(reading).await else {
        return Err(Error::new(Code::Cancelled, "Nothing was stored."));
    };
    client.call(SetSecret::with_value(secret, Some(value?))).await
}

async fn set_command(
    secret: SecretName,
    command: String,
    lifetime_seconds: Option<u64>,
    client: &mut HostClient,
) -> Result<ChangedSecret> {
    let stored = client.call(SetSecret { secret, value: None, command: Some(command), lifetime_seconds }).await?;
    // A daemon that does not know the field takes the call for a check, and answers that all is well.
    if stored.kept_in != SecretSource::Command {
        return Err(Error::new(Code::Unsupported, "The daemon runs an older version, which cannot store a command.")
            .hint("Run `echolot daemon restart`, and try again."));
    }
    Ok(stored)
}

/// Parses a whole number with an optional unit, and returns it in seconds.
fn parse_lifetime(text: &str) -> Result<u64, &'static str> {
    const SECONDS_BY_UNIT: [(&str, u64); 5] = [("s", 1), ("m", 60), ("h", 3_600), ("d", 86_400), ("", 1)];
    let in_unit = |(unit, seconds): (&str, u64)| text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(seconds);
    let seconds = SECONDS_BY_UNIT.into_iter().find_map(in_unit);
    seconds.filter(|seconds| *seconds > 0).ok_or("give a whole number above 0, as in 90, 15m, 8h or 1d")
}

/// Asks for the value on a terminal, and otherwise reads it from standard input.
async fn read_value(name: &str, invocation: &Invocation) -> Result<String> {
    if invocation.caller.terminal {
        return Keyboard::open().secret_line(&format!("Value of {} (not shown): ", visible_line(name))).await;
    }
    let max_length = MAX_SECRET + MAX_LINE_BREAK;
    let value = standard_input::read_at_most(max_length as u64 + 1).await?;
    if value.len() > max_length {
        let message = format!("The value is longer than the limit of {}.", bytes(MAX_SECRET as u64));
        return Err(Error::new(Code::Limit, message));
    }
    String::from_utf8(value).map_err(|_| Error::usage("The value is not UTF-8 text.").hint("Store it as Base64."))
}

fn print_change(
    change: &ChangedSecret,
    describe: fn(&ChangedSecret) -> String,
    invocation: &Invocation,
) -> Result<ExitCode> {
    if !invocation.json {
        output::warn_all(&change.warnings);
    }
    output::result(invocation.json, change, || describe(change))
}
