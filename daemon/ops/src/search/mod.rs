//! The one search for capabilities and saved requests: BM25 over weighted fields, with what is known of APIs.
//!
//! A [`SearchedText`] is what can be found of one thing, and a [`SearchIndex`] ranks many of them. Beyond BM25, a
//! request ranks lower if its method does not go with the query's verb, or if its path is about something else.

mod index;
mod vocabulary;

use echolot_redact::Redactor;
use echolot_workspace::SavedRequest;
use echolot_workspace::template::plain_address;
use serde_json::Value;

use crate::signature::SignatureReader;

pub use index::SearchIndex;

/// The texts by which one capability or request is found.
#[derive(Default)]
pub struct SearchedText {
    pub name: String,
    /// The folders of a request, or the server of a plugin's tool.
    pub group: String,
    pub title: String,
    pub description: String,
    /// The HTTP method of a request.
    pub method: String,
    /// The steps of a request's path that are no variables.
    pub path_steps: Vec<String>,
    pub input_names: String,
    pub input_descriptions: String,
}

impl SearchedText {
    /// The texts of a saved request. They are redacted, so that a query cannot guess at a credential in a file.
    pub fn of_request(saved: &SavedRequest, reader: &mut SignatureReader, redactor: &Redactor) -> Self {
        let request = &saved.request.value;
        let (group, name) = saved.path.rsplit_once('/').unwrap_or(("", &saved.path));
        let address = match &request.mcp {
            Some(call) => format!("/{}/{}", call.server, call.subject.name()),
            None => plain_address(&request.url),
        };
        let address = redactor.text(&address);
        let after_scheme = address.split_once("://").map_or(address.as_str(), |(_, rest)| rest);
        let steps = after_scheme.split('/').skip(1).filter(|step| !step.is_empty() && !step.contains("{{"));
        let mut path_steps: Vec<_> = steps.map(str::to_owned).collect();
        let mut title = redactor.text(&request.name);
        // Whatever an API calls its files, this is what a request that takes one is sought by.
        if request.upload.is_some() {
            title += " upload file";
            if let Some(subject) = path_steps.last_mut() {
                *subject += " upload";
            }
        }
        let (input_names, input_descriptions): (Vec<_>, Vec<_>) = reader.searched_inputs(saved).into_iter().unzip();
        Self {
            name: name.to_owned(),
            group: group.to_owned(),
            title,
            description: redactor.text(request.docs.as_deref().unwrap_or_default()),
            method: if request.mcp.is_none() && request.graphql.is_none() {
                request.method.clone()
            } else {
                String::new()
            },
            path_steps,
            input_names: input_names.join(" "),
            input_descriptions: redactor.text(&input_descriptions.join("\n")),
        }
    }

    /// The texts of a tool with this id and this definition.
    pub fn of_tool(id: &str, definition: &Value) -> Self {
        let text_of = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (group, name) = id.split_once('.').unwrap_or(("", id));
        let mut text = Self {
            name: name.to_owned(),
            group: group.to_owned(),
            title: text_of(&definition["title"]),
            description: text_of(&definition["description"]),
            ..Self::default()
        };
        for (name, property) in definition["inputSchema"]["properties"].as_object().into_iter().flatten() {
            text.input_names += &format!("{name} ");
            let choices = property["enum"].as_array().into_iter().flatten();
            for part in choices.chain([&property["description"]]) {
                text.input_descriptions += &format!("{} ", text_of(part));
            }
        }
        text
    }
}
