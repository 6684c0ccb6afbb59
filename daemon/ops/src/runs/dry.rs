//! Shows what a run would send. It sends nothing, runs no script and stores nothing.

use echolot_common::blocking;
use echolot_proto::Result;
use echolot_proto::run::{Outcome, PlannedRequest, RunStep, RunSummary};
use echolot_proto::send::Pair;
use echolot_proto::text::shorten;
use echolot_request::{Draft, PreparedRequest, Scope, readable_url};

use super::forecast::Forecast;
use super::runner::RunOptions;
use super::selection::Selection;

const MAX_SHOWN_BODY: usize = 20_000;

pub async fn dry_run<Reported: Future<Output = ()>>(
    scope: &Scope,
    selection: &Selection,
    pace: &RunOptions,
    mut report: impl FnMut(RunStep) -> Reported,
) -> RunSummary {
    let mut summary = RunSummary { planned: Some(0), ..RunSummary::default() };
    for iteration in 0..pace.iterations {
        let mut forecast = Forecast::new(pace.scope_of_iteration(scope, iteration), &selection.drafts);
        for (index, draft) in selection.drafts.iter().enumerate() {
            let mut step = selection.blank_step(index, scope, iteration, pace.iterations);
            let plan = |draft| planned(scope, draft, &forecast.next(draft)?.request);
            match blocking(|| draft.as_ref().map_err(Clone::clone).and_then(plan)) {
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

fn planned(scope: &Scope, draft: &Draft, request: &PreparedRequest) -> Result<PlannedRequest> {
    let redactor = scope.redactor(&request.secrets)?;
    let outgoing = &request.outgoing;
    let mut warnings = request.warnings.clone();
    warnings.extend(draft.scripts.pre.iter().map(|script| format!("{} may change it.", script.file)));
    Ok(PlannedRequest {
        method: redactor.text(&outgoing.method),
        url: readable_url(&redactor.text(outgoing.url.as_str())),
        headers: outgoing.headers.iter().map(|it| Pair::new(&it.name, redactor.header(&it.name, &it.value))).collect(),
        body: outgoing.shown_body().map(|body| shorten(&redactor.text(&body), MAX_SHOWN_BODY)),
        warnings: warnings.iter().map(|warning| redactor.text(warning)).collect(),
    })
}
