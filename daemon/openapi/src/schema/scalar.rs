//! Made-up texts and numbers within a schema's limits. Addresses are in ranges that reach nobody.

use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Repetition};
use serde_json::Value;

use super::SchemaShape;

const MAX_LENGTH: usize = 4_096;

/// A sample for each format. `#` stands for a digit that differs between the items of a list.
const FORMATS: &[(&str, &str)] = &[
    ("date", "2025-01-1#"),
    ("date-time", "2025-01-1#T09:30:00Z"),
    ("time", "09:3#:00Z"),
    ("duration", "PT#H"),
    ("email", "user#@example.com"),
    ("hostname", "host#.example.com"),
    ("ipv4", "192.0.2.#"),
    ("ipv6", "2001:db8::#"),
    ("uri", "https://example.com/#"),
    ("url", "https://example.com/#"),
    ("uri-reference", "/items/#"),
    ("uuid", "5b0c7e52-8d1f-4a36-9c44-00000000000#"),
    ("byte", "dGV4dCA#"),
];

/// Makes a value for the property `name`. `variant` tells the items of a list apart.
pub(super) fn make(shape: &SchemaShape, name: &str, variant: usize) -> Value {
    match shape.kind() {
        Some("null") => Value::Null,
        Some("boolean") => variant.is_multiple_of(2).into(),
        Some("integer" | "number") => make_number(shape, variant),
        _ => make_text(shape, name, variant).into(),
    }
}

/// The lower or the upper end of a range of numbers.
#[derive(Clone, Copy)]
struct NumberBound {
    limit: f64,
    is_exclusive: bool,
}

impl NumberBound {
    /// The strictest bound under either keyword. `stricter` picks that of two limits.
    fn of(
        shape: &SchemaShape,
        inclusive: &'static str,
        exclusive: &'static str,
        stricter: fn(f64, f64) -> f64,
    ) -> Option<Self> {
        let limit = shape.all(inclusive).chain(shape.all(exclusive)).filter_map(Value::as_f64).reduce(stricter)?;
        let is_exclusive = shape.all(exclusive).any(|value| value == true || value.as_f64() == Some(limit));
        Some(Self { limit, is_exclusive })
    }

    fn includes_as_limit(self, number: f64) -> bool {
        number == self.limit && !self.is_exclusive
    }
}

/// Looks for a number in the range near 1, then near each end of the range, and then in its middle.
fn make_number(shape: &SchemaShape, variant: usize) -> Value {
    let lower = NumberBound::of(shape, "minimum", "exclusiveMinimum", f64::max);
    let upper = NumberBound::of(shape, "maximum", "exclusiveMaximum", f64::min);
    let is_in_range = |number: &f64| {
        lower.is_none_or(|bound| *number > bound.limit || bound.includes_as_limit(*number))
            && upper.is_none_or(|bound| *number < bound.limit || bound.includes_as_limit(*number))
    };
    let low_end = lower.map_or(1.0, |bound| bound.limit);
    let high_end = upper.map_or(1.0, |bound| bound.limit);
    let step = shape.all("multipleOf").filter_map(Value::as_f64).find(|step| *step > 0.0).unwrap_or(1.0);
    let multiples = multiples_from(1.0, step, 1.0, variant)
        .chain(multiples_from(low_end, step, 1.0, variant))
        .chain(multiples_from(high_end, step, -1.0, variant));
    let must_be_whole = shape.kind() == Some("integer");
    let allowed = multiples.filter(|number| !must_be_whole || number.fract() == 0.0);
    let number = allowed.chain([low_end.midpoint(high_end)]).find(is_in_range).unwrap_or(low_end);
    if number.fract() == 0.0 && number.abs() < 9e18 { (number as i64).into() } else { number.into() }
}

/// Twenty multiples of `step`, from `start` upwards if `sign` is 1 and downwards if it is -1, after `skipped` others.
fn multiples_from(start: f64, step: f64, sign: f64, skipped: usize) -> impl Iterator<Item = f64> {
    let first_factor = (start / step * sign).ceil() * sign;
    (skipped..skipped + 20).map(move |offset| {
        let multiple = (first_factor + sign * offset as f64) * step;
        // The product is rounded, since 3 × 0.1 is not 0.3.
        (multiple * 1e9).round() / 1e9
    })
}

/// Goes by the pattern, or else by the format, or else by the property's name.
fn make_text(shape: &SchemaShape, name: &str, variant: usize) -> String {
    let min_length = shape.lower_limit("minLength").min(MAX_LENGTH);
    if let Some(pattern) = shape.get("pattern").and_then(Value::as_str)
        && pattern.len() < MAX_LENGTH
        && let Ok(pattern) = regex_syntax::parse(pattern)
    {
        return matching_text(&pattern, min_length, variant);
    }
    if let Some(format) = shape.get("format")
        && let Some((_, sample)) = FORMATS.iter().find(|(known, _)| format == known)
    {
        return sample.replace('#', &((variant + 1) % 10).to_string());
    }
    let by_name =
        FORMATS.iter().find(|(known, _)| matches!(*known, "email" | "url") && name.to_lowercase().ends_with(known));
    let sample = match by_name {
        Some((_, sample)) => sample.replace('#', &(variant + 1).to_string()),
        None if variant == 0 => "text".to_owned(),
        None => format!("{variant}text"),
    };
    let length = sample.len().max(min_length).min(shape.upper_limit("maxLength"));
    sample.chars().chain(std::iter::repeat('x')).take(length).collect()
}

/// A text that `pattern` matches. It is not empty and has `min_length` characters, if the pattern allows that.
fn matching_text(pattern: &Hir, min_length: usize, variant: usize) -> String {
    let mut shortest = String::new();
    spell(pattern, variant, &mut 0, &mut shortest);
    // In a second pass, the repetitions make up for what the shortest text lacks.
    let mut missing = min_length.max(1).saturating_sub(shortest.chars().count());
    let mut text = String::new();
    spell(pattern, variant, &mut missing, &mut text);
    if !pattern.properties().look_set_suffix().contains_anchor() {
        text += &"x".repeat(missing);
    }
    text
}

/// Adds a text that `pattern` matches. Repetitions add up to `extra` characters beyond their least.
fn spell(pattern: &Hir, variant: usize, extra: &mut usize, text: &mut String) {
    match pattern.kind() {
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            if let Some(character) = pick_character(class, variant) {
                text.push(character);
            }
        }
        HirKind::Repetition(repetition) => spell_repetition(repetition, variant, extra, text),
        HirKind::Capture(capture) => spell(&capture.sub, variant, extra, text),
        HirKind::Concat(parts) => {
            for part in parts {
                spell(part, variant, extra, text);
            }
        }
        HirKind::Alternation(branches) => spell(&branches[variant % branches.len()], variant, extra, text),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
    }
}

fn spell_repetition(repetition: &Repetition, variant: usize, extra: &mut usize, text: &mut String) {
    for round in 0..repetition.max.unwrap_or(u32::MAX) {
        let start = text.len();
        let is_optional = round >= repetition.min;
        if start >= MAX_LENGTH || (is_optional && *extra == 0) {
            break;
        }
        if is_optional {
            spell(&repetition.sub, variant, &mut 0, text);
            *extra = extra.saturating_sub(text[start..].chars().count());
        } else {
            spell(&repetition.sub, variant, extra, text);
        }
        if text.len() == start {
            break;
        }
    }
}

/// A character of the class, and a readable one if the class has any.
fn pick_character(class: &ClassUnicode, variant: usize) -> Option<char> {
    let is_in_class = |c: &char| class.ranges().iter().any(|range| (range.start()..=range.end()).contains(c));
    let readable = ('a'..='z').chain('A'..='Z').chain('1'..='9').chain('!'..='~');
    let picked = readable.filter(is_in_class).cycle().nth(variant);
    picked.or(class.ranges().first().map(|range| range.start()))
}
