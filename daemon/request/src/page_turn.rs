//! What sets a later page of a list apart from its first.

use url::{Url, form_urlencoded};

/// A change to a request's URL that leads to another page. It cannot change the origin.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PageTurn {
    /// The encoded path that takes the place of the request's own.
    pub path: Option<String>,
    /// The query's parameters that replace those of their names.
    pub parameters: Vec<(String, String)>,
}

impl PageTurn {
    /// Changes `url`, and leaves its other parameters as they are spelled.
    pub fn apply(&self, url: &mut Url) {
        if let Some(path) = &self.path {
            url.set_path(path);
        }
        if self.parameters.is_empty() {
            return;
        }
        let is_replaced = |field: &str| {
            let mut decoded = form_urlencoded::parse(field.as_bytes());
            decoded.next().is_none_or(|(name, _)| self.parameters.iter().any(|(replaced, _)| *replaced == name))
        };
        let kept: Vec<_> = url.query().unwrap_or_default().split('&').filter(|field| !is_replaced(field)).collect();
        let kept = kept.join("&");
        url.set_query(Some(&kept));
        url.query_pairs_mut().extend_pairs(&self.parameters);
    }
}
