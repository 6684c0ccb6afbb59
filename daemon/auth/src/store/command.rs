//! Runs the command that prints a secret's value.
//!
//! An agent may read the errors. So they hold nothing that the command printed, and not the command's own text either.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use echolot_platform::processes::{ProcessGroup, ending_signal, shell_command};
use echolot_proto::encoding::without_bom;
use echolot_proto::secrets::MAX_SECRET;
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;
use tokio::process::Child;

/// How long a command may take, which is enough to answer a password manager's dialog.
const TIMEOUT: Duration = Duration::from_secs(30);
/// How long the output may stay open after the command has ended, as it does if a background process inherits it.
const OUTPUT_TIMEOUT: Duration = Duration::from_secs(1);
/// The most that is read: the longest value, with a byte order mark and a line break.
const MAX_OUTPUT: usize = MAX_SECRET + 5;
/// The exit code with which a shell says that it has not found a program.
const NOT_FOUND: i32 = 127;

/// A command line, with the surroundings of the person who stored it. Nothing of whoever needs the value reaches it.
#[derive(Clone, Serialize, Deserialize)]
pub struct SecretCommand {
    pub line: String,
    pub directory: PathBuf,
    /// The command's whole environment.
    pub environment: BTreeMap<String, String>,
    /// How long its output is used. Without a lifetime, that is until a server refuses it.
    pub lifetime_seconds: Option<u64>,
}

impl SecretCommand {
    /// Runs the command of the secret `name`, and returns what it printed without the closing line breaks.
    pub(super) async fn run(&self, name: &str) -> Result<String> {
        self.output().await.and_then(value_of).map_err(|what_happened| {
            let hint = format!(
                "A person can run it in {} to see why, or store another with `echolot secret set {name} --command`. It \
                 has no terminal, and only the PATH and a few other variables of the shell that stored it.",
                self.directory.display()
            );
            Error::new(Code::Unresolved, format!("The secret `{name}` has no value: its command {what_happened}."))
                .hint(hint)
        })
    }

    /// Returns the output of a run that succeeds. The error is a predicate, with the command as its subject.
    async fn output(&self) -> Result<Vec<u8>, String> {
        if !self.directory.is_dir() {
            return Err("could not be started, since its folder is gone".to_owned());
        }
        let mut command = shell_command(&self.line);
        command.env_clear().envs(&self.environment).current_dir(&self.directory);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let (group, mut child) =
            ProcessGroup::spawn(&mut command).map_err(|cause| format!("could not be started ({cause})"))?;
        let mut output = Vec::new();
        let ending = tokio::time::timeout(TIMEOUT, read_until_exit(&mut child, &mut output)).await;
        group.kill().await;
        match ending {
            Err(_) => Err(format!("did not end within {} s, and was stopped", TIMEOUT.as_secs())),
            Ok(Err(cause)) => Err(format!("could not be read from ({cause})")),
            Ok(Ok(Some(status))) if !status.success() => Err(describe_failure(status)),
            Ok(Ok(_)) => Ok(output),
        }
    }
}

/// Collects the child's output, and returns its status. There is none if the child was not waited for, since it had
/// printed too much.
async fn read_until_exit(child: &mut Child, output: &mut Vec<u8>) -> io::Result<Option<ExitStatus>> {
    let stdout = child.stdout.take().ok_or_else(|| io::Error::other("it has no output"))?;
    let mut stdout = stdout.take(MAX_OUTPUT as u64 + 1);
    tokio::select! {
        read = stdout.read_to_end(output) => {
            read?;
            if output.len() > MAX_OUTPUT { Ok(None) } else { child.wait().await.map(Some) }
        }
        status = child.wait() => {
            if let Ok(read) = tokio::time::timeout(OUTPUT_TIMEOUT, stdout.read_to_end(output)).await {
                read?;
            }
            status.map(Some)
        }
    }
}

fn describe_failure(status: ExitStatus) -> String {
    match (status.code(), ending_signal(status)) {
        (Some(NOT_FOUND), _) => format!("failed with exit code {NOT_FOUND}, which means that a program was not found"),
        (Some(code), _) => format!("failed with exit code {code}"),
        (None, Some(signal)) => format!("was ended by signal {signal}"),
        (None, None) => "failed".to_owned(),
    }
}

fn value_of(output: Vec<u8>) -> Result<String, String> {
    let too_much = || format!("printed more than the limit of {}", bytes(MAX_SECRET as u64));
    if output.len() > MAX_OUTPUT {
        return Err(too_much());
    }
    let text = String::from_utf8(output).map_err(|_| "printed something that is not UTF-8 text")?;
    match without_bom(&text).trim_end_matches(['\r', '\n']) {
        blank if blank.trim().is_empty() => Err("printed nothing".to_owned()),
        long if long.len() > MAX_SECRET => Err(too_much()),
        value => Ok(value.to_owned()),
    }
}
