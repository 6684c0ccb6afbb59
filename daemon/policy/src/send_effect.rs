//! Works out the effect of a send, by what will really go out.

use echolot_proto::Result;
use echolot_proto::policy::Action;
use echolot_request::{Bearer, Draft, PreparedRequest, Protocol, Scope, intents};
use url::Url;

use crate::call::ToolCall;
use crate::concern::{Concern, http_concerns, mcp_concerns};
use crate::connection::AgentConnection;
use crate::effect::{Effect, EffectDetail};
use crate::fingerprint::Repeatable;
use crate::hosts::known::destinations;
use crate::permit::ApprovedConcerns;
use crate::reach::{known_origin, protected_owner, sent_secrets};

/// `before` is what was approved for the hop that redirected here.
pub fn send_effect(
    call: &ToolCall,
    scope: &Scope,
    draft: &Draft,
    request: &PreparedRequest,
    before: Option<&ApprovedConcerns>,
) -> Result<Effect> {
    let (outgoing, origin) = (&request.outgoing, request.origin());
    let mut concerns = match &request.protocol {
        Protocol::Http(_) => http_concerns(&outgoing.method, intents(scope, draft, outgoing)),
        Protocol::Mcp(mcp) => mcp_concerns(mcp),
    };
    concerns.extend(destination_concerns(&call.agent, scope, request)?);

    let saved = draft.path.as_ref().filter(|_| before.is_none());
    // What a script adds to the query is a value, like a header. Another path makes another request.
    let (written, now) = (&draft.as_written().url, &draft.request.url);
    let template = if written.split('?').next() == now.split('?').next() { written } else { now };
    let same = saved
        .map_or_else(|| outgoing.url.to_string(), |path| format!("{path} {template} {} {origin}", draft.base(scope)));
    // Having approved a request, a person expects its answer, also when that is a GET further on at the same origin.
    let is_safe = concerns.iter().all(|concern| concern.action != Action::UnsafeSend);
    let inherited = before.filter(|before| is_safe && before.origin.as_ref() == Some(&origin));
    let subject = draft.mcp().map(|mcp| mcp.subject.name().to_owned());
    let label = if before.is_some() { Some("a redirect".to_owned()) } else { draft.path.clone().or(subject) };
    let rules = &scope.workspace.manifest.value.agents;
    let needs_approval = call.agent.rules(rules).asks_about(&concerns);
    Ok(Effect {
        subject: format!("{} {same} in {:?}", outgoing.method, scope.slug()),
        repeatable: saved
            .filter(|_| needs_approval)
            .and_then(|path| Repeatable::of(scope, draft, path, &outgoing.url, &concerns)),
        concerns,
        inherited: inherited.map(|before| before.concerns.clone()).unwrap_or_default(),
        environment: scope.slug().map(str::to_owned),
        origin: Some(origin),
        what: EffectDetail::Send { label, request: Box::new(request.clone()) },
    })
}

/// The concerns of where the request and its secrets go.
fn destination_concerns(agent: &AgentConnection, scope: &Scope, request: &PreparedRequest) -> Result<Vec<Concern>> {
    let mut concerns = Vec::new();
    if let Some(slug) = scope.slug()
        && scope.is_protected()
    {
        concerns.push(Concern::new(Action::ProtectedSend, format!("The environment `{slug}` is protected.")));
    }
    for (origin, url) in destinations(&request.outgoing) {
        let known = known_origin(agent, scope, &origin)?;
        let secrets = sent_secrets(&agent.authority.trust, scope, &origin, &request.secrets)?;
        let is_exempt = scope.facts.mocks.answers_at(&origin) || is_in_allowed_hosts(scope, &url);
        concerns.extend(known.concerns(is_exempt, &secrets));
        if !scope.is_protected()
            && let Some(owner) = protected_owner(scope, &known)
        {
            let reason = format!("{origin} belongs to the protected environment `{owner}`.");
            concerns.push(Concern::new(Action::ProtectedSend, reason));
        }
    }
    if let Some(issuer) = request.bearer.as_ref().and_then(Bearer::token_origin) {
        concerns.extend(known_origin(agent, scope, &issuer)?.token_concern());
    }
    Ok(concerns)
}

fn is_in_allowed_hosts(scope: &Scope, url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let port = url.port_or_known_default().unwrap_or_default();
    scope.workspace.manifest.value.agents.allowed_hosts.iter().any(|entry| entry.matches(url.scheme(), host, port))
}
