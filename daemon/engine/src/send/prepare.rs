//! Fills a draft's templates in, which gives the request exactly as it will go out.

use std::collections::BTreeSet;

use echolot_http::Outgoing;
use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use echolot_redact::names::is_credential_header;
use echolot_workspace::template::{Renderer, SecretUse, Syntax};
use url::Url;

use super::{Draft, auth, draft};
use crate::scope::Scope;

#[derive(Clone)]
pub(crate) struct Prepared {
    pub outgoing: Outgoing,
    /// The secrets in it, and the values in it that were computed from one.
    pub secrets: Vec<SecretUse>,
    /// Every variable that went into it, or would have if it had a value.
    pub variables: BTreeSet<String>,
}

impl Draft {
    pub fn prepare(&self, scope: &Scope) -> Result<Prepared> {
        self.ensure_supported(scope)?;
        let variables = scope.variables(Some(self));
        let remedy = |name: &str| scope.remedy(name, &variables);
        let mut renderer = Renderer::new(&variables, &remedy);
        let outgoing = self.render(&mut renderer).and_then(|outgoing| outgoing.validate().map(|()| outgoing));
        // An error may quote what was rendered, so the secrets in it must be known first.
        scope.redactor(&renderer.secrets)?;
        let outgoing = outgoing?;
        let host = outgoing.url.host_str().unwrap_or_default();
        let is_for_host = |pattern: &String| {
            let pattern = pattern.split(':').next().unwrap_or_default();
            pattern.strip_prefix('*').map_or(host == pattern, |ending| host.ends_with(ending))
        };
        if outgoing.url.scheme() == "https" && scope.workspace.manifest.value.certificate_hosts.iter().any(is_for_host)
        {
            return Err(draft::unsupported(&format!("The entry of [[certificates]] for {host}")));
        }
        Ok(Prepared { outgoing, secrets: renderer.secrets, variables: renderer.names })
    }

    /// Like [`Self::prepare`], but what has no value stays as `{{name}}`. `None` if not even the origin is known.
    pub fn sketch(&self, scope: &Scope) -> Option<Prepared> {
        let variables = scope.variables(Some(self));
        let mut renderer = Renderer::lenient(&variables);
        let outgoing = self.render(&mut renderer).ok()?;
        Some(Prepared { outgoing, secrets: renderer.secrets, variables: renderer.names })
    }

    pub fn origin(&self, scope: &Scope) -> Option<String> {
        origin_of(&Renderer::lenient(&scope.variables(Some(self))).render(&self.request.url, Syntax::Url).ok()?)
    }

    fn render(&self, renderer: &mut Renderer) -> Result<Outgoing> {
        let request = &self.request;
        let url = parse_url(&renderer.render(&request.url, Syntax::Url)?)?;
        let mut outgoing = Outgoing { method: request.method.clone(), url, headers: Vec::new(), body: None };
        let file = self.file.as_deref().unwrap_or("the command");
        for header in &request.headers {
            let name = renderer.render(&header.name, Syntax::Text)?.trim().to_owned();
            let value = if is_credential_header(&name) && !self.agents_headers.contains(header) {
                auth::render_credential(renderer, &header.value, file)?
            } else {
                renderer.render(&header.value, Syntax::Text)?
            };
            outgoing.headers.push(Pair::new(name, value));
        }
        if let Some(body) = &request.body {
            let text = renderer.render(&body.text, body.syntax)?;
            // An editor's last newline would become part of the last field.
            outgoing.body = Some(if body.syntax == Syntax::Form { text.trim_end().to_owned() } else { text });
            if outgoing.header("content-type").is_none() {
                outgoing.headers.push(Pair::new("Content-Type", body.syntax.content_type()));
            }
        }
        auth::apply_user_info(&mut outgoing, renderer, file);
        auth::apply(&self.auth.0, &self.auth.1, &mut outgoing, renderer)?;
        Ok(outgoing)
    }
}

impl Prepared {
    pub fn origin(&self) -> String {
        self.outgoing.url.origin().ascii_serialization()
    }
}

pub(crate) fn origin_of(url: &str) -> Option<String> {
    parse_url(url).ok().map(|url| url.origin().ascii_serialization())
}

fn parse_url(text: &str) -> Result<Url> {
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
