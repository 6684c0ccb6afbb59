//! Keeps a result small enough for a model's context.

use echolot_proto::text::shorten;
use serde_json::{Value, json};

/// Characters of JSON in one result. The strictest well-known client takes about 50,000.
pub(crate) const MAX_RESULT: usize = 20_000;
/// What a tool fills by itself. The rest is left for its notes.
pub(crate) const CONTENT: usize = 18_000;

pub(crate) fn length(value: &Value) -> usize {
    value.to_string().chars().count()
}

/// The first items that fit in `room` together, and at least one.
pub(crate) fn take_fitting(items: impl IntoIterator<Item = Value>, room: usize) -> Vec<Value> {
    let mut used = 0;
    let fits = |(index, item): &(usize, Value)| {
        used += length(item) + 1;
        *index == 0 || used <= room
    };
    items.into_iter().enumerate().take_while(fits).map(|(_, item)| item).collect()
}

/// The backstop behind every tool's own paging.
pub(crate) fn fit_result(mut result: Value) -> Value {
    if length(&result) <= MAX_RESULT {
        return result;
    }
    let note = result.as_object_mut().and_then(|members| members.shift_remove("cut"));
    let note = note.as_ref().and_then(Value::as_str).unwrap_or("Ask for less at a time to see the rest.");
    let mut fitted = shrink(&result, CONTENT);
    if !fitted.is_object() {
        fitted = json!({"result": fitted});
    }
    fitted["cut"] = format!("Too long, so lists and texts were cut where `…` stands. {}", shorten(note, 300)).into();
    fitted
}

/// Cuts every list and text to the greatest common size at which the whole fits in `room`. Small fields stay whole.
pub(crate) fn shrink(value: &Value, room: usize) -> Value {
    let sizes = std::iter::successors(Some(room), |size| (*size > 1).then_some(size * 3 / 4));
    let fitting = sizes.map(|size| cut_to(value, size, true)).find(|cut| length(cut) <= room);
    fitting.unwrap_or_else(|| shorten(&value.to_string(), room / 8).into())
}

/// `size` is in characters for a text. A list or an object gets one entry for each 20.
fn cut_to(value: &Value, size: usize, is_top: bool) -> Value {
    let entries = (size / 20).max(1);
    match value {
        Value::String(text) => shorten(text, size.max(60)).into(),
        Value::Array(items) => {
            let more = (items.len() > entries).then(|| format!("… {} more", items.len() - entries).into());
            items.iter().take(entries).map(|item| cut_to(item, size, false)).chain(more).collect()
        }
        Value::Object(members) => {
            let entries = entries.max(if is_top { 30 } else { 10 });
            let more =
                (members.len() > entries).then(|| ("…".into(), format!("{} more", members.len() - entries).into()));
            let kept =
                members.iter().take(entries).map(|(name, member)| (shorten(name, 200), cut_to(member, size, false)));
            Value::Object(kept.chain(more).collect())
        }
        Value::Number(number) if number.as_str().len() > size.max(60) => shorten(number.as_str(), size.max(60)).into(),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn any_json() -> impl Strategy<Value = Value> {
        let text = ("[a\"\u{1}é]", 0..9_000_usize).prop_map(|(c, times)| Value::from(c.repeat(times)));
        text.prop_recursive(3, 12, 4, |inner| {
            prop_oneof![
                (inner.clone(), 0..8_usize).prop_map(|(item, times)| Value::from(vec![item; times])),
                prop::collection::btree_map("[a-z]{1,3}", inner, 0..4)
                    .prop_map(|members| members.into_iter().collect()),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_result_fits_keeps_its_handle_and_says_when_it_was_cut(body in any_json()) {
            let whole = json!({"handle": "h_1", "body": body});
            let fitted = fit_result(whole.clone());
            prop_assert!(length(&fitted) <= MAX_RESULT);
            prop_assert_eq!(&fitted["handle"], "h_1");
            prop_assert_eq!(fitted.get("cut").is_some(), fitted != whole);
        }
    }
}
