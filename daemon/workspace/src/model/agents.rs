//! The limits and rules that `workspace.toml` sets for agents.

use std::collections::BTreeMap;
use std::sync::Arc;

use echolot_proto::policy::{Action, Verdict};
use echolot_proto::rules::{Rule, RuleVerdict};

use crate::table::TableReader;

/// The `[agents]` section and the `[[rules]]` of `workspace.toml`.
#[derive(Clone, Debug, Default)]
pub struct AgentRules {
    pub disabled: bool,
    pub allowed_hosts: Vec<AllowedHost>,
    pub max_requests: Option<usize>,
    pub max_requests_per_minute: Option<usize>,
    pub rules: BTreeMap<Action, Verdict>,
    /// The manifest's `[[rules]]`, which every call shares, since there may be many.
    pub for_tools: Arc<[Rule]>,
}

impl AgentRules {
    pub(crate) fn read(table: &mut TableReader) -> Self {
        // A mistyped key must not leave a limit unset.
        table.refuse_unknown_keys();
        let allowed_hosts = read_allowed_hosts(table);
        let rules = table.table("rules", read_rules);
        Self {
            disabled: table.flag("enabled") == Some(false),
            allowed_hosts,
            max_requests: table.number("max-requests"),
            max_requests_per_minute: table.number("max-requests-per-minute"),
            rules: rules.unwrap_or_default(),
            for_tools: Arc::default(),
        }
    }
}

/// Reads one entry of `[[rules]]`.
pub(crate) fn read_rule(table: &mut TableReader) -> Rule {
    table.refuse_unknown_keys();
    let verdicts: Vec<_> = RuleVerdict::ALL.iter().map(|verdict| (verdict.name(), *verdict)).collect();
    if !table.has("verdict") {
        table.error("match", "This rule has no `verdict`.", "Give one of hide, refuse, ask and allow.");
    }
    let rule = Rule {
        verdict: table.choice("verdict", &verdicts).unwrap_or(RuleVerdict::Refuse),
        target: table.required_text("match").trim().to_owned(),
        values: table.pairs("values").into_iter().map(|pair| (pair.name, pair.value)).collect(),
    };
    if let Some((mistake, remedy)) = rule.mistake().filter(|_| table.has("match")) {
        table.error("match", mistake, remedy);
    }
    rule
}

fn read_allowed_hosts(table: &mut TableReader) -> Vec<AllowedHost> {
    let remedy = "Write it as api.example.com, api.example.com:8443, https://api.example.com or *.example.com.";
    let mut hosts = Vec::new();
    for entry in table.texts("allowed-hosts").unwrap_or_default() {
        match AllowedHost::parse(&entry) {
            Some(host) => hosts.push(host),
            None => table.error("allowed-hosts", format!("`{entry}` is not a host."), remedy),
        }
    }
    hosts
}

fn read_rules(table: &mut TableReader) -> BTreeMap<Action, Verdict> {
    let verdicts: Vec<_> = Verdict::ALL.iter().map(|verdict| (verdict.name(), *verdict)).collect();
    let mut rules = BTreeMap::new();
    for action in Action::ALL.iter() {
        if let Some(verdict) = table.choice(action.name(), &verdicts) {
            rules.insert(*action, verdict);
        }
    }
    rules
}

/// An entry of `allowed-hosts`. A scheme or a port that it leaves out matches any.
#[derive(Clone, Debug)]
pub struct AllowedHost {
    /// The entry as it is shown to people.
    pub text: String,
    scheme: Option<String>,
    host: String,
    port: Option<u16>,
}

impl AllowedHost {
    fn parse(entry: &str) -> Option<Self> {
        let text = entry.trim().trim_end_matches('/').to_lowercase();
        let (scheme, authority) = match text.split_once("://") {
            Some((scheme @ ("http" | "https"), authority)) => (Some(scheme.to_owned()), authority),
            Some(_) => return None,
            None => (None, text.as_str()),
        };
        let (host, port) = match authority.rsplit_once(':') {
            Some((host, port)) if !port.ends_with(']') => (host, Some(port.parse().ok()?)),
            _ => (authority, None),
        };
        let name = host.strip_prefix("*.").unwrap_or(host);
        let is_name =
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
        let is_ipv6 = host.starts_with('[') && host.trim_matches(['[', ']']).parse::<std::net::Ipv6Addr>().is_ok();
        let host = host.to_owned();
        (is_name || is_ipv6).then_some(Self { text, scheme, host, port })
    }

    /// Whether the entry allows an origin. `*.example.com` allows every host below that domain, but not the domain
    /// itself.
    pub fn matches(&self, scheme: &str, host: &str, port: u16) -> bool {
        let host_matches = match self.host.strip_prefix('*') {
            Some(dotted_domain) => host.ends_with(dotted_domain),
            None => host == self.host,
        };
        host_matches && self.port.is_none_or(|own| own == port) && self.scheme.as_ref().is_none_or(|own| own == scheme)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_matches_what_it_names_and_no_more() {
        let matches = |entry, scheme, host, port| AllowedHost::parse(entry).unwrap().matches(scheme, host, port);
        assert!(matches("API.example.com", "http", "api.example.com", 8080));
        assert!(!matches("example.com", "https", "api.example.com", 443));
        assert!(!matches("example.com:8443", "https", "example.com", 443));
        assert!(!matches("https://example.com/", "http", "example.com", 80));
        assert!(matches("*.example.com", "https", "a.b.example.com", 443));
        assert!(!matches("*.example.com", "https", "notexample.com", 443));
        assert!(matches("[::1]", "http", "[::1]", 1) && matches("[::1]:2", "http", "[::1]", 2));
        for wrong in ["*", "", "example.com/path", "example.com:http", "ftp://example.com"] {
            assert!(AllowedHost::parse(wrong).is_none(), "{wrong}");
        }
    }
}
