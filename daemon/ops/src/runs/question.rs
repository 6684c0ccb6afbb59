//! One question for a whole run, and holding the run to what that question showed.

use echolot_pipeline::look_ahead;
use echolot_policy::{ToolCall, ask_for_run};
use echolot_proto::Result;
use echolot_request::{Draft, ShownRequest, add_cookies};

use super::forecast::RunForecast;
use super::runner::RequestRunner;

/// Shows a person all requests of an agent's run, if any needs approval. Each draft then notes how it was shown, so
/// that the gate can tell whether it is sent like that.
pub async fn ask_ahead(runner: &RequestRunner<'_>, call: &ToolCall, drafts: &mut [Result<Draft>]) -> Result<()> {
    let mut forecast = RunForecast::new(runner.scope.clone(), drafts);
    let mut plan = Vec::new();
    let mut shown = Vec::new();
    for draft in drafts.iter().flatten() {
        let Ok(foreseen) = forecast.next(draft) else {
            shown.push(None);
            continue;
        };
        let mut request = foreseen.request;
        let how_shown =
            if foreseen.is_exact { ShownRequest::Exactly(Box::new(request.clone())) } else { ShownRequest::InOutline };
        shown.push(Some(how_shown));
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
