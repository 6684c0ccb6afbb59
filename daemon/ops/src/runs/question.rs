//! One question for a whole run, and holding the run to what that question showed.

use echolot_pipeline::look_ahead;
use echolot_policy::{ToolCall, ask_for_run};
use echolot_proto::Result;
use echolot_request::{Draft, ShownRequest, add_cookies};

use super::forecast::Forecast;
use super::runner::Runner;

pub async fn ask_ahead(runner: &Runner<'_>, call: &ToolCall, drafts: &mut [Result<Draft>]) -> Result<()> {
    let mut forecast = Forecast::new(runner.scope.clone(), drafts);
    let mut plan = Vec::new();
    let mut shown = Vec::new();
    for draft in drafts.iter().flatten() {
        let Ok(foreseen) = forecast.next(draft) else {
            shown.push(None);
            continue;
        };
        let mut request = foreseen.request;
        shown.push(Some(if foreseen.is_exact {
            ShownRequest::Exactly(Box::new(request.clone()))
        } else {
            ShownRequest::InOutline
        }));
        let path = draft.path.as_deref().unwrap_or_default();
        for script in &draft.scripts.pre {
            request.notes.push(format!("Before `{path}` is sent, {} may change it.", script.file));
        }
        add_cookies(&mut request, &runner.scope, draft)?;
        plan.push((draft, request));
    }
    for (draft, request) in &mut plan {
        look_ahead(&runner.pipeline, &runner.scope, draft, request).await;
    }
    if ask_for_run(call, &runner.scope, &plan).await? {
        for (draft, shown) in drafts.iter_mut().flatten().zip(shown) {
            draft.shown = shown;
        }
    }
    Ok(())
}
