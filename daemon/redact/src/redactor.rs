//! The redactor, with a method for each form in which a secret can leave: text, a header, JSON and a stream.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::sync::Arc;

use echolot_proto::Result;
use echolot_proto::history::MaskReason;
use serde_json::Value;

use crate::detect::{Finding, Rule, secret_cookies};
use crate::json_position::JsonPosition;
use crate::known::{KnownSecrets, Pin, SecretKind};
use crate::masks::{MASK, replace_masks};
use crate::names::{self, NameKind};
use crate::placeholders::{Placeholders, Surroundings};
use crate::response::ResponseMasking;
use crate::stream::{MaskingReader, Searcher};
use crate::window::{Search, Window};

/// Masks known secrets, and whatever the detector takes for a credential. A redactor is cheap to clone.
#[derive(Clone, Default)]
pub struct Redactor {
    known: Vec<KnownSecrets>,
    /// Whether only the declared secrets of the first set count, and the detector is left out.
    is_for_question: bool,
    /// These keep the secrets of one call known, whatever other calls learn meanwhile.
    _pins: Arc<[Pin]>,
    response: Option<Arc<ResponseMasking>>,
}

impl Redactor {
    /// Makes a redactor for all that is in `known`, now or later.
    pub fn new(known: &KnownSecrets) -> Self {
        Self { known: vec![known.clone()], ..Self::default() }
    }

    /// Like [`Self::new`], but it first adds `values` to `known`.
    pub fn learning(known: &KnownSecrets, values: &[(SecretKind, &str)]) -> Result<Self> {
        KnownSecrets::ensure_room_for(values)?;
        Ok(Self { _pins: known.add(values.iter().copied()).into(), ..Self::new(known) })
    }

    /// Makes a redactor for just these secrets.
    pub fn of<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let known = KnownSecrets::default();
        let pins = known.add(secrets.into_iter().map(|secret| (SecretKind::Declared, secret)));
        Self { _pins: pins.into(), ..Self::new(&known) }
    }

    /// Makes a redactor for what a person approves. Of `known` it masks only the declared secrets, and beside them those
    /// `in_request`. An agent can make any text a secret by capturing it or by giving it a credential's name, and
    /// must not hide it so.
    pub fn for_question<'a>(known: &KnownSecrets, in_request: impl IntoIterator<Item = &'a str>) -> Self {
        let mut redactor = Self::of(in_request);
        redactor.known.insert(0, known.clone());
        Self { is_for_question: true, ..redactor }
    }

    /// Makes this the redactor of one response.
    #[must_use]
    pub fn for_response(&self, masking: ResponseMasking) -> Self {
        Self { response: Some(Arc::new(masking)), ..self.clone() }
    }

    /// The redactor of the same response as a flow's value, in which every secret gets one of `placeholders`.
    #[must_use]
    pub fn for_flow(&self, placeholders: &Placeholders) -> Self {
        let response = self.response.as_ref().map(|response| Arc::new(response.for_flow(placeholders.clone())));
        Self { response, ..self.clone() }
    }

    /// The same redactor for texts that are not the response, so that it learns nothing and issues no placeholder.
    #[must_use]
    pub fn without_response(&self) -> Self {
        Self { response: None, ..self.clone() }
    }

    /// Why each value of the response was masked, as far as that has been read.
    pub fn reasons(&self) -> Vec<MaskReason> {
        let mut reasons = self.response.as_ref().map(|response| response.reasons()).unwrap_or_default();
        let plain = self.without_response();
        for reason in &mut reasons {
            reason.detail = plain.text(&reason.detail);
        }
        reasons
    }

    /// Masks a text. If the text is JSON, the result is valid JSON too.
    pub fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned()
    }

    /// Masks bytes that need not be UTF-8.
    pub fn bytes(&self, bytes: &[u8]) -> Vec<u8> {
        self.search().mask(Window::whole(bytes, self.search()))
    }

    /// Wraps a body in a reader that masks while it reads, in bounded memory.
    pub fn reader<R: Read>(&self, source: R) -> impl Read + use<R> {
        MaskingReader::new(self.clone(), source)
    }

    /// Masks a header's value. A credential header keeps its scheme, and a cookie its name and attributes.
    pub fn header(&self, name: &str, value: &str) -> String {
        let search = self.search();
        let kind = NameKind::of(name).filter(|kind| kind.is_clear());
        let findings = header_findings(name, kind, value);
        let mut window =
            Window { position: JsonPosition::NotJson, findings, ..Window::whole(value.as_bytes(), search) };
        // The jar takes an agent's cookies back, so they need no placeholder.
        let is_for_flow = self.response.as_ref().is_some_and(|response| response.is_for_flow);
        let search =
            if kind == Some(NameKind::Cookie) && !is_for_flow { Search { response: None, ..search } } else { search };
        let parts = search.hidden_parts(&mut window, &mut None);
        if let Some(response) = self.response.as_ref().filter(|_| search.response.is_none()) {
            for part in &parts {
                response.hide(None, false, &part.cause);
            }
        }
        let mut masked = Vec::new();
        let (_, placeholders) = search.write(&window, &mut JsonPosition::NotJson, 0..value.len(), &parts, &mut masked);
        let masked = String::from_utf8_lossy(&masked).into_owned();
        for (response, written) in search.response.into_iter().cycle().zip(placeholders) {
            response.note_place(&written.id, &Surroundings::in_header(name, &masked, &written.span));
        }
        masked
    }

    /// Masks a JSON value in place.
    pub fn json(&self, value: &mut Value) {
        // In a list, every value is JSON from its first byte on.
        let text = format!("[[{value}]]");
        let masked = self.bytes(text.as_bytes());
        if masked != text.as_bytes() {
            let inside = &masked[2..masked.len().saturating_sub(2).max(2)];
            *value = serde_json::from_slice(inside).unwrap_or_else(|_| MASK.into());
        }
    }

    /// Whether `bytes` hold a known secret in any form. What the detector finds does not count.
    pub fn finds_secret(&self, bytes: &[u8]) -> bool {
        self.count_secrets(bytes) > 0
    }

    /// Counts the known secrets in `bytes`, in the layer of escapes that shows the most.
    pub fn count_secrets(&self, bytes: &[u8]) -> usize {
        let mut starts: HashMap<_, HashSet<_>> = HashMap::new();
        self.search().find_known(bytes, |span, _, depth| {
            starts.entry(depth).or_default().insert(span.start);
        });
        starts.values().map(HashSet::len).max().unwrap_or(0)
    }
}

impl Searcher for Redactor {
    fn search(&self) -> Search<'_> {
        Search { known: &self.known, is_for_question: self.is_for_question, response: self.response.as_deref() }
    }
}

/// What a header's name alone says is a credential in its value.
fn header_findings(name: &str, kind: Option<NameKind>, value: &str) -> Vec<Finding> {
    let (scheme, credential) = names::split_scheme(value);
    let is_hidden_already = replace_masks(credential, "").is_empty();
    match kind {
        Some(NameKind::Cookie) if value.contains('=') => {
            secret_cookies(value.as_bytes(), 0..value.len(), name.eq_ignore_ascii_case("set-cookie"))
        }
        Some(_) if names::holds_credential(name, value) && !is_hidden_already => {
            vec![Finding { value: scheme.len()..value.len(), rule: Rule::Name(name.to_owned()) }]
        }
        _ => Vec::new(),
    }
}
