//! Which MCP servers and scripts a person has reviewed: one file for each digest, in the state directory.

use std::path::{Path, PathBuf};
use std::{fs, io};

use echolot_proto::inspect::servers::Review;
use echolot_proto::{Error, Home, Result};
use echolot_request::{ServerReviews, read_script, script_files};
use echolot_script::Script;
use echolot_workspace::model::Server;
use echolot_workspace::{Parsed, Root, Workspace};

use crate::authority::Authority;
use crate::store::persistent::Fingerprint;

const FOLDER: &str = "reviewed";

#[derive(Clone)]
pub struct Reviews {
    home: Home,
    is_waived: bool,
}

impl Reviews {
    pub fn of(home: &Home) -> Self {
        Self { home: home.clone(), is_waived: false }
    }

    /// For `--trust`, with which every server counts as reviewed. The daemon starts only what really was.
    pub fn waived(authority: &Authority) -> Result<Self> {
        if authority.can_ask() {
            return Err(Error::usage("The daemon runs only reviewed servers.").hint("Add --headless."));
        }
        Ok(Self { home: authority.home.clone(), is_waived: true })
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

    /// Takes the reviews along that the workspace's servers and scripts had, as they are now, when it lay at `old_root`.
    /// `aside` is where those were [set aside](Self::set_aside), if they were.
    pub fn follow(&self, old_root: &Root, aside: Option<&Path>, workspace: &Workspace) -> Result<()> {
        let old_folder = aside.map_or_else(|| self.folder(), |aside| aside.join(FOLDER));
        let renew = |old_digest: String, new_digest: String, file: &str| {
            let old_file = old_folder.join(old_digest);
            if !old_file.is_file() || old_file == self.folder().join(&new_digest) {
                return Ok(());
            }
            self.note(&new_digest, &workspace.root.path().join(file))?;
            fs::remove_file(old_file).map_err(|cause| Error::io("move the review", cause))
        };
        let manifest = workspace.manifest.clone();
        let as_before = Workspace { root: old_root.clone(), manifest, environments: workspace.environments.clone() };
        for Parsed { value: server, .. } in workspace.servers() {
            renew(as_before.review(&server).digest, workspace.review(&server).digest, &Server::file_of(&server.slug))?;
        }
        let tree = workspace.tree();
        for script in script_files(&tree).into_iter().filter_map(|file| read_script(&workspace.root, file).ok()) {
            renew(script_digest(old_root, &script), script_digest(&workspace.root, &script), &script.file)?;
        }
        Ok(())
    }

    /// Moves the reviews that were given at `root` into `aside`, so that another workspace there does not have them.
    pub fn set_aside(&self, root: &Root, aside: &Path) -> io::Result<()> {
        let own_folders = [Server::FOLDER, "requests"].map(|folder| root.path().join(folder));
        for review in fs::read_dir(self.folder()).into_iter().flatten().flatten() {
            let reviewed_file = PathBuf::from(fs::read_to_string(review.path()).unwrap_or_default());
            if own_folders.iter().any(|folder| reviewed_file.starts_with(folder)) {
                Home::create_private(&aside.join(FOLDER))?;
                fs::rename(review.path(), aside.join(FOLDER).join(review.file_name()))?;
            }
        }
        Ok(())
    }

    pub fn note(&self, digest: &str, file: &Path) -> Result<()> {
        self.home.create()?;
        // The name is the review. The content says whose it is, also to a person who wants to take it back.
        let about = format!("{}\n", file.display());
        let written = Home::create_private(&self.folder()).and_then(|()| fs::write(self.folder().join(digest), about));
        written.map_err(|cause| Error::io("record the review", cause))
    }

    /// Deletes the reviews that were [set aside](Self::set_aside) in `aside`.
    pub fn drop_aside(aside: &Path) -> io::Result<()> {
        let reviews = aside.join(FOLDER);
        if reviews.exists() { fs::remove_dir_all(reviews) } else { Ok(()) }
    }

    fn folder(&self) -> PathBuf {
        self.home.path().join(FOLDER)
    }
}

impl ServerReviews for Reviews {
    fn awaits_review(&self, workspace: &Workspace, server: &Server) -> bool {
        self.due(workspace, server).is_some()
    }
}

/// The digest of a script in its place. A copy elsewhere is another script.
pub fn script_digest(root: &Root, script: &Script) -> String {
    Fingerprint::of(["script", &root.path().to_string_lossy(), &script.file, &script.source]).to_string()
}
