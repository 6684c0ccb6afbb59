//! Finds which loop each block is in, and what it waits for.
//!
//! All that a loop's `item` or `index` leads to is its body, up to a `collect`. To the blocks around it, a loop and its
//! body are one block.

use std::collections::HashSet;

use super::{Action, Flow, Level, Problems, Source};

const MAX_NESTED_LOOPS: usize = 8;

impl Flow {
    pub(super) fn order(&mut self, problems: &mut Problems) {
        self.levels.push(Level::default());
        let by_wires: Vec<_> =
            self.nodes.iter().map(|node| node.wires_out.iter().map(|(_, to)| *to).collect()).collect();
        let Some(sorted) = self.sorted(&by_wires, problems) else { return };
        if !sorted.iter().all(|node| self.place(*node, problems)) {
            return;
        }
        let mut of_untils = Vec::new();
        for node in 0..self.nodes.len() {
            self.nodes[node].slot = self.levels[self.nodes[node].level].nodes.len();
            self.levels[self.nodes[node].level].nodes.push(node);
            self.wait_for_wires(node, &mut of_untils);
        }
        let mut edges: Vec<_> = self.nodes.iter().map(|node| node.followers.clone()).collect();
        of_untils.into_iter().for_each(|(from, to)| edges[from].push(to));
        if self.sorted(&edges, problems).is_some() {
            self.read_after_setting(edges);
        }
    }

    /// Its sources have been placed.
    fn place(&mut self, node: usize, problems: &mut Problems) -> bool {
        let (id, line) = (self.block(node).id.clone(), self.block(node).line);
        let levels: Vec<_> = self.nodes[node].wires_in.iter().map(|(_, source)| self.level_of(source)).collect();
        let level = levels.iter().copied().max_by_key(|level| self.levels[*level].depth).unwrap_or(0);
        if !levels.iter().all(|outer| self.outwards(level).any(|around| around == *outer)) {
            let message = format!("The block `{id}` takes values from two loops, of which neither is in the other.");
            problems.error(line, message, "End one of them with a `collect` first.");
            return false;
        }
        self.nodes[node].level = level;
        match (self.nodes[node].action(), self.levels[level].owner) {
            (Action::Collect, Some(owner)) => {
                (self.nodes[node].level, self.nodes[node].body) = (self.nodes[owner].level, Some(level));
                self.levels[level].collects.push(node);
            }
            (Action::Loop { .. }, _) if self.levels[level].depth == MAX_NESTED_LOOPS => {
                let message = format!("At the block `{id}`, loops nest more than {MAX_NESTED_LOOPS} deep.");
                problems.error(line, message, "To run one loop after another, wire it from `done`.");
                return false;
            }
            (Action::Loop { .. }, _) => {
                self.nodes[node].body = Some(self.levels.len());
                self.levels.push(Level { owner: Some(node), depth: self.levels[level].depth + 1, ..Level::default() });
            }
            _ => {}
        }
        true
    }

    /// Where a port's value can be had.
    pub(crate) fn level_of(&self, source: &Source) -> usize {
        let node = &self.nodes[source.node];
        node.body.filter(|_| node.is_of_round(&source.port)).unwrap_or(node.level)
    }

    fn outwards(&self, level: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(level), |level| Some(self.nodes[self.levels[*level].owner?].level))
    }

    /// The block, and each loop around it from the inside out.
    pub(crate) fn with_loops(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |node| self.levels[self.nodes[*node].level].owner)
    }

    /// A `show-and-wait` starts without its `until`, so such a wire only goes into `of_untils`.
    fn wait_for_wires(&mut self, node: usize, of_untils: &mut Vec<(usize, usize)>) {
        let is_collect = matches!(self.nodes[node].action(), Action::Collect);
        let closed = self.nodes[node].body.filter(|_| is_collect).and_then(|body| self.levels[body].owner);
        if let Some(owner) = closed {
            self.add_follower(owner, node);
        }
        for (port, source) in self.nodes[node].wires_in.clone() {
            let level = self.level_of(&source);
            let waiter = self.with_loops(closed.unwrap_or(node)).find(|it| self.nodes[*it].level == level);
            let is_until = port == "until" && matches!(self.nodes[node].action(), Action::ShowAndWait { .. });
            match waiter.filter(|_| !self.nodes[source.node].is_of_round(&source.port)) {
                Some(waiter) if is_until && waiter == node => of_untils.push((source.node, node)),
                Some(waiter) => self.add_follower(source.node, waiter),
                None => {}
            }
        }
    }

    fn add_follower(&mut self, node: usize, follower: usize) {
        self.nodes[node].followers.push(follower);
        self.nodes[follower].awaited += 1;
    }

    /// A `get-variable` without a wire waits for the blocks that set its variable, unless they wait for it.
    fn read_after_setting(&mut self, mut edges: Vec<Vec<usize>>) {
        for getter in 0..self.nodes.len() {
            let node = &self.nodes[getter];
            let (Action::GetVariable(name), []) = (node.action(), &node.wires_in[..]) else { continue };
            let sets_it = |other: &usize| matches!(self.nodes[*other].action(), Action::SetVariables(all) if all.iter().any(|it| it.name == *name));
            let setters = (0..self.nodes.len()).filter(sets_it).filter_map(|setter| self.with_loops(setter).last());
            let later = reachable([getter], |node| edges[node].clone());
            for setter in setters.filter(|setter| !later.contains(setter)).collect::<Vec<_>>() {
                self.add_follower(setter, getter);
                edges[setter].push(getter);
            }
        }
    }

    /// Each block after all that lead to it, or `None` after reporting the cycles.
    fn sorted(&self, edges: &[Vec<usize>], problems: &mut Problems) -> Option<Vec<usize>> {
        let mut before = vec![Vec::new(); edges.len()];
        edges.iter().enumerate().for_each(|(from, all)| all.iter().for_each(|to| before[*to].push(from)));
        let mut awaited: Vec<_> = before.iter().map(Vec::len).collect();
        let mut sorted: Vec<_> = (0..edges.len()).filter(|node| awaited[*node] == 0).collect();
        let mut done = 0;
        while let Some(&node) = sorted.get(done) {
            done += 1;
            for &next in &edges[node] {
                awaited[next] -= 1;
                sorted.extend((awaited[next] == 0).then_some(next));
            }
        }
        let mut seen = HashSet::new();
        for start in (0..edges.len()).filter(|node| awaited[*node] > 0) {
            // Every block that is left waits for another one that is, so going back ends in a cycle.
            let back = |node: &usize| before[*node].iter().copied().find(|earlier| awaited[*earlier] > 0);
            let trail: Vec<_> =
                std::iter::successors(Some(start), back).take_while(|node| seen.insert(*node)).collect();
            let again = trail.last().and_then(back);
            if let Some(first) = trail.iter().position(|node| Some(*node) == again) {
                let ids = trail[first..].iter().chain(&again).rev().take(20).map(|node| self.block(*node).id.as_str());
                let message = format!("The wires form a cycle: {}.", ids.collect::<Vec<_>>().join(" → "));
                let remedy =
                    "To go round, use `repeat`, `for-each` or `poll`. What follows a loop cannot lead into it.";
                problems.error(self.block(trail[first]).line, message, remedy);
            }
        }
        (sorted.len() == edges.len()).then_some(sorted)
    }
}

/// With the starts themselves.
pub(crate) fn reachable(starts: impl IntoIterator<Item = usize>, next: impl Fn(usize) -> Vec<usize>) -> HashSet<usize> {
    let (mut found, mut open) = (HashSet::new(), Vec::from_iter(starts));
    while let Some(node) = open.pop() {
        if found.insert(node) {
            open.extend(next(node));
        }
    }
    found
}
