//! `spec`: lints an OpenAPI document, and keeps a folder in step with one.

use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::specs::{LintSpec, SyncSpec};

use super::arguments::WorkspaceOption;
use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::{output, render};

#[derive(clap::Subcommand)]
pub enum SpecCommand {
    /// Report what is wrong in an OpenAPI document, with line, column and rule
    Lint {
        #[arg(value_name = "FILE-OR-URL")]
        source: String,
        /// Fail on warnings too
        #[arg(long)]
        strict: bool,
    },
    /// Show how a folder differs from its spec. Exits with 1 if it does
    Check(SpecFolderOptions),
    /// Bring a folder in step with its spec, and keep your edits
    Apply(SpecFolderOptions),
}

#[derive(clap::Args)]
pub struct SpecFolderOptions {
    /// A folder under requests/ whose _folder.toml names a spec
    folder: String,
    #[command(flatten)]
    workspace: WorkspaceOption,
    /// Sign in another way than the import chose. It takes the same values as there
    #[arg(long, value_name = "SCHEME-OR-TYPE")]
    auth: Vec<String>,
}

impl SpecCommand {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let mut client = HostClient::control(invocation).await?;
        let apply = matches!(self, Self::Apply(_));
        match self {
            Self::Lint { source, strict } => {
                let mut lint = client.call(LintSpec { source }).await?;
                if strict && !lint.findings.is_empty() {
                    lint.ok = false;
                }
                output::result(invocation.json, &lint, || render::spec::lint(&lint))?;
                Ok(output::exit_code(lint.ok))
            }
            Self::Check(options) | Self::Apply(options) => {
                let SpecFolderOptions { folder, workspace, auth } = options;
                let params = SyncSpec { workspace: workspace.workspace, folder, apply, auth };
                let comparison = client.call(params).await?;
                output::result(invocation.json, &comparison, || render::spec::comparison(&comparison))?;
                Ok(output::exit_code(apply || comparison.in_step))
            }
        }
    }
}
