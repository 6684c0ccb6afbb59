//! Which MCP servers and scripts a person has reviewed: one file for each digest, in the state directory.

mod scripts;

use std::path::Path;

use echolot_proto::inspect::servers::Review;
use echolot_proto::{Error, Home, Result};
use echolot_workspace::Workspace;
use echolot_workspace::model::Server;

use crate::Engine;

#[derive(Clone)]
pub(crate) struct Reviews {
    home: Home,
    is_waived: bool,
}

impl Reviews {
    pub fn of(home: &Home) -> Self {
        Self { home: home.clone(), is_waived: false }
    }

    /// For `--trust`. The daemon starts only what was reviewed.
    pub fn waive(&mut self, engine: &Engine, is_wanted: bool) -> Result<()> {
        if is_wanted && engine.approvals.is_some() {
            return Err(Error::usage("The daemon runs only reviewed servers.").hint("Add --headless."));
        }
        self.is_waived = is_wanted;
        Ok(())
    }

    /// What a person has yet to review before `server` may be used.
    pub fn due(&self, workspace: &Workspace, server: &Server) -> Option<Review> {
        let review = (server.needs_review() && !self.is_waived).then(|| workspace.review(server));
        review.filter(|review| !self.has(&review.digest))
    }

    pub fn has(&self, digest: &str) -> bool {
        self.folder().join(digest).is_file()
    }

    pub fn record(&self, workspace: &Workspace, server: &Server) -> Result<()> {
        // Any plugin's review counts, since it also makes its host known to the agents that are connected.
        if self.is_waived || !(server.needs_review() || server.agent_tools) {
            return Ok(());
        }
        self.note(&workspace.review(server).digest, &workspace.root.path().join(Server::file_of(&server.slug)))
    }

    fn note(&self, digest: &str, file: &Path) -> Result<()> {
        self.home.create()?;
        // Only the name counts. The content helps a person who wants to take a review back.
        let about = format!("{}\n", file.display());
        let written =
            Home::create_private(&self.folder()).and_then(|()| std::fs::write(self.folder().join(digest), about));
        written.map_err(|cause| Error::io("record the review", cause))
    }

    fn folder(&self) -> std::path::PathBuf {
        self.home.path().join("reviewed")
    }
}
