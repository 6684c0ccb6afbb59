//! When a failed request is tried again. What may have changed something never is.

use std::time::Duration;

use echolot_pipeline::Pipeline;
use echolot_proto::send::Exchange;
use echolot_proto::{Code, Result};
use echolot_request::{Draft, Scope, only_reads};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(30);

/// Returns how long to wait before another try, after `retries` of them, or `None` if there is to be none. A response
/// that is not retried for safety's sake gets a warning that says so.
pub fn pause(
    pipeline: &Pipeline,
    scope: &Scope,
    draft: &Draft,
    outcome: &mut Result<Exchange>,
    retries: u32,
) -> Option<Duration> {
    let doubled = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(retries));
    let wanted = match outcome {
        Ok(response) if response.passed() => return None,
        // Trying again runs its scripts again.
        _ if pipeline.script_state.may_have_changed_data => {
            if let Ok(response) = outcome {
                response.warnings.push("It was not retried, since its scripts may have changed data.".into());
            }
            return None;
        }
        // This code means that nothing reached the server.
        Err(error) if error.code == Code::Network => doubled,
        Err(_) => return None,
        Ok(response) if only_reads(scope, draft) => {
            let header = response.headers.iter().find(|header| header.name == "retry-after");
            let seconds = header.and_then(|header| header.value.trim().parse().ok());
            seconds.map_or(doubled, Duration::from_secs)
        }
        Ok(response) => {
            response.warnings.push("It was not retried, since it arrived and may have changed data.".into());
            return None;
        }
    };
    Some(wanted.min(MAX_PAUSE))
}
