//! The blocks that run a body of other blocks in rounds: `repeat` and `for-each`.

use std::sync::Arc;

use echolot_proto::text::count;
use echolot_proto::{Code, Error, Result, lock};
use futures_util::{StreamExt, stream};
use serde_json::Value;

use super::block::RunningBlock;
use super::block_end::BlockEnd;
use super::frame::LevelFrame;
use crate::Lane;
use crate::graph::LoopRounds;
use crate::journal::JournalEvent;
use crate::limits::{MAX_VALUE, checked_size, too_large};
use crate::path::kind_of;

/// When a loop ends, with its count worked out.
struct LoopBounds<'a> {
    max_rounds: usize,
    /// The condition that must hold ahead of each round.
    before: Option<&'a str>,
    /// The condition that ends the loop if it holds after a round.
    until: Option<&'a str>,
}

/// A list of values for each `collect` of a loop.
type CollectedLists = Vec<Vec<Value>>;

/// What the finished rounds of a loop have given.
struct LoopProgress {
    lists: CollectedLists,
    /// The size of all the values in `lists`, in bytes.
    size: usize,
    finished_rounds: usize,
}

/// Runs a loop's rounds, up to `concurrency` at a time, and keeps what they give for its `collect` blocks.
pub(super) async fn run_loop(block: &RunningBlock<'_>, over: &LoopRounds, concurrency: usize) -> Result<BlockEnd> {
    let LoopBounds { max_rounds, before, until } = bounds_of(block, over)?;
    if before.is_none() && until.is_none() {
        block.run.ensure_room(max_rounds)?;
    }
    let body = block.node().body.ok_or_else(|| Error::internal("a loop has no body"))?;
    let collects = &block.flow().levels[body].collects;

    // Once `stop` is set, the rounds that have begun are still waited for.
    let stop = block.frame.instance.halt.child_token();
    let indexes = stream::iter((0..max_rounds).take_while(|_| !stop.is_cancelled()));
    // Rounds that run side by side each start from what came before the loop, and others from the round before.
    let lane_before_loop = block.state.lane();
    let start_round = |index| {
        let mut lane = if concurrency > 1 { lane_before_loop.clone() } else { block.state.lane() };
        async move {
            let collected = run_round(block, body, index, before, &mut lane).await;
            (collected, lane)
        }
    };
    let mut rounds = indexes.map(start_round).buffered(concurrency);

    let mut progress = LoopProgress { lists: vec![Vec::new(); collects.len()], size: 0, finished_rounds: 0 };
    let mut first_error = None;
    while let Some((collected, lane)) = rounds.next().await {
        block.state.join(lane);
        let goes_on = match collected {
            Ok(Some(lists)) => finish_round(block, &mut progress, lists, until).await,
            Ok(None) => Ok(false),
            Err(error) => Err(error),
        };
        match goes_on {
            Ok(true) => {}
            Ok(false) => stop.cancel(),
            Err(error) => {
                first_error.get_or_insert(error);
                stop.cancel();
            }
        }
    }
    if let Some(error) = first_error {
        return Err(error);
    }
    if block.frame.instance.halt.is_cancelled() {
        return Err(block.run.halted());
    }
    lock(&block.frame.collected).extend(collects.iter().copied().zip(progress.lists));
    let finished = progress.finished_rounds;
    Ok(BlockEnd::at("done", Value::from(finished)).with_note(count(finished, "round")))
}

fn bounds_of<'a>(block: &RunningBlock<'_>, over: &'a LoopRounds) -> Result<LoopBounds<'a>> {
    match over {
        LoopRounds::Items => {
            let Some(items) = block.value.as_array() else {
                return Err(Error::new(Code::Unfit, format!("It needs a list, and got {}.", kind_of(&block.value)))
                    .hint("Pick the list with a `select` block first."));
            };
            Ok(LoopBounds { max_rounds: items.len(), before: None, until: None })
        }
        LoopRounds::Count { count, before, until } => {
            let max_rounds = match count {
                Some(count) => block.fill_count(count, "count")?.try_into().unwrap_or(usize::MAX),
                None => usize::MAX,
            };
            Ok(LoopBounds { max_rounds, before: before.as_deref(), until: until.as_deref() })
        }
    }
}

/// Runs the level `body` once, and returns what it gives to each `collect`. Returns `None` without running anything if
/// `condition` does not hold.
async fn run_round(
    block: &RunningBlock<'_>,
    body: usize,
    index: usize,
    condition: Option<&str>,
    lane: &mut Lane,
) -> Result<Option<CollectedLists>> {
    if let Some(condition) = condition
        && !block.holds(condition, &block.value).await?
    {
        return Ok(None);
    }
    let frame = frame_of_round(block, body, index);
    let block_runs_before = block.run.tally().block_runs;
    *lane = block.run.run_frame(&frame, std::mem::take(lane)).await;
    if let Some(failure) = block.frame.instance.failure() {
        return Err(Error { message: format!("Round {index} did not finish."), hint: None, ..failure.error });
    }
    // A round without a block must count too, or a loop of them would have no end.
    if block.run.tally().block_runs == block_runs_before {
        block.run.count_block_run()?;
    }
    let mut lists = CollectedLists::new();
    for &collect in &block.flow().levels[body].collects {
        lists.push(frame.values_at(collect, "item").map(Arc::unwrap_or_clone).collect());
    }
    block.run.journal.note(&JournalEvent::Round(frame.within.clone()))?;
    Ok(Some(lists))
}

/// Makes the frame of one round, with its `item` and `index`. In a `repeat`, the item is the index.
fn frame_of_round<'a>(block: &RunningBlock<'a>, body: usize, index: usize) -> LevelFrame<'a> {
    let position = Arc::new(Value::from(index));
    let has_items = block.node().outputs.iter().any(|port| port == "item");
    let item = match block.value.get(index) {
        Some(item) if has_items => Arc::new(item.clone()),
        _ => position.clone(),
    };
    let ports = vec![("item".to_owned(), item.clone()), ("index".to_owned(), position.clone())];
    let within = format!("{}[{index}]/", block.key());
    let frame = LevelFrame::new(block.frame.instance, Some(block.frame), body, within, ports);
    if let Some(name) = &block.node().name {
        let mut names = lock(&frame.names);
        names.insert("index".into(), Some(position));
        names.insert(name.clone(), Some(item));
    }
    frame
}

/// Adds what a round has given to `progress`, and says whether the loop goes on.
async fn finish_round(
    block: &RunningBlock<'_>,
    progress: &mut LoopProgress,
    lists: CollectedLists,
    until: Option<&str>,
) -> Result<bool> {
    for (list, values) in progress.lists.iter_mut().zip(lists) {
        progress.size += values.iter().map(checked_size).sum::<Result<usize>>()?;
        list.extend(values);
    }
    progress.finished_rounds += 1;
    if progress.size > MAX_VALUE {
        return Err(too_large());
    }
    match until {
        Some(until) => Ok(!block.holds(until, &block.value).await?),
        None => Ok(true),
    }
}
