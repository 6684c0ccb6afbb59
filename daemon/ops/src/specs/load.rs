//! Loads a spec from a text, a file or a URL, with the files that it refers to.

use std::io;
use std::io::ErrorKind;
use std::path::PathBuf;

use echolot_common::blocking;
use echolot_openapi::neighbour_reader;
use echolot_openapi::{Spec, SpecLoader};
use echolot_proto::specs::{Finding, Lint};
use echolot_proto::{Code, Error, Result};
use echolot_redact::Redactor;
use echolot_workspace::{Root, Workspace};
use url::Url;

use crate::context::Context;
use crate::download::{DownloadRedirects, download};

/// Loads a spec whose main text has been read. `workspace` gives downloads their proxy and certificates.
pub async fn load_spec(
    context: &Context,
    text: String,
    origin: &SpecOrigin,
    workspace: Option<&Workspace>,
) -> Result<Spec, Box<Finding>> {
    match origin {
        SpecOrigin::Text => blocking(|| from_text(text)),
        SpecOrigin::File(typed) => {
            let file = context.caller.resolve(typed);
            let folder = file.parent().and_then(|folder| Root::at(folder).ok()).unwrap_or_else(Root::nowhere);
            blocking(|| echolot_openapi::load_spec(&typed.to_string_lossy(), text, neighbour_reader(&folder, "")))
        }
        SpecOrigin::Url(url) => fetch_spec(context, url, text, workspace).await.map_err(|mut finding| {
            hide_credentials(&mut finding);
            finding
        }),
    }
}

/// Where a spec's text came from, which is where its references may lead.
pub enum SpecOrigin {
    Text,
    /// A file, by the path that was typed.
    File(PathBuf),
    Url(Url),
}

/// Loads a spec from a URL, and downloads the files that `text` refers to.
async fn fetch_spec(
    context: &Context,
    url: &Url,
    text: String,
    workspace: Option<&Workspace>,
) -> Result<Spec, Box<Finding>> {
    let as_io_error = |error: Error| {
        let kind = if error.code == Code::Limit { ErrorKind::FileTooLarge } else { ErrorKind::Other };
        io::Error::new(kind, error.message.trim_end_matches('.'))
    };
    let mut loader = blocking(|| SpecLoader::new(url.as_str(), text))?;
    while let Some(url) = loader.wanted().map(str::to_owned) {
        let fetched = download(context, &url, workspace, DownloadRedirects::WithinOrigin).await;
        blocking(|| loader.add(fetched.map(|downloaded| downloaded.text).map_err(as_io_error)))?;
    }
    Ok(loader.finish())
}

/// Loads a spec that has no other files.
pub fn from_text(text: String) -> Result<Spec, Box<Finding>> {
    echolot_openapi::load_spec("input", text, |_| Err(ErrorKind::NotFound.into()))
}

/// Masks the credentials in the URL by which a finding names its file.
pub fn hide_credentials(finding: &mut Finding) {
    finding.file = Redactor::default().text(&finding.file);
}

/// Returns what lint finds in a spec, or why that could not be loaded.
pub fn lint_loaded(loaded: &Result<Spec, Box<Finding>>) -> Lint {
    echolot_openapi::lint_report(loaded.as_ref().map_err(Box::as_ref))
}
