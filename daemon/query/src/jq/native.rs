//! Adapts plain functions of values to the way in which jaq calls a native function.

use jaq_core::data::JustLut;
use jaq_core::native::bome;
use jaq_core::{Cv, ValXs};
use jaq_json::Val;

use super::val::JqResult;
use super::value::{JqValue, to_result};

/// Tells jaq which type of value a filter works on, and that it has no global data.
pub(super) type JaqData = JustLut<JqValue>;

/// Makes a result the only output of a native function.
pub(super) fn single_output<'a>(result: JqResult) -> ValXs<'a, JqValue> {
    bome(to_result(result))
}

/// Calls `function` with the input and the one argument of a call.
pub(super) fn with_argument<'a>(
    (mut context, input): Cv<'a, JaqData>,
    function: fn(Val, &Val) -> JqResult,
) -> ValXs<'a, JqValue> {
    single_output(function(input.0, &context.pop_var().0))
}

/// Calls `function` with the input and the two arguments of a call.
pub(super) fn with_arguments<'a>(
    (mut context, input): Cv<'a, JaqData>,
    function: fn(Val, &Val, Val) -> JqResult,
) -> ValXs<'a, JqValue> {
    let second = context.pop_var();
    let first = context.pop_var();
    single_output(function(input.0, &first.0, second.0))
}
