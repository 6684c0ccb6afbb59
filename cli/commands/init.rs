use std::path::PathBuf;
use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::workspace::Init;

use crate::client::Client;
use crate::invocation::Invocation;
use crate::{example, output, render};

#[derive(clap::Args)]
pub struct Options {
    /// The folder to make it in [default: <this folder's name>.echolot]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Write the demo's example workspace
    #[arg(long)]
    example: bool,
}

pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let init = if options.example {
        example::init(options.folder, example::PORT)
    } else {
        Init { folder: options.folder, files: Vec::new(), default_name: None }
    };
    let made = Client::control(invocation).await?.call(init).await?;
    if invocation.json {
        output::print_json(&made)?;
    } else {
        output::print(render::workspace::made(&made, &invocation.caller.directory, options.example))?;
    }
    Ok(ExitCode::SUCCESS)
}
