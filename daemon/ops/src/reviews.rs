//! A person's review of a workspace's scripts. A reviewed script runs for every agent, connected or not.

use echolot_common::blocking;
use echolot_policy::{Reviews, script_digest};
use echolot_proto::workspace::{ListScripts, TrustScript, UnreviewedScript};
use echolot_proto::{Code, Error, Result};
use echolot_request::{read_script, script_files};

use crate::context::Context;

/// Lists the scripts that wait for a review. A script that cannot be read is left out, since it does not run.
pub fn unreviewed_scripts(context: &Context, params: &ListScripts) -> Result<Vec<UnreviewedScript>> {
    let workspace = context.load(&params.workspace)?;
    let reviews = Reviews::of(context.engine.home());
    let tree = blocking(|| workspace.tree());
    let mut unreviewed = Vec::new();
    for file in script_files(&tree) {
        let Ok(script) = read_script(&workspace.root, file) else { continue };
        let digest = script_digest(&workspace.root, &script);
        if !reviews.has(&digest) {
            unreviewed.push(UnreviewedScript { digest, file: script.file, source: script.source });
        }
    }
    Ok(unreviewed)
}

/// Records the review of a script, if it still is what the person was shown.
pub fn trust_script(context: &Context, params: &TrustScript) -> Result<()> {
    context.ensure_terminal("A review").map_err(|refusal| refusal.hint("Run `echolot trust` in a terminal."))?;
    let root = context.load(&params.workspace)?.root;
    let script = read_script(&root, &params.file)?;
    if script_digest(&root, &script) != params.digest {
        let message = format!("{} changed while it was shown.", params.file);
        return Err(Error::new(Code::Conflict, message).hint("Review it again."));
    }
    Reviews::of(context.engine.home()).note(&params.digest, &root.path().join(&params.file))
}
