//! The tool `save_mock_route`, which adds a route to a mock or replaces the route's responses.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_workspace::edit::MockEdit;
use echolot_workspace::model::{self, MockResponse, Route, RuleSource};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::arguments::{NameValue, Text, pairs};
use crate::tools::output::without_empty;
use crate::tools::request_parts::Choice;

pub(crate) const DESCRIPTION: &str = "Adds a route to a mock, or replaces the responses of the one with this method \
    and path. The first response whose rules hold answers, else the default. A running mock has it at once.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A name from run_mock's list.
    mock: String,
    /// An HTTP method, or ANY. GET unless set.
    method: Option<String>,
    /// Such as /users/{id}.
    path: String,
    /// What the route is for.
    summary: Option<String>,
    /// The name of the default response, if not the first without rules.
    default: Option<String>,
    /// In the order that they are tried.
    responses: Vec<Response>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Response {
    /// For the header Prefer: example=NAME.
    name: Option<String>,
    /// 200 unless set.
    status: Option<u16>,
    /// Told from the body unless set.
    content_type: Option<String>,
    /// Further headers.
    headers: Option<Vec<NameValue>>,
    /// May hold {{$randomEmail}}, {{request.params.id}}, {{request.query.x}}, {{request.headers.X}},
    /// {{request.body.a.b}}, and {{#repeat 5}}…{{/repeat}} with {{@index}}.
    body: Option<Text>,
    /// All must hold.
    rules: Option<Vec<Rule>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Rule {
    /// The part of the request.
    source: Choice<RuleSource>,
    /// A parameter, a header, or a path such as user.id.
    name: String,
    /// The exact value. * is any, and empty is none.
    value: Text,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let Arguments { mock, method, path, summary, default: response, responses } = arguments;
    let responses = responses.into_iter().map(MockResponse::from).collect();
    let method = method.as_deref().unwrap_or("GET");
    let route = Route { summary, response, responses, ..Route::at(method, &path) };
    let key = route.key();
    let (mock, warnings) = ops::mocks::edit_mock(&context.ops, &mock, MockEdit::Route(route)).await?;
    Ok(without_empty(json!({"mock": mock, "route": key, "warnings": warnings})))
}

impl From<Response> for MockResponse {
    fn from(response: Response) -> Self {
        Self {
            name: response.name.filter(|name| !name.is_empty()),
            status: response.status.unwrap_or(200),
            content_type: response.content_type.filter(|content_type| !content_type.is_empty()),
            headers: pairs(response.headers.unwrap_or_default()),
            body: response.body.map(|text| text.0).unwrap_or_default(),
            rules: response.rules.unwrap_or_default().into_iter().map(model::Rule::from).collect(),
            line: None,
        }
    }
}

impl From<Rule> for model::Rule {
    fn from(rule: Rule) -> Self {
        Self { source: rule.source.0, name: rule.name, value: rule.value.0 }
    }
}
