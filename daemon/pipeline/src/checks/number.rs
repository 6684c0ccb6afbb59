//! Compares decimal numbers of any length exactly. As floats, two 20-digit ids could be equal.

use std::cmp::Ordering;

/// `0.digits × 10^exponent`, without zeros at either end of the digits.
struct Decimal {
    sign: i8,
    exponent: i64,
    digits: String,
}

/// `None` unless both are numbers.
pub fn compare(left: &str, right: &str) -> Option<Ordering> {
    let (left, right) = (parse(left)?, parse(right)?);
    let magnitude = (left.exponent, left.digits).cmp(&(right.exponent, right.digits));
    Some(left.sign.cmp(&right.sign).then(if left.sign < 0 { magnitude.reverse() } else { magnitude }))
}

pub fn is_whole(number: &str) -> bool {
    parse(number).is_some_and(|number| number.digits.len() as i64 <= number.exponent)
}

fn parse(text: &str) -> Option<Decimal> {
    let text = text.trim();
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let all = format!("{whole}{fraction}");
    if all.is_empty() || !all.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let significant = all.trim_start_matches('0');
    let exponent = i64::from(exponent.parse::<i32>().ok()?) + significant.len() as i64 - fraction.len() as i64;
    let digits = significant.trim_end_matches('0').to_owned();
    Some(match (digits.is_empty(), mantissa.starts_with('-')) {
        (true, _) => Decimal { sign: 0, exponent: 0, digits },
        (false, negative) => Decimal { sign: if negative { -1 } else { 1 }, exponent, digits },
    })
}
