//! Fills a draft's templates in, which gives the request exactly as it will go out.

use std::collections::BTreeSet;

use echolot_http::Outgoing;
use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use echolot_redact::names::is_credential_header;
use echolot_workspace::template::{Renderer, SecretUse, Syntax};

use super::address::{ensure_secrets_stay_whole, origin, parse_url};
use super::mcp::McpRequest;
use super::{Bearer, Draft, Shown, auth, digest, examples, graphql, network, upload};
use crate::scope::Scope;

#[derive(Clone)]
pub(crate) struct Prepared {
    pub outgoing: Outgoing,
    /// The secrets in it, and the values in it that were computed from one.
    pub secrets: Vec<SecretUse>,
    /// Every variable that went into it, or would have if it had a value.
    pub variables: BTreeSet<String>,
    /// For each secret that is more than a declared variable, what it is made of. The person who approves sees that.
    pub masked: BTreeSet<String>,
    /// Set for an MCP call, which `outgoing` then only describes.
    pub mcp: Option<McpRequest>,
    /// The OAuth token that it is yet to get.
    pub bearer: Option<Bearer>,
    /// What answers a digest challenge.
    pub digest: Option<digest::Login>,
    /// The header among `outgoing`'s that has the kept cookies.
    pub jar_header: Option<Pair>,
    /// Paragraphs about its scripts, for the person who approves.
    pub notes: Vec<String>,
    /// What its sender should know about how it went out.
    pub warnings: Vec<String>,
}

impl Draft {
    pub fn prepare(&self, scope: &Scope) -> Result<Prepared> {
        if let Some(Shown::Exactly(request)) = &self.shown {
            return Ok(Prepared::clone(request));
        }
        if let Some((draft, scope)) = self.for_mock(scope) {
            return draft.prepare(&scope);
        }
        self.ensure_supported()?;
        if let Some(draft) = examples::without_optional_body(self, scope) {
            let mut request = draft.prepare(scope)?;
            request.warnings.push(examples::BODY_LEFT_OUT.to_owned());
            return Ok(request);
        }
        self.mcp.iter().try_for_each(|mcp| mcp.ensure_reviewed(scope))?;
        scope.open_keyring();
        let variables = scope.variables(Some(self));
        let remedy = |name: &str| scope.remedy(name, &variables);
        let mut renderer = Renderer::new(&variables, &remedy);
        renderer.secrets.clone_from(&self.scripts.secrets);
        let rendered = match &self.mcp {
            Some(mcp) => mcp.render(self, scope, &mut renderer).and_then(|(outgoing, mcp)| Ok((outgoing, Some(mcp?)))),
            None => self.render(&mut renderer).and_then(|outgoing| outgoing.validate().map(|()| (outgoing, None))),
        };
        // An error may quote what was rendered, so the secrets in it must be known first.
        scope.redactor(&renderer.secrets)?;
        let outgoing = rendered.as_ref().map(|(outgoing, _)| outgoing);
        let warnings = examples::ensure_values(self, scope, &variables, &renderer, outgoing)?;
        let (mut outgoing, mcp) = rendered?;
        let bearer = self.bearer(scope, &mut outgoing, &mut renderer)?;
        let digest = auth::digest_login(&self.auth.0, &self.auth.1, &outgoing, &mut renderer)?;
        // Nobody is asked about a request whose proxy or certificate is missing.
        network(scope, &outgoing.url)?;
        let Renderer { mut secrets, names: variables, mut masked, .. } = renderer;
        secrets.extend(scope.captures.sources_of(&variables, scope.slug()));
        let computed = self.scripts.secrets.iter().filter(|secret| secret.derived && !secret.value.is_empty());
        masked.extend(computed.map(|secret| format!("what a script made of `{}`", secret.name)));
        let notes = self.scripts.author.iter().map(|file| format!("The script {file} sends it.")).collect();
        Ok(Prepared { outgoing, secrets, variables, masked, mcp, bearer, digest, jar_header: None, notes, warnings })
    }

    /// Like [`Self::prepare`], but what has no value stays as `{{name}}`. `None` if not even the origin is known.
    pub fn sketch(&self, scope: &Scope) -> Option<Prepared> {
        if let Some((draft, scope)) = self.for_mock(scope) {
            return draft.sketch(&scope);
        }
        let variables = scope.variables(Some(self));
        let mut renderer = Renderer::lenient(&variables);
        let mut outgoing = match &self.mcp {
            Some(mcp) => mcp.render(self, scope, &mut renderer).ok()?.0,
            None => self.render(&mut renderer).ok()?,
        };
        Some(Prepared {
            bearer: self.bearer(scope, &mut outgoing, &mut renderer).ok().flatten(),
            digest: auth::digest_login(&self.auth.0, &self.auth.1, &outgoing, &mut renderer).ok().flatten(),
            secrets: renderer.secrets,
            variables: renderer.names,
            masked: renderer.masked,
            ..Prepared::bare(outgoing)
        })
    }

    pub fn origin(&self, scope: &Scope) -> Option<String> {
        self.address(scope).map(|url| origin(&url))
    }

    pub fn address(&self, scope: &Scope) -> Option<url::Url> {
        parse_url(&Renderer::lenient(&scope.variables(Some(self))).render(&self.request.url, Syntax::Url).ok()?).ok()
    }

    /// What the URL's template gives before its own path starts. A variable there can bring any path with it.
    pub fn base(&self, scope: &Scope) -> String {
        Renderer::lenient(&scope.variables(Some(self))).render(self.base_template(), Syntax::Url).unwrap_or_default()
    }

    pub fn base_template(&self) -> &str {
        let url = &self.request.url;
        let host = url.find("://").map_or(0, |scheme| scheme + 3);
        &url[..url[host..].find(['/', '?']).map_or(url.len(), |path| host + path)]
    }

    fn render(&self, renderer: &mut Renderer) -> Result<Outgoing> {
        let request = &self.request;
        let typed = renderer.render(&request.url, Syntax::Url)?;
        let url = parse_url(&typed)?;
        ensure_secrets_stay_whole(&typed, &url, &renderer.secrets)?;
        if self.file.is_some() {
            auth::note_keys_in_query(&url, &self.as_written().url, renderer, self.source());
        }
        let mut outgoing = Outgoing::new(&request.method, url, self.render_headers(renderer)?);
        if let Some(upload) = &request.upload {
            upload::render(upload, self, &mut outgoing, renderer)?;
        }
        if let Some(query) = &request.graphql {
            graphql::put(graphql::operation(request, query, renderer)?, &mut outgoing);
        } else if let Some(body) = &request.body {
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
            let first_use = renderer.secrets.len();
            let value = if is_credential_header(&name) && !self.agents_headers.contains(header) {
                self.render_credential(&header.value, renderer)?
            } else {
                renderer.render(&header.value, Syntax::Text)?
            };
            let is_from_script =
                || self.scripts.secrets.iter().any(|it| !it.value.is_empty() && value.contains(&it.value));
            if name.eq_ignore_ascii_case("host") && (renderer.secrets.len() > first_use || is_from_script()) {
                return Err(Error::new(Code::Unresolved, "The Host header cannot hold a secret.")
                    .hint("Put the host in the URL."));
            }
            if !renderer.leaves_out(&header.value, &value) {
                headers.push(Pair::new(name, value));
            }
        }
        Ok(headers)
    }

    pub(super) fn render_credential(&self, template: &str, renderer: &mut Renderer) -> Result<String> {
        if self.scripts.credentials.iter().any(|it| it == template) {
            return renderer.render(template, Syntax::Text);
        }
        auth::render_credential(renderer, template, self.source())
    }

    fn source(&self) -> &str {
        self.file.as_deref().unwrap_or("the command")
    }
}

impl Prepared {
    /// With no secrets, variables or auth to it.
    pub fn bare(outgoing: Outgoing) -> Self {
        Self {
            outgoing,
            secrets: Vec::new(),
            variables: BTreeSet::new(),
            masked: BTreeSet::new(),
            mcp: None,
            bearer: None,
            digest: None,
            jar_header: None,
            notes: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn origin(&self) -> String {
        origin(&self.outgoing.url)
    }

    /// The values that serve as credentials, without what was computed from them.
    pub fn credentials(&self) -> Vec<SecretUse> {
        let is_source =
            |secret: &&SecretUse| !secret.derived || self.secrets.iter().all(|it| it.derived || it.name != secret.name);
        let mut sources: Vec<_> = self.secrets.iter().filter(is_source).cloned().collect();
        // What is computed from a value comes after it.
        sources.dedup_by(|later, first| later.derived && later.name == first.name);
        sources.into_iter().map(|secret| SecretUse { derived: false, ..secret }).collect()
    }
}
