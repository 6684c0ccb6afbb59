//! Keeps a result small enough for a model's context.

use echolot_ops::Agent;
use echolot_proto::text::shorten;
use serde_json::{Map, Value, json};

/// The most bytes of JSON in one result, for a client that takes them.
const MAX_RESULT: usize = 20_000;

/// How large the results for one client may be.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// The most bytes of JSON in one result.
    pub result: usize,
    /// The bytes that a tool may fill with content. The rest of a result is left for its notes.
    pub content: usize,
}

impl Budget {
    /// The budget of an agent's client, or without an agent that of a flow.
    pub fn of(agent: Option<&Agent>) -> Self {
        let result = agent.and_then(Agent::max_result_bytes).unwrap_or(MAX_RESULT);
        Self { result, content: result * 9 / 10 }
    }
}

/// A text or a number is never cut to fewer characters than these, so that ids and handles stay whole.
const MIN_TEXT_LENGTH: usize = 60;
/// A list or an object keeps one entry for each so many characters that a text keeps.
const CHARACTERS_PER_ENTRY: usize = 20;
/// The outermost object keeps at least so many members, since they are the result's own fields.
const MIN_OUTER_MEMBERS: usize = 30;
const MIN_INNER_MEMBERS: usize = 10;
const MAX_MEMBER_NAME_LENGTH: usize = 200;

/// Cuts a result that is too long, and says so in its member `cut`. This is the backstop behind each tool's own paging.
pub(crate) fn fit_result(mut result: Value, budget: Budget) -> Value {
    if json_length(&result) <= budget.result {
        return result;
    }
    let tool_advice = result.as_object_mut().and_then(|members| members.shift_remove("cut"));
    let advice = tool_advice.as_ref().and_then(Value::as_str).unwrap_or("Ask for less at a time to see the rest.");
    let mut fitted = shrink(&result, budget.content);
    if !fitted.is_object() {
        fitted = json!({"result": fitted});
    }
    fitted["cut"] = format!("Too long, so lists and texts were cut where `…` stands. {}", shorten(advice, 300)).into();
    fitted
}

/// The number of bytes in `value` as compact JSON.
pub(crate) fn json_length(value: &Value) -> usize {
    value.to_string().len()
}

/// The first items that fit in `room` together, and at least one.
pub(crate) fn take_fitting(items: impl IntoIterator<Item = Value>, room: usize) -> Vec<Value> {
    let mut fitting = Vec::new();
    let mut used = 0;
    for item in items {
        // A comma follows each item.
        used += json_length(&item) + 1;
        if used > room && !fitting.is_empty() {
            break;
        }
        fitting.push(item);
    }
    fitting
}

/// Cuts every list and text to the greatest common size at which the whole fits in `room`. Small fields stay whole.
pub(crate) fn shrink(value: &Value, room: usize) -> Value {
    let mut size = room;
    loop {
        let cut = cut_to(value, size, MIN_OUTER_MEMBERS);
        if json_length(&cut) <= room {
            return cut;
        }
        if size <= 1 {
            // No size fits, so only the start of the JSON is shown, as a text.
            return shorten(&value.to_string(), room / 8).into();
        }
        size = size * 3 / 4;
    }
}

/// Cuts each text in `value` to `size` characters, and each list and object in proportion. If `value` itself is an
/// object, it keeps at least `min_members`.
fn cut_to(value: &Value, size: usize, min_members: usize) -> Value {
    let max_length = size.max(MIN_TEXT_LENGTH);
    let max_entries = (size / CHARACTERS_PER_ENTRY).max(1);
    match value {
        Value::String(text) => shorten(text, max_length).into(),
        Value::Number(number) if number.as_str().len() > max_length => shorten(number.as_str(), max_length).into(),
        Value::Array(items) => Value::Array(cut_list(items, size, max_entries)),
        Value::Object(members) => Value::Object(cut_object(members, size, max_entries.max(min_members))),
        other => other.clone(),
    }
}

fn cut_list(items: &[Value], size: usize, max_items: usize) -> Vec<Value> {
    let mut kept: Vec<_> = items.iter().take(max_items).map(|item| cut_to(item, size, MIN_INNER_MEMBERS)).collect();
    if items.len() > max_items {
        kept.push(format!("… {} more", items.len() - max_items).into());
    }
    kept
}

fn cut_object(members: &Map<String, Value>, size: usize, max_members: usize) -> Map<String, Value> {
    let mut kept = Map::new();
    for (name, member) in members.iter().take(max_members) {
        kept.insert(shorten(name, MAX_MEMBER_NAME_LENGTH), cut_to(member, size, MIN_INNER_MEMBERS));
    }
    if members.len() > max_members {
        kept.insert("…".into(), format!("{} more", members.len() - max_members).into());
    }
    kept
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn any_json() -> impl Strategy<Value = Value> {
        let text = ("[a\"\u{1}é]", 0..9_000_usize).prop_map(|(character, times)| Value::from(character.repeat(times)));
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
            let fitted = fit_result(whole.clone(), Budget::of(None));
            prop_assert!(json_length(&fitted) <= MAX_RESULT);
            prop_assert_eq!(&fitted["handle"], "h_1");
            prop_assert_eq!(fitted.get("cut").is_some(), fitted != whole);
        }
    }
}
