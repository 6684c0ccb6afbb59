//! The functions that a template can call, as in `{{$uuid}}`. No error quotes an argument, which may be a secret.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use echolot_proto::{Code, Error, Result};
use hmac::{Hmac, KeyInit, Mac};
use jiff::{SignedDuration, Timestamp};
use md5::Md5;
use rand::RngExt;
use rand::seq::IndexedRandom;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::escape::{encode_component, json_escape};
use super::fake::FAKES;
use super::parameter;
use crate::names;

const MAX_RANDOM_LENGTH: usize = 65_536;
const ALPHANUMERIC: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const HEX_DIGITS: &[u8] = b"0123456789abcdef";

/// Calls the function or makes the fake value `name`, which is given without its `$`.
pub(super) fn call(name: &str, arguments: &[String]) -> Result<String> {
    if name == "env" {
        let message = "`$env` cannot be used here: requests do not read the process's environment.";
        return Err(Error::new(Code::Unresolved, message)
            .hint("Declare a variable with `secret = true`, and store its value with `echolot secret set`."));
    }
    if name == "project" {
        let message = "`$project` cannot be used here: only an MCP server's file has a project.";
        return Err(Error::new(Code::Unresolved, message).hint("Use a variable."));
    }
    if let Some((_, make_fake)) = FAKES.iter().find(|(known, _)| *known == name) {
        if !arguments.is_empty() {
            let message = format!("`${name}` takes no arguments.");
            return Err(Error::new(Code::Unresolved, message).hint(format!("Call it as ${name}.")));
        }
        return Ok(make_fake());
    }
    let Some(function) = FUNCTIONS.iter().find(|function| function.name == name) else {
        return Err(unknown_function(name));
    };
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    (function.evaluate)(&arguments).ok_or_else(|| {
        Error::new(Code::Unresolved, format!("`${name}` cannot take these arguments."))
            .hint(format!("Call it as ${name}({}).", function.usage))
    })
}

/// Fails for a function that must not be given a secret. Whether `$randomInt(5000, pin)` fails would tell a guesser
/// which half the PIN is in.
pub(super) fn ensure_takes_secrets(name: &str) -> Result<()> {
    if makes_up_value(name) || name == "httpDate" {
        let message = format!("`${name}` does not take a secret.");
        return Err(Error::new(Code::Unresolved, message).hint("Give it a plain value."));
    }
    Ok(())
}

/// Lists the calls that make a value up, as they are written.
pub fn made_up_names() -> Vec<String> {
    let mut calls = Vec::new();
    for TemplateFunction { name, usage, .. } in FUNCTIONS {
        if makes_up_value(name) {
            calls.push(if usage.is_empty() { format!("${name}") } else { format!("${name}({usage})") });
        }
    }
    calls.extend(fake_names());
    calls
}

/// Whether two calls of a function with the same arguments give different values.
pub(super) fn differs_each_time(name: &str) -> bool {
    makes_up_value(name) || ["httpDate", "uuid", "guid"].contains(&name) || FAKES.iter().any(|(fake, _)| *fake == name)
}

fn makes_up_value(name: &str) -> bool {
    name.starts_with("random") || name.to_lowercase().contains("timestamp")
}

fn fake_names() -> impl Iterator<Item = String> {
    FAKES.iter().map(|(name, _)| format!("${name}"))
}

fn unknown_function(name: &str) -> Error {
    let function_names: Vec<_> = FUNCTIONS.iter().map(|function| format!("${}", function.name)).collect();
    let all_names = function_names.iter().cloned().chain(fake_names());
    let hint = names::did_you_mean(&format!("${name}"), all_names)
        .unwrap_or_else(|| format!("There are: {}, and fake data such as $randomEmail.", function_names.join(", ")));
    Error::new(Code::Unresolved, format!("There is no dynamic value `${name}`.")).hint(hint)
}

struct TemplateFunction {
    name: &'static str,
    /// The arguments as an error's hint shows them.
    usage: &'static str,
    /// This returns `None` for arguments that it cannot take.
    evaluate: fn(&[&str]) -> Option<String>,
}

const fn function(
    name: &'static str,
    usage: &'static str,
    evaluate: fn(&[&str]) -> Option<String>,
) -> TemplateFunction {
    TemplateFunction { name, usage, evaluate }
}

const FUNCTIONS: &[TemplateFunction] = &[
    function("uuid", "", uuid),
    function("guid", "", uuid),
    function("randomUUID", "", uuid),
    function("randomInt", "min, max", random_int),
    function("randomString", "length", |arguments| random_text(arguments, ALPHANUMERIC)),
    function("randomHex", "length", |arguments| random_text(arguments, HEX_DIGITS)),
    function("randomElement", "a, b, …", random_element),
    function("timestamp", "'-90s'", |arguments| Some(shifted_now(arguments)?.as_second().to_string())),
    function("timestampMs", "'-90s'", |arguments| Some(shifted_now(arguments)?.as_millisecond().to_string())),
    function("isoTimestamp", "'-90s'", |arguments| Some(format!("{:.3}", shifted_now(arguments)?))),
    function("httpDate", "'-90s'", http_date),
    function("base64", "text", |arguments| Some(STANDARD.encode(sole(arguments)?))),
    function("base64Url", "text", |arguments| Some(URL_SAFE_NO_PAD.encode(sole(arguments)?))),
    function("base64Decode", "base64", base64_decode),
    function("urlEncode", "text", |arguments| Some(encode_component(sole(arguments)?))),
    function("urlDecode", "text", url_decode),
    function("path", "value, 'simple'", parameter::path),
    function("query", "'name', value, 'form*'", parameter::query),
    function("cookie", "'name', value, 'form'", parameter::cookie),
    function("optional", "value, 'simple'", parameter::optional),
    function("hex", "text", |arguments| Some(hex::encode(sole(arguments)?))),
    function("jsonEscape", "text", |arguments| Some(json_escape(sole(arguments)?))),
    function("basicAuth", "user, password", basic_auth),
    function("md5", "text, 'hex'", digest::<Md5>),
    function("sha1", "text, 'hex'", digest::<Sha1>),
    function("sha256", "text, 'hex'", digest::<Sha256>),
    function("sha512", "text, 'hex'", digest::<Sha512>),
    function("hmacSha1", "key, text, 'hex'", signature::<Hmac<Sha1>>),
    function("hmacSha256", "key, text, 'hex'", signature::<Hmac<Sha256>>),
    function("hmacSha512", "key, text, 'hex'", signature::<Hmac<Sha512>>),
];

/// Returns the argument of a function that takes exactly one.
fn sole<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    match arguments {
        [only] => Some(only),
        _ => None,
    }
}

fn uuid(arguments: &[&str]) -> Option<String> {
    arguments.is_empty().then(|| uuid::Uuid::new_v4().to_string())
}

fn random_int(arguments: &[&str]) -> Option<String> {
    let (min, max): (i64, i64) = match arguments {
        [] => (0, 1000),
        [min, max] => (min.parse().ok()?, max.parse().ok()?),
        _ => return None,
    };
    (min <= max).then(|| rand::rng().random_range(min..=max).to_string())
}

fn random_text(arguments: &[&str], alphabet: &[u8]) -> Option<String> {
    let length = if arguments.is_empty() { 16 } else { sole(arguments)?.parse().ok()? };
    if length > MAX_RANDOM_LENGTH {
        return None;
    }
    (0..length).map(|_| alphabet.choose(&mut rand::rng()).copied().map(char::from)).collect()
}

fn random_element(arguments: &[&str]) -> Option<String> {
    let element = arguments.choose(&mut rand::rng())?;
    Some((*element).to_owned())
}

/// Returns the time now, shifted by an optional argument such as `-90s` or `1d`.
fn shifted_now(arguments: &[&str]) -> Option<Timestamp> {
    if arguments.is_empty() {
        return Some(Timestamp::now());
    }
    let offset = sole(arguments)?.trim();
    let (amount, unit) = offset.split_at(offset.find(char::is_alphabetic).unwrap_or(offset.len()));
    let unit_milliseconds = match unit {
        "ms" => 1,
        "" | "s" => 1_000,
        "m" => 60_000,
        "h" => 3_600_000,
        "d" => 86_400_000,
        _ => return None,
    };
    let amount: i64 = amount.trim().parse().ok()?;
    let shift = SignedDuration::from_millis(amount.checked_mul(unit_milliseconds)?);
    Timestamp::now().checked_add(shift).ok()
}

fn http_date(arguments: &[&str]) -> Option<String> {
    Some(shifted_now(arguments)?.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string())
}

/// Decodes Base64 of either alphabet, with or without padding.
fn base64_decode(arguments: &[&str]) -> Option<String> {
    let unpadded = sole(arguments)?.trim().trim_end_matches('=');
    let standard = unpadded.replace('-', "+").replace('_', "/");
    String::from_utf8(STANDARD_NO_PAD.decode(standard).ok()?).ok()
}

fn url_decode(arguments: &[&str]) -> Option<String> {
    let decoded = percent_encoding::percent_decode_str(sole(arguments)?).decode_utf8().ok()?;
    Some(decoded.into_owned())
}

fn basic_auth(arguments: &[&str]) -> Option<String> {
    let [user, password] = arguments else { return None };
    Some(format!("Basic {}", STANDARD.encode(format!("{user}:{password}"))))
}

fn digest<D: Digest>(arguments: &[&str]) -> Option<String> {
    let (text, encoding) = arguments.split_first()?;
    encode_digest(&D::digest(text), encoding)
}

fn signature<M: Mac + KeyInit>(arguments: &[&str]) -> Option<String> {
    let [key, text, encoding @ ..] = arguments else { return None };
    let mac = M::new_from_slice(key.as_bytes()).ok()?;
    encode_digest(&mac.chain_update(text).finalize().into_bytes(), encoding)
}

/// Writes a digest as a function's optional last argument says, and else in hex.
fn encode_digest(bytes: &[u8], encoding: &[&str]) -> Option<String> {
    match encoding {
        [] | ["hex"] => Some(hex::encode(bytes)),
        ["base64"] => Some(STANDARD.encode(bytes)),
        _ => None,
    }
}
