//! One question for a whole run, and holding the run to what that question showed.

use std::collections::BTreeSet;

use echolot_proto::Result;

use super::Runner;
use crate::send::{self, Draft, Prepared, Shown};

impl Runner<'_> {
    pub(super) async fn ask_ahead(&self, drafts: &mut [Result<Draft>]) -> Result<()> {
        let (mut scope, mut promised) = (self.scope.clone(), BTreeSet::new());
        let (mut plan, mut shown) = (Vec::new(), Vec::new());
        for draft in drafts.iter().flatten() {
            let request = draft.prepare(&scope).ok();
            shown.push(request.as_ref().map(|request| as_shown(request, &promised)));
            let issuer = request.as_ref().map(Prepared::origin);
            let pending: Vec<_> =
                draft.request.captures.iter().map(|it| scope.captured(it, None, issuer.clone())).collect();
            promised.extend(pending.iter().map(|captured| captured.variable.clone()));
            scope.captures.keep(&pending);
            if let Some(mut request) = request {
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

fn as_shown(request: &Prepared, promised: &BTreeSet<String>) -> Shown {
    let awaited: Vec<_> = request.variables.intersection(promised).cloned().collect();
    if awaited.is_empty() { Shown::Exactly(Box::new(request.clone())) } else { Shown::Awaiting(awaited) }
}
