//! All functions that a filter can call: jaq's where they agree with jq, else those here and in `prelude.jq`.

use jaq_core::box_iter::box_once;
use jaq_core::load::Arena;
use jaq_core::load::parse::Def;
use jaq_core::native::{self, Filter, Fun, v};
use jaq_core::{Bind, Cv, Error, Native, RunPtr, ValX};
use jaq_json::Val;

use super::json_text::{self, describe};
use super::native::{JaqData, single_output, with_argument, with_arguments};
use super::numbers::{self, as_double};
use super::val::{JqResult, as_text, type_name};
use super::value::JqValue;
use super::{arithmetic, math, paths, regex, syntax};

/// The name of `places |= update` as a function of both. A filter can neither write nor redefine this name or the next.
pub(super) const MODIFY: &str = "!modify";
/// The name of a function that gives the last result of its argument, or null.
pub(super) const LAST_OR_NULL: &str = "!last_or_null";

/// The functions whose last argument jq loops over outermost, where jaq does so with the first.
const LAST_ARGUMENT_OUTERMOST: &str = "atan2 copysign drem fdim fmax fmin fmod hypot jn ldexp nextafter nexttoward pow remainder scalb scalbln setpath yn";

/// Returns the functions that are written in jq. A later definition hides an earlier one, and any definition hides a
/// native function.
pub(super) fn definitions(arena: &Arena) -> Vec<Def<&str>> {
    let own_natives = own_natives();
    let is_replaced = |definition: &Def| {
        let mut signatures = own_natives.iter().map(|(name, arguments, _)| (*name, arguments.len()));
        signatures.any(|signature| signature == (definition.name, definition.args.len()))
    };
    let from_jaq = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs());
    let mut definitions: Vec<Def<&str>> = from_jaq.filter(|definition| !is_replaced(definition)).collect();

    let mut prelude = include_str!("prelude.jq").to_owned();
    for name in LAST_ARGUMENT_OUTERMOST.split(' ') {
        prelude += &format!("def _{name}($b; $a): {name}($a; $b); def {name}(a; b): _{name}(b; a);");
    }
    definitions.extend(syntax::parse_prelude(arena.alloc(prelude)));
    definitions
}

/// Returns the functions that are written in Rust. Of two with the same name, the first counts.
pub(super) fn natives() -> impl Iterator<Item = Fun<JaqData>> {
    let own = own_natives().into_iter().map(native::run::<JaqData>).chain([last_or_null()]);
    own.chain(jaq_core::funs()).chain(jaq_std::funs())
}

/// Returns the function [`LAST_OR_NULL`], which also works as a path.
fn last_or_null() -> Fun<JaqData> {
    let on_values = Native::<JaqData>::new(|(mut context, input)| {
        let (filter, context) = context.pop_fun();
        box_once(filter.run((context, input)).try_fold(JqValue::default(), |_, result| result))
    });
    let function = on_values.with_paths(|(mut context, input)| {
        let (filter, context) = context.pop_fun();
        let last = filter.paths((context, input)).try_fold(None, |_, result| result.map(Some));
        box_once(last.and_then(|last| last.ok_or_else(|| Error::path_expr(JqValue::default()).into())))
    });
    (LAST_OR_NULL, filters(1), function)
}

/// Returns our own native functions. In each row, `v(n)` says that the function takes `n` values as arguments.
fn own_natives() -> Vec<Filter<RunPtr<JaqData>>> {
    let mut natives: Vec<Filter<RunPtr<JaqData>>> = vec![
        (MODIFY, filters(2), |call| box_once(modify(call))),
        ("null", v(0), |_| single_output(Ok(Val::Null))),
        ("true", v(0), |_| single_output(Ok(true.into()))),
        ("false", v(0), |_| single_output(Ok(false.into()))),
        ("nan", v(0), |_| single_output(Ok(f64::NAN.into()))),
        ("infinite", v(0), |_| single_output(Ok(f64::INFINITY.into()))),
        ("type", v(0), |(_, input)| single_output(Ok(Val::utf8_str(type_name(&input.0))))),
        ("length", v(0), |(_, input)| single_output(length(input.0))),
        ("tojson", v(0), |(_, input)| single_output(Ok(input.to_string().into()))),
        ("fromjson", v(0), |(_, input)| single_output(json_text::parse(&input.0))),
        ("tonumber", v(0), |(_, input)| single_output(to_number(input.0))),
        ("has", v(1), |call| with_argument(call, |input, key| has(&input, key))),
        ("contains", v(1), |call| with_argument(call, |input, part| contains(&input, part))),
        ("indices", v(1), |call| with_argument(call, |input, part| indices(&input, part))),
        ("delpaths", v(1), |call| with_argument(call, delete_paths)),
        ("setpath", v(2), |call| with_arguments(call, set_path)),
        ("_describe", v(0), |(_, input)| single_output(Ok(describe(&input.0).into()))),
        ("_test", v(2), |call| with_arguments(call, |input, pattern, flags| regex::test(&input, pattern, &flags))),
        ("_search", v(2), |call| with_arguments(call, |input, pattern, flags| regex::search(&input, pattern, &flags))),
    ];
    natives.extend(math::natives());
    natives
}

/// Declares that a function takes this many filters as arguments.
fn filters(count: usize) -> Box<[Bind]> {
    vec![Bind::Fun(()); count].into()
}

/// Runs [`MODIFY`]. Each place gets the first result of the update, and places without a result are deleted at the end.
fn modify<'a>((mut context, input): Cv<'a, JaqData>) -> ValX<'a, JqValue> {
    let (update, update_context) = context.pop_fun();
    let (places, places_context) = context.pop_fun();
    // All paths are found first. While the search holds on to the input, each change would have to copy it.
    let mut found = Vec::new();
    for place in places.paths((places_context, (input.clone(), Default::default()))) {
        let (_, steps_backwards) = place?;
        let mut path: Vec<Val> = steps_backwards.iter().map(|step| step.0.clone()).collect();
        path.reverse();
        found.push(path);
    }
    let mut root = input.0;
    let mut emptied = Vec::new();
    for (index, path) in found.iter().enumerate() {
        let old = paths::get(&root, path).map_err(Error::str)?;
        // A later update might still look at this place, if this one has no result.
        if index + 1 == found.len() {
            paths::vacate(&mut root, path);
        }
        match update.run((update_context.clone(), JqValue(old))).next().transpose()? {
            Some(new) => paths::set(&mut root, path, new.0).map_err(Error::str)?,
            None => emptied.push(path.as_slice()),
        }
    }
    paths::delete(&mut root, &emptied).map_err(Error::str)?;
    Ok(JqValue(root))
}

fn set_path(mut input: Val, path: &Val, value: Val) -> JqResult {
    paths::set(&mut input, steps(path)?, value)?;
    Ok(input)
}

fn delete_paths(mut input: Val, list: &Val) -> JqResult {
    let Val::Arr(list) = list else { return Err("Paths must be specified as an array".to_owned()) };
    let deleted: Vec<_> = list.iter().map(steps).collect::<JqResult<_>>()?;
    paths::delete(&mut input, &deleted)?;
    Ok(input)
}

fn steps(path: &Val) -> JqResult<&[Val]> {
    if let Val::Arr(steps) = path { Ok(steps) } else { Err("Path must be specified as an array".to_owned()) }
}

fn length(input: Val) -> JqResult {
    match &input {
        Val::Null => Ok(0_usize.into()),
        Val::Bool(_) => Err(format!("{} has no length", describe(&input))),
        Val::Num(_) if as_double(&input).is_some_and(f64::is_sign_negative) => arithmetic::negate(input),
        Val::Num(_) => Ok(input),
        Val::BStr(_) | Val::TStr(_) => Ok(as_text(&input).unwrap_or_default().chars().count().into()),
        Val::Arr(items) => Ok(items.len().into()),
        Val::Obj(members) => Ok(members.len().into()),
    }
}

fn to_number(input: Val) -> JqResult {
    if matches!(input, Val::Num(_)) {
        return Ok(input);
    }
    let number = as_text(&input).and_then(|text| numbers::parse(&text));
    number.ok_or_else(|| format!("{} cannot be parsed as a number", describe(&input)))
}

fn has(input: &Val, key: &Val) -> JqResult {
    match (input, key, as_double(key)) {
        (Val::Null, ..) => Ok(false.into()),
        (Val::Obj(members), Val::TStr(_), _) => Ok(members.contains_key(key).into()),
        (Val::Arr(items), _, Some(index)) => Ok((0.0..items.len() as f64).contains(&index.trunc()).into()),
        _ => Err(format!("Cannot check whether {} has a {} key", type_name(input), type_name(key))),
    }
}

fn contains(input: &Val, part: &Val) -> JqResult {
    // To jq, true and false are of different kinds.
    let is_same_kind = type_name(input) == type_name(part) && (!matches!(input, Val::Bool(_)) || input == part);
    if !is_same_kind {
        return Err(format!("{} and {} cannot have their containment checked", describe(input), describe(part)));
    }
    Ok(is_within(part, input).into())
}

/// Whether `whole` contains `part` in jq's sense, which takes substrings and subsets at any depth.
fn is_within(part: &Val, whole: &Val) -> bool {
    match (part, whole) {
        (Val::Obj(wanted), Val::Obj(members)) => {
            wanted.iter().all(|(key, part)| members.get(key).is_some_and(|member| is_within(part, member)))
        }
        (Val::Arr(wanted), Val::Arr(items)) => wanted.iter().all(|part| items.iter().any(|item| is_within(part, item))),
        _ => match (as_text(part), as_text(whole)) {
            (Some(part), Some(whole)) => whole.contains(&*part),
            _ => part == whole,
        },
    }
}

/// Returns the positions at which `part` occurs. In a string, they count characters.
fn indices(input: &Val, part: &Val) -> JqResult {
    if let Some((text, part)) = as_text(input).zip(as_text(part)) {
        let starts = text.char_indices().enumerate();
        let starts = starts.filter(|(_, (byte, _))| !part.is_empty() && text[*byte..].starts_with(&*part));
        return Ok(starts.map(|(character, _)| Val::from(character)).collect());
    }
    match (input, part) {
        (Val::Arr(_), item) if !matches!(item, Val::Arr(_)) => paths::index(input, &Val::from_iter([item.clone()])),
        _ => paths::index(input, part),
    }
}
