//! The common mathematical functions. Like jq's, they come from the system's C library. jaq brings its own, whose
//! results can differ in the last digit.

use jaq_core::RunPtr;
use jaq_core::native::{Filter, v};
use jaq_json::Val;

use super::json_text::describe;
use super::native::{JaqData, single_output, with_arguments};
use super::numbers::{as_double, computed};
use super::val::JqResult;

pub(super) fn natives() -> Vec<Filter<RunPtr<JaqData>>> {
    // A native function cannot capture anything, so a macro stands in for a loop.
    macro_rules! of_input {
        ($($name:literal => $method:ident),* $(,)?) => {
            vec![$(($name, v(0), |(_, input)| single_output(require_number(&input.0).map(f64::$method).map(computed)))),*]
        };
    }
    let mut natives: Vec<Filter<RunPtr<JaqData>>> = of_input! {
        "floor" => floor, "ceil" => ceil, "round" => round, "sqrt" => sqrt, "cbrt" => cbrt,
        "exp" => exp, "exp2" => exp2, "log" => ln, "log2" => log2, "log10" => log10,
        "sin" => sin, "cos" => cos, "tan" => tan, "asin" => asin, "acos" => acos, "atan" => atan,
        "sinh" => sinh, "cosh" => cosh, "tanh" => tanh,
    };
    natives.push(("pow", v(2), |call| with_arguments(call, |_, base, power| of_two_numbers(f64::powf, base, &power))));
    natives.push(("atan2", v(2), |call| with_arguments(call, |_, y, x| of_two_numbers(f64::atan2, y, &x))));
    natives
}

fn of_two_numbers(function: fn(f64, f64) -> f64, first: &Val, second: &Val) -> JqResult {
    Ok(computed(function(require_number(first)?, require_number(second)?)))
}

fn require_number(value: &Val) -> JqResult<f64> {
    as_double(value).ok_or_else(|| format!("{} number required", describe(value)))
}
