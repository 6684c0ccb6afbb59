//! Words an exchange for history, masked, and adds it there.

use echolot_history::{ExchangeMessages, ExchangeRecord, NewBody};
use echolot_proto::history::MaskReason;
use echolot_proto::text::shorten;
use echolot_proto::{Error, Result};
use echolot_redact::Redactor;
use echolot_request::{Draft, PreparedRequest, Scope};

use crate::pipeline::Pipeline;
use crate::response::{ResponseView, redact_headers};

const MAX_STORED_REQUEST_BODY: usize = 256_000;

/// All that history keeps of an exchange, but for the response's body.
pub struct MaskedExchange {
    pub record: ExchangeRecord,
    pub messages: ExchangeMessages,
}

impl MaskedExchange {
    /// An exchange that has the request, masked by `redactor`, and no response yet.
    pub fn of_request(
        pipeline: &Pipeline,
        scope: &Scope,
        draft: &Draft,
        request: &PreparedRequest,
        started_ms: i64,
        redactor: &Redactor,
    ) -> Self {
        let outgoing = &request.outgoing;
        let record = ExchangeRecord {
            workspace: scope.folder(),
            environment: scope.slug().map(str::to_owned),
            sender: pipeline.actor.name(),
            path: draft.path.clone(),
            started_ms,
            method: redactor.text(&outgoing.method),
            url: redactor.text(outgoing.url.as_str()),
            subject: request.mcp().map(|mcp| redactor.text(mcp.call.subject.name())),
            ..ExchangeRecord::default()
        };
        let messages = ExchangeMessages {
            request_headers: redact_headers(&outgoing.headers, redactor),
            request_body: outgoing.shown_body().map(|body| shorten(&redactor.text(&body), MAX_STORED_REQUEST_BODY)),
            ..ExchangeMessages::default()
        };
        Self { record, messages }
    }

    /// Fills in the response, which the caller has masked for these `reasons`.
    pub fn set_response(&mut self, masked: &ResponseView, reasons: Vec<MaskReason>) {
        self.record.mcp_error = masked.mcp_error();
        // A status beside an MCP error would read as a success.
        if self.record.mcp_error.is_none() {
            self.record.status = Some(masked.status());
        }
        self.record.time_ms = masked.time_ms;
        self.record.size = masked.size;
        self.messages.response_headers = masked.headers().to_vec();
        self.messages.masked = reasons;
    }

    /// Stores the exchange without waiting in a run's batch.
    pub fn add_at_once(&self, pipeline: &Pipeline, body: &NewBody) -> Result<()> {
        // What was sent earlier comes first in history.
        if let Some(batch) = &pipeline.batch {
            batch.write();
        }
        pipeline.authority().history.add(&self.record, &self.messages, body)?;
        pipeline.authority().note_change();
        Ok(())
    }
}

/// The warning for an exchange that could not be stored.
pub fn missing_from_history(cause: &Error) -> String {
    format!("This exchange is missing from history. {cause}")
}
