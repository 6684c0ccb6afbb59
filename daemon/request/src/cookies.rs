//! The cookies that servers have set, kept in memory for each environment.

use cookie_store::{Cookie, CookieDomain};
use echolot_proto::flow::SetCookie;
use echolot_proto::send::Pair;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::address::origin;

const MAX_COOKIES: usize = 300;
const MAX_LENGTH: usize = 4_096;
/// A shorter cookie is a setting, such as a language.
pub const SESSION_LENGTH: std::ops::RangeInclusive<usize> = 16..=MAX_LENGTH;

/// The oldest comes first. It is part of an agent's snapshot.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CookieJar {
    cookies: Vec<KeptCookie>,
    #[serde(skip)]
    pub has_changed: bool,
    /// Set in a jar that a flow lends to one send.
    #[serde(skip)]
    recorded: Option<Vec<CookieChange>>,
}

/// A cookie that was set or removed, to be applied to other jars.
#[derive(Clone)]
pub struct CookieChange {
    kept: KeptCookie,
    is_removal: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct KeptCookie {
    environment: Option<String>,
    pub issuer: String,
    port: Option<u16>,
    pub cookie: Cookie<'static>,
}

impl CookieJar {
    /// `header` is a `Set-Cookie` value in the response to `url`.
    pub fn keep(&mut self, environment: Option<&str>, url: &Url, header: &str) {
        let Some(cookie) = Cookie::parse(header.to_owned(), url).ok().filter(|_| header.len() <= MAX_LENGTH) else {
            return;
        };
        if matches!(&cookie.domain, CookieDomain::Suffix(name) if !name.contains('.') && url.host_str() != Some(name)) {
            return;
        }
        let kept =
            KeptCookie { environment: environment.map(str::to_owned), issuer: origin(url), port: url.port(), cookie };
        self.apply(&CookieChange { kept, is_removal: false });
    }

    pub fn apply(&mut self, change: &CookieChange) {
        self.cookies.retain(|old| old.identity() != change.kept.identity() && !old.cookie.is_expired());
        if change.value().is_some() {
            self.cookies.push(change.kept.clone());
        }
        self.cookies.drain(..self.cookies.len().saturating_sub(MAX_COOKIES));
        self.has_changed = true;
        if let Some(recorded) = &mut self.recorded {
            recorded.push(change.clone());
        }
    }

    /// From here on, the jar keeps its changes for [`Self::take_changes`].
    pub fn recording(self) -> Self {
        Self { recorded: Some(Vec::new()), ..self }
    }

    pub fn take_changes(&mut self) -> Vec<CookieChange> {
        self.recorded.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// The change that makes the cookie of `change` what it is in this jar.
    pub fn undoing(&self, change: &CookieChange) -> CookieChange {
        match self.cookies.iter().find(|kept| kept.identity() == change.kept.identity()) {
            Some(kept) => CookieChange { kept: kept.clone(), is_removal: false },
            None => CookieChange { kept: change.kept.clone(), is_removal: true },
        }
    }

    pub fn holds(&self, cookie: &SetCookie) -> bool {
        self.cookies.iter().any(|kept| kept.is(cookie))
    }

    pub fn remove_issued(&mut self, cookie: &SetCookie) {
        self.cookies.retain(|kept| !kept.is(cookie));
    }

    /// Each with the origin that set it.
    pub fn values_for(&self, environment: Option<&str>, url: &Url) -> Vec<(Pair, String)> {
        let found = self.for_url(environment, url).into_iter();
        found.map(|kept| (Pair::new(kept.cookie.name(), kept.cookie.value()), kept.issuer)).collect()
    }

    pub fn remove(&mut self, environment: Option<&str>, url: &Url, name: &str) {
        for kept in self.for_url(environment, url).into_iter().filter(|kept| kept.cookie.name() == name) {
            self.apply(&CookieChange { kept, is_removal: true });
        }
    }

    pub fn for_url(&self, environment: Option<&str>, url: &Url) -> Vec<KeptCookie> {
        let applies = |kept: &&KeptCookie| {
            kept.environment.as_deref() == environment
                && kept.only_port().is_none_or(|port| port == url.port())
                && kept.cookie.matches(url)
                && !kept.cookie.is_expired()
        };
        let mut found: Vec<_> = self.cookies.iter().filter(applies).cloned().collect();
        found.sort_by_key(|kept| std::cmp::Reverse(kept.cookie.path.len()));
        found
    }
}

impl CookieChange {
    /// Changes of the same cookie have the same.
    pub fn identity(&self) -> String {
        format!("{:?}", self.kept.identity())
    }

    pub fn cookie(&self) -> SetCookie {
        SetCookie { name: self.kept.cookie.name().to_owned(), origin: self.kept.issuer.clone() }
    }

    /// `None` if the cookie is gone.
    pub fn value(&self) -> Option<&str> {
        Some(self.kept.cookie.value()).filter(|_| !self.is_removal && !self.kept.cookie.is_expired())
    }

    /// In bytes, roughly.
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.kept.cookie.name().len() + self.kept.cookie.value().len()
    }
}

impl KeptCookie {
    fn is(&self, cookie: &SetCookie) -> bool {
        self.cookie.name() == cookie.name && self.issuer == cookie.origin
    }

    /// Browsers ignore the port, but on a developer's machine another port is another program.
    fn only_port(&self) -> Option<Option<u16>> {
        matches!(self.cookie.domain, CookieDomain::HostOnly(_)).then_some(self.port)
    }

    fn identity(&self) -> impl PartialEq + std::fmt::Debug {
        (&self.environment, self.only_port(), &self.cookie.domain, &*self.cookie.path, self.cookie.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jar_keeps_the_latest_cookies_and_no_long_one() {
        let (mut jar, url) = (CookieJar::default(), "https://example.com/".parse().unwrap());
        (0..=MAX_COOKIES).for_each(|number| jar.keep(None, &url, &format!("c{number}=1")));
        jar.keep(None, &url, &format!("c={}", "x".repeat(MAX_LENGTH - 1)));
        let names = jar.cookies.iter().map(|kept| kept.cookie.name());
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
        headers.iter().for_each(|it| jar.keep(None, &"https://api.example.com/login".parse().unwrap(), it));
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
            assert_eq!(found.iter().map(|it| it.cookie.name()).collect::<Vec<_>>().join(" "), expected, "{url}");
        }
    }
}
