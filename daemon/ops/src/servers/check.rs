//! Connects to a server, lists what it offers, and judges that.

use std::io::Write;
use std::path::Path;

use echolot_common::blocking;
use echolot_mcp_client::{ConnectionLog, LogSink, add_remarks, baseline, check};
use echolot_pipeline::{ConnectParams, mask_definitions};
use echolot_proto::inspect::check::{CheckServer, Grade, Report, Status, StepName};
use echolot_proto::inspect::models::{Provider, Severity};
use echolot_proto::inspect::{LogEntry, Server};
use echolot_proto::text::count;
use echolot_proto::workspace::Diagnostic;
use echolot_proto::{Code, Error, Result};
use echolot_redact::Redactor;
use echolot_request::{Draft, Scope, Sharing};
use echolot_workspace::Workspace;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;

use crate::connecting::{draft_listing, log_sink};
use crate::context::Context;
use crate::sign_in::server::explain_refusal;

pub async fn check_server(context: &Context, order: CheckServer, events: UnboundedSender<LogEntry>) -> Result<Report> {
    let pinned = order.baseline.as_ref().map(|file| read_baseline(&context.caller.resolve(file))).transpose()?;
    let (scope, mut draft) = draft_listing(context, &order.connect)?;
    // Who checks a bare URL wants to see it connect.
    if matches!(order.connect.server, Server::Typed(_)) {
        draft.share(Sharing::None);
    }
    let log = || log_sink(&order.connect, &events, std::convert::identity);
    let mut report = examine_for_person(context, &scope, &draft, log()).await?;
    // The fault may lie with the old connection, or have been mended since its process started.
    if report.reused && !report.ok && !context.cancellation().is_cancelled() {
        draft.share(Sharing::Replace);
        report = examine_for_person(context, &scope, &draft, log()).await?;
    }
    if context.cancellation().is_cancelled() {
        return Err(Error::new(Code::Cancelled, "The check was cancelled."));
    }
    blocking(|| {
        if let Server::Saved(name) = &order.connect.server {
            let describe =
                |it: Diagnostic| format!("{}:{}: {} {}", it.file, it.line.unwrap_or(1), it.message, it.remedy);
            report.warnings.splice(..0, scope.workspace.server(name)?.diagnostics.into_iter().map(describe));
        }
        if report.cut_short && (pinned.is_some() || order.save_baseline.is_some()) {
            report.unmet.push("The list of tools was cut short, so it cannot be pinned or compared.".to_owned());
        }
        mask(&mut report, &scope.known_redactor());
        // Against a list that broke off, every missing tool would seem removed.
        let is_listed = !report.malformed_tools.is_empty() || report.status(StepName::Tools) == Some(Status::Passed);
        if is_listed || report.ok {
            judge(&order, pinned.as_deref().filter(|_| !report.cut_short), &mut report);
        }
        match order.save_baseline.as_ref().map(|file| context.caller.resolve(file)) {
            Some(file) if report.ok => write_baseline(&file, &report.tools)?,
            Some(_) => report.warnings.push("The baseline was not saved, since the check failed.".to_owned()),
            None => {}
        }
        Ok(report)
    })
}

async fn examine_for_person(context: &Context, scope: &Scope, draft: &Draft, sink: Option<LogSink>) -> Result<Report> {
    let (request, permit) =
        (&draft.prepare(scope).map_err(|error| scope.redact_error(error))?, &context.actor.permit_person()?);
    let (mut report, log) =
        examine(ConnectParams { pipeline: &context.pipeline(scope), permit, scope, draft, request }, sink).await?;
    // A held connection that fails is checked again anyway.
    if !report.reused {
        explain_refusal(context, scope, request, &log, &mut report).await;
    }
    Ok(report)
}

/// Connects to a saved server, and lists what it offers.
pub async fn check_saved_server(context: &Context, name: &str, environment: Option<&str>) -> Result<Report> {
    let scope = context.sending_scope(environment, &[])?;
    let pipeline = &context.pipeline(&scope);
    let listing = Workspace::listing_of(&scope.workspace.server(name)?.value);
    let draft = Draft { path: None, ..Draft::saved(&scope.workspace, &listing)? };
    let request = draft.prepare(&scope)?;
    let permit = pipeline.permit_send(&scope, &draft, &request).await?;
    let approach = ConnectParams { pipeline, permit: &permit, scope: &scope, draft: &draft, request: &request };
    Ok(examine(approach, None).await?.0)
}

/// Connects, and lists what the server offers.
pub async fn examine(approach: ConnectParams<'_>, sink: Option<LogSink>) -> Result<(Report, ConnectionLog)> {
    let is_local = approach.request.mcp().is_some_and(|mcp| mcp.command.is_some());
    let lease = approach.connect(sink).await?;
    let mut report = Report { reused: lease.reused, ..check(lease.opened.as_ref(), is_local).await };
    if !report.ok {
        lease.retire();
    }
    let log = lease.log.clone();
    lease.release().await;
    add_remarks(&mut report, &log);
    Ok((report, log))
}

fn mask(report: &mut Report, redactor: &Redactor) {
    let Report { tools, malformed_tools, resources, resource_templates, prompts, capabilities, .. } = report;
    let lists = [tools, malformed_tools, resources, resource_templates, prompts].into_iter().flatten();
    mask_definitions(lists.chain([capabilities]), redactor);
    let identity = report.server.iter_mut().flat_map(|server| [&mut server.name, &mut server.version]);
    let details = report.steps.iter_mut().map(|step| &mut step.detail);
    for text in
        identity.chain(&mut report.instructions).chain(details).filter(|text| redactor.finds_secret(text.as_bytes()))
    {
        *text = redactor.text(text);
    }
}

fn judge(order: &CheckServer, pinned: Option<&[Value]>, report: &mut Report) {
    let tools = [&report.tools[..], &report.malformed_tools].concat();
    if order.quality || order.strict || order.max_tokens.is_some() {
        let server = match (&order.connect.server, &report.server) {
            (Server::Saved(name), _) => name,
            (_, identity) => identity.as_ref().map_or("", |identity| &identity.name),
        };
        let quality = echolot_llm::judge(server, &tools);
        let problems = quality.findings.iter().filter(|finding| finding.severity == Severity::Problem).count();
        if order.strict && problems > 0 {
            report.unmet.push(format!("The tools have {}, and --strict allows none.", count(problems, "problem")));
        }
        let costs = Provider::ALL.iter().map(|provider| (quality.tokens.of(*provider), provider));
        let costs = costs.filter(|(_, provider)| order.provider.is_none_or(|only| only == **provider));
        if let Some(((tokens, provider), most)) =
            costs.max().zip(order.max_tokens).filter(|((tokens, _), most)| tokens > most)
        {
            report
                .unmet
                .push(format!("The tools cost about {tokens} tokens with {provider}, and --max-tokens is {most}."));
        }
        report.quality = Some(quality);
    }
    report.changes = pinned.map(|pinned| baseline::compare(pinned, &tools));
    if let breaking @ 1.. = report.changes.iter().flatten().filter(|change| change.grade == Grade::Breaking).count() {
        report.unmet.push(format!("The tools have {} since the baseline.", count(breaking, "breaking change")));
    }
    report.provider_tools = order.provider.map(|provider| echolot_llm::tool_list(provider, &report.tools));
    report.ok &= report.unmet.is_empty();
}

fn read_baseline(file: &Path) -> Result<Vec<Value>> {
    let text = echolot_workspace::read_named(file).map_err(|cause| cause.to_string());
    text.and_then(|text| baseline::read(&text)).map_err(|cause| {
        Error::new(Code::InvalidFile, format!("The baseline {} cannot be used: {cause}.", file.display()))
            .hint("Make one with --save-baseline.")
    })
}

fn write_baseline(file: &Path, tools: &[Value]) -> Result<()> {
    if file.metadata().is_ok_and(|existing| existing.len() > 0) && read_baseline(file).is_err() {
        return Err(Error::new(Code::Conflict, format!("{} exists and is no baseline.", file.display()))
            .hint("It was left as it is. Name another file."));
    }
    let written = || {
        let mut temporary = tempfile::Builder::new();
        let readable = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut temporary = temporary.permissions(readable).tempfile_in(file.parent().unwrap_or(file))?;
        temporary.write_all(baseline::pin(tools).as_bytes())?;
        temporary.persist(file).map(drop).map_err(|failed| failed.error)
    };
    written().map_err(|cause| Error::io(format_args!("write the baseline {}", file.display()), cause))
}
