//! The shim's side towards a client on standard input and output.

use echolot_platform::standard_input::{self, StandardInput};
use echolot_proto::Result;
use echolot_proto::serve::MAX_MCP_MESSAGE;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use super::envelope::{McpEnvelope, ReplayRule, SUBSCRIPTION_ACKNOWLEDGED};
use super::front::ShimFront;
use crate::output;

/// A request that has had its answer is replayed under an id that starts so, and its second answer is dropped.
const REPLAY_ID_PREFIX: &str = "echolot-replay";
/// With this many messages on record, no further setup message is kept for the next host.
const MAX_KEPT_MESSAGES: usize = 1_000;
const INPUT_BUFFER_SIZE: usize = 64 * 1024;

/// One client, whose messages are lines on standard input and output.
pub struct StdioFront {
    input: BufReader<StandardInput>,
    /// The start of the next line. It is kept here so that a read can be dropped halfway.
    partial_line: Vec<u8>,
    /// The messages that matter to the next host, in the order in which they were sent.
    sent: Vec<SentMessage>,
}

impl StdioFront {
    pub fn new() -> Self {
        let input = BufReader::with_capacity(INPUT_BUFFER_SIZE, standard_input::open());
        Self { input, partial_line: Vec::new(), sent: Vec::new() }
    }

    /// Closes the request with this `id`, and returns whether the client should get the answer.
    fn record_answer(&mut self, id: &Value, answer: &McpEnvelope) -> bool {
        if let Some(index) = self.sent.iter().position(|sent| sent.is_open() && sent.envelope.has_id(id)) {
            let has_shaped_session = self.sent[index].is_setup() && answer.error.is_none();
            if has_shaped_session && self.sent.len() < MAX_KEPT_MESSAGES {
                self.sent[index].is_answered = true;
            } else {
                self.sent.remove(index);
            }
        }
        let answers_replay = id.as_str().is_some_and(|id| id.starts_with(REPLAY_ID_PREFIX));
        !answers_replay
    }

    /// Marks a subscription as acknowledged, and returns whether that is news to the client.
    fn record_acknowledgment(&mut self, line: &[u8]) -> bool {
        let message: Value = serde_json::from_slice(line).unwrap_or_default();
        let id = &message["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"];
        let Some(subscription) = self.sent.iter_mut().find(|sent| sent.envelope.has_id(id)) else { return true };
        let is_first = !subscription.is_answered;
        subscription.is_answered = true;
        is_first
    }

    /// Forgets the request that a cancellation names, since it gets no answer.
    fn record_cancellation(&mut self, line: &[u8]) {
        let message: Value = serde_json::from_slice(line).unwrap_or_default();
        let cancelled_id = &message["params"]["requestId"];
        self.sent.retain(|sent| sent.is_setup() || !sent.envelope.has_id(cancelled_id));
    }
}

impl ShimFront for StdioFront {
    type Message = Vec<u8>;

    async fn next_message(&mut self) -> Option<Vec<u8>> {
        // A line past the limit goes on in pieces, for the host to refuse.
        let room = MAX_MCP_MESSAGE - self.partial_line.len();
        let mut limited_input = (&mut self.input).take(room as u64);
        limited_input.read_until(b'\n', &mut self.partial_line).await.ok()?;
        let line = std::mem::take(&mut self.partial_line);
        if line.is_empty() { None } else { Some(line) }
    }

    fn record_sent(&mut self, line: Vec<u8>) {
        let envelope = McpEnvelope::parse(&line);
        let rule = envelope.replay_rule();
        let has_valid_id = envelope.id.as_ref().is_some_and(|id| id.is_string() || id.is_number());
        let is_request = envelope.method.is_some() && has_valid_id;
        let is_setup_notification = envelope.id.is_none() && rule == ReplayRule::Setup;

        if envelope.has_method("notifications/cancelled") {
            self.record_cancellation(&line);
        } else if is_request {
            let line = if rule == ReplayRule::Once { Vec::new() } else { line };
            self.sent.push(SentMessage { envelope, line, is_answered: false });
        } else if is_setup_notification && self.sent.len() < MAX_KEPT_MESSAGES {
            self.sent.push(SentMessage { envelope, line, is_answered: true });
        }
    }

    fn deliver(&mut self, line: &[u8]) -> Result<()> {
        let envelope = McpEnvelope::parse(line);
        let is_for_client = match envelope.answered_id() {
            Some(id) => self.record_answer(id, &envelope),
            None if envelope.has_method(SUBSCRIPTION_ACKNOWLEDGED) => self.record_acknowledgment(line),
            None => true,
        };
        if is_for_client {
            output::print_bytes(line)?;
        }
        Ok(())
    }

    fn is_busy(&self) -> bool {
        self.sent.iter().any(|sent| !sent.is_answered)
    }

    fn fail_open_calls(&mut self) -> Result<usize> {
        let calls: Vec<_> = self.sent.extract_if(.., |sent| sent.envelope.replay_rule() == ReplayRule::Once).collect();
        for call in &calls {
            output::print_json(&call.envelope.outcome_unknown_answer())?;
        }
        Ok(calls.len())
    }

    fn lines_to_replay(&mut self) -> Vec<u8> {
        let mut lines = Vec::new();
        for (position, sent) in self.sent.iter().enumerate() {
            lines.extend(sent.line_to_replay(position));
        }
        lines
    }
}

/// A request that is open, or a message that has set the session up.
struct SentMessage {
    envelope: McpEnvelope,
    /// The message as it was sent. It is left empty for one that is never sent twice.
    line: Vec<u8>,
    /// Whether the client has its answer. For a subscription, that is the acknowledgment.
    is_answered: bool,
}

impl SentMessage {
    fn is_setup(&self) -> bool {
        self.envelope.replay_rule() == ReplayRule::Setup
    }

    /// Whether an answer may still come. A subscription gets its answer when it ends.
    fn is_open(&self) -> bool {
        !self.is_answered || self.envelope.replay_rule() == ReplayRule::Subscription
    }

    /// The line for the next host. A request whose answer the client has gets an id of the shim's own.
    fn line_to_replay(&self, position: usize) -> Vec<u8> {
        let mut message: Value = serde_json::from_slice(&self.line).unwrap_or_default();
        let is_answered_request = self.is_answered && self.is_setup() && message.get("id").is_some();
        if !is_answered_request {
            return self.line.clone();
        }
        message["id"] = format!("{REPLAY_ID_PREFIX}-{position}").into();
        format!("{message}\n").into_bytes()
    }
}
