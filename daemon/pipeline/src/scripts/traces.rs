//! Follows secrets through a request's scripts.
//!
//! What a script encodes or hashes is followed by value, and masked. Its own arithmetic cannot be followed, so for the
//! gate each secret that it has read counts as sent wherever it sends.

use echolot_proto::{Code, Error, Result};
use echolot_redact::names::{is_credential_field, split_scheme};
use echolot_redact::{Redactor, enclosing_value, is_short};
use echolot_request::{split_user, used_by};
use echolot_script::Script;
use echolot_workspace::template::SecretUse;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::response::ResponseView;

const ISSUED: &str = "a credential from ";
const MAX_COMPUTED: usize = 2_000;
const MAX_COMPUTED_BYTES: usize = 64_000_000;
/// Of one response.
const MAX_ISSUED: usize = 100;
/// A longer value is an encoding, in which redaction finds the secret itself.
const MAX_MASKED: usize = 16_000;

#[derive(Default)]
pub struct Traces {
    /// What scripts have asked for.
    read: Vec<SecretUse>,
    /// What they were shown, in a response or the request that got it.
    shown: Vec<SecretUse>,
    computed: Vec<SecretUse>,
}

/// Whether a script has it without having asked for it by name, and not because a response issued it.
pub fn is_stray(secret: &SecretUse) -> bool {
    split_user(&secret.name).1.is_none() && !secret.name.starts_with(ISSUED)
}

impl Traces {
    /// Only a name that the script spells out is its author's choice. Any other may have come from an agent.
    pub fn note_read(&mut self, mut secret: SecretUse, script: &Script) {
        let name = &secret.name;
        let spellings = [("\"", "\""), ("'", "'"), ("`", "`"), ("{{", "}}"), ("environment.", ""), ("globals.", "")];
        if spellings.iter().any(|(before, after)| script.source.contains(&format!("{before}{name}{after}"))) {
            secret.name = used_by(name, script);
        }
        add(&mut self.read, secret);
    }

    pub fn note_shown(&mut self, secrets: impl IntoIterator<Item = SecretUse>) {
        secrets.into_iter().for_each(|secret| add(&mut self.shown, secret));
    }

    pub fn note_cookie(&mut self, value: &str, issuer: &str) {
        self.note_issued([value.to_owned()].into_iter().filter(|value| !is_short(value)), issuer);
    }

    /// What redaction would hide of a response's headers is a secret, under whatever name a script keeps it.
    pub fn note_headers(&mut self, answer: &ResponseView, issuer: &str, redactor: &Redactor) {
        let hidden = answer.headers().iter().filter(|it| redactor.header(&it.name, &it.value) != it.value);
        self.note_issued(hidden.map(|it| split_scheme(&it.value).1.to_owned()), issuer);
        answer.cookie_values().for_each(|(_, value)| self.note_cookie(value, issuer));
    }

    /// The same for its body.
    pub fn note_body(&mut self, body: &str, issuer: &str, redactor: &Redactor) {
        if redactor.bytes(body.as_bytes()) == body.as_bytes() {
            return;
        }
        let mut hidden = Vec::new();
        if let Ok(plain) = serde_json::from_str::<Value>(body.trim_start_matches('\u{feff}')) {
            let mut masked = plain.clone();
            redactor.json(&mut masked);
            differences(&plain, &masked, &mut hidden);
        } else {
            let fields = url::form_urlencoded::parse(body.trim().as_bytes());
            hidden.extend(fields.filter(|(name, _)| is_credential_field(name)).map(|(_, value)| value.into_owned()));
        }
        self.note_issued(hidden.into_iter(), issuer);
    }

    fn note_issued(&mut self, values: impl Iterator<Item = String>, issuer: &str) {
        let name = format!("{ISSUED}{issuer}");
        let secret = |value| SecretUse { name: name.clone(), value, issuer: Some(issuer.to_owned()), derived: false };
        self.note_shown(values.take(MAX_ISSUED).map(secret));
    }

    pub fn note_computed(&mut self, inputs: &[&str], output: &str) -> Result<()> {
        let sources: Vec<_> = inputs.iter().flat_map(|input| self.within(input)).collect();
        if sources.is_empty() {
            return Ok(());
        }
        // Scripts make these forms by hand, as for a JWT.
        let unpadded = output.trim_end_matches('=');
        let forms = [output.to_owned(), unpadded.replace('+', "-").replace('/', "_"), output.to_uppercase()];
        for source in sources {
            for value in forms.iter().take(if output.len() > MAX_MASKED { 1 } else { forms.len() }) {
                add(&mut self.computed, SecretUse { value: value.clone(), derived: true, ..source.clone() });
            }
        }
        let size: usize = self.computed.iter().map(|it| it.value.len()).sum();
        if self.computed.len() > MAX_COMPUTED || size > MAX_COMPUTED_BYTES {
            let in_all = echolot_proto::text::bytes(MAX_COMPUTED_BYTES as u64);
            return Err(Error::new(Code::Limit, "The scripts compute more from secrets than can be kept masked")
                .hint(format!("The limit is {MAX_COMPUTED} values for one request, with {in_all} in all")));
        }
        Ok(())
    }

    /// The secrets that are in `text`, as they are or percent-encoded.
    pub fn within(&self, text: &str) -> Vec<SecretUse> {
        let decoded = percent_decode_str(text).decode_utf8_lossy();
        let holds = |it: &&SecretUse| !it.value.is_empty() && (text.contains(&it.value) || decoded.contains(&it.value));
        // A short value that the script did not ask for is in many texts by chance.
        let shown = self.shown.iter().filter(|it| !is_short(&it.value) || it.value == text);
        self.read.iter().chain(shown).chain(&self.computed).filter(holds).cloned().collect()
    }

    pub fn read(&self) -> &[SecretUse] {
        &self.read
    }

    /// What counts as sent in a request to which `script` gave `texts`.
    pub fn carried_by<'a>(&self, texts: impl Iterator<Item = &'a str>, script: &Script) -> Vec<SecretUse> {
        let mut carried = self.read.clone();
        for text in texts {
            for mut secret in self.within(text).into_iter().filter(|it| it.value.len() <= MAX_MASKED) {
                if secret.name.starts_with(ISSUED) {
                    secret.name = used_by(&secret.name, script);
                }
                // A short secret is masked as a whole value only.
                let start = text.find(&secret.value).filter(|_| is_short(&secret.value));
                let whole = start.map(|start| enclosing_value(text, start..start + secret.value.len()).to_owned());
                carried.extend(whole.map(|value| SecretUse { value, derived: true, ..secret.clone() }));
                add(&mut carried, secret);
            }
        }
        carried
    }

    /// For a script's own words, beside the redactor of the workspace.
    pub fn mask(&self, text: &str) -> String {
        let all = self.read.iter().chain(&self.shown).chain(&self.computed).map(|secret| secret.value.as_str());
        let present: Vec<_> = all.filter(|value| value.len() <= MAX_MASKED && text.contains(value)).collect();
        if present.is_empty() { text.to_owned() } else { Redactor::of(present).text(text) }
    }
}

fn add(list: &mut Vec<SecretUse>, secret: SecretUse) {
    if !list.contains(&secret) {
        list.push(secret);
    }
}

fn differences(plain: &Value, masked: &Value, found: &mut Vec<String>) {
    match (plain, masked) {
        (Value::Array(plain), Value::Array(masked)) => {
            plain.iter().zip(masked).for_each(|(plain, masked)| differences(plain, masked, found));
        }
        (Value::Object(plain), Value::Object(masked)) => {
            plain.values().zip(masked.values()).for_each(|(plain, masked)| differences(plain, masked, found));
        }
        _ if plain == masked => {}
        _ => found.push(plain.as_str().map_or_else(|| plain.to_string(), str::to_owned)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // Not through a script, whose own time limit a debug build would reach first.
    #[test]
    fn computed_values_are_refused_past_their_size_in_all() {
        let secret = SecretUse { name: "token".into(), value: "hunter2-hunter2".into(), issuer: None, derived: false };
        let mut traces = Traces { read: vec![secret], ..Traces::default() };
        traces.note_computed(&["hunter2-hunter2"], &".".repeat(64_000_000)).unwrap();
        assert_eq!(traces.note_computed(&["hunter2-hunter2"], "one more").unwrap_err().code, Code::Limit);
    }
}
