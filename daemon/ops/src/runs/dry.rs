//! Shows what a run would send. It sends nothing, runs no script and stores nothing.

use echolot_common::blocking;
use echolot_proto::Result;
use echolot_proto::run::{Outcome, PlannedRequest, RunStep, RunSummary};
use echolot_proto::send::Pair;
use echolot_proto::text::shorten;
use echolot_request::{Draft, Scope, readable_url};

use super::forecast::RunForecast;
use super::runner::RunOptions;
use super::selection::RunSelection;

const MAX_SHOWN_BODY: usize = 20_000;

/// Reports each request of each iteration as it would be sent.
pub async fn dry_run<Reporting: Future<Output = ()>>(
    scope: &Scope,
    selection: &RunSelection,
    options: &RunOptions,
    mut report: impl FnMut(RunStep) -> Reporting,
) -> RunSummary {
    let mut summary = RunSummary { planned: Some(0), ..RunSummary::default() };
    for iteration in 0..options.iterations {
        let mut forecast = RunForecast::new(options.scope_of_iteration(scope, iteration), &selection.drafts);
        for (index, draft) in selection.drafts.iter().enumerate() {
            let mut step = selection.blank_step(index, scope, iteration, options.iterations);
            match blocking(|| plan_request(scope, &mut forecast, draft)) {
                Ok(request) => {
                    step.outcome = Outcome::Planned;
                    step.request = Some(request);
                }
                Err(error) => {
                    step.outcome = selection.outcome_of_error(index, &error);
                    step.error = Some(scope.redact_error(error));
                }
            }
            summary.count(&step);
            report(step).await;
        }
    }
    summary.ok = summary.failed == 0 && summary.planned > Some(0);
    summary.warnings.extend(selection.left_out_warning(scope));
    summary
}

/// Returns the next request of a forecast, with its secrets masked.
fn plan_request(scope: &Scope, forecast: &mut RunForecast, draft: &Result<Draft>) -> Result<PlannedRequest> {
    let draft = draft.as_ref().map_err(Clone::clone)?;
    let request = forecast.next(draft)?.request;
    let redactor = scope.redactor(&request.secrets)?;
    let outgoing = &request.outgoing;
    let mut warnings = request.warnings.clone();
    warnings.extend(draft.scripts.pre.iter().map(|script| format!("{} may change it.", script.file)));
    let mask_header = |Pair { name, value }: &Pair| Pair::new(name, redactor.header(name, value));
    Ok(PlannedRequest {
        method: redactor.text(&outgoing.method),
        url: readable_url(&redactor.text(outgoing.url.as_str())),
        headers: outgoing.headers.iter().map(mask_header).collect(),
        body: outgoing.shown_body().map(|body| shorten(&redactor.text(&body), MAX_SHOWN_BODY)),
        warnings: warnings.iter().map(|warning| redactor.text(warning)).collect(),
    })
}
