use echolot_ops as ops;
use echolot_proto::{Error, Result};
use echolot_workspace::model::Mock;
use echolot_workspace::model::MockResponse;
use echolot_workspace::model::Route;
use echolot_workspace::model::Rule;
use echolot_workspace::model::Word;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::without_empty;
use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Runs local mock servers.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// What to do.
    action: Action,
    /// A mock or a spec.
    name: Option<String>,
    /// 0 picks a free one.
    #[schemars(with = "Option<i64>")]
    port: Option<u16>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let call = &context.call;
    Ok(without_empty(match (arguments.action, arguments.name) {
        (Action::Start, Some(name)) => {
            let (mock, warnings) = ops::mocks::start_mock(call, &name, arguments.port).await?;
            let hint = "To send a saved request here, give this URL as its base URL's variable. It needs no secrets.";
            json!({"name": mock.name, "url": mock.url, "warnings": warnings, "hint": hint})
        }
        (Action::Stop, Some(name)) => json!({"stopped": ops::mocks::stop_mock(call, &name).await?}),
        (Action::List, Some(name)) => describe(&ops::mocks::read_mock(call, &name).await?),
        (Action::List, None) => {
            let (mocks, running, specs) = ops::mocks::mock_overview(call).await?;
            let running = running.iter().map(|it| json!({"name": it.name, "url": it.url, "requests": it.requests}));
            let mocks: Vec<_> = mocks.iter().map(|mock| without_empty(json!(mock))).collect();
            let hint = if mocks.is_empty() && specs.is_empty() {
                "This workspace has no mock and no spec."
            } else {
                "List one mock by name to see its responses."
            };
            json!({"mocks": mocks, "specs": specs, "running": running.collect::<Vec<_>>(), "hint": hint})
        }
        (_, None) => return Err(Error::usage("Give the mock's `name`.").hint("The action `list` shows the names.")),
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Start,
    Stop,
    List,
}

/// In the words of the tools that edit it.
fn describe(mock: &Mock) -> Value {
    let rule = |it: &Rule| json!({"source": it.source.word(), "name": it.name, "value": it.value});
    let response = |MockResponse { name, status, content_type, headers, body, rules, .. }: &MockResponse| {
        let rules: Vec<_> = rules.iter().map(rule).collect();
        without_empty(
            json!({"name": name, "status": status, "content_type": content_type, "headers": headers, "body": body, "rules": rules}),
        )
    };
    let route = |Route { method, path, summary, response: default, responses, .. }: &Route| {
        let responses: Vec<_> = responses.iter().map(response).collect();
        without_empty(
            json!({"method": method, "path": path, "summary": summary, "default": default, "responses": responses}),
        )
    };
    let scenarios = mock
        .scenarios
        .iter()
        .map(|it| without_empty(json!({"operation": it.operation, "status": it.status, "example": it.example})));
    json!({
        "name": mock.slug,
        "spec": mock.spec,
        "port": mock.port,
        "delay_ms": mock.delay_ms,
        "failure_rate": mock.failure_rate,
        "validate_requests": mock.validate_requests,
        "scenarios": scenarios.collect::<Vec<_>>(),
        "routes": mock.routes.iter().map(route).collect::<Vec<_>>(),
    })
}
