//! Masks one piece of a text: it finds what is to be hidden there, and writes the rest around it.

use crate::Span;
use crate::detect::{self, Finding, Hints, OpenTable, Rule};
use crate::json_position::{JsonPosition, is_number_byte};
use crate::known::{KnownSecrets, SecretKind};
use crate::layer::Layer;
use crate::masks::{MASK, Placeholder};
use crate::placeholders::Surroundings;
use crate::response::{Cause, PathSpans, ResponseMasking};

/// What a redactor looks for.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    /// The sets of known secrets. What is found is added to the first.
    pub known: &'a [KnownSecrets],
    /// Whether only the declared secrets of the first set count, and the detector is left out.
    pub is_for_question: bool,
    pub response: Option<&'a ResponseMasking>,
}

/// A piece of a text, with what is known of it before the search.
pub(crate) struct Window<'a> {
    pub text: &'a [u8],
    /// The position at the text's start.
    pub position: JsonPosition,
    pub hints: Hints<'a>,
    /// The credentials that the caller has found.
    pub findings: Vec<Finding>,
    pub paths: PathSpans,
    /// Whether more text follows, into which a value may run on.
    pub goes_on: bool,
}

/// A part of a text that is to be hidden.
pub(crate) struct HiddenPart {
    pub span: Span,
    pub cause: Cause,
}

/// A placeholder that has been written, whose place is yet to be noted.
pub(crate) struct Written {
    pub id: String,
    pub span: Span,
    pub is_in_json: bool,
}

impl<'a> Window<'a> {
    pub fn whole(text: &'a [u8], search: Search<'a>) -> Self {
        Self {
            text,
            position: JsonPosition::at_start_of(text),
            hints: search.response.map(ResponseMasking::hints).unwrap_or_default(),
            findings: Vec::new(),
            paths: PathSpans::default(),
            goes_on: false,
        }
    }

    /// The value at `span`, without the escapes of the JSON string that it is in.
    fn value_at(&self, span: &Span) -> Option<String> {
        let spelled = &self.text[span.clone()];
        let is_escaped = self.position != JsonPosition::NotJson && spelled.contains(&b'\\');
        let value = if is_escaped {
            Layer::json_strings(spelled, JsonPosition::InString).text.into_owned()
        } else {
            spelled.to_vec()
        };
        String::from_utf8(value).ok()
    }
}

impl Search<'_> {
    /// Masks a whole text.
    pub fn mask(self, mut window: Window) -> Vec<u8> {
        let parts = self.hidden_parts(&mut window, &mut None);
        let mut masked = Vec::with_capacity(window.text.len());
        let (_, written) = self.write(&window, &mut window.position.clone(), 0..window.text.len(), &parts, &mut masked);
        self.note_places(&masked, &written);
        masked
    }

    /// Finds the parts to hide, in order and without overlaps.
    pub fn hidden_parts(self, window: &mut Window, table: &mut Option<OpenTable>) -> Vec<HiddenPart> {
        let mut findings = std::mem::take(&mut window.findings);
        if !self.is_for_question {
            findings.extend(detect::find(window.text, window.position, window.hints, table));
        }
        window.paths.spared.sort_by_key(|span| span.start);
        findings.retain(|finding| !self.spares(window, &finding.value));
        let configured = window.paths.masked.drain(..).filter(|(span, _)| !span.is_empty());
        findings.extend(configured.map(|(value, path)| Finding { value, rule: Rule::Configured(path) }));
        self.learn(window, &findings);

        let detected = findings
            .into_iter()
            .map(|Finding { value, rule }| HiddenPart { span: value, cause: Cause::Detected(rule) });
        let mut parts: Vec<_> = detected.collect();
        let mut of_known = Vec::new();
        self.find_known(window.text, |span, kind, _| of_known.push((span, kind)));
        of_known.retain(|(span, kind)| *kind != SecretKind::Found || !self.spares(window, span));
        parts.extend(of_known.into_iter().map(|(span, kind)| HiddenPart { span, cause: Cause::Known(kind) }));
        merge_overlaps(&mut parts);
        parts
    }

    /// Reports each place where a known secret is, with the number of the layer that shows it there.
    pub fn find_known(self, text: &[u8], mut report: impl FnMut(Span, SecretKind, usize)) {
        for (number, known) in self.known.iter().enumerate() {
            known.find(text, |span, kind, depth| {
                if kind == SecretKind::Declared || number > 0 || !self.is_for_question {
                    report(span, kind, depth);
                }
            });
        }
    }

    /// Whether `unmask` spares the value at `span`: in a response by its place, and from then on wherever that is shown.
    fn spares(self, window: &Window, span: &Span) -> bool {
        let Some(known) = self.known.first() else { return false };
        if self.response.is_none() {
            return known.has_spared() && window.value_at(span).is_some_and(|value| known.is_spared(&value));
        }
        let spared = &window.paths.spared;
        let before = spared.partition_point(|spared| spared.start <= span.start);
        let is_spared = spared[..before].last().is_some_and(|spared| span.end <= spared.end);
        if is_spared && let Some(value) = window.value_at(span) {
            known.spare(&value);
        }
        is_spared
    }

    fn learn(self, window: &Window, findings: &[Finding]) {
        let Some((response, known)) = self.response.zip(self.known.first()) else { return };
        let is_whole = |finding: &&Finding| !window.goes_on || finding.value.end < window.text.len();
        let found = findings.iter().filter(is_whole).filter(|finding| !matches!(finding.rule, Rule::Cookie(_)));
        let values: Vec<_> = found
            .filter_map(|finding| window.value_at(&finding.value))
            .filter(|value| response.should_learn(value))
            .collect();
        if !values.is_empty() {
            known.add(values.iter().map(|value| (SecretKind::Found, value.as_str())));
        }
    }

    /// Writes `range` of the window with masks, from `position` on. It returns where it stopped, which is later than
    /// asked when a mask crosses the end, and the placeholders that it wrote.
    pub fn write(
        self,
        window: &Window,
        position: &mut JsonPosition,
        range: Span,
        parts: &[HiddenPart],
        masked: &mut Vec<u8>,
    ) -> (usize, Vec<Written>) {
        let text = window.text;
        let mut placeholders = Vec::new();
        let mut written = range.start;
        for part in parts.iter().take_while(|part| part.span.start < range.end) {
            if part.span.end <= written {
                continue;
            }
            let (span, is_bare) = widen_for_json(text, written, &part.span, position);
            masked.extend_from_slice(&text[written..span.start]);
            written = span.end;
            let id = self.response.and_then(|response| response.hide(window.value_at(&span), is_bare, &part.cause));
            let mask = id.as_deref().map_or(MASK.to_owned(), Placeholder::text);
            let quote = if is_bare { "\"" } else { "" };
            let start = masked.len() + quote.len();
            masked.extend_from_slice(format!("{quote}{mask}{quote}").as_bytes());
            let is_in_json = is_bare || position.is_in_string();
            placeholders.extend(id.map(|id| Written { id, span: start..start + mask.len(), is_in_json }));
        }
        if written < range.end {
            position.advance(&text[written..range.end]);
            masked.extend_from_slice(&text[written..range.end]);
        }
        (written.max(range.end), placeholders)
    }

    /// Notes where the placeholders stand that have been written into `masked`.
    pub fn note_places(self, masked: &[u8], placeholders: &[Written]) {
        let Some(response) = self.response else { return };
        for Written { id, span, is_in_json } in placeholders {
            response.note_place(id, &Surroundings::of(masked, span, *is_in_json));
        }
    }
}

/// Widens `span` so that a mask in its place leaves JSON valid, and says whether that mask needs quotes. `position` is
/// that at `written`, and is moved to the new span's end.
fn widen_for_json(text: &[u8], written: usize, span: &Span, position: &mut JsonPosition) -> (Span, bool) {
    let mut start = span.start.max(written);
    let mut end = span.end;
    position.advance(&text[written..start]);

    // A number is replaced as a whole, and by a string.
    let is_number = text[start..end].iter().all(is_number_byte);
    let is_bare =
        *position == JsonPosition::BetweenStrings && (is_number || matches!(&text[start..end], b"true" | b"false"));
    if is_bare && is_number {
        start -= text[written..start].iter().rev().take_while(|byte| is_number_byte(byte)).count();
        end += text[end..].iter().take_while(|byte| is_number_byte(byte)).count();
    }
    // A backslash left before the mask would be an invalid escape.
    let takes_backslash = *position == JsonPosition::AfterBackslash && start > written;
    position.advance(&text[start..end]);

    // Nor may the mask swallow a backslash and leave the character that it escaped.
    if *position == JsonPosition::AfterBackslash && matches!(text.get(end), Some(b'"' | b'\\')) {
        *position = JsonPosition::InString;
        end += 1;
    }
    (start - usize::from(takes_backslash)..end, is_bare)
}

/// Joins the parts that overlap. A secret of the workspace decides what they become, and else the detector's rule.
fn merge_overlaps(parts: &mut Vec<HiddenPart>) {
    parts.sort_by_key(|part| part.span.start);
    parts.dedup_by(|next, kept| {
        let overlaps = next.span.start < kept.span.end;
        if overlaps {
            kept.span.end = kept.span.end.max(next.span.end);
            if next.cause.is_own_secret() {
                kept.cause = next.cause.clone();
            }
        }
        overlaps
    });
}
