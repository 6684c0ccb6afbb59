//! Fills a draft's templates in, which gives the request exactly as it will go out.

use std::collections::BTreeSet;

use echolot_http::Outgoing;
use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use echolot_redact::names::is_credential_header;
use echolot_workspace::template::{Renderer, SecretUse, Syntax};
use url::Url;

use super::mcp::McpRequest;
use super::{Draft, auth, draft};
use crate::scope::Scope;

#[derive(Clone)]
pub(crate) struct Prepared {
    pub outgoing: Outgoing,
    /// The secrets in it, and the values in it that were computed from one.
    pub secrets: Vec<SecretUse>,
    /// Every variable that went into it, or would have if it had a value.
    pub variables: BTreeSet<String>,
    /// Set for an MCP call, which `outgoing` then only describes.
    pub mcp: Option<McpRequest>,
}

impl Draft {
    pub fn prepare(&self, scope: &Scope) -> Result<Prepared> {
        self.ensure_supported(scope)?;
        self.mcp.iter().try_for_each(|mcp| mcp.ensure_reviewed(scope))?;
        let variables = scope.variables(Some(self));
        let remedy = |name: &str| scope.remedy(name, &variables);
        let mut renderer = Renderer::new(&variables, &remedy);
        let rendered = match &self.mcp {
            Some(mcp) => mcp.render(self, scope, &mut renderer).and_then(|(outgoing, mcp)| Ok((outgoing, Some(mcp?)))),
            None => self.render(&mut renderer).and_then(|outgoing| outgoing.validate().map(|()| (outgoing, None))),
        };
        // An error may quote what was rendered, so the secrets in it must be known first.
        scope.redactor(&renderer.secrets)?;
        let (outgoing, mcp) = rendered?;
        let host = outgoing.url.host_str().unwrap_or_default();
        let is_for_host = |pattern: &String| {
            let pattern = pattern.split(':').next().unwrap_or_default();
            pattern.strip_prefix('*').map_or(host == pattern, |ending| host.ends_with(ending))
        };
        if outgoing.url.scheme() == "https" && scope.workspace.manifest.value.certificate_hosts.iter().any(is_for_host)
        {
            return Err(draft::unsupported(&format!("The entry of [[certificates]] for {host}")));
        }
        Ok(Prepared { outgoing, secrets: renderer.secrets, variables: renderer.names, mcp })
    }

    /// Like [`Self::prepare`], but what has no value stays as `{{name}}`. `None` if not even the origin is known.
    pub fn sketch(&self, scope: &Scope) -> Option<Prepared> {
        let variables = scope.variables(Some(self));
        let mut renderer = Renderer::lenient(&variables);
        let outgoing = match &self.mcp {
            Some(mcp) => mcp.render(self, scope, &mut renderer).ok()?.0,
            None => self.render(&mut renderer).ok()?,
        };
        Some(Prepared { outgoing, secrets: renderer.secrets, variables: renderer.names, mcp: None })
    }

    pub fn origin(&self, scope: &Scope) -> Option<String> {
        origin_of(&Renderer::lenient(&scope.variables(Some(self))).render(&self.request.url, Syntax::Url).ok()?)
    }

    fn render(&self, renderer: &mut Renderer) -> Result<Outgoing> {
        let request = &self.request;
        let url = parse_url(&renderer.render(&request.url, Syntax::Url)?)?;
        let mut outgoing =
            Outgoing { method: request.method.clone(), url, headers: self.render_headers(renderer)?, body: None };
        if let Some(body) = &request.body {
            let text = renderer.render(&body.text, body.syntax)?;
            // An editor's last newline would become part of the last field.
            outgoing.body = Some(if body.syntax == Syntax::Form { text.trim_end().to_owned() } else { text });
            if outgoing.header("content-type").is_none() {
                outgoing.headers.push(Pair::new("Content-Type", body.syntax.content_type()));
            }
        }
        auth::apply_user_info(&mut outgoing, renderer, self.source());
        auth::apply(&self.auth.0, &self.auth.1, &mut outgoing, renderer)?;
        Ok(outgoing)
    }

    pub(super) fn render_headers(&self, renderer: &mut Renderer) -> Result<Vec<Pair>> {
        let mut headers = Vec::new();
        for header in &self.request.headers {
            let name = renderer.render(&header.name, Syntax::Text)?.trim().to_owned();
            let value = if is_credential_header(&name) && !self.agents_headers.contains(header) {
                auth::render_credential(renderer, &header.value, self.source())?
            } else {
                renderer.render(&header.value, Syntax::Text)?
            };
            headers.push(Pair::new(name, value));
        }
        Ok(headers)
    }

    fn source(&self) -> &str {
        self.file.as_deref().unwrap_or("the command")
    }
}

impl Prepared {
    pub fn origin(&self) -> String {
        origin(&self.outgoing.url)
    }
}

/// A local MCP server is an origin of its own.
pub(crate) fn origin(url: &Url) -> String {
    if url.has_host() && !url.origin().is_tuple() { url.to_string() } else { url.origin().ascii_serialization() }
}

pub(crate) fn origin_of(url: &str) -> Option<String> {
    parse_url(url).ok().map(|url| url.origin().ascii_serialization())
}

pub(super) fn parse_url(text: &str) -> Result<Url> {
    let invalid = |cause: &dyn std::fmt::Display| {
        Error::new(Code::Unresolved, format!("`{text}` is not a URL that can be sent to: {cause}."))
            .hint("Write it with its scheme, such as https://api.example.com/orders.")
    };
    let mut url = Url::parse(text.trim()).map_err(|cause| invalid(&cause))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(invalid(&"it does not start with http:// or https://"));
    }
    if url.host_str().is_none_or(|host| host.contains('{')) {
        return Err(invalid(&"its host is not known"));
    }
    url.set_fragment(None);
    Ok(url)
}
