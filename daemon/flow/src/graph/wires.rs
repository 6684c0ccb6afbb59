//! Joins blocks as the wires say.

use std::collections::HashMap;

use echolot_workspace::names::did_you_mean;

use super::{Action, Flow, Problems, Source, is_name, reachable};

const MAX_WIRES: usize = 50_000;
/// Each suggestion looks at every block.
const MAX_SUGGESTIONS: usize = 50;

impl Flow {
    pub(super) fn connect(&mut self, problems: &mut Problems) {
        if self.definition.wires.len() > MAX_WIRES {
            return problems.error(None, format!("The flow has more than {MAX_WIRES} wires."), "Use a loop.");
        }
        let mut ids = HashMap::new();
        for (index, block) in self.definition.blocks.iter().enumerate().filter(|(_, block)| !block.id.is_empty()) {
            if *ids.entry(block.id.as_str()).or_insert(index) != index {
                problems.error(block.line, format!("Two blocks have the id `{}`.", block.id), "Rename one.");
            } else if !is_name(&block.id) {
                let remedy = "Use letters, digits, `-` and `_`.";
                problems.error(block.line, format!("A block cannot have the id `{}`.", block.id), remedy);
            }
        }
        let mut reached = vec![false; self.nodes.len()];
        for wire in &self.definition.wires {
            let mut end = |text: &str, is_output| {
                let found = self.end(&ids, text, is_output, problems.found.len() < MAX_SUGGESTIONS);
                found.map_err(|(message, remedy)| problems.error(wire.line, message, remedy)).ok().flatten()
            };
            if let Some(to) = ids.get(wire.to.split('.').next().unwrap_or_default()) {
                reached[*to] = true;
            }
            if let (Some(from), Some(to)) = (end(&wire.from, true), end(&wire.to, false)) {
                self.nodes[from.node].wires_out.push((from.port.clone(), to.node));
                self.nodes[to.node].wires_in.push((to.port, from));
            }
        }
        for ((node, block), is_reached) in self.nodes.iter().zip(&self.definition.blocks).zip(reached) {
            let needs_a_value = matches!(node.action().inputs(), ["value" | "list" | "item"])
                && !matches!(
                    node.action(),
                    Action::Evaluate { .. } | Action::Delay(_) | Action::Log(_) | Action::Notify { .. }
                );
            if needs_a_value && !is_reached && node.action.is_some() {
                let remedy = format!("Add a wire to `{}.{}`.", block.id, node.action().inputs()[0]);
                problems.warning(block.line, format!("No wire leads to the block `{}`.", block.id), remedy);
            }
        }
    }

    /// A second wire into a port takes the place of the first, so it gets around a decision that is not upstream of it.
    pub(super) fn warn_of_bypasses(&self, problems: &mut Problems) {
        let decides = |node: usize| {
            matches!(self.nodes[node].action(), Action::Choose { .. } | Action::Approve { .. } | Action::Assert(_))
        };
        let merging = self
            .nodes
            .iter()
            .enumerate()
            .filter(|(_, it)| it.wires_in.len() > 1 && !matches!(it.action(), Action::Collect));
        for (index, node) in merging.take(MAX_SUGGESTIONS) {
            let Some((port, decision)) = node.wires_in.iter().find(|(_, source)| decides(source.node)) else {
                continue;
            };
            let upstream =
                |node: usize| self.nodes[node].wires_in.iter().map(|(_, source)| source.node).collect::<Vec<_>>();
            let is_free = |source: &Source| !reachable([source.node], upstream).into_iter().any(decides);
            if let Some((_, free)) = node.wires_in.iter().find(|(other, source)| other == port && is_free(source)) {
                let [block, decision, free] = [index, decision.node, free.node].map(|node| &self.block(node).id);
                let message = format!(
                    "The block `{block}` runs whatever `{decision}` decides, since `{free}` is wired to the same port."
                );
                problems.warning(
                    self.block(index).line,
                    message,
                    format!("Remove that wire. Name the value of `{free}` with `as` instead."),
                );
            }
        }
    }

    /// `None` where the fault is reported elsewhere.
    fn end(
        &self,
        ids: &HashMap<&str, usize>,
        text: &str,
        is_output: bool,
        suggests: bool,
    ) -> Result<Option<Source>, (String, String)> {
        if text.is_empty() {
            return Ok(None);
        }
        let (id, port) = text.split_once('.').map_or((text, ""), |(id, port)| (id.trim(), port.trim()));
        let Some(&index) = ids.get(id) else {
            let suggestion =
                suggests.then(|| did_you_mean(id, self.definition.blocks.iter().map(|it| &it.id))).flatten();
            let remedy = suggestion.unwrap_or("A wire's end is a block's id, a dot and a port.".into());
            return Err((format!("The wire names `{text}`, and there is no block `{id}`."), remedy));
        };
        let node = &self.nodes[index];
        let ports: Vec<&str> = match is_output {
            true => node.outputs.iter().map(String::as_str).collect(),
            false => {
                node.action().inputs().iter().copied().chain(node.named_inputs.iter().map(String::as_str)).collect()
            }
        };
        if node.action.is_none() || ports.contains(&port) {
            return Ok(Some(Source { node: index, port: port.to_owned() }));
        }
        let side = if is_output { "output" } else { "input" };
        let all = if ports.is_empty() { "It has none.".into() } else { format!("It has: {}.", ports.join(", ")) };
        let message = match port {
            "" => format!("The wire names the block `{id}`, and none of its {side} ports."),
            port => format!("The block `{id}` has no {side} port `{port}`."),
        };
        Err((message, did_you_mean(port, &ports).unwrap_or(all)))
    }
}
