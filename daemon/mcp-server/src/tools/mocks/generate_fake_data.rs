//! The tool `generate_fake_data`, which fills a template with made-up values.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_workspace::template::made_up_names;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::arguments::Text;

pub(crate) const DESCRIPTION: &str = "Fills a template with made-up names, addresses, numbers and dates, as a mock's \
    response would. Without a template, lists the generators.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// Such as [{{#repeat 3}}{"id": {{@index}}, "name": "{{$randomFullName}}"}{{/repeat}}].
    template: Option<Text>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let Some(Text(template)) = arguments.template else { return Ok(json!({"generators": made_up_names()})) };
    let text = ops::mocks::fake_data(&context.ops, &template).await?;
    // Text that is JSON is shown as JSON, which saves its escapes.
    let data = serde_json::from_str::<Value>(&text).unwrap_or(text.into());
    Ok(json!({"data": data}))
}
