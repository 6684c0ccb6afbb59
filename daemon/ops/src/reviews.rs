//! A person's review of a workspace's scripts. A reviewed script runs for every agent, connected or not.

use echolot_common::blocking;
use echolot_policy::{Reviews, script_digest};
use echolot_proto::workspace::{ListScripts, TrustScript, UnreviewedScript};
use echolot_proto::{Code, Error, Result};
use echolot_request::{read_script, script_files};

use crate::context::Context;

/// A script that cannot be read is left out: it does not run.
pub fn unreviewed_scripts(context: &Context, order: &ListScripts) -> Result<Vec<UnreviewedScript>> {
    let (workspace, reviews) = (context.load(&order.workspace)?, Reviews::of(context.engine.home()));
    let (root, tree) = (&workspace.root, blocking(|| workspace.tree()));
    let scripts = script_files(&tree).into_iter().filter_map(|file| read_script(root, file).ok());
    let listed =
        scripts.map(|it| UnreviewedScript { digest: script_digest(root, &it), file: it.file, source: it.source });
    Ok(listed.filter(|it| !reviews.has(&it.digest)).collect())
}

pub fn trust_script(context: &Context, order: &TrustScript) -> Result<()> {
    context.ensure_terminal("A review").map_err(|refusal| refusal.hint("Run `echolot trust` in a terminal."))?;
    let root = context.load(&order.workspace)?.root;
    if script_digest(&root, &read_script(&root, &order.file)?) != order.digest {
        return Err(
            Error::new(Code::Conflict, format!("{} changed while it was shown.", order.file)).hint("Review it again.")
        );
    }
    Reviews::of(context.engine.home()).note(&order.digest, &root.path().join(&order.file))
}
