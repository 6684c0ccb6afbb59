//! Variables that a person gave under a mistyped name.

use std::collections::BTreeSet;

use echolot_proto::send::Pair;
use echolot_workspace::names;
use echolot_workspace::template::variable_names;

use super::Scope;
use crate::send::Draft;

impl Scope {
    /// A warning for each of `given` that no draft uses and whose name is close to a known one.
    /// Any other unused one passes, since a CI job may give every run the same variables.
    pub fn slips(&self, given: &[Pair], drafts: impl FnOnce() -> Vec<Draft>) -> Vec<String> {
        let mut known: BTreeSet<_> = self.declared().map(|variable| variable.name.clone()).collect();
        if given.iter().all(|pair| known.contains(&pair.name)) {
            return Vec::new();
        }
        let drafts = drafts();
        for draft in &drafts {
            let of_folders = draft.folders.iter().flat_map(|folder| &folder.value.variables);
            known.extend(of_folders.chain(&draft.request.variables).map(|variable| variable.name.clone()));
            let expected = draft.request.assertions.iter().filter_map(|assertion| assertion.expected.as_deref());
            let written =
                draft.request.templates().chain(expected).filter_map(|template| variable_names(template).ok());
            known.extend(written.flatten().map(str::to_owned));
            // Also those that auth, a server's file or another variable brings in.
            known.extend(draft.sketch(self).into_iter().flat_map(|request| request.variables));
        }
        let scripts = || drafts.iter().flat_map(|draft| draft.scripts.pre.iter().chain(&draft.scripts.test));
        let is_used = |name: &str| known.contains(name) || scripts().any(|script| script.source.contains(name));
        let warning = |Pair { name, .. }: &Pair| {
            Some(format!("Nothing here uses the variable `{name}`. {}", names::did_you_mean(name, &known)?))
        };
        given.iter().filter(|pair| !is_used(&pair.name)).filter_map(warning).collect()
    }
}
