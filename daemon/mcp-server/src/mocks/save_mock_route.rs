use echolot_ops as ops;
use echolot_proto::Result;
use echolot_workspace::edit::MockEdit;
use echolot_workspace::model;
use echolot_workspace::model::MockResponse;
use echolot_workspace::model::Route;
use echolot_workspace::model::RuleSource;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::arguments::{NameValue, Text, pairs};
use crate::calls::ToolContext;
use crate::requests::parts::Choice;
use crate::requests::without_empty;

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

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let Arguments { mock, method, path, summary, default: response, responses } = arguments;
    let responses = responses.into_iter().map(MockResponse::from).collect();
    let route = Route { summary, response, responses, ..Route::at(method.as_deref().unwrap_or("GET"), &path) };
    let key = route.key();
    let (mock, warnings) = ops::mocks::edit_mock(&context.call, &mock, MockEdit::Route(route)).await?;
    Ok(without_empty(json!({"mock": mock, "route": key, "warnings": warnings})))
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

impl From<Response> for MockResponse {
    fn from(Response { name, status, content_type, headers, body, rules }: Response) -> Self {
        let rule = |Rule { source, name, value }| model::Rule { source: source.0, name, value: value.0 };
        let filled = |text: Option<String>| text.filter(|text| !text.is_empty());
        Self {
            name: filled(name),
            status: status.unwrap_or(200),
            content_type: filled(content_type),
            headers: pairs(headers.unwrap_or_default()),
            body: body.map(|text| text.0).unwrap_or_default(),
            rules: rules.into_iter().flatten().map(rule).collect(),
            line: None,
        }
    }
}
