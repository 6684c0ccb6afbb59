//! Masks the secrets in what a run stores and reports.

use echolot_proto::Error;
use echolot_proto::flow::{Alteration, BlockRun};
use echolot_proto::text::shorten;
use serde_json::Value;

use super::ActiveRun;
use crate::text_of;

const MAX_ERROR_LENGTH: usize = 2_000;

impl ActiveRun<'_> {
    /// Masks every part of a block's record, and says whether that changed anything.
    pub(super) fn mask_record(&self, record: &mut BlockRun) -> bool {
        let mut has_masked = self.effects.redact(&mut record.input);

        let mut output = Value::from(std::mem::take(&mut record.output));
        if self.effects.redact(&mut output) {
            has_masked = true;
            record.altered.get_or_insert(Alteration::Masked);
        }
        if let Value::Object(output) = output {
            record.output = output;
        }

        let error_message = record.error.as_mut().map(|error| &mut error.message);
        for text in [record.note.as_mut(), record.title.as_mut(), error_message].into_iter().flatten() {
            has_masked |= self.mask_in_place(text);
        }
        // A masked capture would be of no use to a rerun, so it is stored without a value, as a secret is.
        for captured in record.captured.values_mut() {
            if let Some(text) = captured
                && self.mask_in_place(text)
            {
                has_masked = true;
                *captured = None;
            }
        }
        for mut cookie in std::mem::take(&mut record.cookies) {
            has_masked |= self.mask_in_place(&mut cookie.name);
            has_masked |= self.mask_in_place(&mut cookie.origin);
            record.cookies.insert(cookie);
        }
        has_masked
    }

    /// Masks a text, and says whether that changed it.
    fn mask_in_place(&self, text: &mut String) -> bool {
        let masked = self.redact_text(text.clone());
        let has_changed = masked != *text;
        *text = masked;
        has_changed
    }

    pub(super) fn redact_text(&self, text: String) -> String {
        let mut value = Value::String(text);
        self.effects.redact(&mut value);
        text_of(&value)
    }

    pub(super) fn redact_error(&self, error: Error) -> Error {
        let message = shorten(&self.redact_text(error.message), MAX_ERROR_LENGTH);
        Error { message, hint: error.hint.map(|hint| self.redact_text(hint)), code: error.code }
    }
}
