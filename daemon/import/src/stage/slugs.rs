//! Gives names their slugs, so that no two are the same.

use std::collections::{HashMap, HashSet};

use echolot_workspace::names;

/// Hands out slugs that differ, quickly also for thousands of equal names.
#[derive(Default)]
pub(crate) struct SlugAllocator {
    taken: HashSet<String>,
    /// The number that was last tried for each plain slug, from which the next search goes on.
    last_number: HashMap<String, usize>,
}

impl SlugAllocator {
    pub fn avoiding(taken: impl IntoIterator<Item = String>) -> Self {
        Self { taken: taken.into_iter().collect(), last_number: HashMap::new() }
    }

    /// Takes the slug of `name`, with a number after it if it is taken already.
    pub fn allocate(&mut self, name: &str) -> String {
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
