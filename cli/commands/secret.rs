use std::io::{self, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use echolot_proto::secrets::{ChangedSecret, ListSecrets, MAX_SECRET, RemoveSecret, SecretName, SetSecret};
use echolot_proto::text::{bytes, visible_line};
use echolot_proto::{Code, Error, Result};

use crate::client::Client;
use crate::invocation::Invocation;
use crate::prompt::Keyboard;
use crate::{output, render};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store a secret's value. It is asked for on a terminal, and otherwise read from standard input
    Set(Named),
    /// List the workspace's secrets and where each has its value from. Shows no value
    List(In),
    /// Take a secret's value out of the keyring
    Remove(Named),
}

#[derive(clap::Args)]
pub struct In {
    /// The workspace's folder [default: this folder, or the one *.echolot folder in it]
    #[arg(short, long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// An environment [default: the whole workspace]
    #[arg(long = "env", alias = "environment", value_name = "NAME")]
    environment: Option<String>,
}

#[derive(clap::Args)]
pub struct Named {
    /// The variable's name
    name: String,
    /// Taken only to refuse it without repeating it, as clap would
    #[arg(hide = true)]
    value: Vec<String>,
    #[command(flatten)]
    place: In,
}

impl Command {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let mut client = Client::control(invocation).await?;
        match self {
            Self::Set(named) => {
                let secret = named.secret()?;
                if invocation.caller.terminal {
                    client.call(SetSecret { secret: secret.clone(), value: None }).await?;
                }
                let value = invocation.interrupted.run_until_cancelled(read_value(&secret.name, invocation)).await;
                let value = value.ok_or_else(|| Error::new(Code::Cancelled, "Nothing was stored."))??;
                show(invocation, &client.call(SetSecret { secret, value: Some(value) }).await?, render::secrets::stored)
            }
            Self::Remove(named) => show(
                invocation,
                &client.call(RemoveSecret { secret: named.secret()? }).await?,
                render::secrets::removed,
            ),
            Self::List(In { workspace, environment }) => {
                let secrets = client.call(ListSecrets { workspace, environment }).await?;
                if invocation.json {
                    output::print_json(&secrets)
                } else {
                    output::print(render::secrets::list(&secrets))
                }
            }
        }
        .map(|()| ExitCode::SUCCESS)
    }
}

impl Named {
    fn secret(self) -> Result<SecretName> {
        if !self.value.is_empty() {
            return Err(Error::usage("This takes one name, and no value.")
                .hint("On the command line, a value would show in `ps` and in the shell's history. Type or pipe it."));
        }
        Ok(SecretName { workspace: self.place.workspace, environment: self.place.environment, name: self.name })
    }
}

async fn read_value(name: &str, invocation: &Invocation) -> Result<String> {
    if invocation.caller.terminal {
        return Keyboard::open().unseen_line(&format!("Value of {} (not shown): ", visible_line(name))).await;
    }
    let reading = tokio::task::spawn_blocking(|| {
        let mut value = Vec::new();
        // With room for a line's end.
        io::stdin().take(MAX_SECRET as u64 + 3).read_to_end(&mut value).map(|_| value)
    });
    let value = reading.await.map_err(Error::internal)?.map_err(|cause| Error::io("read standard input", cause))?;
    if value.len() > MAX_SECRET + 2 {
        return Err(Error::new(
            Code::Limit,
            format!("The value is longer than the limit of {}.", bytes(MAX_SECRET as u64)),
        ));
    }
    String::from_utf8(value).map_err(|_| Error::usage("The value is not UTF-8 text.").hint("Store it as Base64."))
}

fn show(invocation: &Invocation, changed: &ChangedSecret, text: fn(&ChangedSecret) -> String) -> Result<()> {
    if invocation.json {
        return output::print_json(changed);
    }
    changed.warnings.iter().for_each(output::warn);
    output::print(text(changed))
}
