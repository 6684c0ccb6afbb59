//! Carries JSON into a sandbox and out. An integer that a JavaScript number would round crosses as a `BigInt`.

use rquickjs::{Ctx, Exception, Function, Value};
use serde_json::Value as Json;

const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

const PARSE_EXACTLY: &str = r"text => JSON.parse(text, (key, value, { source }) =>
    typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value)";

const WRITE_BIG_INTEGERS: &str = "void Object.defineProperty(BigInt.prototype, 'toJSON',
    { value() { return JSON.rawJSON(this.toString()) }, writable: true, configurable: true })";

/// Teaches `JSON.stringify` to write a `BigInt` with all its digits, where it would throw.
pub(crate) fn install(ctx: &Ctx<'_>) -> rquickjs::Result<()> {
    ctx.eval(WRITE_BIG_INTEGERS)
}

/// Copies JSON into the sandbox.
pub fn to_js<'js>(ctx: &Ctx<'js>, json: &Json) -> rquickjs::Result<Value<'js>> {
    if has_large_integer(json) {
        let parse: Function<'js> = ctx.eval(PARSE_EXACTLY)?;
        parse.call((json.to_string(),))
    } else {
        ctx.json_parse(json.to_string())
    }
}

/// Copies a value out as `JSON.stringify` sees it, with `null` for `undefined` or a function. Throws on a cycle.
pub fn from_js(value: Value<'_>) -> rquickjs::Result<Json> {
    let ctx = value.ctx().clone();
    let Some(text) = ctx.json_stringify(value)? else { return Ok(Json::Null) };
    serde_json::from_str(&text.to_string()?)
        .map_err(|error| Exception::throw_type(&ctx, &format!("the value cannot be passed on as JSON: {error}")))
}

fn has_large_integer(json: &Json) -> bool {
    match json {
        Json::Number(number) => {
            let digits = number.as_str().trim_start_matches('-');
            let is_integer = digits.bytes().all(|byte| byte.is_ascii_digit());
            is_integer && !digits.parse::<u64>().is_ok_and(|magnitude| magnitude <= MAX_SAFE_INTEGER)
        }
        Json::Array(items) => items.iter().any(has_large_integer),
        Json::Object(fields) => fields.values().any(has_large_integer),
        _ => false,
    }
}
