//! The common mathematical functions. Like jq's, they come from the system's C library. jaq brings its own, whose
//! results can differ in the last digit.

use jaq_core::RunPtr;
use jaq_core::native::{Filter, v};
use jaq_json::Val;

use super::builtins::{Data, answer, with_arguments};
use super::json_text::describe;
use super::numbers::{as_double, computed};
use super::value::Outcome;

pub(super) fn natives() -> Vec<Filter<RunPtr<Data>>> {
    // A native function cannot capture anything, so a macro stands in for a loop.
    macro_rules! of_input {
        ($($name:literal => $method:ident),* $(,)?) => {
            vec![$(($name, v(0), |(_, input)| answer(double(&input.0).map(f64::$method).map(computed)))),*]
        };
    }
    let mut natives: Vec<Filter<RunPtr<Data>>> = of_input! {
        "floor" => floor, "ceil" => ceil, "round" => round, "sqrt" => sqrt, "cbrt" => cbrt,
        "exp" => exp, "exp2" => exp2, "log" => ln, "log2" => log2, "log10" => log10,
        "sin" => sin, "cos" => cos, "tan" => tan, "asin" => asin, "acos" => acos, "atan" => atan,
        "sinh" => sinh, "cosh" => cosh, "tanh" => tanh,
    };
    natives.push(("pow", v(2), |call| with_arguments(call, |_, base, power| of_both(f64::powf, base, &power))));
    natives.push(("atan2", v(2), |call| with_arguments(call, |_, y, x| of_both(f64::atan2, y, &x))));
    natives
}

fn of_both(function: fn(f64, f64) -> f64, first: &Val, second: &Val) -> Outcome {
    Ok(computed(function(double(first)?, double(second)?)))
}

fn double(value: &Val) -> Outcome<f64> {
    as_double(value).ok_or_else(|| format!("{} number required", describe(value)))
}
