//! Gives whole numbers their digits back after JSONata, whose doubles would make another id of one.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Number, Value};

/// From here on, several whole numbers share one double.
const MAX_EXACT: f64 = (1_u64 << 53) as f64;

static LONG_DIGITS: LazyLock<Regex> = LazyLock::new(|| Regex::new("-?[0-9]{16,}").expect("a constant pattern"));

/// The whole numbers of a payload that a double may not hold exactly.
pub(crate) struct LongNumbers {
    /// Each number by the bits of its double, or `None` where several numbers share that double.
    by_double: HashMap<u64, Option<Number>>,
}

impl LongNumbers {
    pub fn of(payload: &mut Value) -> Self {
        let mut by_double = HashMap::new();
        for_leaves(payload, &mut |leaf| {
            let Value::Number(number) = leaf else { return };
            if number.as_str().contains(['.', 'e', 'E']) {
                return;
            }
            let Some(double) = number.as_f64().filter(|double| double.abs() >= MAX_EXACT) else { return };
            let known = by_double.entry(double.to_bits()).or_insert_with(|| Some(number.clone()));
            if known.as_ref() != Some(&*number) {
                *known = None;
            }
        });
        Self { by_double }
    }

    /// Restores the long numbers in a result, also inside a text that the expression has built. Fails where it cannot
    /// be told which number is meant.
    pub fn put_back(&self, mut result: Value) -> Result<Value, String> {
        if self.by_double.is_empty() {
            return Ok(result);
        }
        let mut is_ambiguous = false;
        let mut original_of = |double: f64| {
            let known = self.by_double.get(&double.to_bits())?;
            is_ambiguous |= known.is_none();
            known.clone()
        };
        for_leaves(&mut result, &mut |leaf| match leaf {
            Value::Number(number) => {
                if let Some(original) = number.as_f64().and_then(&mut original_of) {
                    *number = original;
                }
            }
            Value::String(text) => *text = restore_in_text(text, &mut original_of),
            _ => {}
        });
        if is_ambiguous {
            let why =
                "JSONata cannot tell some of the payload's long numbers apart. Pick them with a path or with code";
            return Err(why.into());
        }
        Ok(result)
    }
}

/// Replaces each run of digits that spells a rounded number by the number that it came from.
fn restore_in_text(text: &str, original_of: &mut impl FnMut(f64) -> Option<Number>) -> String {
    let restored = LONG_DIGITS.replace_all(text, |found: &Captures| {
        let digits = &found[0];
        let rounded = digits.parse::<f64>().ok().filter(|double| double.to_string() == digits);
        match rounded.and_then(&mut *original_of) {
            Some(original) => original.to_string(),
            None => digits.to_owned(),
        }
    });
    restored.into_owned()
}

/// Calls `visit` with each value inside `value` that is no list and no object.
fn for_leaves(value: &mut Value, visit: &mut dyn FnMut(&mut Value)) {
    match value {
        Value::Array(items) => {
            for item in items {
                for_leaves(item, visit);
            }
        }
        Value::Object(members) => {
            for member in members.values_mut() {
                for_leaves(member, visit);
            }
        }
        leaf => visit(leaf),
    }
}
