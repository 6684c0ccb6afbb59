//! Takes the key of a block run apart. In `each[2]/checkout/pay`, the block `pay` ran in the flow that the block
//! `checkout` called in the third round of the loop `each`.

use crate::Library;
use crate::graph::Node;

/// A round or a nested flow around a block run.
pub(super) struct Surrounding<'a> {
    /// The key of the loop, or of the block that called the flow.
    pub holder: &'a str,
    /// What the keys of all block runs inside it start with.
    pub within: &'a str,
}

/// The outermost comes first.
pub(super) fn surroundings(key: &str) -> impl Iterator<Item = Surrounding<'_>> {
    key.match_indices('/').map(|(slash, _)| {
        let place = &key[..slash];
        let of_round = place.strip_suffix(']').and_then(|round| round.rsplit_once('['));
        Surrounding { holder: of_round.map_or(place, |(holder, _)| holder), within: &key[..=slash] }
    })
}

/// The blocks that call the flows around a block, and then the block itself. Rounds are left out.
pub(super) fn path_of(key: &str) -> Vec<&str> {
    let (around, id) = key.rsplit_once('/').unwrap_or(("", key));
    around.split('/').filter(|part| !part.is_empty() && !part.ends_with(']')).chain([id]).collect()
}

/// The block of that key as the flows have it now. `None` if they have no such block any more.
pub(super) fn node_of<'a>(library: &'a Library, key: &str) -> Option<&'a Node> {
    let mut found = None;
    for id in path_of(key) {
        let flow = found.map_or(Some(library.main()), |caller| library.called_by(caller))?;
        let index = flow.definition.blocks.iter().position(|block| block.id == id)?;
        found = Some(&flow.nodes[index]);
    }
    found
}
