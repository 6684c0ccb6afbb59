//! Follows secrets through a request's scripts.
//!
//! What a script encodes or hashes is followed by value, and masked. Its own arithmetic cannot be followed, so for the
//! policy each secret that it has read counts as sent wherever it sends.

use echolot_proto::encoding::without_bom;
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_redact::names::{is_credential_name, split_scheme};
use echolot_redact::{Redactor, enclosing_value, is_short};
use echolot_request::{spells_out, split_user, used_by};
use echolot_script::Script;
use echolot_workspace::template::SecretUse;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::response::ResponseView;

/// How the name of a secret starts that a response has issued. The response's origin follows.
const ISSUED_PREFIX: &str = "a credential from ";
/// How many values the scripts of one send may compute from secrets.
const MAX_COMPUTED: usize = 2_000;
const MAX_COMPUTED_BYTES: usize = 64_000_000;
/// How many secrets are taken from the headers, or from the body, of one response.
const MAX_ISSUED: usize = 100;
/// The length of the longest value that is masked. A longer one is an encoding, in which redaction finds the secret.
const MAX_MASKED: usize = 16_000;

/// The secrets that the scripts of one send have had in hand.
#[derive(Default)]
pub struct SecretTraces {
    /// The secrets that scripts have asked for.
    read: Vec<SecretUse>,
    /// The secrets that scripts were shown, in a response or in the request that got it.
    shown: Vec<SecretUse>,
    /// The values that scripts have encoded or hashed from any of the others.
    computed: Vec<SecretUse>,
}

impl SecretTraces {
    /// Notes that `script` has asked for `secret`.
    ///
    /// Only a name that the script spells out is its author's choice. Any other may have come from an agent.
    pub fn note_read(&mut self, mut secret: SecretUse, script: &Script) {
        if spells_out(script, &secret.name) {
            secret.name = used_by(&secret.name, script);
        }
        add_once(&mut self.read, secret);
    }

    /// Notes secrets that scripts can see without asking for them.
    pub fn note_shown(&mut self, secrets: impl IntoIterator<Item = SecretUse>) {
        for secret in secrets {
            add_once(&mut self.shown, secret);
        }
    }

    /// Notes a cookie's value as a secret of the origin `issuer`, unless it is too short to be one.
    pub fn note_cookie(&mut self, value: &str, issuer: &str) {
        if !is_short(value) {
            self.note_issued([value.to_owned()], issuer);
        }
    }

    /// Notes what redaction would hide of a response's headers. It is a secret under whatever name a script keeps it.
    pub fn note_headers(&mut self, response: &ResponseView, issuer: &str, redactor: &Redactor) {
        let headers = response.headers().iter();
        let hidden = headers.filter(|header| redactor.header(&header.name, &header.value) != header.value);
        self.note_issued(hidden.map(|header| split_scheme(&header.value).1.to_owned()), issuer);
        for (_, value) in response.cookie_values() {
            self.note_cookie(value, issuer);
        }
    }

    /// Notes what redaction would hide of a response's body, if that is JSON or a form.
    pub fn note_body(&mut self, body: &str, issuer: &str, redactor: &Redactor) {
        if redactor.bytes(body.as_bytes()) == body.as_bytes() {
            return;
        }
        let mut hidden = Vec::new();
        if let Ok(plain) = serde_json::from_str::<Value>(without_bom(body)) {
            let mut masked = plain.clone();
            redactor.json(&mut masked);
            collect_masked_values(&plain, &masked, &mut hidden);
        } else {
            for (name, value) in url::form_urlencoded::parse(body.trim().as_bytes()) {
                if is_credential_name(&name) {
                    hidden.push(value.into_owned());
                }
            }
        }
        self.note_issued(hidden, issuer);
    }

    fn note_issued(&mut self, values: impl IntoIterator<Item = String>, issuer: &str) {
        let name = format!("{ISSUED_PREFIX}{issuer}");
        for value in values.into_iter().take(MAX_ISSUED) {
            let secret = SecretUse { name: name.clone(), value, issuer: Some(issuer.to_owned()), derived: false };
            add_once(&mut self.shown, secret);
        }
    }

    /// Notes that a script has encoded or hashed `inputs`. If a secret is in any of them, `output` is a secret too.
    pub fn note_computed(&mut self, inputs: &[&str], output: &str) -> Result<()> {
        let sources: Vec<_> = inputs.iter().flat_map(|input| self.within(input)).collect();
        if sources.is_empty() {
            return Ok(());
        }
        let forms = forms_of(output);
        for source in sources {
            for form in &forms {
                add_once(&mut self.computed, SecretUse { value: form.clone(), derived: true, ..source.clone() });
            }
        }
        let size: usize = self.computed.iter().map(|secret| secret.value.len()).sum();
        if self.computed.len() > MAX_COMPUTED || size > MAX_COMPUTED_BYTES {
            let in_all = bytes(MAX_COMPUTED_BYTES as u64);
            return Err(Error::new(Code::Limit, "The scripts compute more from secrets than can be kept masked")
                .hint(format!("The limit is {MAX_COMPUTED} values for one request, with {in_all} in all")));
        }
        Ok(())
    }

    /// The secrets that are in `text`, as they are or percent-encoded.
    pub fn within(&self, text: &str) -> Vec<SecretUse> {
        let decoded = percent_decode_str(text).decode_utf8_lossy();
        let is_in_text = |value: &str| !value.is_empty() && (text.contains(value) || decoded.contains(value));
        // A short value that the script did not ask for is in many texts by chance.
        let shown = self.shown.iter().filter(|secret| !is_short(&secret.value) || secret.value == text);
        let candidates = self.read.iter().chain(shown).chain(&self.computed);
        candidates.filter(|secret| is_in_text(&secret.value)).cloned().collect()
    }

    /// The secrets that scripts have asked for.
    pub fn read(&self) -> &[SecretUse] {
        &self.read
    }

    /// The secrets that count as sent in a request to which `script` gave `texts`.
    pub fn carried_by<'a>(&self, texts: impl IntoIterator<Item = &'a str>, script: &Script) -> Vec<SecretUse> {
        let mut carried = self.read.clone();
        for text in texts {
            for mut secret in self.within(text) {
                if secret.value.len() > MAX_MASKED {
                    continue;
                }
                if secret.name.starts_with(ISSUED_PREFIX) {
                    secret.name = used_by(&secret.name, script);
                }
                // A short secret is masked as a whole value only, so the value around it becomes a secret too.
                if is_short(&secret.value)
                    && let Some(start) = text.find(&secret.value)
                {
                    let value = enclosing_value(text, start..start + secret.value.len()).to_owned();
                    carried.push(SecretUse { value, derived: true, ..secret.clone() });
                }
                add_once(&mut carried, secret);
            }
        }
        carried
    }

    /// Masks the traced secrets in a script's own words. The workspace's redactor may not know all of them.
    pub fn mask(&self, text: &str) -> String {
        let all = self.read.iter().chain(&self.shown).chain(&self.computed).map(|secret| secret.value.as_str());
        let present: Vec<_> = all.filter(|value| value.len() <= MAX_MASKED && text.contains(value)).collect();
        if present.is_empty() { text.to_owned() } else { Redactor::of(present).text(text) }
    }
}

/// Whether a script has `secret` without having asked for it by name, and not because a response issued it.
pub fn is_stray(secret: &SecretUse) -> bool {
    let (_, asking_script) = split_user(&secret.name);
    asking_script.is_none() && !secret.name.starts_with(ISSUED_PREFIX)
}

/// A computed value, and the forms that scripts make of one by hand, as for a JWT.
fn forms_of(output: &str) -> Vec<String> {
    if output.len() > MAX_MASKED {
        return vec![output.to_owned()];
    }
    let url_safe = output.trim_end_matches('=').replace('+', "-").replace('/', "_");
    vec![output.to_owned(), url_safe, output.to_uppercase()]
}

fn add_once(secrets: &mut Vec<SecretUse>, secret: SecretUse) {
    if !secrets.contains(&secret) {
        secrets.push(secret);
    }
}

/// Adds to `hidden` each value of `plain` that is different in `masked`.
fn collect_masked_values(plain: &Value, masked: &Value, hidden: &mut Vec<String>) {
    match (plain, masked) {
        (Value::Array(plain), Value::Array(masked)) => {
            for (plain, masked) in plain.iter().zip(masked) {
                collect_masked_values(plain, masked, hidden);
            }
        }
        (Value::Object(plain), Value::Object(masked)) => {
            for (plain, masked) in plain.values().zip(masked.values()) {
                collect_masked_values(plain, masked, hidden);
            }
        }
        _ if plain == masked => {}
        (Value::String(text), _) => hidden.push(text.clone()),
        _ => hidden.push(plain.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // This does not go through a script, whose own time limit a debug build would reach first.
    #[test]
    fn computed_values_are_refused_past_their_size_in_all() {
        let secret = SecretUse { name: "token".into(), value: "hunter2-hunter2".into(), issuer: None, derived: false };
        let mut traces = SecretTraces { read: vec![secret], ..SecretTraces::default() };
        traces.note_computed(&["hunter2-hunter2"], &".".repeat(64_000_000)).unwrap();
        assert_eq!(traces.note_computed(&["hunter2-hunter2"], "one more").unwrap_err().code, Code::Limit);
    }
}
