//! Blocks that hold other blocks: loops, and nested flows.

use std::sync::Arc;

use echolot_proto::flow::InputType;
use echolot_proto::text::count;
use echolot_proto::{Code, Error, Result};
use futures_util::{StreamExt, stream};
use serde_json::{Map, Value};

use super::frame::{Frame, Instance};
use super::lock;
use super::names::NamedResult;
use super::record::Done;
use super::values::{Step, size_of};
use crate::graph::Rounds;
use crate::inputs::{Given, complete};
use crate::journal::Event;
use crate::path::kind_of;
use crate::template::{Template, too_large};
use crate::{Lane, MAX_VALUE};

impl Step<'_> {
    pub async fn run_loop(&self, over: &Rounds, concurrency: usize) -> Result<Done> {
        let (total, before, until) = match over {
            Rounds::Items => (self.items()?.len(), None, None),
            Rounds::Count { count, before, until } => {
                let count = count.as_ref().map(|count| self.count(count, "count")).transpose()?;
                (count.and_then(|count| count.try_into().ok()).unwrap_or(usize::MAX), before.as_ref(), until.as_ref())
            }
        };
        if before.or(until).is_none() {
            self.run.ensure_room(total)?;
        }
        let body = self.node().body.ok_or_else(|| Error::internal("a loop has no body"))?;
        let collects = &self.frame.instance.flow.levels[body].collects;
        let (mut lists, mut size, mut finished) = (vec![Vec::new(); collects.len()], 0, 0);

        // Once `stop` is set, the rounds that have begun are still waited for.
        let (stop, mut failure) = (self.frame.instance.halt.child_token(), None);
        let rounds = stream::iter((0..total).take_while(|_| !stop.is_cancelled()));
        // Rounds that run side by side each start from what came before the loop, and others from the round before.
        let lane_before_loop = self.state.lane();
        let start_round = |index| {
            let mut lane = if concurrency > 1 { lane_before_loop.clone() } else { self.state.lane() };
            async move {
                let gathered = self.round(body, index, before, &mut lane).await;
                (gathered, lane)
            }
        };
        let mut rounds = rounds.map(start_round).buffered(concurrency);
        while let Some((round, lane)) = rounds.next().await {
            self.state.join(lane);
            let goes_on = async {
                let Some(gathered) = round? else { return Ok(false) };
                for (list, values) in lists.iter_mut().zip(gathered) {
                    size += values.iter().map(size_of).sum::<Result<usize>>()?;
                    list.extend(values);
                }
                finished += 1;
                match until {
                    _ if size > MAX_VALUE => Err(too_large()),
                    Some(until) => Ok(!self.holds(until, &self.value).await?),
                    None => Ok(true),
                }
            };
            if !goes_on.await.map_err(|error| failure.get_or_insert(error).code).unwrap_or(false) {
                stop.cancel();
            }
        }
        failure.map_or(Ok(()), Err)?;
        if self.frame.instance.halt.is_cancelled() {
            return Err(self.run.halted());
        }
        lock(&self.frame.gathered).extend(collects.iter().copied().zip(lists));
        Ok(Done::at("done", Value::from(finished)).noting(count(finished, "round")))
    }

    fn items(&self) -> Result<&Vec<Value>> {
        self.value.as_array().ok_or_else(|| {
            Error::new(Code::Unfit, format!("It needs a list, and got {}.", kind_of(&self.value)))
                .hint("Pick the list with a `select` block first.")
        })
    }

    /// What it has for each `collect`, or `None` if `condition` ends the loop.
    async fn round(
        &self,
        body: usize,
        index: usize,
        condition: Option<&String>,
        lane: &mut Lane,
    ) -> Result<Option<Vec<Vec<Value>>>> {
        if let Some(condition) = condition
            && !self.holds(condition, &self.value).await?
        {
            return Ok(None);
        }
        let (instance, position) = (self.frame.instance, Arc::new(Value::from(index)));
        let has_items = self.node().outputs.iter().any(|port| port == "item");
        let item = self.value.get(index).filter(|_| has_items).map_or(position.clone(), |item| Arc::new(item.clone()));
        let ports = vec![("item".to_owned(), item.clone()), ("index".to_owned(), position.clone())];
        let within = format!("{}[{index}]/", self.key());
        let frame = Frame::new(instance, Some(self.frame), body, within, ports);
        lock(&frame.names).extend(
            self.node()
                .name
                .iter()
                .flat_map(|name| [("index".into(), Some(position.clone())), (name.clone(), Some(item.clone()))]),
        );

        let before = self.run.tally().block_runs;
        *lane = self.run.run_frame(&frame, std::mem::take(lane)).await;
        if let Some(failure) = instance.failure() {
            return Err(Error { message: format!("Round {index} did not finish."), hint: None, ..failure.error });
        }
        // A round without a block must count too, or a loop of them would have no end.
        if self.run.tally().block_runs == before {
            self.run.spend()?;
        }
        let gather = |collect: &usize| frame.values_at(*collect, "item").map(Arc::unwrap_or_clone).collect();
        let gathered = instance.flow.levels[body].collects.iter().map(gather).collect();
        self.run.journal.note(&Event::Round(frame.within.clone())).map(|()| Some(gathered))
    }

    /// Of an incoming object it takes what its inputs are called. Any other value goes to its only input.
    pub async fn nested_flow(&self, name: &str, arguments: Option<&Template>) -> Result<Done> {
        let flow = self.run.library.called(name)?;
        let inputs = &flow.definition.inputs;
        let mut given = match (arguments, &inputs[..]) {
            (Some(arguments), _) => self.object(arguments)?,
            (None, [only]) if self.value.get(&only.name).is_none() && (!self.value.is_object() || only.required) => {
                Map::from_iter([(only.name.clone(), Value::clone(&self.value))])
            }
            (None, all) => {
                all.iter().filter_map(|it| Some((it.name.clone(), self.value.get(&it.name)?.clone()))).collect()
            }
        };
        for input in inputs.iter().filter(|input| input.kind == InputType::Secret) {
            if given.get(&input.name).is_none_or(Value::is_null) {
                given.extend(self.run.effects.secret(&input.name, None)?.map(|mask| (input.name.clone(), mask)));
            }
        }
        let inputs =
            complete(inputs, given, Given::Loosely, "input").map_err(|error| Error { code: Code::Unfit, ..error })?;
        let instance = Instance::new(flow, inputs, self.frame.instance.halt.child_token());
        let within = format!("{}/", self.key());
        let (outcome, mut lane) = self.run.run_flow(&instance, within.clone(), self.state.lane()).await;
        lane.forget::<NamedResult>(&within);
        self.state.join(lane);
        let output = outcome.map_err(|failure| failure.named())?;
        Ok(Done::at(&self.node().outputs[0], output))
    }
}
