//! Words a plan as workspace files.

use echolot_proto::Result;
use echolot_workspace::edit::{Change, TomlDocument, TomlEntry, append, auth_entry, body_file};
use echolot_workspace::model::{self, Auth, Kind, Word};
use echolot_workspace::{MANIFEST, Workspace, names};
use toml_edit::Value;

use super::slugs::Slugs;
use crate::Notes;
use crate::plan::{Body, Content, Environment, Field, Item, Part, Request, Variable};

pub(super) struct Writer<'a> {
    pub workspace: &'a Workspace,
    pub change: Change,
    pub urls: Vec<String>,
}

impl Writer<'_> {
    pub fn workspace_variables(&mut self, variables: &[Variable]) -> Result<()> {
        let mut manifest = TomlDocument::open(&self.workspace.root, MANIFEST)?;
        manifest.set_list("variables", &["name"], variables.iter().map(variable_entry).collect(), true);
        manifest.add_to(&mut self.change);
        Ok(())
    }

    /// Returns their slugs.
    pub fn environments(&mut self, environments: &[Environment], notes: &mut Notes) -> Vec<String> {
        let (mut slugs, mut written) = (Slugs::beside(self.workspace.environment_slugs_in_use()), Vec::new());
        for Environment { name, variables } in environments {
            let slug = slugs.next(name);
            let is_renamed = slug != names::slug(name);
            if is_renamed {
                notes.add(name, format!("An environment has this name already, so the new one is `{slug}`."));
            }
            let mut document = TomlDocument::new(&model::Environment::file_of(&slug));
            document.set(vec![("name", Some(if is_renamed { &slug } else { name }.into()))]);
            append(&mut document.toml, "variables", variables.iter().map(variable_entry));
            document.add_to(&mut self.change);
            written.push(slug);
        }
        written
    }

    /// Returns their paths.
    pub fn top_items(&mut self, items: Vec<Item>) -> Result<Vec<String>> {
        // A folder named `requests` would make every path ambiguous.
        let taken = self.workspace.slugs_in("")?.into_iter().chain(["requests".into()]);
        self.items("requests", items, Slugs::beside(taken))
    }

    fn items(&mut self, directory: &str, items: Vec<Item>, mut slugs: Slugs) -> Result<Vec<String>> {
        let write = |item: Item| {
            let slug = slugs.next(&item.name);
            self.item(directory, &slug, item).map(|()| slug)
        };
        items.into_iter().map(write).collect()
    }

    fn item(&mut self, directory: &str, slug: &str, item: Item) -> Result<()> {
        let Item { name, docs, auth, variables, scripts, keys, content } = item;
        let path = format!("{directory}/{slug}");
        let (stem, ending) = match &content {
            Content::Folder(_) => (format!("{path}/_folder"), ".toml"),
            Content::Request(it) if matches!(it.body, Body::Graphql { .. }) => (path.clone(), Kind::Graphql.ending()),
            Content::Request(_) => (path.clone(), Kind::Http.ending()),
        };
        for (event, script) in
            [("pre", scripts.pre), ("test", scripts.test)].into_iter().filter(|(_, it)| !it.is_empty())
        {
            self.change.create(&format!("{stem}.{event}.js"), script)?;
        }
        let mut document = TomlDocument::new(&format!("{stem}{ending}"));
        document.set(vec![("name", Some(name.into()))]);
        match content {
            Content::Folder(inside) => {
                let order = self.items(&path, inside, Slugs::default())?;
                document.set(vec![("order", (order.len() > 1).then(|| one_per_line(order)))]);
            }
            Content::Request(request) => self.request(&mut document, directory, slug, *request)?,
        }
        document.set([vec![("docs", filled(docs))], keys].concat());
        document.set_table("auth", (auth != Auth::Inherit).then(|| auth_entry(&auth)));
        append(&mut document.toml, "variables", variables.iter().map(variable_entry));
        document.add_to(&mut self.change);
        Ok(())
    }

    fn request(&mut self, document: &mut TomlDocument, directory: &str, slug: &str, request: Request) -> Result<()> {
        let Request { method, url, disabled_params, headers, body, settings } = request;
        let is_implied = method == if matches!(body, Body::Graphql { .. }) { "POST" } else { "GET" };
        document.set(vec![("method", (!is_implied).then(|| method.into())), ("url", Some(url.as_str().into()))]);
        self.urls.push(url.trim().to_owned());
        append(&mut document.toml, "disabled-params", disabled_params.iter().map(field_entry));
        append(&mut document.toml, "headers", headers.iter().map(field_entry));
        let from_here = |file: &str| Value::from("../".repeat(directory.split('/').count()) + file);
        match body {
            Body::None => {}
            Body::Text(syntax, text) => {
                let file = body_file(slug, syntax);
                self.change.create(&format!("{directory}/{file}"), text)?;
                document
                    .set_table("body", Some(vec![("syntax", Some(syntax.word().into())), ("file", Some(file.into()))]));
            }
            Body::File(file) => document.set_table("body", Some(vec![("stream-from", Some(from_here(&file)))])),
            Body::Parts(parts) => {
                let entry = |Part { field, is_file, content_type }: Part| {
                    let mut entry = field_entry(&field);
                    if is_file {
                        entry[1] = ("file", Some(from_here(&field.value)));
                    }
                    [entry, vec![("content-type", content_type.map(Value::from))]].concat()
                };
                document.set_table("body", Some(vec![("syntax", Some("multipart".into()))]));
                if let Some(body) = document.toml["body"].as_table_mut() {
                    append(body, "parts", parts.into_iter().map(entry));
                }
            }
            Body::Graphql { query, variables, operation } => {
                self.change.create(&format!("{directory}/{slug}.graphql"), query)?;
                document.set(vec![
                    ("query-file", Some(format!("{slug}.graphql").into())),
                    ("operation", operation.map(Value::from)),
                    ("graphql-variables", filled(variables)),
                ]);
            }
        }
        document.set_table("settings", Some(settings).filter(|settings| !settings.is_empty()));
        Ok(())
    }
}

fn field_entry(Field { name, value, enabled }: &Field) -> TomlEntry {
    vec![("name", Some(name.into())), ("value", Some(value.into())), ("enabled", (!enabled).then(|| false.into()))]
}

pub(crate) fn variable_entry(Variable { field, secret, is_example, collection }: &Variable) -> TomlEntry {
    let mut entry = field_entry(field);
    if *secret {
        entry[1] = ("secret", Some(true.into()));
    } else if *is_example && field.value.is_empty() {
        entry[1] = ("required", Some(true.into()));
    } else if *is_example {
        entry[1].0 = "example";
    }
    entry.push(("collection", collection.as_ref().map(Value::from)));
    entry
}

fn filled(text: String) -> Option<Value> {
    (!text.is_empty()).then(|| text.into())
}

/// So that adding a request changes one line.
pub(crate) fn one_per_line(slugs: Vec<String>) -> Value {
    let mut list = toml_edit::Array::new();
    slugs.into_iter().for_each(|slug| list.push_formatted(Value::from(slug).decorated("\n  ", "")));
    list.set_trailing_comma(true);
    list.set_trailing("\n");
    list.into()
}
