//! All functions that a filter can call: jaq's where they agree with jq, else those here and in `prelude.jq`.

use jaq_core::box_iter::box_once;
use jaq_core::data::JustLut;
use jaq_core::load::Arena;
use jaq_core::load::parse::Def;
use jaq_core::native::{self, Filter, Fun, bome, v};
use jaq_core::{Bind, Cv, Error, Native, RunPtr, ValX, ValXs};
use jaq_json::Val;

use super::json_text::{self, describe};
use super::numbers::{self, as_double};
use super::value::{Outcome, Value, as_text, to_result, type_name};
use super::{arithmetic, math, paths, regex, syntax};

pub(super) type Data = JustLut<Value>;

/// `places |= update`, as a function of both. A filter can neither write nor redefine this name or the next.
pub(super) const MODIFY: &str = "!modify";
/// The last result of its argument, or null.
pub(super) const LAST_OR_NULL: &str = "!last_or_null";

/// jq loops over the last argument of these outermost, and jaq over the first.
const LAST_ARGUMENT_OUTERMOST: &str = "atan2 copysign drem fdim fmax fmin fmod hypot jn ldexp nextafter nexttoward pow remainder scalb scalbln setpath yn";

/// A later definition hides an earlier one, and any definition hides a native function.
pub(super) fn definitions(arena: &Arena) -> Vec<Def<&str>> {
    let own_natives = own_natives();
    let is_replaced = |definition: &Def| {
        own_natives
            .iter()
            .any(|(name, arguments, _)| *name == definition.name && arguments.len() == definition.args.len())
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

/// Of two with the same name, the first counts.
pub(super) fn natives() -> impl Iterator<Item = Fun<Data>> {
    let last_or_null = Native::<Data>::new(|(mut context, input)| {
        let (filter, context) = context.pop_fun();
        box_once(filter.run((context, input)).try_fold(Value::default(), |_, result| result))
    });
    let last_or_null = last_or_null.with_paths(|(mut context, input)| {
        let (filter, context) = context.pop_fun();
        let last = filter.paths((context, input)).try_fold(None, |_, result| result.map(Some));
        box_once(last.and_then(|last| last.ok_or_else(|| Error::path_expr(Value::default()).into())))
    });
    let own = own_natives().into_iter().map(native::run::<Data>).chain([(LAST_OR_NULL, filters(1), last_or_null)]);
    own.chain(jaq_core::funs()).chain(jaq_std::funs())
}

fn own_natives() -> Vec<Filter<RunPtr<Data>>> {
    let mut natives: Vec<Filter<RunPtr<Data>>> = vec![
        (MODIFY, filters(2), |call| box_once(modify(call))),
        ("null", v(0), |_| answer(Ok(Val::Null))),
        ("true", v(0), |_| answer(Ok(true.into()))),
        ("false", v(0), |_| answer(Ok(false.into()))),
        ("nan", v(0), |_| answer(Ok(f64::NAN.into()))),
        ("infinite", v(0), |_| answer(Ok(f64::INFINITY.into()))),
        ("type", v(0), |(_, input)| answer(Ok(Val::utf8_str(type_name(&input.0))))),
        ("length", v(0), |(_, input)| answer(length(input.0))),
        ("tojson", v(0), |(_, input)| answer(Ok(input.to_string().into()))),
        ("fromjson", v(0), |(_, input)| answer(json_text::parse(&input.0))),
        ("tonumber", v(0), |(_, input)| answer(to_number(input.0))),
        ("has", v(1), |call| with_argument(call, |input, key| has(&input, key))),
        ("contains", v(1), |call| with_argument(call, |input, part| contains(&input, part))),
        ("indices", v(1), |call| with_argument(call, |input, part| indices(&input, part))),
        ("delpaths", v(1), |call| with_argument(call, delete_paths)),
        ("setpath", v(2), |call| with_arguments(call, set_path)),
        ("_describe", v(0), |(_, input)| answer(Ok(describe(&input.0).into()))),
        ("_test", v(2), |call| with_arguments(call, |input, pattern, flags| regex::test(&input, pattern, &flags))),
        ("_search", v(2), |call| with_arguments(call, |input, pattern, flags| regex::search(&input, pattern, &flags))),
    ];
    natives.extend(math::natives());
    natives
}

fn filters(count: usize) -> Box<[Bind]> {
    vec![Bind::Fun(()); count].into()
}

pub(super) fn answer<'a>(outcome: Outcome) -> ValXs<'a, Value> {
    bome(to_result(outcome))
}

fn with_argument<'a>((mut context, input): Cv<'a, Data>, function: fn(Val, &Val) -> Outcome) -> ValXs<'a, Value> {
    answer(function(input.0, &context.pop_var().0))
}

pub(super) fn with_arguments<'a>(
    (mut context, input): Cv<'a, Data>,
    function: fn(Val, &Val, Val) -> Outcome,
) -> ValXs<'a, Value> {
    let second = context.pop_var();
    let first = context.pop_var();
    answer(function(input.0, &first.0, second.0))
}

/// Each place gets the first result of the update. Places without a result are deleted at the end.
fn modify<'a>((mut context, input): Cv<'a, Data>) -> ValX<'a, Value> {
    let (update, update_context) = context.pop_fun();
    let (places, places_context) = context.pop_fun();
    // All paths are found first. While the search holds on to the input, each change would have to copy it.
    let mut found = Vec::new();
    for place in places.paths((places_context, (input.clone(), Default::default()))) {
        let mut path: Vec<Val> = place?.1.iter().map(|step| step.0.clone()).collect();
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
        match update.run((update_context.clone(), Value(old))).next().transpose()? {
            Some(new) => paths::set(&mut root, path, new.0).map_err(Error::str)?,
            None => emptied.push(path.as_slice()),
        }
    }
    paths::delete(&mut root, &emptied).map_err(Error::str)?;
    Ok(Value(root))
}

fn set_path(mut input: Val, path: &Val, value: Val) -> Outcome {
    paths::set(&mut input, steps(path)?, value)?;
    Ok(input)
}

fn delete_paths(mut input: Val, list: &Val) -> Outcome {
    let Val::Arr(list) = list else { return Err("Paths must be specified as an array".to_owned()) };
    paths::delete(&mut input, &list.iter().map(steps).collect::<Outcome<Vec<_>>>()?)?;
    Ok(input)
}

fn steps(path: &Val) -> Outcome<&[Val]> {
    if let Val::Arr(steps) = path { Ok(steps) } else { Err("Path must be specified as an array".to_owned()) }
}

fn length(input: Val) -> Outcome {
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

fn to_number(input: Val) -> Outcome {
    if matches!(input, Val::Num(_)) {
        return Ok(input);
    }
    let number = as_text(&input).and_then(|text| numbers::parse(&text));
    number.ok_or_else(|| format!("{} cannot be parsed as a number", describe(&input)))
}

fn has(input: &Val, key: &Val) -> Outcome {
    match (input, key, as_double(key)) {
        (Val::Null, ..) => Ok(false.into()),
        (Val::Obj(members), Val::TStr(_), _) => Ok(members.contains_key(key).into()),
        (Val::Arr(items), _, Some(index)) => Ok((0.0..items.len() as f64).contains(&index.trunc()).into()),
        _ => Err(format!("Cannot check whether {} has a {} key", type_name(input), type_name(key))),
    }
}

fn contains(input: &Val, part: &Val) -> Outcome {
    // To jq, true and false are of different kinds.
    let is_same_kind = type_name(input) == type_name(part) && (!matches!(input, Val::Bool(_)) || input == part);
    if !is_same_kind {
        return Err(format!("{} and {} cannot have their containment checked", describe(input), describe(part)));
    }
    Ok(is_within(part, input).into())
}

fn is_within(part: &Val, whole: &Val) -> bool {
    match (part, whole) {
        (Val::Obj(wanted), Val::Obj(members)) => {
            wanted.iter().all(|(key, part)| members.get(key).is_some_and(|member| is_within(part, member)))
        }
        (Val::Arr(wanted), Val::Arr(items)) => wanted.iter().all(|part| items.iter().any(|item| is_within(part, item))),
        _ => as_text(part).zip(as_text(whole)).map_or_else(|| part == whole, |(part, whole)| whole.contains(&*part)),
    }
}

fn indices(input: &Val, part: &Val) -> Outcome {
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
