use std::collections::{HashMap, HashSet};

use echolot_workspace::names;

/// Hands out slugs that differ, also for thousands of equal names.
#[derive(Default)]
pub(crate) struct Slugs {
    taken: HashSet<String>,
    last_number: HashMap<String, usize>,
}

impl Slugs {
    pub fn beside(taken: impl IntoIterator<Item = String>) -> Self {
        Self { taken: taken.into_iter().collect(), last_number: HashMap::new() }
    }

    pub fn next(&mut self, name: &str) -> String {
        let base = names::slug(name);
        let number = self.last_number.entry(base.clone()).or_default();
        loop {
            *number += 1;
            let slug = names::numbered(&base, *number);
            if self.taken.insert(slug.clone()) {
                return slug;
            }
        }
    }
}
