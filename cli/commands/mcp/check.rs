use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use echolot_proto::inspect::check::{CheckServer, Report, Status, Step, StepName};
use echolot_proto::inspect::models::{Finding, Provider, Severity};
use echolot_proto::inspect::servers::ListServers;
use echolot_proto::inspect::{Connect, Server};
use echolot_proto::{Code, Error, Result, wire};
use futures_util::{StreamExt, stream};

use super::target::{self, Target};
use crate::client::Client;
use crate::invocation::Invocation;
use crate::{output, render, spinner};

/// More servers starting at once would slow one another into their timeouts.
const SIDE_BY_SIDE: usize = 6;

#[derive(clap::Args)]
pub struct Options {
    /// One of the workspace's servers
    server: Option<String>,
    /// All of the workspace's servers, side by side
    #[arg(long, conflicts_with_all = ["server", "saved", "url", "command", "provider", "baseline", "save_baseline"])]
    all: bool,
    #[command(flatten)]
    target: Target,
    /// Report what the tools cost a model, and what it would stumble over
    #[arg(long)]
    quality: bool,
    /// Exit with 1 when the quality report has a problem
    #[arg(long)]
    strict: bool,
    /// Exit with 1 when the tool list costs more tokens than this
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,
    /// Print only the tool list, as this provider's API receives it
    #[arg(long = "as", value_parser = provider_parser())]
    provider: Option<Provider>,
    /// Report what changed in the tools since this file was saved, and exit with 1 on a breaking change
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Pin the tools in this file, if the check passes
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
}

pub fn provider_parser() -> impl TypedValueParser<Value = Provider> {
    PossibleValuesParser::new(Provider::NAMES).try_map(|name| Provider::from_name(&name).ok_or("unknown provider"))
}

pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let Options { server, all, target, quality, strict, max_tokens, provider, baseline, save_baseline } = options;
    // With --all, each server's name takes the place of the empty one.
    let connect = target.connect(server.or(all.then(String::new)), "a workspace server's name, --all")?;
    let order =
        CheckServer { connect: connect.clone(), quality, strict, max_tokens, provider, baseline, save_baseline };
    if all {
        return check_all(&order, invocation).await;
    }
    let attempt = async |connect: Connect| {
        spinner::during(invocation, connect.verbose, "Waiting for the server", check(&order, connect, invocation)).await
    };
    let report = match target::confirming(invocation, connect, attempt).await {
        Err(error) if invocation.json && provider.is_none() && is_about_settings(&error) => {
            output::print_json(&unchecked(&error)?)?;
            return Err(error);
        }
        outcome => outcome?,
    };
    // With --as, standard output has no room for what --strict counts.
    let findings = report.quality.iter().flat_map(|quality| &quality.findings);
    let problems: Vec<_> = findings.filter(|it| strict && it.severity == Severity::Problem).cloned().collect();
    match &report.provider_tools {
        Some(tools) => output::print_document(tools)?,
        None if invocation.json => output::print_json(&report)?,
        None if provider.is_none() => output::print(render::check::report(&report))?,
        None => {}
    }
    if invocation.json && report.provider_tools.is_some() && !report.ok {
        let failed = report.steps.iter().filter(|step| step.fix.is_some()).map(|step| &step.detail);
        let named = problems.iter().map(|Finding { tool, path, message, .. }| {
            tool.as_ref().map_or(message.clone(), |tool| format!("{tool} {path}: {message}"))
        });
        let sentences: Vec<_> = failed.chain(&report.unmet).cloned().chain(named).collect();
        return Err(Error::new(Code::Server, sentences.join(" ")));
    }
    if !invocation.json {
        if provider.is_some() && !report.ok {
            output::note([render::quality::findings(&problems), render::check::failures(&report)].concat().join("\n"));
        }
        render::check::remarks(&report).iter().for_each(output::note);
        if let Some(file) = order.save_baseline.filter(|_| report.ok) {
            output::note(render::check::saved_baseline(&report, &file));
        }
    }
    Ok(output::status(report.ok))
}

/// Whether it kept the check from connecting, as a secret without a value does.
fn is_about_settings(error: &Error) -> bool {
    use Code::{Authorization, InvalidFile, Keyring, SignInRequired, Unresolved, Unreviewed, Unsupported};
    matches!(error.code, Authorization | InvalidFile | Keyring | SignInRequired | Unresolved | Unreviewed | Unsupported)
}

/// The report of a check that never connected, so that a script reads one shape.
fn unchecked(error: &Error) -> Result<serde_json::Value> {
    let step = |name| {
        let (status, detail, fix) = match name {
            StepName::Reachable => (Status::Failed, error.message.clone(), error.hint.clone()),
            _ => (Status::Skipped, "No connection was tried.".to_owned(), None),
        };
        Step { name, status, detail, fix, http_status: None, challenge: None }
    };
    let mut report = wire::encode(Report { steps: StepName::ALL.map(step).into(), ..Report::default() })?;
    report["error"] = wire::encode(error)?;
    Ok(report)
}

async fn check(order: &CheckServer, connect: Connect, invocation: &Invocation) -> Result<Report> {
    let mut client = target::client(invocation, &connect).await?;
    let show = |entry| {
        target::show_log(invocation, &entry);
        Ok(())
    };
    client.stream(CheckServer { connect, ..order.clone() }, show).await
}

async fn check_all(order: &CheckServer, invocation: &Invocation) -> Result<ExitCode> {
    let workspace = order.connect.workspace.clone();
    let servers = Client::control(invocation).await?.call(ListServers { workspace }).await?;
    if servers.is_empty() {
        return Err(Error::new(Code::NotFound, "This workspace has no MCP servers.")
            .hint("Add one with `echolot mcp add` or `echolot mcp import`."));
    }
    let attempt = async |connect: Connect| {
        let one = async |slug: String| {
            let connect = Connect { server: Server::Saved(slug.clone()), ..connect.clone() };
            (slug, check(order, connect, invocation).await)
        };
        // The lines of several logs could not be told apart.
        let at_once = if connect.verbose { 1 } else { SIDE_BY_SIDE };
        let checks = stream::iter(servers.iter().map(|server| one(server.slug.clone()))).buffered(at_once);
        let outcomes: Vec<_> =
            spinner::during(invocation, connect.verbose, "Waiting for the servers", checks.collect()).await;
        let is_about_all =
            |error: &&Error| matches!(error.code, Code::Unconfirmed | Code::UnknownEnvironment | Code::Cancelled);
        match outcomes.iter().filter_map(|(_, outcome)| outcome.as_ref().err()).find(is_about_all) {
            Some(error) => Err(error.clone()),
            None => Ok(outcomes),
        }
    };
    let outcomes = target::confirming(invocation, order.connect.clone(), attempt).await?;
    if invocation.json {
        for (name, outcome) in &outcomes {
            let mut line = outcome.as_ref().map_or_else(unchecked, wire::encode)?;
            line["name"] = name.as_str().into();
            output::print_json(&line)?;
        }
    } else {
        output::print(render::servers::side_by_side(&outcomes))?;
    }
    Ok(output::status(outcomes.iter().all(|(_, outcome)| outcome.as_ref().is_ok_and(|report| report.ok))))
}
