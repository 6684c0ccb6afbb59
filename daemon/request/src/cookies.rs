//! The cookies that servers have set, kept in memory for each environment.

use cookie_store::{Cookie, CookieDomain};
use echolot_proto::flow::SetCookie;
use echolot_proto::send::Pair;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::address::origin;

const MAX_COOKIES: usize = 300;
pub(crate) const MAX_LENGTH: usize = 4_096;

/// The cookies of one actor, the oldest first. An agent's jar is part of its snapshot.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CookieJar {
    cookies: Vec<StoredCookie>,
    #[serde(skip)]
    pub has_changed: bool,
    /// The changes so far, in a jar that a flow lends to one send.
    #[serde(skip)]
    recorded: Option<Vec<CookieChange>>,
}

/// A cookie that was set or removed, to be applied to other jars.
#[derive(Clone)]
pub struct CookieChange {
    stored: StoredCookie,
    is_removal: bool,
}

/// A cookie in a jar, with the environment in which it was set and the origin that set it.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredCookie {
    environment: Option<String>,
    pub issuer: String,
    port: Option<u16>,
    pub cookie: Cookie<'static>,
}

impl CookieJar {
    /// Takes in `header`, which is a `Set-Cookie` value in the response to `url`.
    pub fn keep(&mut self, environment: Option<&str>, url: &Url, header: &str) {
        if header.len() > MAX_LENGTH {
            return;
        }
        let Ok(cookie) = Cookie::parse(header.to_owned(), url) else { return };
        // No server may set a cookie for a whole top-level domain.
        if matches!(&cookie.domain, CookieDomain::Suffix(name) if !name.contains('.') && url.host_str() != Some(name)) {
            return;
        }
        let stored =
            StoredCookie { environment: environment.map(str::to_owned), issuer: origin(url), port: url.port(), cookie };
        self.apply(&CookieChange { stored, is_removal: false });
    }

    /// Sets or removes a cookie. The expired ones go too, and the oldest beyond the limit.
    pub fn apply(&mut self, change: &CookieChange) {
        self.cookies.retain(|old| old.identity() != change.stored.identity() && !old.cookie.is_expired());
        if change.value().is_some() {
            self.cookies.push(change.stored.clone());
        }
        let excess = self.cookies.len().saturating_sub(MAX_COOKIES);
        self.cookies.drain(..excess);
        self.has_changed = true;
        if let Some(recorded) = &mut self.recorded {
            recorded.push(change.clone());
        }
    }

    /// The same jar, which from here on keeps its changes for [`Self::take_changes`].
    pub fn recording(self) -> Self {
        Self { recorded: Some(Vec::new()), ..self }
    }

    pub fn take_changes(&mut self) -> Vec<CookieChange> {
        self.recorded.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// The change that makes the cookie of `change` what it is in this jar.
    pub fn undoing(&self, change: &CookieChange) -> CookieChange {
        match self.cookies.iter().find(|stored| stored.identity() == change.stored.identity()) {
            Some(stored) => CookieChange { stored: stored.clone(), is_removal: false },
            None => CookieChange { stored: change.stored.clone(), is_removal: true },
        }
    }

    pub fn holds(&self, cookie: &SetCookie) -> bool {
        self.cookies.iter().any(|stored| stored.is(cookie))
    }

    /// Removes the cookies of this name that this origin has set, in every environment.
    pub fn remove_issued(&mut self, cookie: &SetCookie) {
        self.cookies.retain(|stored| !stored.is(cookie));
    }

    /// The names and values of the cookies that go to `url`, each with the origin that set it.
    pub fn values_for(&self, environment: Option<&str>, url: &Url) -> Vec<(Pair, String)> {
        let found = self.for_url(environment, url).into_iter();
        found.map(|stored| (Pair::new(stored.cookie.name(), stored.cookie.value()), stored.issuer)).collect()
    }

    /// Removes the cookies of this name that would go to `url`.
    pub fn remove(&mut self, environment: Option<&str>, url: &Url, name: &str) {
        for stored in self.for_url(environment, url).into_iter().filter(|stored| stored.cookie.name() == name) {
            self.apply(&CookieChange { stored, is_removal: true });
        }
    }

    /// The cookies that go to `url`, those with the longest path first.
    pub fn for_url(&self, environment: Option<&str>, url: &Url) -> Vec<StoredCookie> {
        let applies = |stored: &&StoredCookie| {
            stored.environment.as_deref() == environment
                && stored.only_port().is_none_or(|port| port == url.port())
                && stored.cookie.matches(url)
                && !stored.cookie.is_expired()
        };
        let mut found: Vec<_> = self.cookies.iter().filter(applies).cloned().collect();
        found.sort_by_key(|stored| std::cmp::Reverse(stored.cookie.path.len()));
        found
    }
}

impl CookieChange {
    /// A text that is the same for all changes of one cookie.
    pub fn identity(&self) -> String {
        format!("{:?}", self.stored.identity())
    }

    pub fn cookie(&self) -> SetCookie {
        SetCookie { name: self.stored.cookie.name().to_owned(), origin: self.stored.issuer.clone() }
    }

    /// The cookie's new value, or `None` if the cookie is gone.
    pub fn value(&self) -> Option<&str> {
        let cookie = &self.stored.cookie;
        if self.is_removal || cookie.is_expired() { None } else { Some(cookie.value()) }
    }

    /// Roughly how many bytes the change takes.
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.stored.cookie.name().len() + self.stored.cookie.value().len()
    }
}

impl StoredCookie {
    fn is(&self, cookie: &SetCookie) -> bool {
        self.cookie.name() == cookie.name && self.issuer == cookie.origin
    }

    /// The port that a cookie without a `Domain` is bound to, where `Some(None)` is the scheme's default. Browsers
    /// ignore the port, but on a developer's machine another port is another program.
    fn only_port(&self) -> Option<Option<u16>> {
        matches!(self.cookie.domain, CookieDomain::HostOnly(_)).then_some(self.port)
    }

    /// What a new cookie must share with this one to replace it.
    fn identity(&self) -> impl PartialEq + std::fmt::Debug {
        (&self.environment, self.only_port(), &self.cookie.domain, &*self.cookie.path, self.cookie.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jar_keeps_the_latest_cookies_and_no_long_one() {
        let mut jar = CookieJar::default();
        let url = "https://example.com/".parse().unwrap();
        for number in 0..=MAX_COOKIES {
            jar.keep(None, &url, &format!("c{number}=1"));
        }
        jar.keep(None, &url, &format!("c={}", "x".repeat(MAX_LENGTH - 1)));
        let names = jar.cookies.iter().map(|stored| stored.cookie.name());
        assert!(names.eq((1..=MAX_COOKIES).map(|number| format!("c{number}"))));
    }

    #[test]
    fn a_cookie_goes_only_where_its_issuer_may_send_it() {
        let mut jar = CookieJar::default();
        let headers = [
            "host=1; Path=/",
            "wide=1; Domain=example.com; Path=/",
            "deep=1; Path=/v1",
            "tls=1; Secure; Path=/",
            "top=1; Domain=com; Path=/",
            "foreign=1; Domain=example.org; Path=/",
            "gone=1; Path=/",
            "gone=; Path=/; Max-Age=0",
        ];
        for header in headers {
            jar.keep(None, &"https://api.example.com/login".parse().unwrap(), header);
        }
        let jar: CookieJar = serde_json::from_value(serde_json::to_value(jar).unwrap()).unwrap();
        for (environment, url, expected) in [
            (None, "https://api.example.com/v1/a", "deep host wide tls"),
            (None, "http://api.example.com/v10", "host wide"),
            (None, "https://api.example.com:8443/", "wide"),
            (None, "https://www.example.com/", "wide"),
            (None, "https://example.org/", ""),
            (None, "https://badexample.com/", ""),
            (Some("prod"), "https://api.example.com/", ""),
        ] {
            let found = jar.for_url(environment, &url.parse().unwrap());
            assert_eq!(
                found.iter().map(|stored| stored.cookie.name()).collect::<Vec<_>>().join(" "),
                expected,
                "{url}"
            );
        }
    }
}
