//! A client on standard input and output.

use echolot_proto::Result;
use echolot_proto::serve::MAX_MCP_MESSAGE;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use super::Front;
use super::envelope::{ACKNOWLEDGED, Envelope, Nature};
use super::input::{self, Input};
use crate::output;

/// The id under which a request that has had its answer is replayed.
const REPLAY_ID: &str = "echolot-replay";
const MAX_SETUP: usize = 1_000;

pub struct Stdio {
    input: BufReader<Input>,
    /// Outlasts a read that is dropped.
    line: Vec<u8>,
    /// In the order in which they were sent.
    sent: Vec<Sent>,
}

/// A request that is open, or a message that set the session up.
struct Sent {
    envelope: Envelope,
    line: Vec<u8>,
    /// For a subscription: it has been acknowledged.
    is_answered: bool,
}

impl Stdio {
    pub fn new() -> Self {
        Self { input: BufReader::with_capacity(1 << 16, input::open()), line: Vec::new(), sent: Vec::new() }
    }

    /// Says whether the client should get the answer.
    fn note_answer(&mut self, id: &Value, is_error: bool) -> bool {
        let is_open = |sent: &Sent| !sent.is_answered || sent.envelope.nature() == Nature::Subscription;
        if let Some(index) = self.sent.iter().position(|sent| is_open(sent) && sent.envelope.id.as_ref() == Some(id)) {
            if self.sent[index].envelope.nature() == Nature::Setup && !is_error && self.sent.len() < MAX_SETUP {
                self.sent[index].is_answered = true;
            } else {
                self.sent.remove(index);
            }
        }
        !id.as_str().is_some_and(|id| id.starts_with(REPLAY_ID))
    }

    /// Says whether it is the subscription's first.
    fn note_acknowledgment(&mut self, line: &[u8]) -> bool {
        let message: Value = serde_json::from_slice(line).unwrap_or_default();
        let id = &message["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"];
        let subscription = self.sent.iter_mut().find(|sent| sent.envelope.id.as_ref() == Some(id));
        subscription.is_none_or(|sent| !std::mem::replace(&mut sent.is_answered, true))
    }
}

impl Front for Stdio {
    type Message = Vec<u8>;

    async fn next(&mut self) -> Option<Vec<u8>> {
        // A line past the limit goes on in pieces, for the host to refuse.
        let room = MAX_MCP_MESSAGE - self.line.len();
        (&mut self.input).take(room as u64).read_until(b'\n', &mut self.line).await.ok()?;
        Some(std::mem::take(&mut self.line)).filter(|line| !line.is_empty())
    }

    fn note_sent(&mut self, line: Vec<u8>) {
        let envelope = Envelope::of(&line);
        if envelope.is("notifications/cancelled") {
            // A cancelled request gets no answer.
            let message: Value = serde_json::from_slice(&line).unwrap_or_default();
            let is_meant = |it: &Envelope| it.id.as_ref() == Some(&message["params"]["requestId"]);
            self.sent.retain(|sent| sent.envelope.nature() == Nature::Setup || !is_meant(&sent.envelope));
        } else if envelope.method.is_some() && envelope.id.as_ref().is_some_and(|id| id.is_string() || id.is_number()) {
            let line = if envelope.nature() == Nature::Once { Vec::new() } else { line };
            self.sent.push(Sent { envelope, line, is_answered: false });
        } else if envelope.id.is_none() && envelope.nature() == Nature::Setup && self.sent.len() < MAX_SETUP {
            self.sent.push(Sent { envelope, line, is_answered: true });
        }
    }

    fn deliver(&mut self, line: &[u8]) -> Result<()> {
        let envelope = Envelope::of(line);
        let is_for_client = match envelope.answers() {
            Some(id) => self.note_answer(id, envelope.error.is_some()),
            None => !envelope.is(ACKNOWLEDGED) || self.note_acknowledgment(line),
        };
        if is_for_client { output::print_bytes(line) } else { Ok(()) }
    }

    fn is_busy(&self) -> bool {
        self.sent.iter().any(|sent| !sent.is_answered)
    }

    fn fail_open_calls(&mut self) -> Result<usize> {
        let failed: Vec<_> = self.sent.extract_if(.., |sent| sent.envelope.nature() == Nature::Once).collect();
        failed.iter().try_for_each(|sent| output::print_json(&sent.envelope.outcome_unknown()))?;
        Ok(failed.len())
    }

    fn replay(&mut self) -> Vec<u8> {
        let again = |(number, sent): (usize, &Sent)| {
            let mut message: Value = serde_json::from_slice(&sent.line).unwrap_or_default();
            if !(sent.is_answered && sent.envelope.nature() == Nature::Setup && message.get("id").is_some()) {
                return sent.line.clone();
            }
            message["id"] = format!("{REPLAY_ID}-{number}").into();
            format!("{message}\n").into_bytes()
        };
        self.sent.iter().enumerate().flat_map(again).collect()
    }
}
