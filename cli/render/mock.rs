//! A workspace's mocks, and the requests that a running one answers.

use echolot_proto::mocks::{Answered, MockSummary, RunningMock};
use echolot_proto::text::{count, visible_line};

use super::{join_lines, local_time, outcome_style};
use crate::output::{BAD, FAINT, GOOD, STRONG, paint};

pub fn list(mocks: &[MockSummary]) -> String {
    if mocks.is_empty() {
        return "This workspace has no mocks. Add one as mocks/<name>.toml, or run `echolot mock serve SPEC`.".into();
    }
    join_lines(mocks.iter().map(mock_line))
}

fn mock_line(MockSummary { slug, port, spec, routes, url, problem, .. }: &MockSummary) -> String {
    let mut sources = Vec::new();
    if !routes.is_empty() || spec.is_none() {
        sources.push(count(routes.len(), "route"));
    }
    if let Some(spec) = spec {
        sources.push(spec.clone());
    }
    let state = if let Some(problem) = problem {
        paint(BAD, problem)
    } else if let Some(url) = url {
        paint(GOOD, format!("running at {url}"))
    } else if *port == 0 {
        "any free port".to_owned()
    } else {
        format!("port {port}")
    };
    format!("{}  {}  {state}", paint(STRONG, slug), visible_line(&sources.join(" and ")))
}

/// The first line of `mock serve`.
pub fn listening(name: &str, url: &str) -> String {
    format!("The mock {} is at {} until Ctrl-C. Edits count at once.", paint(STRONG, name), paint(STRONG, url))
}

/// One request that the mock has answered.
pub fn answered(Answered { time, method, path, status, note }: &Answered) -> String {
    let time = paint(FAINT, local_time(time, "%H:%M:%S"));
    let status = paint(outcome_style(*status < 400), status);
    format!("{time} {status} {}  {}", visible_line(&format!("{method} {path}")), paint(FAINT, note))
}

/// A mock in the status of the daemon.
pub fn running(RunningMock { name, url, started_by, requests, .. }: &RunningMock) -> String {
    visible_line(&format!("{name} at {url}, started by {started_by}: {}", count(*requests as usize, "request")))
}
