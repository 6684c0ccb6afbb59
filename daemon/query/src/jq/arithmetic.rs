//! jq's operators. Numbers are computed as doubles. Strings, arrays and objects are mostly left to jaq.

use jaq_json::Val;

use super::json_text::describe;
use super::numbers::{as_double, computed};
use super::val::{JqResult, as_text, type_name};

/// The length from which jq refuses to repeat a string with `*`.
const MAX_REPEATED_BYTES: f64 = i32::MAX as f64;

pub(super) fn add(left: Val, right: Val) -> JqResult {
    if let Some((left, right)) = doubles(&left, &right) {
        return Ok(computed(left + right));
    }
    match (&left, &right) {
        (Val::Null, _) | (_, Val::Null) => from_jaq(left + right),
        (Val::TStr(_), Val::TStr(_)) | (Val::Arr(_), Val::Arr(_)) | (Val::Obj(_), Val::Obj(_)) => {
            from_jaq(left + right)
        }
        _ => Err(cannot_be("added", &left, &right)),
    }
}

pub(super) fn subtract(left: Val, right: Val) -> JqResult {
    match (doubles(&left, &right), &left, &right) {
        (Some((left, right)), ..) => Ok(computed(left - right)),
        (_, Val::Arr(_), Val::Arr(_)) => from_jaq(left - right),
        _ => Err(cannot_be("subtracted", &left, &right)),
    }
}

pub(super) fn multiply(left: Val, right: Val) -> JqResult {
    if let Some((left, right)) = doubles(&left, &right) {
        return Ok(computed(left * right));
    }
    if matches!((&left, &right), (Val::Obj(_), Val::Obj(_))) {
        return from_jaq(left * right);
    }
    let repetition = as_text(&left).zip(as_double(&right)).or(as_text(&right).zip(as_double(&left)));
    match repetition {
        None => Err(cannot_be("multiplied", &left, &right)),
        Some((_, times)) if times < 0.0 || times.is_nan() => Ok(Val::Null),
        Some((text, times)) if text.len() as f64 * times.trunc() >= MAX_REPEATED_BYTES => {
            Err("Repeat string result too long".to_owned())
        }
        Some((text, times)) => Ok(Val::utf8_str(text.repeat(times as usize))),
    }
}

pub(super) fn divide(left: Val, right: Val) -> JqResult {
    match (doubles(&left, &right), &left, &right) {
        (Some((_, 0.0)), ..) => Err(cannot_be("divided because the divisor is zero", &left, &right)),
        (Some((left, right)), ..) => Ok(computed(left / right)),
        (_, Val::TStr(_), Val::TStr(_)) => from_jaq(left / right),
        _ => Err(cannot_be("divided", &left, &right)),
    }
}

/// Computes `%`, for which both operands lose their fractions first.
pub(super) fn remainder(left: Val, right: Val) -> JqResult {
    match doubles(&left, &right) {
        None => Err(cannot_be("divided (remainder)", &left, &right)),
        Some((dividend, divisor)) if dividend.is_nan() || divisor.is_nan() => Ok(computed(f64::NAN)),
        Some((_, divisor)) if divisor as i64 == 0 => {
            Err(cannot_be("divided (remainder) because the divisor is zero", &left, &right))
        }
        Some((dividend, divisor)) => Ok(computed((dividend as i64).wrapping_rem(divisor as i64) as f64)),
    }
}

/// Negates a number, which keeps its digits as in jq.
pub(super) fn negate(value: Val) -> JqResult {
    if type_name(&value) == "number" {
        from_jaq(-value)
    } else {
        Err(format!("{} cannot be negated", describe(&value)))
    }
}

/// Returns both operands as doubles, if both are numbers.
fn doubles(left: &Val, right: &Val) -> Option<(f64, f64)> {
    as_double(left).zip(as_double(right))
}

fn from_jaq(result: jaq_json::ValR) -> JqResult {
    result.map_err(|error| error.to_string())
}

/// Words jq's error for operands that an operator does not take.
fn cannot_be(what: &str, left: &Val, right: &Val) -> String {
    format!("{} and {} cannot be {what}", describe(left), describe(right))
}
