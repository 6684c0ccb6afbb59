use std::io::{self, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use echolot_proto::import::{Import, MAX_IMPORT, Source};
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};

use crate::client::Client;
use crate::invocation::Invocation;
use crate::{output, render};

#[derive(clap::Args)]
pub struct Options {
    /// A file, a URL, or - for standard input. Its format is told by its content
    #[arg(value_name = "FILE-OR-URL")]
    source: String,
    /// The workspace's folder, which is made if needed [default: this folder, or the one *.echolot folder in it]
    #[arg(short, long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Offer each new request to agents as a tool of its own
    #[arg(long)]
    agent_tools: bool,
}

pub async fn run(Options { source, workspace, agent_tools }: Options, invocation: &Invocation) -> Result<ExitCode> {
    let source = match source.as_str() {
        "-" => Source::Text(read_input(invocation).await?),
        url if url.starts_with("https://") || url.starts_with("http://") => Source::Url(source),
        // Not repeated in the message, since it may hold a credential.
        command if command.starts_with("curl ") && command.contains("://") => {
            return Err(Error::usage("A cURL command is not taken as an argument.")
                .hint("Run `echolot import -`, paste it, and press Ctrl-D."));
        }
        _ => Source::File(source.into()),
    };
    let imported = Client::control(invocation).await?.call(Import { workspace, source, agent_tools }).await?;
    output::result(invocation.json, &imported, || {
        render::import::report(&imported, agent_tools, &invocation.caller.directory)
    })?;
    Ok(output::status(imported.servers.is_none_or(|servers| servers.ok)))
}

async fn read_input(invocation: &Invocation) -> Result<String> {
    if invocation.caller.terminal {
        output::note("Paste what to import, then press Enter and Ctrl-D.");
    }
    let reading = tokio::task::spawn_blocking(|| {
        let mut input = Vec::new();
        io::stdin().take(MAX_IMPORT + 1).read_to_end(&mut input).map(|_| input)
    });
    let read = invocation.interrupted.run_until_cancelled(reading).await;
    let read = read.ok_or_else(|| Error::new(Code::Cancelled, "Nothing was imported."))?;
    let input = read.map_err(Error::internal)?.map_err(|cause| Error::io("read standard input", cause))?;
    if input.len() as u64 > MAX_IMPORT {
        return Err(Error::new(Code::Limit, format!("The input is larger than the limit of {}.", bytes(MAX_IMPORT)))
            .hint("Import it in parts."));
    }
    String::from_utf8(input)
        .map_err(|_| Error::new(Code::InvalidFile, "The input is not UTF-8 text.").hint("Name the file instead."))
}
