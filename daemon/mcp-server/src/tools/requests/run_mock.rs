//! The tool `run_mock`, which starts, stops and lists mock servers.

use echolot_ops as ops;
use echolot_proto::{Error, Result};
use echolot_workspace::model::{Mock, MockResponse, Route, Rule, Scenario, Word};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::output::without_empty;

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

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Start,
    Stop,
    List,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let result = match (arguments.action, arguments.name) {
        (Action::Start, Some(name)) => {
            let (mock, warnings) = ops::mocks::start_mock(&context.ops, &name, arguments.port).await?;
            let hint = "To send a saved request here, give this URL as its base URL's variable. It needs no secrets.";
            json!({"name": mock.name, "url": mock.url, "warnings": warnings, "hint": hint})
        }
        (Action::Stop, Some(name)) => {
            let stopped = ops::mocks::stop_mock(&context.ops, &name).await?;
            json!({"stopped": stopped})
        }
        (Action::List, Some(name)) => {
            let mock = ops::mocks::read_mock(&context.ops, &name).await?;
            describe_mock(&mock)
        }
        (Action::List, None) => list_mocks(context).await?,
        (Action::Start | Action::Stop, None) => {
            return Err(Error::usage("Give the mock's `name`.").hint("The action `list` shows the names."));
        }
    };
    Ok(without_empty(result))
}

/// The workspace's mocks, the specs that could run as one, and what is running.
async fn list_mocks(context: &ToolContext) -> Result<Value> {
    let (mocks, running, specs) = ops::mocks::mock_overview(&context.ops).await?;
    let mocks: Vec<_> = mocks.iter().map(|mock| without_empty(json!(mock))).collect();
    let running: Vec<_> =
        running.iter().map(|mock| json!({"name": mock.name, "url": mock.url, "requests": mock.requests})).collect();
    let hint = if mocks.is_empty() && specs.is_empty() {
        "This workspace has no mock and no spec."
    } else {
        "List one mock by name to see its responses."
    };
    Ok(json!({"mocks": mocks, "specs": specs, "running": running, "hint": hint}))
}

/// A whole mock, under the names that the tools which edit it take as arguments.
fn describe_mock(mock: &Mock) -> Value {
    json!({
        "name": mock.slug,
        "spec": mock.spec,
        "port": mock.port,
        "delay_ms": mock.delay_ms,
        "failure_rate": mock.failure_rate,
        "validate_requests": mock.validate_requests,
        "scenarios": mock.scenarios.iter().map(describe_scenario).collect::<Vec<_>>(),
        "routes": mock.routes.iter().map(describe_route).collect::<Vec<_>>(),
    })
}

fn describe_scenario(scenario: &Scenario) -> Value {
    without_empty(json!({"operation": scenario.operation, "status": scenario.status, "example": scenario.example}))
}

fn describe_route(route: &Route) -> Value {
    without_empty(json!({
        "method": route.method,
        "path": route.path,
        "summary": route.summary,
        "default": route.response,
        "responses": route.responses.iter().map(describe_response).collect::<Vec<_>>(),
    }))
}

fn describe_response(response: &MockResponse) -> Value {
    without_empty(json!({
        "name": response.name,
        "status": response.status,
        "content_type": response.content_type,
        "headers": response.headers,
        "body": response.body,
        "rules": response.rules.iter().map(describe_rule).collect::<Vec<_>>(),
    }))
}

fn describe_rule(rule: &Rule) -> Value {
    json!({"source": rule.source.word(), "name": rule.name, "value": rule.value})
}
