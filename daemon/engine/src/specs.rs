//! A person's `spec` commands.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use echolot_import::openapi::{Link, Synced};
use echolot_openapi::{Loader, Spec};
use echolot_proto::specs::{Comparison, Finding, Lint, LintSpec, SyncSpec};
use echolot_proto::{Code, Error, Result};
use echolot_redact::Redactor;
use echolot_workspace::edit::is_vacant;
use echolot_workspace::{Root, Workspace, read_named};
use url::Url;

use crate::{Person, blocking};

/// Where a spec's text came from, which is where its references may lead.
pub(crate) enum Origin {
    Text,
    /// As it was typed.
    File(PathBuf),
    Url(Url),
}

impl Person {
    pub async fn lint_spec(&self, LintSpec { source }: LintSpec) -> Result<Lint> {
        let is_url = source.starts_with("https://") || source.starts_with("http://");
        // For its proxy and certificates.
        let workspace = (is_url && !is_vacant(None, &self.caller)).then(|| self.load(&None).ok()).flatten();
        let (text, origin) = if is_url {
            self.download(&source, workspace.as_ref(), false).await.map(|(text, url)| (text, Origin::Url(url)))?
        } else {
            let unread =
                |cause| Error::io(format_args!("read {source}"), cause).hint("Give an OpenAPI document's file or URL.");
            (read_named(&self.caller.resolve(&source)).map_err(unread)?, Origin::File(source.into()))
        };
        let loaded = self.load_spec(text, &origin, workspace.as_ref()).await;
        let mut lint = blocking(|| Spec::lint_report(loaded.as_ref().map_err(|finding| &**finding)));
        lint.findings.iter_mut().filter(|_| is_url).for_each(hide_credentials);
        Ok(lint)
    }

    pub async fn sync_spec(&self, SyncSpec { workspace, folder, apply }: SyncSpec) -> Result<Comparison> {
        let workspace = self.load(&workspace)?;
        let (folder, linked, file) = blocking(|| workspace.linked_folder(&folder))?;
        let spec = match &linked.spec_url {
            None => blocking(|| Spec::read(&workspace.root, &file))?,
            Some(url) => {
                let (text, url) = self.download(url, Some(&workspace), false).await.map_err(|error| {
                    error.hint(format!(
                        "To follow {file} instead, remove `spec-url` from {}/_folder.toml.",
                        linked.directory
                    ))
                })?;
                self.load_spec(text, &Origin::Url(url), Some(&workspace)).await.map_err(|it| Error::from(*it))?
            }
        };
        let (is_fetched, agent_tools) = (linked.spec_url.is_some(), offers_tools(&workspace, &folder));
        let (link, trash) =
            (Link { spec: &spec, file, folder, is_fetched, agent_tools, by_agent: false }, self.engine.trash()?);
        let Synced { change, comparison, .. } = blocking(|| link.sync(&workspace, &trash))?;
        if !apply {
            return Ok(comparison);
        }
        self.permit().write(&change)?;
        Ok(Comparison { applied: true, trash: change.trash().map(Into::into), ..comparison })
    }

    pub(crate) async fn load_spec(
        &self,
        text: String,
        origin: &Origin,
        workspace: Option<&Workspace>,
    ) -> Result<Spec, Box<Finding>> {
        match origin {
            Origin::Text => blocking(|| from_text(text)),
            Origin::File(typed) => {
                let file = self.caller.resolve(typed);
                let folder = file.parent().and_then(|folder| Root::at(folder).ok()).unwrap_or_else(Root::nowhere);
                blocking(|| Spec::load(&typed.to_string_lossy(), text, Spec::neighbours(&folder, "")))
            }
            Origin::Url(url) => self.fetch_spec(url, text, workspace).await.map_err(|mut finding| {
                hide_credentials(&mut finding);
                finding
            }),
        }
    }

    /// Downloads the files that `text` refers to.
    async fn fetch_spec(&self, url: &Url, text: String, workspace: Option<&Workspace>) -> Result<Spec, Box<Finding>> {
        let unread = |error: Error| {
            let kind = if error.code == Code::Limit { ErrorKind::FileTooLarge } else { ErrorKind::Other };
            io::Error::new(kind, error.message.trim_end_matches('.'))
        };
        let mut loader = blocking(|| Loader::new(url.as_str(), text))?;
        while let Some(url) = loader.wanted().map(str::to_owned) {
            let fetched = self.download(&url, workspace, true).await;
            blocking(|| loader.add(fetched.map(|(text, _)| text).map_err(unread)))?;
        }
        Ok(loader.finish())
    }
}

/// It has no other files.
pub(crate) fn from_text(text: String) -> Result<Spec, Box<Finding>> {
    Spec::load("input", text, |_| Err(ErrorKind::NotFound.into()))
}

/// Whether the requests of a folder are tools for agents.
pub(crate) fn offers_tools(workspace: &Workspace, folder: &str) -> bool {
    workspace.folders_to(folder).iter().rev().find_map(|folder| folder.value.agent_tools) == Some(true)
}

fn hide_credentials(finding: &mut Finding) {
    finding.file = Redactor::default().text(&finding.file);
}
