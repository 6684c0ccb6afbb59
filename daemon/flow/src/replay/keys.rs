//! Takes the key of a block run apart. In `each[2]/checkout/pay`, the block `pay` ran in the flow that the block
//! `checkout` called in the third round of the loop `each`.

use crate::FlowLibrary;
use crate::graph::BlockNode;

/// A round or a nested flow around a block run.
pub(super) struct EnclosingScope<'a> {
    /// The key of the loop, or of the block that called the flow.
    pub holder: &'a str,
    /// What the keys of all block runs inside it start with.
    pub within: &'a str,
}

/// Returns the rounds and nested flows around a block run, the outermost first.
pub(super) fn enclosing_scopes(key: &str) -> impl Iterator<Item = EnclosingScope<'_>> {
    key.match_indices('/').map(|(slash, _)| {
        let place = &key[..slash];
        let of_round = place.strip_suffix(']').and_then(|round| round.rsplit_once('['));
        EnclosingScope { holder: of_round.map_or(place, |(holder, _)| holder), within: &key[..=slash] }
    })
}

/// Returns the ids of the blocks that call the flows around a block, and then its own id. Rounds are left out.
pub(super) fn path_of(key: &str) -> Vec<&str> {
    let (around, id) = key.rsplit_once('/').unwrap_or(("", key));
    let mut path: Vec<_> = around.split('/').filter(|part| !part.is_empty() && !part.ends_with(']')).collect();
    path.push(id);
    path
}

/// Returns the block of a key as the flows have it now, or `None` if they have no such block any more.
pub(super) fn node_of<'a>(library: &'a FlowLibrary, key: &str) -> Option<&'a BlockNode> {
    let mut found = None;
    for id in path_of(key) {
        let flow = match found {
            Some(caller) => library.called_by(caller)?,
            None => library.main(),
        };
        let index = flow.definition.blocks.iter().position(|block| block.id == id)?;
        found = Some(&flow.nodes[index]);
    }
    found
}
