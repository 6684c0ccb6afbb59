//! Every definition of a variable that a scope has, in the order of their strength.

use echolot_script::Level;
use echolot_workspace::model::Variable;
use echolot_workspace::template::{Binding, Variables};

use super::Scope;
use crate::captures::Captured;
use crate::send::Draft;

pub(crate) struct Definition<'a> {
    pub place: Place,
    pub name: &'a str,
    pub binding: Binding,
    /// Set if a capture or a script gave it.
    pub kept: Option<&'a Captured>,
}

/// Where a definition is, in the terms of scripts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Level(Level),
    Request,
    Call,
}

impl Scope {
    pub fn variables(&self, draft: Option<&Draft>) -> Variables {
        let mut variables = Variables::default();
        self.definitions(draft).into_iter().for_each(|it| variables.bind(it.name, it.binding));
        self.credentials.apply_to(variables)
    }

    /// The strongest comes last.
    pub fn definitions<'a>(&'a self, draft: Option<&'a Draft>) -> Vec<Definition<'a>> {
        let declared = |place, variables: &'a [Variable]| {
            let in_environment = place == Place::Level(Level::Environment);
            variables.iter().map(move |it| Definition {
                place,
                name: &it.name,
                binding: self.binding(it, in_environment),
                kept: None,
            })
        };
        let visible = || self.captures.all().filter(|it| it.is_visible_in(self.slug()));
        let kept = |level| visible().filter(move |it| it.level == level).map(Definition::of);
        let is_shared = |it: &Definition| it.kept.is_some_and(|kept| kept.environment.is_none());
        let (collection, environment) = (Place::Level(Level::Collection), Place::Level(Level::Environment));

        let mut all: Vec<_> = kept(Level::Global).collect();
        all.extend(declared(collection, &self.workspace.manifest.value.variables));
        all.extend(kept(Level::Collection));
        all.extend(kept(Level::Environment).filter(is_shared));
        all.extend(self.environment.iter().flat_map(|it| declared(environment, &it.variables)));
        all.extend(kept(Level::Environment).filter(|it| !is_shared(it)));
        if let Some(draft) = draft {
            // A collection that was imported as a folder has its variables there, and its scripts set them.
            let is_set = |name, it: &Definition| it.name == name && it.kept.is_some_and(|it| it.scripted.is_some());
            let of_folders = draft.folders.iter().flat_map(|folder| declared(collection, &folder.value.variables));
            all.extend(of_folders.map(|own| kept(Level::Collection).find(|it| is_set(own.name, it)).unwrap_or(own)));
            all.extend(declared(Place::Request, &draft.request.variables));
        }
        all.extend(self.supplied.iter().map(|(name, binding)| {
            let place = if matches!(binding, Binding::Data { .. }) { Place::Level(Level::Data) } else { Place::Call };
            Definition { place, name, binding: binding.clone(), kept: None }
        }));
        all.extend(kept(Level::Local));
        for unset in visible().filter(|it| it.is_unset()) {
            all.retain(|it| it.name != unset.variable || it.place != Place::Level(unset.level));
        }
        all
    }
}

impl<'a> Definition<'a> {
    fn of(kept: &'a Captured) -> Self {
        Self { place: Place::Level(kept.level), name: &kept.variable, binding: kept.binding(), kept: Some(kept) }
    }
}
