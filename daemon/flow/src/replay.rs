//! Works out which blocks of an earlier run a rerun takes as they were.

use std::collections::{HashMap, HashSet};

use echolot_proto::flow::{Alteration, BlockRun, Journal, Status};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::names::did_you_mean;

use crate::graph::{Action, reachable};
use crate::{Flow, Library, Runs};

/// These cause something, or are a person's words. The others can be computed again.
const IRREPLACEABLE: [&str; 7] = ["request", "poll", "tool", "write-file", "ask", "approve", "show-and-wait"];
const SENDING: [&str; 3] = ["request", "poll", "tool"];

pub struct Replay {
    pub(crate) run: String,
    /// By key.
    pub(crate) reused: HashMap<String, BlockRun>,
}

impl Replay {
    /// Runs `from` and all that follows it again. With none, it goes on where `journal` stopped.
    pub fn plan(runs: &Runs, journal: Journal, library: &Library, from: &[String]) -> Result<Self> {
        let flow = library.main();
        let Journal { summary, blocks, masked_inputs, .. } = journal;
        match (summary.status, from, masked_inputs.first()) {
            (Status::Running, ..) => {
                return Err(Error::new(Code::Conflict, "That run is still going.").hint("Wait for its end."));
            }
            (Status::Completed, [], _) => {
                return Err(Error::usage("That run went through, so there is no place to go on from.")
                    .hint("Name the block to start at."));
            }
            (.., Some(input)) => {
                return Err(Error::new(Code::Conflict, format!("The input `{input}` was masked in the journal."))
                    .hint("Start a new run. An input of type `secret` would come from the workspace's secrets."));
            }
            _ => {}
        }
        let nodes: HashMap<_, _> =
            flow.definition.blocks.iter().enumerate().map(|(at, it)| (it.id.as_str(), at)).collect();
        let from = from.iter().map(|wanted| find(flow, wanted)).collect::<Result<HashSet<_>>>()?;
        let again = reachable(from.iter().copied(), |node| after(flow, node));
        let resumed = Resumed::of(flow, &from, &blocks, runs.rounds(&summary.id)?);

        let mut reused = HashMap::new();
        for block in blocks {
            let (outermost, is_own) = outermost(&block);
            let node = nodes.get(outermost).copied();
            if node.is_some_and(|node| again.contains(&node)) && !resumed.holds(&block) {
                continue;
            }
            if node.is_none_or(|node| is_own && flow.nodes[node].digest != block.digest) {
                return Err(changed(outermost));
            }
            let is_named = node.is_some_and(|node| from.contains(&node));
            if !has_ended(&block) {
                ensure_repeatable(&block, outermost, is_named, from.is_empty())?;
            } else if !is_own && digest_now(library, &block) != Some(&block.digest) {
                return Err(changed(&block.key()));
            } else if block.altered.is_none() {
                reused.insert(block.key(), block);
            } else if IRREPLACEABLE.contains(&block.kind.as_str()) {
                let how = if block.altered == Some(Alteration::Cut) { "too large for" } else { "masked in" };
                let message = format!("The output of `{}` was {how} the journal, so it cannot be reused.", block.key());
                return Err(Error::new(Code::Conflict, message).hint(format!("Rerun from `{outermost}`.")));
            }
        }
        Ok(Self { run: summary.id, reused })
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

/// What lies inside a loop or a nested flow that was left unfinished is not done again.
struct Resumed {
    /// How the `within` of a block starts, if the rerun starts at a loop or flow around it.
    wholes: Vec<String>,
    /// The rounds that went through, if it starts inside of their loop.
    rounds: HashSet<String>,
}

impl Resumed {
    fn of(flow: &Flow, from: &HashSet<usize>, blocks: &[BlockRun], mut rounds: HashSet<String>) -> Self {
        let later = reachable(from.iter().flat_map(|node| after(flow, *node)), |node| after(flow, node));
        let unfinished = |node: usize| {
            let runs = blocks.iter().filter(move |it| outermost(it) == (&flow.block(node).id, true) && !has_ended(it));
            runs.map(BlockRun::key)
        };
        let starts = from.iter().copied().filter(|node| !later.contains(node));
        let wholes =
            starts.clone().flat_map(unfinished).flat_map(|key| [format!("{key}["), format!("{key}/")]).collect();
        let loops: HashSet<_> = starts.flat_map(|node| flow.with_loops(node).skip(1)).flat_map(unfinished).collect();
        rounds.retain(|round| round.rsplit_once('[').is_some_and(|(key, _)| loops.contains(key)));
        Self { wholes, rounds }
    }

    fn holds(&self, block: &BlockRun) -> bool {
        let within = &block.within;
        let is_in_round = || within.match_indices('/').any(|(at, _)| self.rounds.contains(&within[..=at]));
        has_ended(block) && (self.wholes.iter().any(|whole| within.starts_with(whole)) || is_in_round())
    }
}

fn after(flow: &Flow, node: usize) -> Vec<usize> {
    let of_loops = flow.with_loops(node).flat_map(|around| flow.nodes[around].followers.iter().copied());
    let is_fed = |follower: &usize| {
        // A loop waits for what its body reads, and yet only the readers need to run again.
        let is_loop = matches!(flow.nodes[*follower].action(), Action::Loop { .. });
        !is_loop || flow.nodes[node].level != flow.nodes[*follower].level
    };
    flow.nodes[node].wires_out.iter().map(|(_, to)| *to).chain(of_loops.filter(is_fed)).collect()
}

/// The block of the flow itself that this is or ran inside of, and whether it is that block.
fn outermost(block: &BlockRun) -> (&str, bool) {
    let nested = block.within.split('/').find(|part| !part.is_empty() && !part.ends_with(']'));
    nested.map_or((&block.id, true), |flow| (flow, false))
}

/// Of a block inside a nested flow. `None` if that has no such block any more.
fn digest_now<'a>(library: &'a Library, block: &BlockRun) -> Option<&'a String> {
    let node = |flow: &'a Flow, id: &str| Some(&flow.nodes[flow.definition.blocks.iter().position(|it| it.id == id)?]);
    let mut callers = block.within.split('/').filter(|part| !part.is_empty() && !part.ends_with(']'));
    let flow = callers.try_fold(library.main(), |flow, id| match node(flow, id)?.action() {
        Action::Flow { flow, .. } => library.called(flow).ok(),
        _ => None,
    });
    Some(&node(flow?, &block.id)?.digest)
}

/// It left by a port, be that `fail`.
fn has_ended(block: &BlockRun) -> bool {
    block.status == Status::Completed || !block.output.is_empty()
}

/// What may have been sent goes out again only if the person names it, or has it fail and says "go on".
fn ensure_repeatable(block: &BlockRun, outermost: &str, is_named: bool, goes_on: bool) -> Result<()> {
    let is_unknown = block.error.as_ref().is_none_or(|error| error.code == Code::OutcomeUnknown);
    let what = match block.status {
        _ if is_named || !SENDING.contains(&block.kind.as_str()) => return Ok(()),
        _ if is_unknown => "was under way when the run stopped, and may have been carried out",
        Status::Failed if !goes_on => "failed, so it has no output to reuse",
        _ => return Ok(()),
    };
    Err(Error::new(Code::Conflict, format!("The block `{}` {what}.", block.key()))
        .hint(format!("To send it again, rerun from `{outermost}`.")))
}

pub(crate) fn changed(id: &str) -> Error {
    let outermost = id.split('/').find(|part| !part.ends_with(']')).unwrap_or(id);
    Error::new(
        Code::Conflict,
        format!("The flow has changed at the block `{id}` since that run, so its output cannot be reused."),
    )
    .hint(format!("Rerun from `{outermost}` or an earlier block, or start a new run."))
}

/// By its id, or else its title.
fn find(flow: &Flow, wanted: &str) -> Result<usize> {
    let (blocks, wanted) = (&flow.definition.blocks, wanted.rsplit('/').next().unwrap_or(wanted).trim());
    let by_title = || blocks.iter().position(|block| block.title.as_deref() == Some(wanted));
    blocks.iter().position(|block| block.id == wanted).or_else(by_title).ok_or_else(|| {
        let ids: Vec<_> = blocks.iter().map(|block| block.id.as_str()).collect();
        let all = || format!("It has: {}.", echolot_proto::text::shorten(&ids.join(", "), 500));
        Error::usage(format!("The flow has no block `{wanted}`.")).hint(did_you_mean(wanted, &ids).unwrap_or_else(all))
    })
}
