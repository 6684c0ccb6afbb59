//! When a send goes to a new host, or takes a secret somewhere new. These rules read nothing but their arguments.

use std::collections::HashSet;

use echolot_proto::policy::Action;
use echolot_request::split_user;
use echolot_workspace::template::SecretUse;

use super::known::OAUTH_CLIENT;
use crate::concern::Concern;
use crate::store::authorship::AllowedDestination;

/// What is known of one origin that a request goes to.
pub struct KnownOrigin {
    pub origin: String,
    /// The slug of the environment that the request is sent in.
    pub environment: Option<String>,
    /// The destinations at this origin that count, in any environment.
    pub allowed: HashSet<AllowedDestination>,
}

/// A secret in a request, as far as it decides where that may go.
pub struct SentSecret<'a> {
    pub secret: &'a SecretUse,
    /// Whether a person has vouched for the secret's capture going to this origin. It is set only if an agent wrote
    /// that capture: an agent can capture any secret under any name, so the name then proves nothing.
    pub agents_capture_is_vouched: Option<bool>,
}

impl KnownOrigin {
    /// Whether the workspace sends requests there.
    pub fn is_host(&self) -> bool {
        self.environments().next().is_some()
    }

    /// The environments in which the workspace sends requests there. An empty slug stands for none.
    pub fn environments(&self) -> impl Iterator<Item = &String> {
        let of_origin = self.allowed.iter().filter(|destination| destination.variable.is_empty());
        of_origin.map(|destination| &destination.environment)
    }

    /// The `new-host` concerns of a request. `is_exempt` is for a running mock, or an entry of `allowed-hosts`: they
    /// let a request go there, but no secret.
    pub fn concerns(&self, is_exempt: bool, secrets: &[SentSecret]) -> Vec<Concern> {
        let origin = &self.origin;
        let mut concerns = Vec::new();
        if !self.is_host() && !is_exempt {
            concerns.push(Concern::new(Action::NewHost, format!("{origin} is not a host that the workspace knows.")));
        }
        for sent in secrets.iter().filter(|sent| !self.may_receive(sent)) {
            let name = &sent.secret.name;
            let in_environment = self.environment.as_ref().map(|slug| format!(" in `{slug}`")).unwrap_or_default();
            concerns.push(unlike_saved_requests(&format!("sent the secret `{name}` to {origin}{in_environment}")));
        }
        concerns
    }

    /// The concern of fetching an OAuth token from this origin, if there is one.
    pub fn token_concern(&self) -> Option<Concern> {
        if self.gets(OAUTH_CLIENT) {
            return None;
        }
        Some(unlike_saved_requests(&format!("got its token from {}", self.origin)))
    }

    fn may_receive(&self, sent: &SentSecret) -> bool {
        if sent.secret.issuer.as_ref() == Some(&self.origin) {
            return true;
        }
        if let Some(is_vouched) = sent.agents_capture_is_vouched {
            return is_vouched;
        }
        // A script's file stands for the secrets that it names.
        let (name, script) = split_user(&sent.secret.name);
        self.gets(name) || script.is_some_and(|file| self.gets(file))
    }

    /// Whether the workspace sends `variable` to this origin in this environment.
    fn gets(&self, variable: &str) -> bool {
        let environment = self.environment.clone().unwrap_or_default();
        self.allowed.contains(&AllowedDestination {
            origin: self.origin.clone(),
            environment,
            variable: variable.into(),
        })
    }
}

/// The concern of doing what no saved request did. `did` ends the sentence.
fn unlike_saved_requests(did: &str) -> Concern {
    Concern::new(Action::NewHost, format!("When this agent connected, no request that a person saved {did}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    const ORIGIN: &str = "https://api.example.com";

    /// The origin as a send in `dev` sees it. Each pair is an environment and a variable that goes there in it.
    fn known(pairs: &[(&str, &str)]) -> KnownOrigin {
        let destination = |(environment, variable): &(&str, &str)| AllowedDestination {
            origin: ORIGIN.into(),
            environment: (*environment).into(),
            variable: (*variable).into(),
        };
        let allowed = pairs.iter().map(destination).collect();
        KnownOrigin { origin: ORIGIN.into(), environment: Some("dev".into()), allowed }
    }

    #[test]
    fn a_host_is_new_unless_the_workspace_sends_there() {
        for (pairs, is_exempt, is_new) in [
            (&[][..], false, true),
            (&[], true, false),
            (&[("dev", "")], false, false),
            (&[("prod", "")], false, false),
            (&[("dev", OAUTH_CLIENT)], false, true),
        ] {
            assert_eq!(!known(pairs).concerns(is_exempt, &[]).is_empty(), is_new, "{pairs:?}");
        }
    }

    #[test]
    fn a_secret_goes_only_where_a_saved_request_sends_it_or_to_its_issuer() {
        let through_script = "token` through `requests/a.pre.js";
        for (pairs, name, issuer, agents_capture_is_vouched, may_go) in [
            (&[("dev", "token")][..], "token", None, None, true),
            (&[("dev", "")], "token", None, None, false),
            (&[("dev", "other")], "token", None, None, false),
            (&[("prod", "token")], "token", None, None, false),
            (&[], "token", Some(ORIGIN), None, true),
            (&[], "token", Some("https://other.example.com"), None, false),
            (&[("dev", "token")], "token", Some("https://other.example.com"), Some(false), false),
            (&[], "token", Some("https://other.example.com"), Some(true), true),
            (&[("dev", "requests/a.pre.js")], through_script, None, None, true),
            (&[("dev", "requests/b.pre.js")], through_script, None, None, false),
        ] {
            let issuer = issuer.map(str::to_owned);
            let secret = &SecretUse { name: name.into(), value: "a value".into(), issuer, derived: false };
            let concerns = known(pairs).concerns(true, &[SentSecret { secret, agents_capture_is_vouched }]);
            assert_eq!(concerns.is_empty(), may_go, "{name} with {pairs:?}");
        }
    }

    #[test]
    fn a_token_comes_only_from_where_a_saved_request_gets_one() {
        assert!(known(&[("dev", OAUTH_CLIENT)]).token_concern().is_none());
        assert!(known(&[("dev", ""), ("prod", OAUTH_CLIENT)]).token_concern().is_some());
    }
}
