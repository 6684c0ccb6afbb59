use super::{Beside, Body, Kind, Request};
use crate::table::Table;
use crate::template::Syntax;

/// The GraphQL side of a request, whose `body` holds the variables. Its method says how it travels.
#[derive(Clone, Debug, Default)]
pub struct Graphql {
    /// A template.
    pub query: String,
    /// Relative to the workspace, like `schema`.
    pub query_file: String,
    pub operation: Option<String>,
    pub schema: Option<String>,
}

impl Request {
    pub(super) fn read_graphql(&mut self, table: &mut Table, beside: &Beside) {
        let own = beside.file.rsplit('/').next().and_then(Kind::of_file).map(|(slug, _)| format!("{slug}.graphql"));
        let name = table.text("query-file").or(own).unwrap_or_default();
        let query = beside.text(&name).unwrap_or_else(|cause| {
            let remedy = "Write the query into that file, or name another in `query-file`.";
            table.error("query-file", format!("The query file `{name}` cannot be read: {cause}."), remedy);
            String::new()
        });
        let mut filled = |key| table.text(key).filter(|text| !text.trim().is_empty());
        self.body = filled("graphql-variables").map(|text| Body { syntax: Syntax::Json, text });
        self.graphql = Some(Graphql {
            query,
            query_file: beside.path(&name),
            operation: filled("operation"),
            schema: filled("schema").map(|name| format!("specs/{}", name.trim_start_matches("specs/"))),
        });
        self.url = table.required_text("url").trim().to_owned();
        self.method = table.choice("transport", &[("post", "POST"), ("get", "GET")]).unwrap_or("POST").to_owned();
    }
}
