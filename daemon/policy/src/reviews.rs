//! Which MCP servers a person has reviewed: one file for each digest, in the state directory.

use std::path::{Path, PathBuf};
use std::{fs, io};

use echolot_platform::files::create_private_folder;
use echolot_proto::inspect::servers::Review;
use echolot_proto::{Error, Home, Result};
use echolot_request::ServerReviews;
use echolot_workspace::model::Server;
use echolot_workspace::{Parsed, Root, Workspace, server_review};

use crate::authority::Authority;

const FOLDER: &str = "reviewed";

/// The reviews that people have given. A review is of a digest, so it lapses when its server changes.
#[derive(Clone)]
pub struct Reviews {
    home: Home,
    is_waived: bool,
}

impl Reviews {
    pub fn of(home: &Home) -> Self {
        Self { home: home.clone(), is_waived: false }
    }

    /// The reviews for `--trust`, with which every server counts as reviewed. The daemon starts only what really was.
    pub fn waived(authority: &Authority) -> Result<Self> {
        if authority.can_ask() {
            return Err(Error::usage("The daemon runs only reviewed servers.").hint("Add --headless."));
        }
        Ok(Self { home: authority.home.clone(), is_waived: true })
    }

    /// What a person has yet to review before `server` may be used.
    pub fn due(&self, workspace: &Workspace, server: &Server) -> Option<Review> {
        if !server.needs_review() || self.is_waived {
            return None;
        }
        let review = server_review(workspace, server);
        if self.has(&review.digest) { None } else { Some(review) }
    }

    /// Whether a person has reviewed the server with this digest.
    fn has(&self, digest: &str) -> bool {
        self.folder().join(digest).is_file()
    }

    /// Records that a person has reviewed `server` as it is now.
    pub fn record(&self, workspace: &Workspace, server: &Server) -> Result<()> {
        if self.is_waived || !server.needs_review() {
            return Ok(());
        }
        let file = workspace.root.path().join(Server::file_of(&server.slug));
        self.note(&server_review(workspace, server).digest, &file)
    }

    /// Takes the reviews along that the workspace's servers had, as they are now, when it lay at
    /// `old_root`. `aside` is where those were [set aside](Self::set_aside), if they were.
    pub fn follow(&self, old_root: &Root, aside: Option<&Path>, workspace: &Workspace) -> Result<()> {
        let old_folder = aside.map_or_else(|| self.folder(), |aside| aside.join(FOLDER));
        let root = &workspace.root;
        let manifest = workspace.manifest.clone();
        let as_before = Workspace {
            root: old_root.clone(),
            manifest,
            environments: workspace.environments.clone(),
            ..Workspace::empty()
        };
        for Parsed { value: server, .. } in workspace.servers() {
            let old_review = old_folder.join(server_review(&as_before, &server).digest);
            let digest = server_review(workspace, &server).digest;
            self.renew(&old_review, &digest, &root.path().join(Server::file_of(&server.slug)))?;
        }
        Ok(())
    }

    /// Replaces the review in the file `old_review`, if there is one, by a review of `digest`.
    fn renew(&self, old_review: &Path, digest: &str, reviewed_file: &Path) -> Result<()> {
        if !old_review.is_file() || old_review == self.folder().join(digest) {
            return Ok(());
        }
        self.note(digest, reviewed_file)?;
        fs::remove_file(old_review).map_err(|cause| Error::io("move the review", cause))
    }

    /// Moves the reviews that were given at `root` into `aside`, so that another workspace there does not have them.
    pub fn set_aside(&self, root: &Root, aside: &Path) -> io::Result<()> {
        let own_folder = root.path().join(Server::FOLDER);
        let Ok(reviews) = fs::read_dir(self.folder()) else { return Ok(()) };
        for review in reviews.flatten() {
            let reviewed_file = PathBuf::from(fs::read_to_string(review.path()).unwrap_or_default());
            if reviewed_file.starts_with(&own_folder) {
                create_private_folder(&aside.join(FOLDER))?;
                fs::rename(review.path(), aside.join(FOLDER).join(review.file_name()))?;
            }
        }
        Ok(())
    }

    /// Records a review of `digest`, which is that of the server in `file`.
    fn note(&self, digest: &str, file: &Path) -> Result<()> {
        self.home.create()?;
        // The name is the review. The content says whose it is, also to a person who wants to take it back.
        let about = format!("{}\n", file.display());
        let written = create_private_folder(&self.folder()).and_then(|()| fs::write(self.folder().join(digest), about));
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

    fn are_waived(&self) -> bool {
        self.is_waived
    }
}
