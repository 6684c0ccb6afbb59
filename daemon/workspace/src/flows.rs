//! Finds the files in `flows/`, and tells their two forms apart.

use echolot_proto::flow::Definition;
use echolot_proto::{Code, Error, Result};

use crate::model::read_flow;
use crate::table::Parsed;
use crate::{Workspace, names};

const FOLDER: &str = "flows";

/// The name of a flow's file, taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlowFile {
    pub slug: String,
    pub form: FlowForm,
}

/// The two ways to write a flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowForm {
    /// The flow is blocks and wires, in TOML.
    Toml,
    /// The flow is steps, in JavaScript.
    Fluent,
}

impl FlowFile {
    /// Returns the file's path, relative to the workspace.
    pub fn file(&self) -> String {
        format!("{FOLDER}/{}{}", self.slug, self.form.ending())
    }

    /// Returns the id by which tools and rules name the flow.
    pub fn id(&self) -> String {
        format!("flow.{}", self.slug)
    }

    /// Takes a file's name apart. Returns `None` if the name does not end as a flow's does.
    pub fn named(name: &str) -> Option<Self> {
        for form in [FlowForm::Toml, FlowForm::Fluent] {
            if let Some(slug) = name.strip_suffix(form.ending()) {
                return Some(Self { slug: slug.to_owned(), form });
            }
        }
        None
    }
}

impl FlowForm {
    /// Guesses the form of a flow's text that has no file name.
    pub fn of_text(text: &str) -> Self {
        let starts_a_line = |start: &str| text.lines().any(|line| line.trim().starts_with(start));
        let is_module = ["import ", "import{", "export "].into_iter().any(starts_a_line) || text.contains("workflow(");
        if is_module && !starts_a_line("[[blocks]]") { Self::Fluent } else { Self::Toml }
    }

    fn ending(self) -> &'static str {
        match self {
            Self::Toml => ".flow.toml",
            Self::Fluent => ".flow.js",
        }
    }
}

/// Reads the text of a flow in the TOML form. `file` is only used in diagnostics.
pub fn parse_flow(file: &str, text: &str) -> Parsed<Definition> {
    Parsed::parse(file, &text.replace("\r\n", "\n"), read_flow)
}

/// Lists the flows of a workspace that are not hidden, and reads none of them.
pub fn flow_files(workspace: &Workspace) -> Vec<FlowFile> {
    let listing = workspace.root.list(FOLDER).unwrap_or_default();
    let files = listing.files.iter().filter_map(|name| FlowFile::named(name));
    files.filter(|file| !workspace.hidden.contains(&file.id())).collect()
}

/// Finds one flow. `wanted` is a slug, a capability's id or a file in `flows/`.
pub fn flow_file(workspace: &Workspace, wanted: &str) -> Result<FlowFile> {
    let files = flow_files(workspace);
    let name = wanted.trim().trim_start_matches("./").trim_start_matches("flows/");
    let exact_file = FlowFile::named(name);
    let is_meant = |file: &&FlowFile| match &exact_file {
        Some(exact_file) => *file == exact_file,
        None => file.slug == name || name.strip_prefix("flow.") == Some(&file.slug),
    };
    let matches: Vec<_> = files.iter().filter(is_meant).collect();
    match matches[..] {
        [only] => Ok(only.clone()),
        [first, second, ..] => {
            let message = format!("Both {} and {} are the flow `{name}`.", first.file(), second.file());
            Err(Error::new(Code::Conflict, message).hint("Rename or remove one of them."))
        }
        [] => {
            let wanted_slug = exact_file.as_ref().map_or(name, |file| &file.slug);
            let hint = names::did_you_mean(wanted_slug, files.iter().map(|file| &file.slug))
                .unwrap_or("A flow is a file in flows/ that ends in .flow.toml or .flow.js.".into());
            Err(Error::new(Code::NotFound, format!("There is no flow `{wanted}`.")).hint(hint))
        }
    }
}

/// Lists the files in `flows/` that look like flows but lack a flow's ending, and would be passed over without a word.
pub fn misnamed_flows(workspace: &Workspace) -> Vec<String> {
    let mut misnamed = Vec::new();
    for name in workspace.root.list(FOLDER).unwrap_or_default().files {
        let looks_like_flow = [".toml", ".js", ".mjs", ".ts"].iter().any(|ending| name.ends_with(ending));
        if looks_like_flow && FlowFile::named(&name).is_none() {
            misnamed.push(format!("{FOLDER}/{name}"));
        }
    }
    misnamed
}
