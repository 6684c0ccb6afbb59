//! Carries whole numbers through JSONata as strings, where its doubles would make another id of one.

use std::collections::HashSet;

use serde_json::Value;

const MAX_EXACT: u64 = 1 << 53;

pub(crate) struct LongNumbers(HashSet<String>);

impl LongNumbers {
    pub fn take_from(payload: &mut Value) -> Self {
        let (mut numbers, mut strings) = (HashSet::new(), HashSet::new());
        for_leaves(payload, &mut |leaf| match leaf {
            Value::Number(number) if is_long(number.as_str()) => {
                numbers.insert(number.to_string());
                *leaf = number.to_string().into();
            }
            Value::String(text) if is_long(text) => drop(strings.insert(text.clone())),
            _ => {}
        });
        // Of an id that came in both forms, the result may hold either.
        Self(&numbers - &strings)
    }

    pub fn put_back(&self, mut result: Value) -> Value {
        for_leaves(&mut result, &mut |leaf| {
            if let Some(number) = leaf.as_str().filter(|text| self.0.contains(*text)).and_then(|text| text.parse().ok())
            {
                *leaf = Value::Number(number);
            }
        });
        result
    }
}

fn is_long(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let is_whole = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_whole && !digits.parse::<u64>().is_ok_and(|number| number <= MAX_EXACT)
}

fn for_leaves(value: &mut Value, visit: &mut dyn FnMut(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| for_leaves(item, visit)),
        Value::Object(members) => members.values_mut().for_each(|member| for_leaves(member, visit)),
        leaf => visit(leaf),
    }
}
