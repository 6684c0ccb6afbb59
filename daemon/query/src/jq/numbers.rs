//! jq's two kinds of numbers. A literal, in the filter or the body, keeps its digits until something is computed from
//! it. A computed number is a double.

use std::fmt::{self, Write};

use jaq_json::{Num, Val};

/// Below this, each whole number has a double of its own.
const MAX_EXACT: f64 = (1_u64 << 53) as f64;

pub(super) fn as_double(value: &Val) -> Option<f64> {
    jaq_std::ValT::as_f64(value)
}

/// Makes a value of a computed double. A whole one is stored as an integer, where that is exact.
pub(super) fn computed(number: f64) -> Val {
    let is_negative_zero = number == 0.0 && number.is_sign_negative();
    if number.fract() == 0.0 && number.abs() < MAX_EXACT && !is_negative_zero {
        Val::Num(Num::from_integral(number as i64))
    } else {
        Val::Num(Num::Float(number))
    }
}

/// Parses what `tonumber` takes, which includes `+1`, `.5` and `nan`.
pub(super) fn parse(text: &str) -> Option<Val> {
    let double: f64 = text.parse().ok()?;
    let number = if text.ends_with(|last: char| last.is_ascii_alphabetic()) {
        Num::Float(double)
    } else {
        // An integer cannot be a negative zero, so that stays a decimal literal.
        let is_negative_zero = double == 0.0 && double.is_sign_negative();
        match Num::from_str_radix(text, 10) {
            Some(whole) if !is_negative_zero => whole,
            _ => Num::Dec(text.trim_start_matches('+').to_owned().into()),
        }
    };
    Some(Val::Num(number))
}

pub(super) fn write(output: &mut impl Write, number: &Num) -> fmt::Result {
    match number {
        Num::Int(_) | Num::BigInt(_) => write!(output, "{number}"),
        Num::Dec(literal) => write_literal(output, literal),
        Num::Float(double) if double.is_nan() => output.write_str("null"),
        Num::Float(double) => write_double(output, double.clamp(f64::MIN, f64::MAX)),
    }
}

/// Writes the shortest digits that read back the same, with an exponent if there would be many zeros.
fn write_double(output: &mut impl Write, double: f64) -> fmt::Result {
    let scientific = format!("{double:e}");
    let (mantissa, exponent) = split_exponent(&scientific);
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i64;
    if exponent < -4 || exponent >= digits + 15 {
        write!(output, "{mantissa}e{exponent:+03}")
    } else {
        write!(output, "{double}")
    }
}

/// Writes a literal in the canonical form of decimal arithmetic, in which `1.10` stays as it is and `1e2` is `1E+2`.
fn write_literal(output: &mut impl Write, literal: &str) -> fmt::Result {
    let sign = if literal.starts_with('-') { "-" } else { "" };
    let (mantissa, exponent) = split_exponent(literal.trim_start_matches(['-', '+']));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{:0>1}", [whole, fraction].concat().trim_start_matches('0'));
    let decimals = fraction.len() as i64 - exponent;
    let magnitude = digits.len() as i64 - 1 - decimals;
    if decimals < 0 || magnitude < -6 {
        let (first, rest) = digits.split_at(1);
        let point = if rest.is_empty() { "" } else { "." };
        return write!(output, "{sign}{first}{point}{rest}E{magnitude:+}");
    }
    let padding = "0".repeat(magnitude.min(0).unsigned_abs() as usize);
    let digits = padding + &digits;
    let (whole, fraction) = digits.split_at(digits.len() - decimals as usize);
    let point = if fraction.is_empty() { "" } else { "." };
    write!(output, "{sign}{whole}{point}{fraction}")
}

/// Splits a number into its mantissa and its exponent. An exponent beyond 32 bits is taken as the nearest one within
/// them.
fn split_exponent(number: &str) -> (&str, i64) {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    (mantissa, i64::from(exponent.parse::<f64>().unwrap_or_default() as i32))
}
