//! Measures how many made-up credentials are masked.
//!
//! A sample starts with `=== SYNTAX: title`, which ends in `[about keys]` if it answers such a request. A credential in
//! it is a marker such as `<<hex:32>>`, which becomes a value only here, or `<<=text>>` for a password that a person
//! chose. So no scanner takes the files for a leak.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::{KnownSecrets, Redactor, ResponseMasking, ResponseRules};

/// Each sample is tried with so many sets of random values.
const ROUNDS: u64 = 20;
/// A credential counts as shown if so many of its characters are left in a row.
const TELLING_LENGTH: usize = 8;

#[test]
fn the_first_half_is_masked() {
    assert!(masked_share(include_str!("corpus/first-half.txt")) >= 0.95);
}

#[test]
fn the_second_half_is_masked() {
    assert!(masked_share(include_str!("corpus/second-half.txt")) >= 0.95);
}

/// The share of tries in which no credential of a sample is left. It prints that, and the samples that were missed.
fn masked_share(corpus: &str) -> f64 {
    let corpus = format!("\n{corpus}");
    let samples: Vec<_> = corpus.split("\n=== ").filter_map(|sample| sample.split_once('\n')).collect();
    let mut misses = 0;
    for (title, template) in &samples {
        let missed = (0..ROUNDS).filter(|seed| !is_masked(template, title.ends_with("[about keys]"), *seed)).count();
        if missed > 0 {
            println!("missed {missed} of {ROUNDS} times: {title}");
        }
        misses += missed;
    }
    let share = 1.0 - misses as f64 / (samples.len() as f64 * ROUNDS as f64);
    println!("{:.1}% of {} samples are masked", share * 100.0, samples.len());
    share
}

/// Whether a sample is masked both as a response's body and as the text of a tool's result.
fn is_masked(template: &str, is_about_keys: bool, seed: u64) -> bool {
    let (text, credentials) = expand(template, &mut StdRng::seed_from_u64(seed));
    let in_result = json!({"content": [{"type": "text", "text": text}]}).to_string();
    [text, in_result].iter().all(|body| {
        let rules = Arc::new(ResponseRules { is_about_keys, ..ResponseRules::default() });
        let redactor = Redactor::new(&KnownSecrets::default()).for_response(ResponseMasking::new(rules, None));
        let masked = redactor.text(body);
        !credentials.iter().any(|credential| shows(&masked, credential, template))
    })
}

fn shows(masked: &str, credential: &str, template: &str) -> bool {
    let characters: Vec<_> = credential.chars().collect();
    let mut parts = characters.windows(TELLING_LENGTH.min(characters.len())).map(String::from_iter);
    // A chosen password may share a word with what stands around it.
    let around = template.replace(&format!("<<={credential}>>"), "");
    parts.any(|part| masked.contains(&part) && !around.contains(&part))
}

/// Returns a sample's text with a value for each marker, and those values.
fn expand(template: &str, random: &mut StdRng) -> (String, Vec<String>) {
    let mut text = String::new();
    let mut credentials = Vec::new();
    let mut rest = template;
    while let Some((before, from_marker)) = rest.split_once("<<")
        && let Some((marker, after)) = from_marker.split_once(">>")
    {
        let credential = value_for(marker, random);
        text += before;
        text += &credential;
        credentials.push(credential);
        rest = after;
    }
    assert!(!credentials.is_empty(), "no credential in {template}");
    (text + rest, credentials)
}

fn value_for(marker: &str, random: &mut StdRng) -> String {
    const ALPHANUMERIC: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    if let Some(chosen) = marker.strip_prefix('=') {
        return chosen.to_owned();
    }
    let (kind, length) = marker.split_once(':').unwrap_or((marker, "0"));
    let alphabet = match kind {
        "uuid" => return [8, 4, 4, 4, 12].map(|length| value_for(&format!("hex:{length}"), random)).join("-"),
        "pem" => return [64, 64, 64, 28].map(|length| value_for(&format!("base64:{length}"), random)).join("\n"),
        "jwt" => {
            let parts = [json!({"alg": "HS256"}), json!({"sub": random.random::<u32>()})];
            let [header, claims] = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
            return format!("{header}.{claims}.{}", value_for("url64:43", random));
        }
        "alnum" => ALPHANUMERIC.to_owned(),
        "lower" => ALPHANUMERIC[26..].to_owned(),
        "upper" => ALPHANUMERIC[26..].to_uppercase(),
        "hex" => "0123456789abcdef".to_owned(),
        "digits" => "123456789".to_owned(),
        "base64" => format!("{ALPHANUMERIC}+/"),
        "url64" => format!("{ALPHANUMERIC}-_"),
        _ => panic!("`{marker}` is no marker"),
    };
    (0..length.parse().unwrap()).map(|_| char::from(*alphabet.as_bytes().choose(random).unwrap())).collect()
}
