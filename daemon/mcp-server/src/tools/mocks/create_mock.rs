//! The tool `create_mock`, which makes a mock or changes its settings.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_workspace::edit::MockSettings;
use echolot_workspace::model;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::output::without_empty;
use crate::tools::request_parts::convert_list;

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

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let Arguments { name, spec, port, delay_ms, failure_rate, validate_requests, scenarios } = arguments;
    let scenarios = convert_list(scenarios);
    let settings = MockSettings { name: None, spec, port, delay_ms, failure_rate, validate_requests, scenarios };
    let (mock, warnings) = ops::mocks::save_mock(&context.ops, &name, settings).await?;
    Ok(without_empty(json!({"mock": mock, "warnings": warnings})))
}

impl From<Scenario> for model::Scenario {
    fn from(scenario: Scenario) -> Self {
        Self { operation: scenario.operation, status: scenario.status, example: scenario.example, line: None }
    }
}
