//! One question for a whole run, and holding the run to what that question showed.

use echolot_proto::Result;

use super::Runner;
use super::forecast::Forecast;
use crate::send::{self, Draft, Shown};

impl Runner<'_> {
    pub(super) async fn ask_ahead(&self, drafts: &mut [Result<Draft>]) -> Result<()> {
        let mut forecast = Forecast::new(self.scope.clone(), drafts);
        let mut plan = Vec::new();
        let mut shown = Vec::new();
        for draft in drafts.iter().flatten() {
            let Ok(foreseen) = forecast.next(draft) else {
                shown.push(None);
                continue;
            };
            let mut request = foreseen.request;
            shown.push(Some(if foreseen.is_exact {
                Shown::Exactly(Box::new(request.clone()))
            } else {
                Shown::InOutline
            }));
            let path = draft.path.as_deref().unwrap_or_default();
            for script in &draft.scripts.pre {
                request.notes.push(format!("Before `{path}` is sent, {} may change it.", script.file));
            }
            request.add_cookies(&self.scope, draft)?;
            plan.push((draft, request));
        }
        for (draft, request) in &mut plan {
            send::mcp::look_ahead(self.engine, self.sender, &self.scope, draft, request).await;
        }
        if self.sender.ask_ahead(&self.scope, &plan).await? {
            for (draft, shown) in drafts.iter_mut().flatten().zip(shown) {
                draft.shown = shown;
            }
        }
        Ok(())
    }
}
