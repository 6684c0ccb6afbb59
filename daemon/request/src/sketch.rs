//! Looks at a draft without needing all its values.

use echolot_workspace::template::{Renderer, Syntax};
use url::Url;

use crate::address::{origin, parse_url};
use crate::draft::Draft;
use crate::prepared::PreparedRequest;
use crate::render::RenderedRequest;
use crate::scope::Scope;
use crate::stand_in::for_mock;

impl Draft {
    /// Like [`Self::prepare`], but what has no value stays as `{{name}}`. There is no sketch if not even the origin is
    /// known.
    pub fn sketch(&self, scope: &Scope) -> Option<PreparedRequest> {
        if let Some((draft, scope)) = for_mock(self, scope) {
            return draft.sketch(&scope);
        }
        let variables = scope.variables(Some(self));
        let mut renderer = Renderer::lenient(&variables);
        let mut rendered = RenderedRequest::of(self, scope, &mut renderer).ok()?;
        let bearer = rendered.bearer(self, scope, &mut renderer).ok().flatten();
        Some(rendered.into_request(bearer, renderer))
    }

    /// The origin of the request's [address](Self::address).
    pub fn origin(&self, scope: &Scope) -> Option<String> {
        self.address(scope).map(|url| origin(&url))
    }

    /// The request's URL as far as the scope has its values, if its host is known.
    pub fn address(&self, scope: &Scope) -> Option<Url> {
        let variables = scope.variables(Some(self));
        let text = Renderer::lenient(&variables).render(&self.request.url, Syntax::Url).ok()?;
        parse_url(&text).ok()
    }

    /// What the URL's template gives before its own path starts. A variable there can bring any path with it.
    pub fn base(&self, scope: &Scope) -> String {
        let variables = scope.variables(Some(self));
        Renderer::lenient(&variables).render(self.base_template(), Syntax::Url).unwrap_or_default()
    }
}
