use echolot_engine::made_up_names;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::arguments::Text;
use crate::calls::Context;

pub(crate) const DESCRIPTION: &str = "Fills a template with made-up names, addresses, numbers and dates, as a mock's \
    response would. Without a template, lists the generators.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// Such as [{{#repeat 3}}{"id": {{@index}}, "name": "{{$randomFullName}}"}{{/repeat}}].
    template: Option<Text>,
}

pub(crate) async fn run(context: &Context, arguments: Arguments) -> Result<Value> {
    let Some(Text(template)) = arguments.template else { return Ok(json!({"generators": made_up_names()})) };
    let text = context.call.fake_data(&template).await?;
    Ok(json!({"data": serde_json::from_str::<Value>(&text).unwrap_or(text.into())}))
}
