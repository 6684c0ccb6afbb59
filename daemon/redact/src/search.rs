//! Finds all that is to be masked in a text: known secrets and credential fields, in every layer of escapes.

use std::collections::HashSet;
use std::sync::Arc;

use crate::layer::Layer;
use crate::secrets::SecretSet;
use crate::{Span, fields};

/// Returns the parts of `source` to mask, in order and without overlaps.
pub(crate) fn spans_to_mask(sets: &[Arc<SecretSet>], source: &[u8]) -> Vec<Span> {
    let mut spans = Vec::new();
    // A field is read in the first layer that shows it. Deeper ones have lost the escapes that delimit its value.
    let mut fields_read = HashSet::new();
    for (depth, layer) in Layer::all(source).enumerate() {
        for set in sets {
            spans.extend(set.find(&layer.text).map(|span| layer.source_span(span)));
        }
        for field in fields::find(&layer.text) {
            let name_start = layer.source_span(field.name).start;
            if !fields_read.insert(name_start) {
                continue;
            }
            for value in field.values {
                let span = layer.source_span(value);
                if depth == 0 {
                    spans.push(span);
                } else if let Some(span) = within_string(source, span) {
                    spans.push(span);
                }
            }
        }
    }
    merge_overlaps(&mut spans);
    spans
}

/// Cuts `span` off at the end of its string. A field that shows only once escapes are peeled off lies inside a string,
/// and its value cannot reach beyond that.
fn within_string(source: &[u8], span: Span) -> Option<Span> {
    let mut offsets = span.start.saturating_sub(1)..span.end;
    let end = offsets.find(|offset| is_unescaped_quote(source, *offset)).unwrap_or(span.end);
    (end > span.start).then_some(span.start..end)
}

fn is_unescaped_quote(source: &[u8], offset: usize) -> bool {
    if source[offset] != b'"' {
        return false;
    }
    let backslashes = source[..offset].iter().rev().take_while(|byte| **byte == b'\\').count();
    backslashes.is_multiple_of(2)
}

fn merge_overlaps(spans: &mut Vec<Span>) {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
}
