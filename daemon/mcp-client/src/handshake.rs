//! Finds out which transport and which era a server speaks, and opens the conversation.

use std::time::Duration;

use echolot_proto::VERSION;
use echolot_proto::inspect::check::{Era, Identity, Transport as TransportKind};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::inbox::Answer;
use crate::link::{Extras, Link};
use crate::transport::Transport;
use crate::{Cause, Command, Endpoint, Failure, Log, Options, Target};

const STATELESS: &str = "2026-07-28";
/// Newest first.
const SESSION_REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
pub(crate) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const UNSUPPORTED_VERSION: i64 = -32022;
/// How long the probe waits alone. After that `initialize` goes out too, and a late answer still counts.
const PROBE_PATIENCE: Duration = Duration::from_secs(2);
/// How long a second start may take when the first answered nothing. Most likely it hangs again.
const AFTER_SILENCE: Duration = Duration::from_secs(5);

/// What a server said about itself.
#[derive(Clone, Debug)]
pub struct Greeting {
    pub era: Era,
    pub version: String,
    pub supported: Vec<String>,
    pub identity: Option<Identity>,
    pub capabilities: Value,
    pub instructions: Option<String>,
}

type Opened = Result<(Link, Greeting), Failure>;

pub(crate) async fn open(target: &Target, options: &Options) -> Opened {
    match target {
        Target::Command(command) => open_command(command, options).await,
        Target::Url(endpoint) => open_url(endpoint, options).await,
    }
}

async fn open_command(command: &Command, options: &Options) -> Opened {
    let link = Link::stdio(command, options)?;
    let failure = match detect(&link).await {
        Ok(Detected { greeting, also_initialized: false }) => return Ok((link, greeting)),
        Ok(Detected { greeting, .. }) => {
            // The process may have settled on the session that came second, so it cannot be used statelessly.
            options.log.event("the server answered the probe late, and initialize too; starting it again");
            link.close().await;
            let link = Link::stdio(command, options)?;
            let ready = link.request("server/discover", stateless(json!({}))).await;
            return keep(link, ready.map(|_| greeting)).await;
        }
        Err(failure) => failure,
    };
    link.close().await;
    let patience = match failure.cause {
        Cause::Exited | Cause::Rpc(_) if !is_modern(&failure) => Duration::MAX,
        Cause::Silent => AFTER_SILENCE.min(options.timeout / 2),
        _ => return Err(failure),
    };
    options.log.event("the probe may have upset the server; starting it again without one");
    let link = Link::stdio(command, options)?;
    let greeting = timeout(patience, initialize(&link)).await.unwrap_or(Err(failure));
    let opened = keep(link, greeting).await?;
    options.log.note("probe", || {
        "The server breaks when server/discover comes before initialize, so it was started twice. \
         Clients that probe for the stateless protocol may fail to connect; a newer SDK fixes that."
            .to_owned()
    });
    Ok(opened)
}

async fn open_url(endpoint: &Endpoint, options: &Options) -> Opened {
    let sse_first = endpoint.url.path().trim_end_matches('/').ends_with("/sse");
    if sse_first {
        match Link::sse(endpoint, options, PROBE_PATIENCE).await {
            Ok(link) => return open_session(link).await,
            Err(failure) if is_wrong_transport(&failure) => {
                options.log.event("no HTTP+SSE here; trying Streamable HTTP")
            }
            Err(failure) => return Err(failure),
        }
    }
    let link = Link::streamable(endpoint, options);
    let detected = detect(&link).await.map(|detected| detected.greeting);
    match keep(link, detected).await {
        Err(refusal) if matches!(refusal.status, Some(400 | 404 | 405)) && !is_modern(&refusal) => {
            options.log.event("no Streamable HTTP here; trying HTTP+SSE");
            match Link::sse(endpoint, options, options.timeout.mul_f32(0.9)).await {
                Ok(link) => open_session(link).await,
                // With a status, there is no stream either, and the first refusal says more.
                Err(failure) if failure.status.is_some() && is_wrong_transport(&failure) => Err(refusal),
                Err(failure) => Err(failure),
            }
        }
        opened => opened,
    }
}

fn is_wrong_transport(failure: &Failure) -> bool {
    matches!(failure.cause, Cause::Status | Cause::Rpc(_))
}

async fn open_session(link: Link) -> Opened {
    let greeting = initialize(&link).await;
    keep(link, greeting).await
}

async fn keep(link: Link, greeting: Result<Greeting, Failure>) -> Opened {
    if greeting.is_err() {
        link.close().await;
    }
    Ok((link, greeting?))
}

struct Detected {
    greeting: Greeting,
    also_initialized: bool,
}

async fn detect(link: &Link) -> Result<Detected, Failure> {
    let only = |greeting| Detected { greeting, also_initialized: false };
    let mut probe = link.start("server/discover", stateless(json!({})), Extras::default());
    let patience = PROBE_PATIENCE.min(link.options.timeout / 2);
    let early = link.options.cancel.run_until_cancelled(timeout(patience, probe.answer())).await;
    if let Ok(answer) = early.ok_or_else(Failure::cancelled)? {
        let refusal = answer.clone().err().filter(|failure| matches!(failure.cause, Cause::Unauthorized { .. }));
        return match discovered(link, answer).await? {
            Some(greeting) => Ok(only(greeting)),
            // A stateless server may let `initialize` past its guard, and then not know it.
            None => initialize(link).await.map(only).map_err(|failure| match failure.cause {
                Cause::Rpc(_) | Cause::Status => refusal.unwrap_or(failure),
                _ => failure,
            }),
        };
    }
    let mut opening = link.start("initialize", initialize_params(), Extras::default());
    let race = async {
        tokio::select! {
            biased;
            probed = probe.answer() => Ok((Some(probed), None)),
            opened = opening.answer() => Ok((None, Some(opened))),
        }
    };
    let (mut probed, opened) = link.bounded("server/discover or initialize", race).await?;
    if matches!(opened, Some(Err(_))) {
        probed = timeout(patience, probe.answer()).await.ok();
    }
    if let Some(greeting) = if let Some(answer) = probed { discovered(link, answer).await? } else { None } {
        let refused = opened.is_some() || matches!(timeout(patience, opening.answer()).await, Ok(Err(_)));
        let also_initialized = link.transport.kind() == TransportKind::Stdio && (!refused || link.inbox.is_closed());
        return Ok(Detected { greeting, also_initialized });
    }
    let result = match opened {
        Some(opened) => opened?,
        None => link.bounded("initialize", opening.answer()).await?,
    };
    initialized(link, result).await.map(only)
}

/// Reads the answer to the probe. `None` means that the server wants a session.
async fn discovered(link: &Link, mut answer: Answer) -> Result<Option<Greeting>, Failure> {
    let offered = |failure: &Failure| strings(&failure.rpc_error().unwrap_or(&Value::Null)["data"]["supported"]);
    // A server that lists the very revision it refused gets a second chance.
    if answer.as_ref().is_err_and(|failure| is_modern(failure) && offered(failure).contains(&STATELESS.to_owned())) {
        answer = link.request("server/discover", stateless(json!({}))).await;
    }
    let supported = match answer {
        Ok(result) if result["supportedVersions"].is_array() || is_sloppy_discovery(&result) => {
            let supported = strings(&result["supportedVersions"]);
            if supported.is_empty() || supported.iter().any(|version| version == STATELESS) {
                check_stateless_fields("server/discover", &result, &link.options.log);
                return Ok(Some(greeting(Era::Stateless, STATELESS, supported, &result, &link.options.log)));
            }
            supported
        }
        Err(failure) if failure.rpc_code() == Some(UNSUPPORTED_VERSION) && !offered(&failure).is_empty() => {
            offered(&failure)
        }
        Err(failure) if is_modern(&failure) => return Err(failure),
        Err(failure @ Failure { cause: Cause::Exited | Cause::Unreachable | Cause::Limit, .. }) => return Err(failure),
        _ => return Ok(None),
    };
    if supported.iter().any(|version| SESSION_REVISIONS.contains(&version.as_str())) {
        return Ok(None);
    }
    Err(no_common_revision(&supported.join(", "), &link.options.log))
}

fn is_sloppy_discovery(result: &Value) -> bool {
    result["capabilities"].is_object() && result["protocolVersion"].is_null()
}

/// Only a stateless server knows these errors.
fn is_modern(failure: &Failure) -> bool {
    failure.rpc_code().is_some_and(|code| (UNSUPPORTED_VERSION..=-32020).contains(&code))
}

fn no_common_revision(offered: &str, log: &Log) -> Failure {
    let message = format!("The server speaks only MCP {}, which Echolot does not know.", log.quote(offered));
    let fix = format!("Echolot speaks {STATELESS}, {}. Update it, or the server.", SESSION_REVISIONS.join(", "));
    Failure::new(Cause::Malformed, message, fix)
}

pub(crate) async fn initialize(link: &Link) -> Result<Greeting, Failure> {
    initialized(link, link.request("initialize", initialize_params()).await?).await
}

async fn initialized(link: &Link, result: Value) -> Result<Greeting, Failure> {
    let log = &link.options.log;
    let Some(version) = result["protocolVersion"].as_str() else {
        let message = format!("The answer to initialize has no protocolVersion: {}", log.quote(&result.to_string()));
        return Err(Failure::new(
            Cause::Malformed,
            message,
            "Answer with protocolVersion, capabilities and serverInfo.",
        ));
    };
    if !SESSION_REVISIONS.contains(&version) {
        log.warn("revision", || {
            let version = log.quote(version);
            format!("The server answered initialize with the unknown revision \"{version}\". Most clients disconnect.")
        });
    }
    if let Transport::Streamable(streamable) = &*link.transport {
        streamable.agree_on(version);
    }
    if let Err(failure) = link.notify("notifications/initialized").await {
        if failure.status.is_none() {
            return Err(failure);
        }
        log.warn("initialized", || format!("{} Most clients stop here; it should answer 202.", failure.message));
    }
    Ok(greeting(Era::Session, version, vec![version.to_owned()], &result, log))
}

fn greeting(era: Era, version: &str, supported: Vec<String>, result: &Value, log: &Log) -> Greeting {
    let info = result["_meta"].get("io.modelcontextprotocol/serverInfo").unwrap_or(&result["serverInfo"]);
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let identity = text(&info["name"]).map(|name| Identity {
        name,
        version: text(&info["version"]).unwrap_or_default(),
        title: text(&info["title"]),
    });
    let missing = [
        ("capabilities", !result["capabilities"].is_object()),
        ("supportedVersions", supported.is_empty()),
        ("serverInfo.name", era == Era::Session && identity.is_none()),
        ("serverInfo.version", era == Era::Session && !info["version"].is_string()),
    ];
    let missing: Vec<_> = missing.iter().filter(|(_, missing)| *missing).map(|(name, _)| *name).collect();
    if !missing.is_empty() {
        log.warn("greeting", || {
            format!("The server's first answer lacks {}. Clients on the official SDKs reject it.", missing.join(", "))
        });
    }
    let (capabilities, instructions) = (result["capabilities"].clone(), text(&result["instructions"]));
    Greeting { era, version: version.to_owned(), supported, identity, capabilities, instructions }
}

/// Warns when a stateless result lacks a field that its revision requires.
pub(crate) fn check_stateless_fields(method: &str, result: &Value, log: &Log) {
    let cacheable = method.ends_with("/list") || matches!(method, "server/discover" | "resources/read");
    let required = if cacheable { &["resultType", "ttlMs", "cacheScope"][..] } else { &["resultType"] };
    let missing: Vec<_> = required.iter().copied().filter(|field| result[*field].is_null()).collect();
    if !missing.is_empty() {
        let topic = if method == "tools/list" { "stateless-tool-fields" } else { "stateless-fields" };
        log.warn(topic, || {
            let who = if method == "tools/list" { "Claude Code drops every tool" } else { "Strict clients reject it" };
            format!("The result of {method} lacks {}, which MCP {STATELESS} requires. {who}.", missing.join(", "))
        });
    }
}

/// Adds what every stateless request must say about its client.
pub(crate) fn stateless(mut params: Value) -> Value {
    let meta = &mut params["_meta"];
    meta[VERSION_KEY] = STATELESS.into();
    meta["io.modelcontextprotocol/clientInfo"] = client_info();
    meta["io.modelcontextprotocol/clientCapabilities"] = client_capabilities();
    params
}

pub(crate) fn is_stateless(params: &Value) -> bool {
    params["_meta"][VERSION_KEY].is_string()
}

fn initialize_params() -> Value {
    json!({"protocolVersion": SESSION_REVISIONS[0], "capabilities": client_capabilities(), "clientInfo": client_info()})
}

fn client_info() -> Value {
    json!({"name": "echolot", "version": VERSION})
}

/// The same for a check and a call: some servers list a tool only to clients that can answer its questions.
fn client_capabilities() -> Value {
    json!({"elicitation": {"form": {}, "url": {}}, "sampling": {}})
}

fn strings(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(|item| item.as_str().map(str::to_owned)).collect()
}
