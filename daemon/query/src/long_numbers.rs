//! Gives whole numbers their digits back after JSONata, whose doubles would make another id of one.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Number, Value};

const MAX_EXACT: f64 = (1_u64 << 53) as f64;

/// By the bits of their doubles. `None` where several share one.
pub(crate) struct LongNumbers(HashMap<u64, Option<Number>>);

impl LongNumbers {
    pub fn of(payload: &mut Value) -> Self {
        let mut all = HashMap::<_, Option<Number>>::new();
        for_leaves(payload, &mut |leaf| {
            let Some(number) = leaf.as_number().filter(|it| !it.as_str().contains(['.', 'e', 'E'])) else { return };
            if let Some(double) = number.as_f64().filter(|double| double.abs() >= MAX_EXACT) {
                all.entry(double.to_bits()).or_insert(Some(number.clone())).take_if(|known| known != number);
            }
        });
        Self(all)
    }

    /// Also inside a text that the expression has built. Fails where it cannot be told which number is meant.
    pub fn put_back(&self, mut result: Value) -> Result<Value, String> {
        static DIGITS: LazyLock<Regex> = LazyLock::new(|| Regex::new("-?[0-9]{16,}").expect("a constant pattern"));
        let mut is_unclear = false;
        let mut original = |double: f64| {
            let known = self.0.get(&double.to_bits())?;
            is_unclear |= known.is_none();
            known.clone()
        };
        for_leaves(&mut result, &mut |leaf| match leaf {
            _ if self.0.is_empty() => {}
            Value::Number(number) => *number = number.as_f64().and_then(&mut original).unwrap_or(number.clone()),
            Value::String(text) => {
                let mended = DIGITS.replace_all(text, |found: &Captures| {
                    let rounded = found[0].parse::<f64>().ok().filter(|double| double.to_string() == found[0]);
                    rounded.and_then(&mut original).map_or(found[0].to_owned(), |number| number.to_string())
                });
                *text = mended.into_owned();
            }
            _ => {}
        });
        let why = "JSONata cannot tell some of the payload's long numbers apart. Pick them with a path or with code";
        if is_unclear { Err(why.into()) } else { Ok(result) }
    }
}

fn for_leaves(value: &mut Value, visit: &mut dyn FnMut(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| for_leaves(item, visit)),
        Value::Object(members) => members.values_mut().for_each(|member| for_leaves(member, visit)),
        leaf => visit(leaf),
    }
}
