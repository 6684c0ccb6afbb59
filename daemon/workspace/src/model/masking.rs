//! `mask` and `unmask`, which correct what is masked in a response.

use crate::table::TableReader;

/// The JSONPaths that a request, a folder or a server has for its responses.
#[derive(Clone, Debug, Default)]
pub struct MaskingPaths {
    /// These lead to values that are masked, whatever they look like.
    pub mask: Vec<String>,
    /// These lead to values that only look like credentials.
    pub unmask: Vec<String>,
}

impl MaskingPaths {
    pub(crate) fn read(table: &mut TableReader) -> Self {
        Self { mask: table.texts("mask").unwrap_or_default(), unmask: table.texts("unmask").unwrap_or_default() }
    }
}
