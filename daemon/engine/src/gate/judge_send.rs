//! Which actions a send is, judged by what will really go out.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::Weak;

use echolot_http::Outgoing;
use echolot_proto::policy::{Action, Verdict};
use echolot_proto::{Code, Error, Result};
use serde_json::Value;
use url::{Host, Url};

use super::effect::What;
use super::standing::Repeatable;
use super::{Approved, Concern, Effect, Permit};
use crate::scope::Scope;
use crate::send::{Bearer, Draft, Prepared};
use crate::{Call, Engine, lock};

const OVERRIDE_HEADERS: [&str; 3] = ["x-http-method-override", "x-http-method", "x-method-override"];

pub(super) fn effect(
    call: &Call,
    scope: &Scope,
    draft: &Draft,
    request: &Prepared,
    before: Option<&Approved>,
) -> Result<Effect> {
    let (outgoing, origin) = (&request.outgoing, request.origin());
    let mut concerns =
        request.mcp.as_ref().map_or_else(|| method_concerns(scope, draft, outgoing), super::judge_call::concerns);
    let mut add = |action, reason| concerns.insert(Concern { action, reason });

    if let Some(environment) = scope.environment.as_ref().filter(|environment| environment.protected) {
        add(Action::ProtectedSend, format!("The environment `{}` is protected.", environment.slug));
    }
    for (origin, url) in super::reach::destinations(outgoing) {
        let known = call.agent.known(scope, &origin)?;
        let (host, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
        let mut allowed = scope.workspace.manifest.value.agents.allowed_hosts.iter();
        let is_mock = scope.open.mocks.answers_at(&origin);
        if !known.has_origin() && !is_mock && !allowed.any(|entry| entry.matches(url.scheme(), host, port)) {
            add(Action::NewHost, format!("{origin} is not a host that the workspace knows."));
        }
        if let Some(owner) = known.protected_owner().filter(|_| !scope.is_protected()) {
            add(Action::ProtectedSend, format!("{origin} belongs to the protected environment `{owner}`."));
        }
        for secret in &request.secrets {
            if !known.may_receive(secret)? {
                let place = scope.slug().map(|slug| format!(" in `{slug}`")).unwrap_or_default();
                let sends = format!("sent the secret `{}` to {origin}{place}", secret.name);
                add(Action::NewHost, format!("When this agent connected, no request that a person saved {sends}."));
            }
        }
    }
    if let Some(issuer) = request.bearer.as_ref().and_then(Bearer::token_origin)
        && !call.agent.known(scope, &issuer)?.issues_tokens()
    {
        let reason = format!("When this agent connected, no request that a person saved got its token from {issuer}.");
        add(Action::NewHost, reason);
    }

    let saved = draft.path.as_ref().filter(|_| before.is_none());
    // What a script adds to the query is a value, like a header. Another path makes another request.
    let (written, now) = (&draft.as_written().url, &draft.request.url);
    let template = if written.split('?').next() == now.split('?').next() { written } else { now };
    let same = saved
        .map_or_else(|| outgoing.url.to_string(), |path| format!("{path} {template} {} {origin}", draft.base(scope)));
    // Having approved a request, a person expects its answer, also when that is a GET further on at the same origin.
    let is_safe = concerns.iter().all(|concern| concern.action != Action::UnsafeSend);
    let inherited = before.filter(|before| is_safe && before.origin.as_ref() == Some(&origin));
    let subject = draft.mcp.as_ref().map(|mcp| mcp.subject.name().to_owned());
    let label = if before.is_some() { Some("a redirect".to_owned()) } else { draft.path.clone().or(subject) };
    let rules = &scope.workspace.manifest.value.agents;
    let needs_approval = concerns.iter().any(|concern| call.agent.verdict(concern.action, rules) == Verdict::Ask);
    Ok(Effect {
        subject: format!("{} {same} in {:?}", outgoing.method, scope.slug()),
        repeatable: saved
            .filter(|_| needs_approval)
            .and_then(|path| Repeatable::of(scope, draft, path, &outgoing.url, &concerns)),
        concerns,
        inherited: inherited.map(|before| before.concerns.clone()).unwrap_or_default(),
        environment: scope.slug().map(str::to_owned),
        origin: Some(origin),
        what: What::Send { label, request: Box::new(request.clone()) },
    })
}

/// Whether sending it again would change nothing. Only its server could say that of an MCP call.
pub(crate) fn only_reads(scope: &Scope, draft: &Draft) -> bool {
    let request = draft.sketch(scope).filter(|_| draft.mcp.is_none());
    request.is_some_and(|it| is_read(scope, draft, &it.outgoing))
}

/// Of an HTTP request.
pub(crate) fn is_read(scope: &Scope, draft: &Draft, request: &Outgoing) -> bool {
    method_concerns(scope, draft, request).iter().all(|it| it.action == Action::SafeSend)
}

/// Many frameworks let a header or a `_method` field say which method is meant, so those count too.
fn method_concerns(scope: &Scope, draft: &Draft, request: &Outgoing) -> BTreeSet<Concern> {
    let headers =
        request.headers.iter().filter(|it| OVERRIDE_HEADERS.contains(&&*it.name.to_lowercase().replace('_', "-")));
    let form = url::form_urlencoded::parse(request.body.as_deref().unwrap_or_default().as_bytes());
    let fields = request.url.query_pairs().chain(form).filter(|(name, _)| name == "_method");
    let json = request
        .body
        .as_deref()
        .filter(|body| body.contains("method"))
        .and_then(|body| serde_json::from_str::<Value>(body).ok());
    let in_json = json.and_then(|json| json["_method"].as_str().map(str::to_owned));
    let overrides = headers
        .map(|header| header.value.clone())
        .chain(fields.map(|(_, value)| value.into_owned()))
        .chain(in_json)
        .chain(method_parts(request.body.as_deref().unwrap_or_default()));
    let concerns_of = |method: String| {
        // An override can be any text, also part of a secret, so it is quoted only when it is a well-known method.
        let is_known = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"].contains(&method.as_str());
        let name = if is_known || method == request.method { &method } else { "The method that it asks for" };
        let concern = |action, does: &str| Concern { action, reason: format!("{name} {does}.") };
        match method.as_str() {
            "GET" | "HEAD" | "OPTIONS" => vec![concern(Action::SafeSend, "reads from the server")],
            "DELETE" => {
                vec![concern(Action::UnsafeSend, "can change data"), concern(Action::Destructive, "removes data")]
            }
            _ => vec![concern(Action::UnsafeSend, "can change data")],
        }
    };
    let own =
        super::judge_graphql::concerns(scope, draft, request).unwrap_or_else(|| concerns_of(request.method.clone()));
    overrides.map(|it| it.trim().to_uppercase()).flat_map(concerns_of).chain(own).collect()
}

/// The values of a multipart body's parts that are named `_method`.
fn method_parts(body: &str) -> impl Iterator<Item = String> {
    let starts = ["name=\"_method\"", "name=_method"].into_iter().flat_map(|name| body.split(name).skip(1));
    starts.filter_map(|part| part.lines().skip(1).skip_while(|line| !line.is_empty()).nth(1)).map(str::to_owned)
}

pub(super) async fn pass(call: &Call, url: &Url, effect: Effect) -> Result<Permit> {
    // Looking a name up is an effect too, so only what needs no look-up is refused before anyone is asked.
    if !matches!(url.host(), Some(Host::Domain(name)) if name != "localhost") {
        refuse_own_listener(&call.agent.engine, url).await?;
    }
    let permit = call.pass(effect).await?;
    refuse_own_listener(&call.agent.engine, url).await.map(|()| permit)
}

async fn refuse_own_listener(engine: &Engine, url: &Url) -> Result<()> {
    let port = url.port_or_known_default().unwrap_or_default();
    let own = lock(&engine.listeners).iter().filter_map(Weak::upgrade).find(|address| address.port() == port);
    let Some(own) = own else { return Ok(()) };
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_own = |ip: IpAddr| own.ip().is_unspecified() || ip == own.ip() || ip.is_loopback() || ip.is_unspecified();
    // A name that does not resolve here may still do so at a proxy.
    let addresses = tokio::net::lookup_host((host, port)).await;
    if addresses.map_or(true, |mut all| all.any(|address| is_own(address.ip().to_canonical()))) {
        return Err(Error::new(Code::Refused, "Refused: that address is Echolot's own listener.")
            .hint("No policy or approval allows this."));
    }
    Ok(())
}
