//! Finds the placeholders in a request, and gives the request as it goes out with their values.

use std::borrow::Cow;
use std::collections::BTreeSet;

use echolot_http::OutgoingRequest;
use echolot_mcp_client::PreparedCall;
use echolot_proto::{Error, Result};
use echolot_redact::{Container, HandedBack};
use serde_json::Value;

use crate::address::parse_url;
use crate::prepared::PreparedRequest;
use crate::scope::Scope;

/// Looks up each placeholder in a request. It fails for one that is not the actor's, or that has been encoded.
pub fn resolve_placeholders(request: &mut PreparedRequest, scope: &Scope) -> Result<()> {
    let placeholders = scope.placeholders.clone().unwrap_or_default();
    let mut handed_back = HandedBack::default();
    for (text, _) in parts_of(request) {
        handed_back.add_from(&text, &placeholders)?;
    }
    for (placeholder, value) in handed_back.entries() {
        let issuer = value.issuer().unwrap_or_default();
        request
            .notes
            .push(format!("{placeholder} stands for a masked value from {issuer}, which goes out in its place."));
    }
    request.handed_back = handed_back;
    Ok(())
}

/// The placeholders in a request that do not go back to where their values were.
pub fn misplaced_placeholders(request: &PreparedRequest) -> BTreeSet<String> {
    if request.handed_back.is_empty() {
        return BTreeSet::new();
    }
    let origin = request.origin();
    let parts = parts_of(request);
    parts.iter().flat_map(|(text, container)| request.handed_back.misplaced(text, *container, &origin)).collect()
}

/// An HTTP request with the values in the place of its placeholders.
pub fn restored_http(request: &PreparedRequest) -> Result<Cow<'_, OutgoingRequest>> {
    let PreparedRequest { outgoing, handed_back, .. } = request;
    if handed_back.is_empty() {
        return Ok(Cow::Borrowed(outgoing));
    }
    let origin = request.origin();
    let mut restored = outgoing.clone();
    restored.url = parse_url(&handed_back.restore(outgoing.url.as_str(), Container::Url, &origin))?;
    for header in &mut restored.headers {
        header.value = handed_back.restore(&header.value, Container::Header(&header.name), &origin);
    }
    if let Some(body) = &outgoing.body {
        let restore = |text: &str| handed_back.restore(text, body_container(outgoing), &origin);
        for file in &mut restored.files {
            file.at = restore(&body[..file.at]).len();
        }
        restored.body = Some(restore(body));
    }
    Ok(Cow::Owned(restored))
}

/// The call of an MCP request with the values in the place of its placeholders.
pub fn restored_call<'a>(request: &PreparedRequest, call: &'a PreparedCall) -> Result<Cow<'a, PreparedCall>> {
    if request.handed_back.is_empty() {
        return Ok(Cow::Borrowed(call));
    }
    let origin = request.origin();
    let mut restored = call.clone();
    *restored.subject.name_mut() = request.handed_back.restore(call.subject.name(), Container::Url, &origin);
    let arguments = Value::from(call.arguments.clone()).to_string();
    let arguments = request.handed_back.restore(&arguments, Container::Document, &origin);
    restored.arguments = serde_json::from_str(&arguments).map_err(Error::internal)?;
    Ok(Cow::Owned(restored))
}

/// Each text of a request that may hold a placeholder, and what kind of text it is.
fn parts_of(request: &PreparedRequest) -> Vec<(Cow<'_, str>, Container<'_>)> {
    if let Some(mcp) = request.mcp() {
        let mut arguments = mcp.call.arguments.clone();
        arguments.extend(mcp.call.texts.iter().map(|(name, text)| (name.clone(), text.as_str().into())));
        let arguments = Value::from(arguments).to_string();
        return vec![(mcp.call.subject.name().into(), Container::Url), (arguments.into(), Container::Document)];
    }
    let outgoing = &request.outgoing;
    let mut parts = vec![(outgoing.url.as_str().into(), Container::Url)];
    parts.extend(outgoing.headers.iter().map(|header| (header.value.as_str().into(), Container::Header(&header.name))));
    parts.extend(outgoing.body.as_deref().map(|body| (body.into(), body_container(outgoing))));
    parts
}

fn body_container(outgoing: &OutgoingRequest) -> Container<'static> {
    let is_form =
        outgoing.header("content-type").is_some_and(|media_type| media_type.contains("x-www-form-urlencoded"));
    if is_form { Container::Url } else { Container::Document }
}
