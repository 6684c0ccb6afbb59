//! `init`: makes a new workspace.

use std::path::PathBuf;
use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::workspace::Init;

use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::{example, output, render};

#[derive(clap::Args)]
pub struct InitOptions {
    /// The folder to make it in [default: <this folder's name>.echolot]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Write the demo's example workspace
    #[arg(long)]
    example: bool,
}

pub async fn run(options: InitOptions, invocation: &Invocation) -> Result<ExitCode> {
    let params = if options.example {
        example::init_params(options.folder, example::PORT)
    } else {
        Init { folder: options.folder, files: Vec::new(), default_name: None }
    };
    let workspace = HostClient::control(invocation).await?.call(params).await?;
    let directory = &invocation.caller.directory;
    output::result(invocation.json, &workspace, || render::workspace::made(&workspace, directory, options.example))
}
