//! Works out the effect of a send, by what will really go out.

use std::collections::BTreeSet;

use echolot_proto::Result;
use echolot_proto::policy::Action;
use echolot_proto::trust::LOST_RECORD;
use echolot_request::{Draft, PreparedRequest, ProtocolDetails, Scope, intents, misplaced_placeholders};

use crate::acceptance::acceptable::{Acceptable, ValueDestination};
use crate::acceptance::first_sight::ensure_record;
use crate::acceptance::needs::needs_of_send;
use crate::acceptance::protection::protected_concerns;
use crate::acceptance::record::Record;
use crate::call::ToolCall;
use crate::concern::{Concern, http_concerns, mcp_concerns};
use crate::effect::{Effect, EffectDetail, Unaccepted};
use crate::fingerprint::Repeatable;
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
    if call.agent.options.is_shell && scope.facts.mocks.answers_at(&origin) {
        concerns = BTreeSet::from([Concern::new(Action::SafeSend, "It goes to one of the workspace's mocks.")]);
    }
    let record = ensure_record(&call.agent.authority.trust, scope)?;
    let needs = needs_of_send(scope, draft, request).into_iter();
    let unmet: Vec<_> = needs.filter(|need| !need.is_met(&record)).map(|need| need.acceptable).collect();
    concerns.extend(new_host_concerns(&record, &unmet));
    for placeholder in misplaced_placeholders(request) {
        let reason = format!("The masked value {placeholder} would go to {origin}, and not to where it stood.");
        concerns.insert(Concern::new(Action::NewHost, reason));
    }
    concerns.extend(protected_concerns(&record, scope, &request.outgoing));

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
        unaccepted: Unaccepted::of(scope, unmet),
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

/// A concern for each fact that a send needs and nobody has accepted.
fn new_host_concerns(record: &Record, unmet: &[Acceptable]) -> Vec<Concern> {
    let mut concerns = Vec::new();
    for acceptable in unmet {
        let within = match acceptable {
            Acceptable::Value(ValueDestination { environment, .. }) if !environment.is_empty() => {
                format!(" in `{environment}`")
            }
            _ => String::new(),
        };
        let reason = format!("Nobody has accepted that {}{within}.", acceptable.clause());
        concerns.push(Concern::new(Action::NewHost, reason));
    }
    if record.is_lost() && !unmet.is_empty() {
        concerns.push(Concern::new(Action::NewHost, LOST_RECORD));
    }
    concerns
}
