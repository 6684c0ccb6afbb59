//! The files in `flows/`.

use echolot_proto::flow::Definition;
use echolot_proto::{Code, Error, Result};

use crate::model::read_flow;
use crate::table::Parsed;
use crate::{Workspace, names};

const FOLDER: &str = "flows";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlowFile {
    pub slug: String,
    pub form: FlowForm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowForm {
    /// Blocks and wires.
    Toml,
    /// Steps, in JavaScript.
    Fluent,
}

impl FlowFile {
    /// Relative to the workspace.
    pub fn file(&self) -> String {
        format!("{FOLDER}/{}{}", self.slug, self.form.ending())
    }

    /// `None` if it does not end as a flow's file does.
    pub fn named(name: &str) -> Option<Self> {
        let with = |form: FlowForm| Some(Self { slug: name.strip_suffix(form.ending())?.to_owned(), form });
        with(FlowForm::Toml).or_else(|| with(FlowForm::Fluent))
    }
}

impl FlowForm {
    /// For text that has no file name.
    pub fn of_text(text: &str) -> Self {
        let starts_a_line =
            |starts: &[&str]| text.lines().any(|line| starts.iter().any(|it| line.trim().starts_with(it)));
        let is_module = starts_a_line(&["import ", "import{", "export "]) || text.contains("workflow(");
        if is_module && !starts_a_line(&["[[blocks]]"]) { Self::Fluent } else { Self::Toml }
    }

    fn ending(self) -> &'static str {
        match self {
            Self::Toml => ".flow.toml",
            Self::Fluent => ".flow.js",
        }
    }
}

pub fn parse_flow(file: &str, text: &str) -> Parsed<Definition> {
    Parsed::parse(file, &text.replace("\r\n", "\n"), read_flow)
}

impl Workspace {
    pub fn flow_files(&self) -> Vec<FlowFile> {
        self.root.list(FOLDER).unwrap_or_default().files.iter().filter_map(|name| FlowFile::named(name)).collect()
    }

    /// Takes a slug, a capability's id or a file in `flows/`.
    pub fn flow_file(&self, wanted: &str) -> Result<FlowFile> {
        let (all, name) = (self.flow_files(), wanted.trim().trim_start_matches("./").trim_start_matches("flows/"));
        let by_name = FlowFile::named(name);
        let is_meant = |file: &&FlowFile| match &by_name {
            Some(named) => *file == named,
            None => file.slug == name || name.strip_prefix("flow.") == Some(&file.slug),
        };
        match all.iter().filter(is_meant).collect::<Vec<_>>()[..] {
            [only] => Ok(only.clone()),
            [first, second, ..] => {
                let message = format!("Both {} and {} are the flow `{name}`.", first.file(), second.file());
                Err(Error::new(Code::Conflict, message).hint("Rename or remove one of them."))
            }
            [] => {
                let slugs: Vec<_> = all.iter().map(|file| file.slug.as_str()).collect();
                let hint = names::did_you_mean(by_name.as_ref().map_or(name, |named| &named.slug), &slugs);
                let place = "A flow is a file in flows/ that ends in .flow.toml or .flow.js.";
                Err(Error::new(Code::NotFound, format!("There is no flow `{wanted}`."))
                    .hint(hint.unwrap_or(place.into())))
            }
        }
    }

    /// The files in `flows/` that would be passed over without a word.
    pub fn misnamed_flows(&self) -> Vec<String> {
        let looks_like_one = |name: &&String| [".toml", ".js", ".mjs", ".ts"].iter().any(|end| name.ends_with(end));
        let files = self.root.list(FOLDER).unwrap_or_default().files;
        let misnamed = files.iter().filter(looks_like_one).filter(|name| FlowFile::named(name).is_none());
        misnamed.map(|name| format!("{FOLDER}/{name}")).collect()
    }
}
