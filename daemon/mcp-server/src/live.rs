//! Tells clients when the list of tools has changed.

use echolot_ops as ops;
use echolot_ops::Agent;

/// The catalogue's fingerprint at the last `tools/list`. With it, the next host can tell what changed in between.
const PART: &str = "listed-tools";

pub(crate) fn note_listed(agent: &Agent, fingerprint: u64) {
    agent.snapshot().keep(PART, || fingerprint);
}

/// Goes on for as long as `tell` gets through.
pub(crate) async fn follow<Told: Future<Output = bool>>(agent: &Agent, tell: impl Fn() -> Told) {
    let mut changes = ops::capabilities::catalogue_changes(agent);
    let mut known = agent.kept(PART).ok().flatten().or(*changes.borrow());
    loop {
        let now = *changes.borrow_and_update();
        if now.zip(known).is_some_and(|(now, known)| now != known) && !tell().await {
            return;
        }
        known = now.or(known);
        if changes.changed().await.is_err() {
            return;
        }
    }
}
