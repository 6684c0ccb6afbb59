use echolot_proto::mocks::{Answered, MockSummary, RunningMock};
use echolot_proto::text::{count, visible_line};

use crate::output::{BAD, FAINT, GOOD, STRONG, paint};

pub fn list(mocks: &[MockSummary]) -> String {
    if mocks.is_empty() {
        return "This workspace has no mocks. Add one as mocks/<name>.toml, or run `echolot mock serve SPEC`.".into();
    }
    let line = |MockSummary { slug, port, spec, routes, url, problem, .. }: &MockSummary| {
        let routes = (!routes.is_empty() || spec.is_none()).then(|| count(routes.len(), "route"));
        let sources: Vec<_> = routes.into_iter().chain(spec.clone()).collect();
        let state = match (problem, url) {
            (Some(problem), _) => paint(BAD, problem),
            (_, Some(url)) => paint(GOOD, format!("running at {url}")),
            _ if *port == 0 => "any free port".to_owned(),
            _ => format!("port {port}"),
        };
        format!("{}  {}  {state}", paint(STRONG, slug), visible_line(&sources.join(" and ")))
    };
    mocks.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn listening(name: &str, url: &str) -> String {
    format!("The mock {} is at {} until Ctrl-C. Edits count at once.", paint(STRONG, name), paint(STRONG, url))
}

pub fn answered(Answered { time, method, path, status, note }: &Answered) -> String {
    let (time, status) =
        (paint(FAINT, super::time(time, "%H:%M:%S")), paint(if *status < 400 { GOOD } else { BAD }, status));
    format!("{time} {status} {}  {}", visible_line(&format!("{method} {path}")), paint(FAINT, note))
}

pub fn running(RunningMock { name, url, started_by, requests, .. }: &RunningMock) -> String {
    visible_line(&format!("{name} at {url}, started by {started_by}: {}", count(*requests as usize, "request")))
}
