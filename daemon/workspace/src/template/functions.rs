//! Dynamic values. An error never quotes an argument, which may be a secret.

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

/// Gives `None` for arguments that it cannot take.
type Function = fn(&[&str]) -> Option<String>;

/// Each function's name, the arguments it takes, and its work.
const FUNCTIONS: &[(&str, &str, Function)] = &[
    ("uuid", "", uuid),
    ("guid", "", uuid),
    ("randomUUID", "", uuid),
    ("randomInt", "min, max", random_int),
    ("randomString", "length", |a| random_text(a, b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")),
    ("randomHex", "length", |a| random_text(a, b"0123456789abcdef")),
    ("randomElement", "a, b, …", |a| a.choose(&mut rand::rng()).map(|element| (*element).to_owned())),
    ("timestamp", "'-90s'", |a| Some(time(a)?.as_second().to_string())),
    ("timestampMs", "'-90s'", |a| Some(time(a)?.as_millisecond().to_string())),
    ("isoTimestamp", "'-90s'", |a| Some(format!("{:.3}", time(a)?))),
    ("httpDate", "'-90s'", |a| Some(time(a)?.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string())),
    ("base64", "text", |a| Some(STANDARD.encode(one(a)?))),
    ("base64Url", "text", |a| Some(URL_SAFE_NO_PAD.encode(one(a)?))),
    ("base64Decode", "base64", base64_decode),
    ("urlEncode", "text", |a| Some(encode_component(one(a)?))),
    ("urlDecode", "text", |a| Some(percent_encoding::percent_decode_str(one(a)?).decode_utf8().ok()?.into_owned())),
    ("path", "value, 'simple'", parameter::path),
    ("query", "'name', value, 'form*'", parameter::query),
    ("cookie", "'name', value, 'form'", parameter::cookie),
    ("optional", "value, 'simple'", parameter::optional),
    ("hex", "text", |a| Some(hex::encode(one(a)?))),
    ("jsonEscape", "text", |a| Some(json_escape(one(a)?))),
    ("basicAuth", "user, password", |a| (a.len() == 2).then(|| format!("Basic {}", STANDARD.encode(a.join(":"))))),
    ("md5", "text, 'hex'", digest::<Md5>),
    ("sha1", "text, 'hex'", digest::<Sha1>),
    ("sha256", "text, 'hex'", digest::<Sha256>),
    ("sha512", "text, 'hex'", digest::<Sha512>),
    ("hmacSha1", "key, text, 'hex'", signature::<Hmac<Sha1>>),
    ("hmacSha256", "key, text, 'hex'", signature::<Hmac<Sha256>>),
    ("hmacSha512", "key, text, 'hex'", signature::<Hmac<Sha512>>),
];

/// The calls that make a value up, as they are written.
pub fn made_up_names() -> Vec<String> {
    let makes_up = |name: &str| name.starts_with("random") || name.to_lowercase().contains("timestamp");
    let calls = FUNCTIONS.iter().filter(|(name, ..)| makes_up(name)).map(|(name, usage, _)| match *usage {
        "" => format!("${name}"),
        usage => format!("${name}({usage})"),
    });
    calls.chain(FAKES.iter().map(|(name, _)| format!("${name}"))).collect()
}

pub(super) fn call(name: &str, arguments: &[String], from_secret: bool) -> Result<String> {
    // Whether `$randomInt(5000, pin)` fails would tell a guesser which half the PIN is in.
    if from_secret && (name.starts_with("random") || name.to_lowercase().contains("timestamp") || name == "httpDate") {
        return Err(
            Error::new(Code::Unresolved, format!("`${name}` does not take a secret.")).hint("Give it a plain value.")
        );
    }
    if name == "env" {
        return Err(Error::new(
            Code::Unresolved,
            "`$env` cannot be used here: requests do not read the process's environment.",
        )
        .hint("Declare a variable with `secret = true`, and set ECHOLOT_SECRET_<NAME>."));
    }
    if let Some((_, make)) = FAKES.iter().find(|(known, _)| *known == name) {
        return arguments.is_empty().then(make).ok_or_else(|| {
            Error::new(Code::Unresolved, format!("`${name}` takes no arguments.")).hint(format!("Call it as ${name}."))
        });
    }
    let Some((_, usage, function)) = FUNCTIONS.iter().find(|(known, ..)| *known == name) else {
        let known = FUNCTIONS.iter().map(|(known, ..)| format!("${known}"));
        let hint = names::did_you_mean(
            &format!("${name}"),
            known.clone().chain(FAKES.iter().map(|(known, _)| format!("${known}"))),
        )
        .unwrap_or_else(|| {
            format!("There are: {}, and fake data such as $randomEmail.", known.collect::<Vec<_>>().join(", "))
        });
        return Err(Error::new(Code::Unresolved, format!("There is no dynamic value `${name}`.")).hint(hint));
    };
    function(&arguments.iter().map(String::as_str).collect::<Vec<_>>()).ok_or_else(|| {
        Error::new(Code::Unresolved, format!("`${name}` cannot take these arguments."))
            .hint(format!("Call it as ${name}({usage})."))
    })
}

fn one<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    <[&str; 1]>::try_from(arguments).ok().map(|[only]| only)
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
    let length = if arguments.is_empty() { 16 } else { one(arguments)?.parse().ok()? };
    let pick = |_| alphabet.choose(&mut rand::rng()).map(|byte| char::from(*byte));
    (length <= MAX_RANDOM_LENGTH).then(|| (0..length).map(pick).collect())?
}

fn time(arguments: &[&str]) -> Option<Timestamp> {
    if arguments.is_empty() {
        return Some(Timestamp::now());
    }
    let offset = one(arguments)?.trim();
    let (amount, unit) = offset.split_at(offset.find(char::is_alphabetic).unwrap_or(offset.len()));
    let units = [("ms", 1), ("", 1_000), ("s", 1_000), ("m", 60_000), ("h", 3_600_000), ("d", 86_400_000)];
    let (_, milliseconds) = units.into_iter().find(|(name, _)| *name == unit)?;
    let shift = amount.trim().parse::<i64>().ok()?.checked_mul(milliseconds)?;
    Timestamp::now().checked_add(SignedDuration::from_millis(shift)).ok()
}

fn base64_decode(arguments: &[&str]) -> Option<String> {
    let standard = one(arguments)?.trim().trim_end_matches('=').replace('-', "+").replace('_', "/");
    String::from_utf8(STANDARD_NO_PAD.decode(standard).ok()?).ok()
}

fn digest<D: Digest>(arguments: &[&str]) -> Option<String> {
    let (text, encoding) = arguments.split_first()?;
    encoded(&D::digest(text), encoding)
}

fn signature<M: Mac + KeyInit>(arguments: &[&str]) -> Option<String> {
    let [key, text, encoding @ ..] = arguments else { return None };
    encoded(&M::new_from_slice(key.as_bytes()).ok()?.chain_update(text).finalize().into_bytes(), encoding)
}

fn encoded(bytes: &[u8], encoding: &[&str]) -> Option<String> {
    match encoding {
        [] | ["hex"] => Some(hex::encode(bytes)),
        ["base64"] => Some(STANDARD.encode(bytes)),
        _ => None,
    }
}
