//! Picks the way in which each operation signs in, from what it accepts and what was chosen for its folder.

use echolot_openapi::{Spec, SpecOperation};

use super::choice::{AuthChoice, SignInWay};
use super::schemes::supported_requirements;
use crate::ImportNotes;
use crate::plain_auth::PlainAuth;

const NO_CREDENTIAL: SignInWay = SignInWay::Plain(PlainAuth::None);

/// A folder's choice, as it applies to the operations of its spec.
pub(super) struct WaySelector<'a> {
    choice: &'a AuthChoice,
    /// Some operation needs a scheme, so the spec's silence about another means that it needs none.
    spec_has_security: bool,
}

impl<'a> WaySelector<'a> {
    pub fn new(spec: &Spec, choice: &'a AuthChoice) -> Self {
        let spec_has_security = spec.operations().flat_map(|operation| operation.security()).any(|all| !all.is_empty());
        Self { choice, spec_has_security }
    }

    /// The way for one operation. `is_at_main_host` says whether it goes to the host of the folder's base URL.
    pub fn way_for(&self, operation: SpecOperation, is_at_main_host: bool, notes: &mut ImportNotes) -> SignInWay {
        let requirements = operation.security();
        let accepted = supported_requirements(operation.spec, &requirements);
        if let Some(way) = self.choice.ways.iter().find_map(|way| as_accepted(way, &accepted)) {
            return way;
        }
        let Some(first_way) = self.choice.ways.first().filter(|_| self.choice.exclusive) else {
            if accepted.is_empty() && !requirements.is_empty() {
                let message = "These have no auth: their security scheme is undefined, or is a certificate.";
                notes.add(&operation.key(), message);
            }
            return accepted.first().map_or(NO_CREDENTIAL, |names| schemes_way(names, None));
        };
        let lists_scheme = requirements.iter().any(|schemes| !schemes.is_empty());
        let is_open = !lists_scheme && (self.spec_has_security || operation.has_own_security());
        if is_open || *first_way == NO_CREDENTIAL {
            return NO_CREDENTIAL;
        }
        if !is_at_main_host {
            notes.add(
                &operation.key(),
                "These go to another host that does not ask for the chosen auth, so they have none.",
            );
            return NO_CREDENTIAL;
        }
        if let SignInWay::Schemes { .. } = first_way
            && let Some(names) = accepted.iter().find(|names| !names.is_empty())
        {
            let message = format!(
                "These get the chosen auth, although the spec asks for another. A further `--auth {}` gives them that.",
                names.join("+")
            );
            notes.add(&operation.key(), message);
        }
        first_way.clone()
    }
}

/// The smallest of an operation's requirements that has all schemes of `way`.
fn as_accepted(way: &SignInWay, accepted: &[Vec<&str>]) -> Option<SignInWay> {
    let SignInWay::Schemes { names, prefix } = way else { return None };
    let has_all = |requirement: &&Vec<&str>| names.iter().all(|name| requirement.contains(&name.as_str()));
    let smallest = accepted.iter().filter(has_all).min_by_key(|requirement| requirement.len())?;
    Some(schemes_way(smallest, prefix.clone()))
}

fn schemes_way(names: &[&str], prefix: Option<String>) -> SignInWay {
    SignInWay::Schemes { names: names.iter().map(|name| (*name).to_owned()).collect(), prefix }
}
