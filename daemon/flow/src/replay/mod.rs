//! Works out which blocks of an earlier run a rerun takes as they were.

mod changes;
mod keys;
mod starts;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use echolot_proto::flow::{Alteration, BlockRun, Journal, Status};
use echolot_proto::{Code, Error, Result};

use crate::{Callee, Flow, Library, Runs};
use changes::{changes_so_far, refuse_repeats};
use keys::{node_of, path_of, surroundings};
use starts::{Progress, Start};

/// These cause something, or are a person's words. The others can be computed again.
const IRREPLACEABLE: [&str; 7] = ["request", "poll", "tool", "write-file", "ask", "approve", "show-and-wait"];
const SENDING: [&str; 3] = ["request", "poll", "tool"];

/// What a rerun is asked to do.
pub struct Rerun<'a> {
    pub library: &'a Library,
    /// The blocks to run again, with all that follows them. With none, it goes on where the earlier run stopped.
    pub from: &'a [String],
    /// Whether a request or a tool, as it is now, can do more than read.
    pub can_change_data: &'a dyn Fn(Callee) -> bool,
    /// How the caller would add these blocks to `from`, for a hint.
    pub how_to_name: &'a dyn Fn(&[String]) -> String,
}

pub struct Replay {
    pub(crate) run: String,
    /// The run that all its reruns descend from.
    pub(crate) first_run: String,
    /// The runs of that descent which the plan has taken into account.
    pub(crate) relatives: BTreeSet<String>,
    pub(crate) earlier_changes: BTreeMap<String, String>,
    /// By key.
    pub(crate) reused: HashMap<String, BlockRun>,
}

impl Replay {
    pub fn plan(runs: &Runs, journal: Journal, rerun: &Rerun) -> Result<Self> {
        ensure_resumable(&journal, rerun.from)?;
        let starts = rerun.from.iter().map(|name| Start::find(rerun.library, name)).collect::<Result<Vec<_>>>()?;

        let relatives = runs.relatives(&journal.summary);
        let earlier_changes = changes_so_far(runs, &journal, &relatives, rerun)?;

        let Journal { summary, blocks, .. } = journal;
        let unfinished = blocks.iter().filter(|block| !has_ended(block)).map(BlockRun::key).collect();
        let progress = Progress { unfinished, rounds: runs.rounds(&summary.id)? };
        let (reused, failed) = sort_out(blocks, &starts, &progress, rerun.library)?;

        let mut repeated = earlier_changes.clone();
        repeated.retain(|key, _| !reused.contains_key(key) && !starts.iter().any(|start| start.names(key)));
        refuse_repeats(&repeated, &summary.id, rerun)?;
        for key in &failed {
            ensure_not_passed_over(key, &starts, rerun.library)?;
        }
        Ok(Self {
            first_run: summary.first_run.or(summary.rerun_of).unwrap_or_else(|| summary.id.clone()),
            relatives: relatives.into_iter().map(|relative| relative.id).chain([summary.id.clone()]).collect(),
            run: summary.id,
            earlier_changes,
            reused,
        })
    }

    /// Whether it takes over what a server once answered.
    pub fn reuses_answers(&self) -> bool {
        self.reused.values().any(|block| SENDING.contains(&block.kind.as_str()))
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

    /// For a run that must not live on what a person once approved.
    pub fn forget_approvals(&mut self) {
        self.reused.retain(|_, block| block.kind != "approve");
    }
}

fn ensure_resumable(journal: &Journal, from: &[String]) -> Result<()> {
    match (journal.summary.status, from, journal.masked_inputs.first()) {
        (Status::Running, ..) => Err(Error::new(Code::Conflict, "That run is still going.").hint("Wait for its end.")),
        (Status::Completed, [], _) => Err(Error::usage("That run went through, so there is no place to go on from.")
            .hint("Name the block to start at.")),
        (.., Some(input)) => Err(Error::new(Code::Conflict, format!("The input `{input}` was masked in the journal."))
            .hint("Start a new run. An input of type `secret` would come from the workspace's secrets.")),
        _ => Ok(()),
    }
}

/// Returns the block runs to reuse by their keys, and the keys of the failed sends that no start leads to.
fn sort_out(
    blocks: Vec<BlockRun>,
    starts: &[Start],
    progress: &Progress,
    library: &Library,
) -> Result<(HashMap<String, BlockRun>, Vec<String>)> {
    let mut reused = HashMap::new();
    let mut failed = Vec::new();
    for block in blocks {
        let key = block.key();
        let path = path_of(&key);
        let is_as_it_was = || node_of(library, &key).is_some_and(|node| node.digest == block.digest);
        let redoes = |start: &&Start| start.leads_to(&path) && !(has_ended(&block) && start.spares(&key, progress));
        let redoing: Vec<_> = starts.iter().filter(redoes).collect();
        if !redoing.is_empty() {
            // A rerun that starts inside a nested flow reuses what that flow did with its earlier inputs.
            if redoing.iter().all(|start| start.lies_inside(&path)) && !is_as_it_was() {
                return Err(changed(&key));
            }
        } else if (path.len() == 1 || has_ended(&block)) && !is_as_it_was() {
            return Err(changed(&key));
        } else if !has_ended(&block) {
            if block.status == Status::Failed && SENDING.contains(&block.kind.as_str()) {
                failed.push(block);
            }
        } else if block.altered.is_none() {
            reused.insert(key, block);
        } else if IRREPLACEABLE.contains(&block.kind.as_str()) {
            let how = if block.altered == Some(Alteration::Cut) { "too large for" } else { "masked in" };
            let message = format!("The output of `{key}` was {how} the journal, so it cannot be reused.");
            return Err(Error::new(Code::Conflict, message).hint(format!("Rerun from `{key}`, which does it again.")));
        }
    }
    // A failure that left its nested flow by `fail` is part of that flow's result, and is reused with it.
    let (caught, uncaught): (Vec<_>, Vec<_>) = failed.into_iter().partition(|block| {
        surroundings(&block.within).any(|around| reused.get(around.holder).is_some_and(|it| it.kind == "flow"))
    });
    reused.extend(caught.into_iter().map(|block| (block.key(), block)));
    Ok((reused, uncaught.iter().map(BlockRun::key).collect()))
}

/// Whoever starts after a failed block means to leave it out, and the flow cannot do without its output.
fn ensure_not_passed_over(key: &str, starts: &[Start], library: &Library) -> Result<()> {
    let Ok(failed) = Start::find(library, key) else { return Ok(()) };
    let follows_it = |start: &Start| failed.leads_to(&start.path()) && !start.leads_to(&failed.path());
    if !starts.iter().any(follows_it) {
        return Ok(());
    }
    Err(Error::new(Code::Conflict, format!("The block `{key}` failed, so it has no output to reuse."))
        .hint(format!("To send it again, rerun from `{key}`.")))
}

/// It left by a port, be that `fail`.
fn has_ended(block: &BlockRun) -> bool {
    block.status == Status::Completed || !block.output.is_empty()
}

pub(crate) fn changed(key: &str) -> Error {
    let outermost = path_of(key)[0];
    Error::new(
        Code::Conflict,
        format!("The flow has changed at the block `{key}` since that run, so its output cannot be reused."),
    )
    .hint(format!("Rerun from `{outermost}`, which does that block again, or start a new run."))
}
