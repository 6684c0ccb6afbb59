use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::specs::{LintSpec, SyncSpec};

use super::WorkspaceOption;
use crate::client::Client;
use crate::invocation::Invocation;
use crate::{output, render};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Report what is wrong in an OpenAPI document, with line, column and rule
    Lint {
        #[arg(value_name = "FILE-OR-URL")]
        source: String,
        /// Fail on warnings too
        #[arg(long)]
        strict: bool,
    },
    /// Show how a folder differs from its spec. Exits with 1 if it does
    Check(Linked),
    /// Bring a folder in step with its spec, and keep your edits
    Apply(Linked),
}

#[derive(clap::Args)]
pub struct Linked {
    /// A folder under requests/ whose _folder.toml names a spec
    folder: String,
    #[command(flatten)]
    workspace: WorkspaceOption,
}

impl Command {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let (mut host, apply) = (Client::control(invocation).await?, matches!(self, Self::Apply(_)));
        match self {
            Self::Lint { source, strict } => {
                let mut lint = host.call(LintSpec { source }).await?;
                lint.ok &= !strict || lint.findings.is_empty();
                output::result(invocation.json, &lint, || render::spec::lint(&lint)).map(|_| output::status(lint.ok))
            }
            Self::Check(Linked { folder, workspace }) | Self::Apply(Linked { folder, workspace }) => {
                let found = host.call(SyncSpec { workspace: workspace.workspace, folder, apply }).await?;
                output::result(invocation.json, &found, || render::spec::comparison(&found))?;
                Ok(output::status(apply || found.in_step))
            }
        }
    }
}
