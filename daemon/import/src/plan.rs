//! What an import adds, in no particular format's terms. Texts are templates, and may still hold credentials.

use echolot_workspace::edit::TomlEntry;
use echolot_workspace::model::Auth;
use echolot_workspace::template::{Syntax, encode_component};

use crate::Notes;

#[derive(Default)]
pub struct Plan {
    /// What the source was, such as `Postman collection`.
    pub kind: &'static str,
    pub name: String,
    /// Its one folder is a collection as Postman has them, and `variables` are that collection's own.
    pub is_collection: bool,
    /// They go to the top of `requests/`.
    pub items: Vec<Item>,
    /// For the whole workspace, so that an environment outranks them.
    pub variables: Vec<Variable>,
    pub environments: Vec<Environment>,
    /// Other new files, by their paths in the workspace.
    pub files: Vec<(String, Vec<u8>)>,
    pub notes: Notes,
}

impl Plan {
    /// Notes each message that `review` has about a script's source.
    pub fn review_scripts(&mut self, review: impl Fn(&str) -> Vec<String>) {
        walk(&mut self.items, "", &mut |place, item| {
            let messages = [&item.scripts.pre, &item.scripts.test].into_iter().flat_map(|source| review(source));
            messages.for_each(|message| self.notes.add(place, message));
        });
    }
}

/// A folder or a request.
pub struct Item {
    pub name: String,
    pub docs: String,
    pub auth: Auth,
    pub variables: Vec<Variable>,
    pub scripts: Scripts,
    /// Further keys for the top of its file.
    pub keys: TomlEntry,
    pub content: Content,
}

pub enum Content {
    Folder(Vec<Item>),
    Request(Box<Request>),
}

#[derive(Default)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub disabled_params: Vec<Field>,
    pub headers: Vec<Field>,
    pub body: Body,
    /// The keys of `[settings]`.
    pub settings: TomlEntry,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub value: String,
    pub enabled: bool,
}

#[derive(Debug, Default, PartialEq)]
pub enum Body {
    #[default]
    None,
    Text(Syntax, String),
    /// A file, as the source names it.
    File(String),
    Parts(Vec<Part>),
    Graphql {
        query: String,
        /// JSON, or empty.
        variables: String,
        operation: Option<String>,
    },
}

#[derive(Debug, PartialEq)]
pub struct Part {
    pub field: Field,
    /// The field's value names a file.
    pub is_file: bool,
    pub content_type: Option<String>,
}

#[derive(Clone)]
pub struct Variable {
    pub field: Field,
    /// The source marks it as one. Others are found by their names and uses.
    pub secret: bool,
    /// The field's value only shows what one looks like, and a request is not sent without a real one.
    pub is_example: bool,
    /// The name of the collection that it belongs to.
    pub collection: Option<String>,
}

pub struct Environment {
    pub name: String,
    pub variables: Vec<Variable>,
}

#[derive(Default)]
pub struct Scripts {
    pub pre: String,
    pub test: String,
}

impl Item {
    pub fn new(name: impl Into<String>, content: Content) -> Self {
        let (docs, auth, variables, scripts, keys) = Default::default();
        Self { name: name.into(), docs, auth, variables, scripts, keys, content }
    }
}

impl Body {
    /// A text that must go out as it is.
    pub fn verbatim(content_type: &str, text: String) -> Self {
        // A form's file is tidied when it is read.
        let is_tidy = !text.contains(char::is_whitespace) && text.trim_matches('&') == text;
        let syntax = Some(Syntax::of_content_type(content_type)).filter(|syntax| is_tidy || *syntax != Syntax::Form);
        Self::Text(syntax.unwrap_or(Syntax::Text), text)
    }
}

impl Field {
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into(), enabled: true }
    }
}

impl Variable {
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { field: Field::new(name, value), secret: false, is_example: false, collection: None }
    }

    pub fn with_example(name: impl Into<String>, example: impl Into<String>) -> Self {
        Self { is_example: true, ..Self::new(name, example) }
    }
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        let is_it = |header: &&Field| header.enabled && header.name.eq_ignore_ascii_case(name);
        self.headers.iter().rfind(is_it).map(|header| header.value.as_str())
    }

    /// Adds a header, unless there is one of that name.
    pub fn default_header(&mut self, name: &str, value: &str) {
        if self.header(name).is_none() {
            self.headers.push(Field::new(name, value));
        }
    }

    /// All that is filled in when it is sent.
    pub(crate) fn templates(&self) -> Vec<&str> {
        let mut fields: Vec<_> = self.headers.iter().collect();
        let mut texts = vec![self.url.as_str()];
        match &self.body {
            Body::Text(_, text) => texts.push(text),
            Body::Graphql { query, variables, .. } => texts.extend([query.as_str(), variables]),
            Body::Parts(parts) => fields.extend(parts.iter().filter(|part| !part.is_file).map(|part| &part.field)),
            Body::None | Body::File(_) => {}
        }
        texts.extend(fields.into_iter().filter(|it| it.enabled).flat_map(|it| [it.name.as_str(), &it.value]));
        texts
    }
}

/// Visits each item with its place, such as `Shop / Orders / List`, and a folder before what is in it.
pub(crate) fn walk(items: &mut [Item], parent: &str, visit: &mut dyn FnMut(&str, &mut Item)) {
    for item in items {
        let place = place_in(parent, &item.name);
        visit(&place, item);
        if let Content::Folder(inside) = &mut item.content {
            walk(inside, &place, visit);
        }
    }
}

pub(crate) fn place_in(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent} / {name}") }
}

/// Percent-encodes the text of a template. Its variables are encoded when they are filled in.
pub fn encode_around_variables(template: &str) -> String {
    let (mut encoded, mut rest) = (String::new(), template);
    while let Some(close) = rest.find("}}") {
        let open = rest[..close].rfind("{{").unwrap_or(close + 2);
        // An escaped pair of braces has one inside.
        let open = if rest[..open].ends_with("{{'") { open - 3 } else { open };
        encoded += &(encode_component(&rest[..open]) + &rest[open..close + 2]);
        rest = &rest[close + 2..];
    }
    encoded + &encode_component(rest)
}
