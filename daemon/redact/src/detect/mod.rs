//! Finds the credentials that nobody has told Echolot of, by their name, their shape and their context.
//!
//! One search goes through a text for the words that credentials' names end in, and for vendors' prefixes. Around each
//! hit, `assignment`, `pairs` and `tables` read the syntax, and `values` judges what they find. Each looks only so far,
//! which keeps the time linear.

mod assignment;
mod cookies;
mod pairs;
mod randomness;
mod reading;
mod scan;
mod shapes;
mod source_code;
mod tables;
mod values;

use std::collections::HashSet;

pub use cookies::is_secret_cookie;
pub(crate) use cookies::secret_cookies;
pub use randomness::is_random;
pub(crate) use tables::OpenTable;

use crate::Span;
use crate::json_position::JsonPosition;
use crate::layer::{Layer, LineBreaks};
use crate::names::{NameKind, split_scheme};
use scan::Scan;
use values::{Evidence, Notation};

/// Names are looked for under this many layers of escapes, beside JSON's own.
const MAX_DEPTH: usize = 3;

/// A credential in a text.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// Where the value is, without what stands around it.
    pub value: Span,
    pub rule: Rule,
}

/// Why a value counts as a credential. Each case has the name that the value stands under, or what its shape is.
#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    Name(String),
    Shape(&'static str),
    /// The value is long and random, and stands among keys or tokens.
    Context(String),
    Cookie(String),
    /// The workspace's `mask` or a spec asks for it.
    Configured(String),
}

/// What is known of a text from outside of it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hints<'a> {
    /// Whether the text answers a request about keys or tokens.
    pub is_about_keys: bool,
    /// The names of JSON members that are masked whatever they hold.
    pub masked_members: &'a [String],
}

/// Finds the credentials in a whole text, in order.
pub fn find_credentials(text: &str) -> Vec<Finding> {
    let mut findings = find(text.as_bytes(), JsonPosition::at_start_of(text.as_bytes()), Hints::default(), &mut None);
    findings.sort_by_key(|finding| finding.value.start);
    findings.dedup_by(|next, kept| next.value.start < kept.value.end);
    findings
}

/// Whether a value under this name is a credential, or holds one. The name may be empty.
pub fn is_credential(name: &str, value: &str) -> bool {
    let (_, bare) = split_scheme(value.trim());
    let by_name = NameKind::of(name).is_some_and(|kind| {
        // A request's `key` has no context to tell, and a needless secret costs little.
        let evidence =
            Evidence { kind, name, notation: Notation::Parameter, is_code: &|| false, is_about_keys: &|| true };
        values::is_credential(bare, &evidence) && !name.eq_ignore_ascii_case("value")
    });
    by_name || find_credentials(value).iter().any(|finding| matches!(finding.rule, Rule::Shape(_)))
}

/// Finds the credentials in a part of a text, in no order. `position` is that of the part's start, and `table` one
/// whose rows go on from the part before, and then into the next.
pub(crate) fn find(source: &[u8], position: JsonPosition, hints: Hints, table: &mut Option<OpenTable>) -> Vec<Finding> {
    let first =
        if position == JsonPosition::NotJson { Layer::top(source) } else { Layer::json_strings(source, position) };
    let mut findings = Vec::new();
    // A name is read in the first layer that shows its value. Deeper ones have lost the escapes that delimit that.
    let mut names_read = HashSet::new();
    let mut next = Some(first);
    for depth in 0..=MAX_DEPTH {
        let Some(layer) = next.take() else { break };
        let mut scan = Scan::new(&layer.text, hints);
        if depth == 0 {
            scan.go_on_with(table.take());
        }
        scan.run(|name| !names_read.contains(&layer.source_span(name.clone()).end));
        if depth == 0 {
            *table = scan.open_table.take();
        }
        let found = scan.findings.into_iter().filter(|finding| !finding.value.is_empty());
        findings.extend(found.map(|Finding { value, rule }| Finding { value: layer.source_span(value), rule }));
        if scan.has_escaped_name {
            names_read.extend(scan.names_read.into_iter().map(|name| layer.source_span(name).end));
            next = layer.peel(LineBreaks::Kept);
        }
    }
    findings
}

impl Rule {
    /// The name that the value stands under, or else what it is.
    pub fn label(&self) -> &str {
        match self {
            Self::Name(name) | Self::Context(name) | Self::Cookie(name) | Self::Configured(name) => name,
            Self::Shape(what) => what,
        }
    }
}
