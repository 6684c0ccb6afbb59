use echolot_import::{FORMATS, Staged};
use echolot_proto::import::{Imported, Source};
use echolot_proto::{Code, Error, Result};

use super::refuse_mask;
use super::variables::refuse_guarded;
use crate::authorship::Authored;
use crate::{Call, blocking};

impl Call {
    /// The source's credentials are dropped: only a person gives a secret its value. A file is one in the workspace.
    pub async fn import(&self, source: Source) -> Result<Imported> {
        let scope = self.agent.scope()?;
        let text = match source {
            Source::Text(text) => text,
            Source::File(file)
                if file.is_relative() && file.iter().all(|part| !part.to_string_lossy().starts_with('.')) =>
            {
                let file = file.to_string_lossy();
                scope.workspace.root.read_text(&file).map_err(|cause| Error::io(format_args!("read {file}"), cause))?
            }
            Source::File(_) | Source::Url(_) => {
                return Err(Error::new(Code::Refused, "Refused: that is not a visible file inside the workspace.")
                    .hint("Give the text itself."));
            }
        };
        refuse_mask([text.as_str()].into_iter())?;
        let unknown =
            || Error::usage(format!("This is not {FORMATS}.")).hint("For an MCP server, use save_mcp_server.");
        let mut plan = blocking(|| echolot_import::read(&text))?.ok_or_else(unknown)?;
        plan.restrict_to_agent();
        let Staged { change, report, secrets, urls, variables } = blocking(|| plan.stage(&scope.workspace, None))?;
        refuse_guarded(&scope.workspace, variables.iter().map(|(name, _)| name))?;
        let of_variables = variables.iter().map(|(name, value)| Authored::Variable(name, value));
        let authored: Vec<_> = urls.iter().map(|url| Authored::Url(url)).chain(of_variables).collect();
        self.write(&format!("the import of {}", report.name), &change, &authored).await?;
        Ok(Imported { secrets: secrets.into_iter().map(|(secret, _)| secret).collect(), ..report })
    }
}
