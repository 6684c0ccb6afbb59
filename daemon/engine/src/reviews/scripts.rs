//! A person's review of a workspace's scripts. A reviewed script runs for every agent, connected or not.

use echolot_proto::workspace::{ListScripts, TrustScript, UnreviewedScript};
use echolot_proto::{Code, Error, Result};

use super::Reviews;
use crate::send::scripts::{all_files, digest, read};
use crate::{Person, blocking};

impl Person {
    /// A script that cannot be read is left out: it does not run.
    pub fn unreviewed_scripts(&self, order: &ListScripts) -> Result<Vec<UnreviewedScript>> {
        let (workspace, reviews) = (self.load(&order.workspace)?, Reviews::of(&self.engine.home));
        let (root, tree) = (&workspace.root, blocking(|| workspace.tree()));
        let scripts = all_files(&tree).into_iter().filter_map(|file| read(root, file).ok());
        let listed = scripts.map(|it| UnreviewedScript { digest: digest(root, &it), file: it.file, source: it.source });
        Ok(listed.filter(|it| !reviews.has(&it.digest)).collect())
    }

    pub fn trust_script(&self, order: &TrustScript) -> Result<()> {
        self.ensure_terminal("A review").map_err(|refusal| refusal.hint("Run `echolot trust` in a terminal."))?;
        let root = self.load(&order.workspace)?.root;
        if digest(&root, &read(&root, &order.file)?) != order.digest {
            return Err(Error::new(Code::Conflict, format!("{} changed while it was shown.", order.file))
                .hint("Review it again."));
        }
        Reviews::of(&self.engine.home).note(&order.digest, &root.path().join(&order.file))
    }
}
