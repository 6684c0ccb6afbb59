use std::process::ExitCode;

use echolot_proto::inspect::Connect;
use echolot_proto::inspect::models::{Provider, TryPrompt};
use echolot_proto::{Error, Result};

use super::check::provider_parser;
use super::target::{self, Target};
use crate::invocation::Invocation;
use crate::{output, render, spinner};

#[derive(clap::Args)]
#[command(
    override_usage = "echolot mcp try [OPTIONS] --provider <PROVIDER> --model <MODEL> [SERVER] <PROMPT> [-- <COMMAND>...]"
)]
pub struct Options {
    /// One of the workspace's servers. Leave it out with --server, --url or a command
    server: Option<String>,
    /// What a user would write, in quotes
    prompt: Option<String>,
    /// Whose API to ask. `openai` also serves for any compatible server
    #[arg(long, value_parser = provider_parser())]
    provider: Provider,
    /// The model, as the provider names it
    #[arg(long)]
    model: String,
    /// Another address for the provider's API, such as http://localhost:11434/v1
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Seconds to wait for the model. --timeout is for the server
    #[arg(long = "model-timeout", value_name = "SECONDS", default_value = "180", value_parser = target::parse_timeout)]
    model_timeout_ms: u64,
    #[command(flatten)]
    target: Target,
}

pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let Options { server, prompt, provider, model, base_url, model_timeout_ms, target } = options;
    let (server, prompt) = match (server, prompt) {
        (server, Some(prompt)) => (server, prompt),
        // A lone argument arrives as the server, though it may be the prompt.
        (Some(prompt), None) if target.is_named() || prompt.contains(' ') => (None, prompt),
        _ => {
            return Err(Error::usage("The prompt is missing.")
                .hint("Give what a user would write after the server, as in `mcp try shop 'Find a rain jacket'`."));
        }
    };
    let connect = target.connect(server, "a workspace server's name before the prompt")?;
    let order = TryPrompt { connect: connect.clone(), prompt, provider, model, base_url, model_timeout_ms };
    let attempt = async |connect: Connect| {
        let (mut client, is_verbose) = (target::client(invocation, &connect).await?, connect.verbose);
        let show = |entry| {
            target::show_log(invocation, &entry);
            Ok(())
        };
        spinner::during(
            invocation,
            is_verbose,
            "Asking the model",
            client.stream(TryPrompt { connect, ..order.clone() }, show),
        )
        .await
    };
    let trial = target::confirming(invocation, connect, attempt).await?;
    if invocation.json {
        output::print_json(&trial)?;
    } else {
        output::print(render::call::trial(&trial, &order.model))?;
        trial.warnings.iter().for_each(output::warn);
    }
    Ok(output::status(trial.ok))
}
