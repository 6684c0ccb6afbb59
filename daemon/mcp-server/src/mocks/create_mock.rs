use echolot_ops as ops;
use echolot_proto::Result;
use echolot_workspace::edit::MockSettings;
use echolot_workspace::model;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::requests::without_empty;

pub(crate) const DESCRIPTION: &str = "Makes a mock server, or changes the settings of the one with that name. With a \
    spec, it answers every operation from examples or schemas. Start it with run_mock.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// Such as Shop.
    name: String,
    /// A file in specs/ to answer from.
    spec: Option<String>,
    /// 4010 unless set. 0 picks a free one.
    port: Option<u16>,
    /// How long each answer waits.
    delay_ms: Option<u32>,
    /// The percentage of requests that get a 500.
    failure_rate: Option<f64>,
    /// Whether a request that breaks the spec gets a 422. True unless set.
    validate_requests: Option<bool>,
    /// Answers other than an operation's first success. Replaces the list.
    scenarios: Option<Vec<Scenario>>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let Arguments { name, spec, port, delay_ms, failure_rate, validate_requests, scenarios } = arguments;
    let scenario = |Scenario { operation, status, example }| model::Scenario { operation, status, example, line: None };
    let scenarios = scenarios.map(|all| all.into_iter().map(scenario).collect());
    let settings = MockSettings { name: None, spec, port, delay_ms, failure_rate, validate_requests, scenarios };
    let (mock, warnings) = ops::mocks::save_mock(&context.call, &name, settings).await?;
    Ok(without_empty(json!({"mock": mock, "warnings": warnings})))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Scenario {
    /// As GET /pets/{id}, or its operationId.
    operation: String,
    /// One of its statuses.
    status: Option<u16>,
    /// The name of one of its examples.
    example: Option<String>,
}
