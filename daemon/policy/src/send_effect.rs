//! Works out the effect of a send, by what will really go out.

use std::collections::BTreeSet;

use echolot_proto::Result;
use echolot_proto::policy::Action;
use echolot_request::{Bearer, Draft, PreparedRequest, ProtocolDetails, Scope, intents, origin};
use url::Url;

use crate::agent_hosts::{known_origin, protected_owner, sent_secrets};
use crate::call::ToolCall;
use crate::concern::{Concern, http_concerns, mcp_concerns};
use crate::connection::AgentConnection;
use crate::effect::{Effect, EffectDetail};
use crate::fingerprint::Repeatable;
use crate::hosts::known::target_urls;
use crate::permit::ApprovedConcerns;

/// The effect of sending `request`. `redirected_from` is what was approved for the hop that redirected here, if one
/// did.
pub fn send_effect(
    call: &ToolCall,
    scope: &Scope,
    draft: &Draft,
    request: &PreparedRequest,
    redirected_from: Option<&ApprovedConcerns>,
) -> Result<Effect> {
    let outgoing = &request.outgoing;
    let origin = request.origin();
    let mut concerns = match &request.protocol {
        ProtocolDetails::Http(_) => http_concerns(&outgoing.method, intents(scope, draft, outgoing)),
        ProtocolDetails::Mcp(mcp) => mcp_concerns(mcp),
    };
    concerns.extend(destination_concerns(&call.agent, scope, request)?);

    // What a redirect asks for is no longer the saved request.
    let is_redirect = redirected_from.is_some();
    let saved_path = if is_redirect { None } else { draft.path.as_ref() };
    let target = match saved_path {
        Some(path) => format!("{path} {} {} {origin}", url_template(draft), draft.base(scope)),
        None => outgoing.url.to_string(),
    };
    let label = if is_redirect { Some("a redirect".to_owned()) } else { label_of(draft) };

    // Having approved a request, a person expects its answer, also when that is a GET further on at the same origin.
    let is_safe = concerns.iter().all(|concern| concern.action != Action::UnsafeSend);
    let inherited = match redirected_from {
        Some(before) if is_safe && before.origin.as_ref() == Some(&origin) => before.concerns.clone(),
        _ => BTreeSet::new(),
    };

    let needs_approval = call.agent.rules(&scope.workspace.manifest.value.agents).asks_about(&concerns);
    let repeatable = match saved_path {
        Some(path) if needs_approval => Repeatable::of(scope, draft, path, &outgoing.url, &concerns),
        _ => None,
    };
    Ok(Effect {
        subject: format!("{} {target} in {:?}", outgoing.method, scope.slug()),
        concerns,
        inherited,
        environment: scope.slug().map(str::to_owned),
        origin: Some(origin),
        repeatable,
        detail: EffectDetail::Send { label, request: Box::new(request.clone()) },
    })
}

/// The URL template by which a saved request counts as the same again.
///
/// What a script adds to the query is a value, like a header. Another path makes another request.
fn url_template(draft: &Draft) -> &str {
    let written = &draft.as_written().url;
    let after_scripts = &draft.request.url;
    if written.split('?').next() == after_scripts.split('?').next() { written } else { after_scripts }
}

/// What a person knows the request by: its path, or else the name of what an MCP call is for.
fn label_of(draft: &Draft) -> Option<String> {
    draft.path.clone().or_else(|| draft.mcp().map(|mcp| mcp.subject.name().to_owned()))
}

/// The concerns of where the request and its secrets go.
fn destination_concerns(agent: &AgentConnection, scope: &Scope, request: &PreparedRequest) -> Result<Vec<Concern>> {
    let mut concerns = Vec::new();
    if let Some(slug) = scope.slug()
        && scope.is_protected()
    {
        concerns.push(Concern::new(Action::ProtectedSend, format!("The environment `{slug}` is protected.")));
    }
    for url in target_urls(&request.outgoing) {
        let origin = origin(&url);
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
