//! Lists the ways of signing in that a spec offers, and picks those to take if nobody chooses.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use echolot_openapi::Spec;
use echolot_proto::import::AuthOption;
use echolot_proto::text::count;

use super::choice::{AuthChoice, SignInWay};
use super::schemes::{Fitness, fitness, supported_requirements, supported_scheme};

/// The most ways that a question or a report lists, beside the chosen ones.
const MAX_LISTED_OFFERS: usize = 20;

/// All ways of signing in that a spec offers, in its order.
pub(super) struct AuthOffers<'a> {
    spec: &'a Spec,
    offers: Vec<AuthOffer<'a>>,
    /// The indexes of the operations that need a credential.
    in_need: HashSet<usize>,
}

/// Schemes that are sent together.
struct AuthOffer<'a> {
    names: Vec<&'a str>,
    /// The indexes of the operations that accept them.
    operations: Vec<usize>,
}

impl<'a> AuthOffers<'a> {
    pub fn of(spec: &'a Spec) -> Self {
        let mut offers = Vec::new();
        let mut positions = HashMap::new();
        let mut in_need = HashSet::new();
        for (index, operation) in spec.operations().enumerate() {
            let requirements = supported_requirements(spec, &operation.security());
            if requirements.first().is_some_and(|names| !names.is_empty()) {
                in_need.insert(index);
            }
            for mut names in requirements.into_iter().filter(|names| !names.is_empty()) {
                names.sort_unstable();
                let position = *positions.entry(names.clone()).or_insert(offers.len());
                if position == offers.len() {
                    offers.push(AuthOffer { names, operations: Vec::new() });
                }
                offers[position].operations.push(index);
            }
        }
        // Many specs define a scheme, and forget to say where it is needed.
        let used: HashSet<_> = positions.keys().flatten().collect();
        for name in spec.security_scheme_names() {
            if !used.contains(&name) && supported_scheme(spec, name).is_some() {
                offers.push(AuthOffer { names: vec![name], operations: Vec::new() });
            }
        }
        Self { spec, offers, in_need }
    }

    pub fn has_several(&self) -> bool {
        self.offers.len() > 1
    }

    /// Few ways that together serve each operation in need. The one that most accept comes first, and of those the
    /// fittest.
    pub fn default_choice(&self) -> AuthChoice {
        let mut ranked: Vec<_> = self.offers.iter().collect();
        ranked.sort_by_cached_key(|offer| (Reverse(offer.operations.len()), self.fitness_of(offer)));
        let mut unserved = self.in_need.clone();
        let mut ways = Vec::new();
        for offer in ranked {
            let unserved_before = unserved.len();
            for operation in &offer.operations {
                unserved.remove(operation);
            }
            if unserved.len() < unserved_before {
                ways.push(SignInWay::of_schemes(self.spec, &offer.names));
            }
        }
        AuthChoice { ways, exclusive: false }
    }

    /// The spec's ways and then any other chosen ones, for a person to read.
    pub fn options(&self, choice: &AuthChoice) -> Vec<AuthOption> {
        let mut options = Vec::new();
        for offer in &self.offers {
            let name = offer.names.join("+");
            let chosen = choice.ways.iter().take(MAX_LISTED_OFFERS).find(|way| way.name() == name);
            if chosen.is_some() || options.len() < MAX_LISTED_OFFERS {
                let way = chosen.cloned().unwrap_or_else(|| SignInWay::of_schemes(self.spec, &offer.names));
                let description = way.description(self.spec) + &self.remarks_on(offer);
                options.push(AuthOption { name, description, chosen: chosen.is_some() });
            }
        }
        for way in choice.ways.iter().take(MAX_LISTED_OFFERS) {
            if options.iter().all(|option| option.name != way.name()) {
                options.push(AuthOption { name: way.name(), description: way.description(self.spec), chosen: true });
            }
        }
        options
    }

    fn remarks_on(&self, offer: &AuthOffer) -> String {
        let mut remarks = String::new();
        if self.fitness_of(offer) == Fitness::Deprecated {
            remarks += ", deprecated";
        }
        if offer.operations.len() < self.in_need.len() {
            remarks += &format!(", for {} of {}", offer.operations.len(), count(self.in_need.len(), "operation"));
        }
        remarks
    }

    fn fitness_of(&self, offer: &AuthOffer) -> Fitness {
        offer.names.iter().map(|name| fitness(self.spec, name)).max().unwrap_or(Fitness::Token)
    }
}
