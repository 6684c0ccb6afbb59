//! Works out which blocks of an earlier run a rerun takes as they were.

mod changes;
mod keys;
mod request;
mod starts;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use echolot_proto::flow::{Alteration, BlockRun, Journal, Status};
use echolot_proto::{Code, Error, Result};

pub use request::RerunRequest;

use crate::{Flow, FlowLibrary, JournalStore};
use changes::{changes_so_far, refuse_repeats};
use keys::{enclosing_scopes, node_of, path_of};
use starts::{EarlierProgress, RerunStart};

/// The kinds of blocks that cause something, or give a person's words. All others can be computed again.
const IRREPLACEABLE_KINDS: [&str; 7] = ["request", "poll", "tool", "write-file", "ask", "approve", "show-and-wait"];
/// The kinds of blocks that send something to a server.
const SENDING_KINDS: [&str; 3] = ["request", "poll", "tool"];

/// The plan of a rerun: what it takes over from an earlier run, and what it knows of that run's relatives.
pub struct ReplayPlan {
    /// The id of the earlier run.
    pub(crate) run: String,
    /// The run that all its reruns descend from.
    pub(crate) first_run: String,
    /// The runs of that descent which the plan has taken into account.
    pub(crate) relatives: BTreeSet<String>,
    /// The block runs that may have changed data, by key, each with the latest run in which it did.
    pub(crate) earlier_changes: BTreeMap<String, String>,
    /// The block runs that are taken as they were, by key.
    pub(crate) reused: HashMap<String, BlockRun>,
}

impl ReplayPlan {
    /// Plans a rerun of the run in `journal`. Fails if the rerun would repeat a change that it does not name, or would
    /// need an output that cannot be reused.
    pub fn plan(runs: &JournalStore, journal: Journal, rerun: &RerunRequest) -> Result<Self> {
        ensure_resumable(&journal, rerun.from)?;
        let starts = rerun.from.iter().map(|name| RerunStart::find(rerun.library, name)).collect::<Result<Vec<_>>>()?;

        let relatives = runs.relatives(&journal.summary);
        let earlier_changes = changes_so_far(runs, &journal, &relatives, rerun)?;

        let Journal { summary, blocks, .. } = journal;
        let unfinished = blocks.iter().filter(|block| !has_ended(block)).map(BlockRun::key).collect();
        let progress = EarlierProgress { unfinished, rounds: runs.rounds(&summary.id)? };
        let SortedBlocks { reused, failed } = sort_out(blocks, &starts, &progress, rerun.library)?;

        let mut repeated = earlier_changes.clone();
        repeated.retain(|key, _| !reused.contains_key(key) && !starts.iter().any(|start| start.names(key)));
        refuse_repeats(&repeated, &summary.id, rerun)?;
        for key in &failed {
            ensure_not_passed_over(key, &starts, rerun.library)?;
        }

        let mut relatives: BTreeSet<_> = relatives.into_iter().map(|relative| relative.id).collect();
        relatives.insert(summary.id.clone());
        let first_run = summary.first_run.or(summary.rerun_of).unwrap_or_else(|| summary.id.clone());
        Ok(Self { run: summary.id, first_run, relatives, earlier_changes, reused })
    }

    /// Whether the rerun takes over what a server once answered.
    pub fn reuses_answers(&self) -> bool {
        self.reused.values().any(|block| SENDING_KINDS.contains(&block.kind.as_str()))
    }

    /// Whether a block of the flow itself, or a loop around it, is taken as it was.
    pub fn covers(&self, flow: &Flow, node: usize) -> bool {
        flow.with_loops(node).any(|around| self.reused.contains_key(&flow.block(around).id))
    }

    /// Whether a block lies in a nested flow that went through, and so has nothing left to send.
    pub(crate) fn has_finished(&self, within: &str) -> bool {
        let mut callers = within.match_indices('/').filter_map(|(at, _)| self.reused.get(&within[..at]));
        callers.any(|caller| caller.status == Status::Completed)
    }

    /// Makes each `approve` block ask again, for a run that must not live on what a person once approved.
    pub fn forget_approvals(&mut self) {
        self.reused.retain(|_, block| block.kind != "approve");
    }
}

fn ensure_resumable(journal: &Journal, from: &[String]) -> Result<()> {
    if journal.summary.status == Status::Running {
        return Err(Error::new(Code::Conflict, "That run is still going.").hint("Wait for its end."));
    }
    if journal.summary.status == Status::Completed && from.is_empty() {
        return Err(Error::usage("That run went through, so there is no place to go on from.")
            .hint("Name the block to start at."));
    }
    if let Some(input) = journal.masked_inputs.first() {
        return Err(Error::new(Code::Conflict, format!("The input `{input}` was masked in the journal."))
            .hint("Start a new run. An input of type `secret` would come from the workspace's secrets."));
    }
    Ok(())
}

/// The block runs of the earlier run that matter to a rerun. All others simply run again.
struct SortedBlocks {
    /// The block runs to reuse, by key.
    reused: HashMap<String, BlockRun>,
    /// The keys of the failed sends that no start leads to.
    failed: Vec<String>,
}

/// Decides for each block run of the earlier run whether it is reused. Fails for one that should be and cannot.
fn sort_out(
    blocks: Vec<BlockRun>,
    starts: &[RerunStart],
    progress: &EarlierProgress,
    library: &FlowLibrary,
) -> Result<SortedBlocks> {
    let mut reused = HashMap::new();
    let mut failed = Vec::new();
    for block in blocks {
        let key = block.key();
        let path = path_of(&key);
        let is_spared_by = |start: &RerunStart| has_ended(&block) && start.spares(&key, progress);
        let redoing: Vec<_> = starts.iter().filter(|start| start.leads_to(&path) && !is_spared_by(start)).collect();
        if !redoing.is_empty() {
            // A rerun that starts inside a nested flow reuses what that flow did with its earlier inputs.
            if redoing.iter().all(|start| start.lies_inside(&path)) {
                ensure_unchanged(&block, &key, library)?;
            }
            continue;
        }
        if path.len() == 1 || has_ended(&block) {
            ensure_unchanged(&block, &key, library)?;
        }
        if !has_ended(&block) {
            if block.status == Status::Failed && SENDING_KINDS.contains(&block.kind.as_str()) {
                failed.push(block);
            }
        } else if block.altered.is_none() {
            reused.insert(key, block);
        } else if IRREPLACEABLE_KINDS.contains(&block.kind.as_str()) {
            let how = if block.altered == Some(Alteration::Cut) { "too large for" } else { "masked in" };
            let message = format!("The output of `{key}` was {how} the journal, so it cannot be reused.");
            return Err(Error::new(Code::Conflict, message).hint(format!("Rerun from `{key}`, which does it again.")));
        }
    }
    // A failure that left its nested flow by `fail` is part of that flow's result, and is reused with it.
    let (caught, uncaught): (Vec<_>, Vec<_>) = failed.into_iter().partition(|block| is_in_reused_flow(block, &reused));
    for block in caught {
        reused.insert(block.key(), block);
    }
    Ok(SortedBlocks { reused, failed: uncaught.iter().map(BlockRun::key).collect() })
}

fn ensure_unchanged(block: &BlockRun, key: &str, library: &FlowLibrary) -> Result<()> {
    match node_of(library, key) {
        Some(node) if node.digest == block.digest => Ok(()),
        _ => Err(flow_has_changed(key)),
    }
}

fn is_in_reused_flow(block: &BlockRun, reused: &HashMap<String, BlockRun>) -> bool {
    let mut holders = enclosing_scopes(&block.within).filter_map(|around| reused.get(around.holder));
    holders.any(|holder| holder.kind == "flow")
}

/// Refuses a rerun that starts after the failed block `key`. Whoever starts there means to leave that block out, and
/// the flow cannot do without its output.
fn ensure_not_passed_over(key: &str, starts: &[RerunStart], library: &FlowLibrary) -> Result<()> {
    let Ok(failed) = RerunStart::find(library, key) else { return Ok(()) };
    let follows_it = |start: &RerunStart| failed.leads_to(&start.path()) && !start.leads_to(&failed.path());
    if !starts.iter().any(follows_it) {
        return Ok(());
    }
    Err(Error::new(Code::Conflict, format!("The block `{key}` failed, so it has no output to reuse."))
        .hint(format!("To send it again, rerun from `{key}`.")))
}

/// Whether a block left by a port, even if that was `fail`.
fn has_ended(block: &BlockRun) -> bool {
    block.status == Status::Completed || !block.output.is_empty()
}

/// The error for a block run that should be reused, although its block is no longer as it was.
pub(crate) fn flow_has_changed(key: &str) -> Error {
    let outermost = path_of(key)[0];
    let message = format!("The flow has changed at the block `{key}` since that run, so its output cannot be reused.");
    Error::new(Code::Conflict, message)
        .hint(format!("Rerun from `{outermost}`, which does that block again, or start a new run."))
}
