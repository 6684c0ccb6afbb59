//! Fills a draft's templates in, which gives the request exactly as it will go out.

use echolot_proto::Result;
use echolot_workspace::template::{Binding, FetchSecret, Renderer};

use crate::draft::{Draft, ShownRequest};
use crate::examples::{BODY_LEFT_OUT, ensure_values, without_optional_body};
use crate::hand_back::resolve_placeholders;
use crate::masking::mask_paths;
use crate::mcp::ensure_reviewed;
use crate::network::network_for;
use crate::prepared::PreparedRequest;
use crate::render::RenderedRequest;
use crate::scope::Scope;
use crate::scope::remedies::remedy_for_variable;
use crate::stand_in::{for_mock, wait_for_mock};

impl Draft {
    /// The request as it will go out. It fails if a value is missing, or is one that nobody meant.
    pub fn prepare(&self, scope: &Scope) -> Result<PreparedRequest> {
        if let Some(ShownRequest::Exactly(request)) = &self.shown {
            return Ok(PreparedRequest::clone(request));
        }
        scope.open_keyring();
        if let Some((draft, scope)) = for_mock(self, scope) {
            return draft.prepare(&scope);
        }
        self.ensure_supported()?;
        for path in mask_paths(self) {
            path.parse()?;
        }
        if let Some(draft) = without_optional_body(self, scope) {
            let mut request = draft.prepare(scope)?;
            request.warnings.push(BODY_LEFT_OUT.to_owned());
            return Ok(request);
        }
        if let Some(mcp) = self.mcp() {
            ensure_reviewed(mcp, scope)?;
        }
        let variables = scope.variables(Some(self));
        let remedy = |name: &str| remedy_for_variable(scope, name, &variables);
        let mut renderer = Renderer::new(&variables, &remedy);
        renderer.secrets.clone_from(&self.scripts.secrets);
        let rendered = RenderedRequest::of(self, scope, &mut renderer).and_then(RenderedRequest::ensure_sendable);
        // An error may quote what was rendered, so the secrets in it must be known first.
        scope.redactor(&renderer.secrets)?;
        let is_unset = |name: &String| matches!(variables.get(name), Some(Binding::Unset { .. }));
        if rendered.is_err() && renderer.names.iter().any(is_unset) && wait_for_mock(self, scope) {
            return self.prepare(scope);
        }
        let outgoing = rendered.as_ref().map(|rendered| &rendered.outgoing);
        let warnings = ensure_values(self, scope, &variables, &renderer, outgoing)?;
        let mut rendered = rendered?;
        let bearer = rendered.bearer(self, scope, &mut renderer)?;
        // Nobody is asked about a request whose proxy or certificate is missing.
        network_for(scope, &rendered.outgoing.url)?;

        let mut request = rendered.into_request(bearer, renderer);
        request.warnings = warnings;
        resolve_placeholders(&mut request, scope)?;
        request.secrets.extend(scope.captures.sources_of(&request.variables, scope.slug()));
        for secret in &self.scripts.secrets {
            if secret.derived && !secret.value.is_empty() {
                request.masked.insert(format!("what a script made of `{}`", secret.name));
            }
        }
        if let Some(file) = &self.scripts.author {
            request.notes.push(format!("The script {file} sends it."));
        }
        Ok(request)
    }

    /// The secrets in the request whose commands have yet to run. [`Self::prepare`] would block on each.
    pub fn deferred_secrets(&self, scope: &Scope) -> Vec<FetchSecret> {
        if !scope.stored.has_commands() || matches!(self.shown, Some(ShownRequest::Exactly(_))) {
            return Vec::new();
        }
        scope.open_keyring();
        let variables = scope.variables(Some(self));
        let secrets = self.sketch(scope).map(|request| request.secrets).unwrap_or_default();
        let fetch_of = |name: &str| match variables.get(name) {
            Some(Binding::Deferred(fetch)) => Some(fetch.clone()),
            _ => None,
        };
        secrets.iter().filter_map(|secret| fetch_of(&secret.name)).collect()
    }
}
