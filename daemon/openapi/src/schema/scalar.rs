//! Made-up texts and numbers within a schema's limits. Addresses are in ranges that reach nobody.

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::Value;

use super::Shape;

const MAX_LENGTH: usize = 4_096;

/// `#` stands for a digit that differs between the items of a list.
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

pub(super) fn make(shape: &Shape, name: &str, variant: usize) -> Value {
    match shape.kind() {
        Some("null") => Value::Null,
        Some("boolean") => variant.is_multiple_of(2).into(),
        Some(kind @ ("integer" | "number")) => number(shape, kind == "integer", variant),
        _ => text(shape, name, variant).into(),
    }
}

fn number(shape: &Shape, is_whole: bool, variant: usize) -> Value {
    let numbers = |keyword| shape.all(keyword).filter_map(Value::as_f64);
    let bound = |inclusive, exclusive, tighter: fn(f64, f64) -> f64| {
        let limit = numbers(inclusive).chain(numbers(exclusive)).reduce(tighter)?;
        Some((limit, shape.all(exclusive).any(|it| it == true || it.as_f64() == Some(limit))))
    };
    let (low, high) = (bound("minimum", "exclusiveMinimum", f64::max), bound("maximum", "exclusiveMaximum", f64::min));
    let fits = |number: &f64| {
        low.is_none_or(|(low, is_open)| *number > low || (*number == low && !is_open))
            && high.is_none_or(|(high, is_open)| *number < high || (*number == high && !is_open))
    };
    let step = numbers("multipleOf").find(|step| *step > 0.0).unwrap_or(1.0);
    let (low_end, high_end) = (low.map_or(1.0, |(low, _)| low), high.map_or(1.0, |(high, _)| high));
    let near = [(1.0, 1.0), (low_end, 1.0), (high_end, -1.0)].into_iter().flat_map(|(start, direction)| {
        let first = (start / step * direction).ceil() * direction;
        // Rounded, since 3 × 0.1 is not 0.3.
        (0..20).map(move |offset| ((first + direction * (variant + offset) as f64) * step * 1e9).round() / 1e9)
    });
    let mut all = near.filter(|number| !is_whole || number.fract() == 0.0).chain([low_end.midpoint(high_end)]);
    let number = all.find(fits).unwrap_or(low_end);
    if number.fract() == 0.0 && number.abs() < 9e18 { (number as i64).into() } else { number.into() }
}

fn text(shape: &Shape, name: &str, variant: usize) -> String {
    let length = |keyword| shape.all(keyword).filter_map(Value::as_u64).map(|length| length as usize);
    let (least, most) = (length("minLength").max().unwrap_or(0).min(MAX_LENGTH), length("maxLength").min());
    let pattern = shape.get("pattern").and_then(Value::as_str).filter(|pattern| pattern.len() < MAX_LENGTH);
    if let Some(pattern) = pattern.and_then(|pattern| regex_syntax::parse(pattern).ok()) {
        let mut text = String::new();
        spell(&pattern, variant, &mut 0, &mut text);
        // Once more, with the repetitions making up for what it was short of.
        let mut missing = least.max(1).saturating_sub(text.chars().count());
        text.clear();
        spell(&pattern, variant, &mut missing, &mut text);
        let may_go_on = !pattern.properties().look_set_suffix().contains_anchor();
        return text + &"x".repeat(if may_go_on { missing } else { 0 });
    }
    let by_format = |format: &Value| FORMATS.iter().find(|(known, _)| format == known);
    if let Some((_, sample)) = shape.get("format").and_then(by_format) {
        return sample.replace('#', &((variant + 1) % 10).to_string());
    }
    let by_name =
        FORMATS.iter().find(|(known, _)| matches!(*known, "email" | "url") && name.to_lowercase().ends_with(known));
    let sample = match (by_name, variant) {
        (Some((_, sample)), _) => sample.replace('#', &(variant + 1).to_string()),
        (None, 0) => "text".to_owned(),
        (None, _) => format!("{variant}text"),
    };
    let length = sample.len().max(least).min(most.unwrap_or(usize::MAX));
    sample.chars().chain(std::iter::repeat('x')).take(length).collect()
}

/// Adds a text that `pattern` matches. Repetitions add up to `extra` characters beyond their least.
fn spell(pattern: &Hir, variant: usize, extra: &mut usize, text: &mut String) {
    match pattern.kind() {
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let holds = |c: &char| class.ranges().iter().any(|range| (range.start()..=range.end()).contains(c));
            let mut readable = ('a'..='z').chain('A'..='Z').chain('1'..='9').chain('!'..='~').filter(holds).cycle();
            text.extend(readable.nth(variant).or(class.ranges().first().map(|range| range.start())));
        }
        HirKind::Repetition(repetition) => {
            for round in 0..repetition.max.unwrap_or(u32::MAX) {
                let before = text.len();
                if before >= MAX_LENGTH || (round >= repetition.min && *extra == 0) {
                    break;
                }
                let mut none = 0;
                spell(&repetition.sub, variant, if round < repetition.min { &mut *extra } else { &mut none }, text);
                if round >= repetition.min {
                    *extra = extra.saturating_sub(text[before..].chars().count());
                }
                if text.len() == before {
                    break;
                }
            }
        }
        HirKind::Capture(capture) => spell(&capture.sub, variant, extra, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| spell(part, variant, extra, text)),
        HirKind::Alternation(branches) => spell(&branches[variant % branches.len()], variant, extra, text),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
    }
}
