//! Looks at a draft without needing all its values.

use echolot_workspace::template::{Renderer, Syntax};

use crate::address::{origin, parse_url};
use crate::draft::Draft;
use crate::prepared::PreparedRequest;
use crate::render::Rendered;
use crate::scope::Scope;
use crate::stand_in::for_mock;

impl Draft {
    /// Like [`Self::prepare`], but what has no value stays as `{{name}}`. `None` if not even the origin is known.
    pub fn sketch(&self, scope: &Scope) -> Option<PreparedRequest> {
        if let Some((draft, scope)) = for_mock(self, scope) {
            return draft.sketch(&scope);
        }
        let variables = scope.variables(Some(self));
        let mut renderer = Renderer::lenient(&variables);
        let mut rendered = Rendered::of(self, scope, &mut renderer).ok()?;
        let bearer = rendered.bearer(self, scope, &mut renderer).ok().flatten();
        Some(rendered.into_request(bearer, renderer))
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
}
