//! One question for a whole run, and holding the run to what that question showed.

use std::collections::BTreeSet;

use echolot_proto::Result;
use echolot_script::{Level, Script};
use echolot_workspace::template::variable_names;

use super::Runner;
use crate::captures::Captured;
use crate::scope::Scope;
use crate::send::scripts::assigned_names;
use crate::send::{self, Draft, Prepared, Shown};

impl Runner<'_> {
    pub(super) async fn ask_ahead(&self, drafts: &mut [Result<Draft>]) -> Result<()> {
        let (mut scope, mut promised) = (self.scope.clone(), BTreeSet::new());
        let (mut plan, mut shown) = (Vec::new(), Vec::new());
        let hosts: BTreeSet<_> = drafts.iter().flatten().filter_map(host_variable).collect();
        for draft in drafts.iter().flatten() {
            promise(&draft.scripts.pre, &hosts, &mut scope, &mut promised);
            let request = draft.prepare(&scope).ok();
            shown.push(request.as_ref().map(|request| as_shown(draft, request, &promised)));
            let issuer = request.as_ref().map(Prepared::origin);
            let pending: Vec<_> =
                draft.request.captures.iter().map(|it| scope.captured(it, None, issuer.clone())).collect();
            promised.extend(pending.iter().map(|captured| captured.variable.clone()));
            scope.captures.keep(&pending);
            promise(&draft.scripts.test, &hosts, &mut scope, &mut promised);
            if let Some(mut request) = request {
                let note = |script: &Script| {
                    format!(
                        "Before `{}` is sent, {} may change it.",
                        draft.path.as_deref().unwrap_or_default(),
                        script.file
                    )
                };
                request.notes.extend(draft.scripts.pre.iter().map(note));
                request.add_cookies(&scope, draft)?;
                plan.push((draft, request));
            }
        }
        for (draft, request) in &mut plan {
            send::mcp::look_ahead(self.engine, self.sender, &self.scope, draft, request).await;
        }
        if self.sender.ask_ahead(&self.scope, &plan).await? {
            drafts.iter_mut().flatten().zip(shown).for_each(|(draft, shown)| draft.shown = shown);
        }
        Ok(())
    }
}

/// What scripts will set is shown by its name. Not so a host: without one, its request could not be planned.
fn promise(scripts: &[Script], hosts: &BTreeSet<&str>, scope: &mut Scope, promised: &mut BTreeSet<String>) {
    for script in scripts {
        for name in assigned_names(script).filter(|name| !hosts.contains(name)) {
            let pending = Captured { scripted: None, ..scope.set_by_script(Level::Local, name, &script.file) };
            scope.captures.keep(&[pending]);
            promised.insert(name.to_owned());
        }
    }
}

fn host_variable(draft: &Draft) -> Option<&str> {
    let url = &draft.request.url;
    let start = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest).split(['/', '?']).next()?;
    variable_names(start).ok()?.first().copied()
}

fn as_shown(draft: &Draft, request: &Prepared, promised: &BTreeSet<String>) -> Shown {
    let awaited: Vec<_> = request.variables.intersection(promised).cloned().collect();
    if awaited.is_empty() && draft.scripts.pre.is_empty() {
        return Shown::Exactly(Box::new(request.clone()));
    }
    Shown::Awaiting(awaited)
}
