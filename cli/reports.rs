//! A run's JUnit and JSON reports, and where each goes. What the host sends is masked already.

use std::fs;
use std::path::{Path, PathBuf};

use echolot_proto::run::{Outcome, RunStep, RunSummary};
use echolot_proto::{Error, Result};
use serde_json::json;

use crate::{output, render};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Reporter {
    Console,
    Junit,
    Json,
}

pub struct Reports {
    /// Each with its file, or `None` for standard output.
    wanted: Vec<(Reporter, Option<PathBuf>)>,
    steps: Vec<RunStep>,
}

impl Reports {
    /// Fails before anything is sent if a report could not be written afterwards.
    pub fn plan(mut reporters: Vec<Reporter>, files: Vec<PathBuf>, data: Option<&Path>) -> Result<Self> {
        reporters.retain(|reporter| *reporter != Reporter::Console);
        if reporters.is_empty() {
            reporters = files.iter().map(|file| by_ending(file)).collect::<Result<_>>()?;
        }
        let is_repeated = (0..files.len()).any(|at| files[..at].contains(&files[at]));
        if files.len() > reporters.len() || reporters.len() > files.len() + 1 || is_repeated {
            return Err(Error::usage("The reports and their files do not pair up.")
                .hint("Give each its own, as in --reporter junit --out run.xml --reporter json --out run.json."));
        }
        let data = data.and_then(|file| file.canonicalize().ok()).filter(|file| file.is_file());
        for file in &files {
            if data.is_some() && file.canonicalize().ok() == data {
                return Err(Error::usage(format!("The report would replace the data file {}.", file.display()))
                    .hint("Give --out another name."));
            }
            ensure_writable(file).map_err(|cause| not_written(file, &cause).hint("Nothing was sent."))?;
        }
        let places = files.into_iter().map(Some).chain([None]);
        Ok(Self { wanted: reporters.into_iter().zip(places).collect(), steps: Vec::new() })
    }

    pub fn take_standard_output(&self) -> bool {
        self.wanted.iter().any(|(_, file)| file.is_none())
    }

    pub fn add(&mut self, step: RunStep) {
        self.steps.extend((!self.wanted.is_empty()).then_some(step));
    }

    pub fn write(&mut self, summary: &RunSummary) -> Result<()> {
        self.steps.sort_by_key(|step| step.iteration);
        let write = |(reporter, file): &(Reporter, Option<PathBuf>)| {
            let report = json!({"ok": summary.ok, "summary": summary, "results": self.steps});
            let text = || {
                if *reporter == Reporter::Junit {
                    render::junit::report(&self.steps, summary)
                } else {
                    format!("{report:#}\n")
                }
            };
            match file {
                Some(file) => fs::write(file, text()).map_err(|cause| not_written(file, &cause)),
                None if *reporter == Reporter::Json => output::print_document(&report),
                None => output::print_bytes(text().as_bytes()),
            }
        };
        // One that fails must not cost the others.
        self.wanted.iter().map(write).collect::<Vec<_>>().into_iter().collect()
    }

    /// Keeps what a run had done when it broke off, with the cause as its last step.
    pub fn write_unfinished(&mut self, cause: &Error) {
        let Some(last) = self.steps.last().cloned() else { return };
        let (path, name, error) = ("run".to_owned(), "The run broke off".to_owned(), Some(cause.clone()));
        self.steps.push(RunStep { path, name, outcome: Outcome::Failed, retries: 0, response: None, error, ..last });
        let mut summary = RunSummary::default();
        self.steps.iter().for_each(|step| summary.count(step));
        self.write(&summary).unwrap_or_else(output::warn);
    }
}

fn by_ending(file: &Path) -> Result<Reporter> {
    match file.extension().and_then(|ending| ending.to_str()) {
        Some("xml") => Ok(Reporter::Junit),
        Some("json") => Ok(Reporter::Json),
        _ => Err(Error::usage(format!("The name {} does not say which report to write.", file.display()))
            .hint("End it in .xml for JUnit or in .json, or add --reporter junit or --reporter json.")),
    }
}

/// It makes the file's folder, and leaves the file as it is.
fn ensure_writable(file: &Path) -> std::io::Result<()> {
    if file.exists() {
        return fs::File::options().append(true).open(file).map(drop);
    }
    let folder = Path::new(".").join(file.parent().unwrap_or(Path::new("")));
    fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(folder)).map(drop)
}

fn not_written(file: &Path, cause: &std::io::Error) -> Error {
    Error::io(format_args!("write the report {}", file.display()), cause)
}
