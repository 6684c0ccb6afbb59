//! Compares decimal numbers of any length exactly. As floats, two 20-digit ids could be equal.

use std::cmp::Ordering;

/// Orders two numbers, or gives `None` if either text is no number.
pub fn compare(left: &str, right: &str) -> Option<Ordering> {
    let left = parse(left)?;
    let right = parse(right)?;
    let by_magnitude = left.exponent.cmp(&right.exponent).then_with(|| left.digits.cmp(&right.digits));
    let within_sign = if left.sign < 0 { by_magnitude.reverse() } else { by_magnitude };
    Some(left.sign.cmp(&right.sign).then(within_sign))
}

/// Whether `text` is a number without a fraction, as `2.0` and `1e3` are.
pub fn is_whole(text: &str) -> bool {
    parse(text).is_some_and(|number| number.digits.len() as i64 <= number.exponent)
}

pub fn is_number(text: &str) -> bool {
    parse(text).is_some()
}

/// The number `sign × 0.digits × 10^exponent`, without zeros at either end of the digits.
struct Decimal {
    /// The sign as -1, 0 or 1.
    sign: i8,
    exponent: i64,
    digits: String,
}

fn parse(text: &str) -> Option<Decimal> {
    let text = text.trim();
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let all_digits = format!("{whole}{fraction}");
    if all_digits.is_empty() || !all_digits.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let written_exponent = i64::from(exponent.parse::<i32>().ok()?);
    let significant = all_digits.trim_start_matches('0');
    let digits = significant.trim_end_matches('0').to_owned();
    if digits.is_empty() {
        return Some(Decimal { sign: 0, exponent: 0, digits });
    }
    let sign = if mantissa.starts_with('-') { -1 } else { 1 };
    let exponent = written_exponent + significant.len() as i64 - fraction.len() as i64;
    Some(Decimal { sign, exponent, digits })
}
