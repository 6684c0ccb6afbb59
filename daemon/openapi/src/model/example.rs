//! The examples that a body, a parameter or a header gives beside its schema.

use serde_json::Value;

use crate::Spec;
use crate::json::entries;

/// A value that the spec gives as an example.
#[derive(Clone, Copy)]
pub struct MediaExample<'a> {
    /// The key under `examples`. The single `example` has no name.
    pub name: Option<&'a str>,
    pub value: &'a Value,
}

/// The `example` of `holder`, and then its `examples`.
pub(crate) fn examples_of<'a>(spec: &'a Spec, holder: &'a Value) -> impl Iterator<Item = MediaExample<'a>> {
    let single =
        holder.get("example").map(|value| MediaExample { name: None, value: spec.resolve(value).unwrap_or(value) });
    let named = entries(&holder["examples"]).filter_map(|(name, node)| {
        let value = spec.resolve(node)?.get("value")?;
        Some(MediaExample { name: Some(name), value })
    });
    single.into_iter().chain(named)
}
