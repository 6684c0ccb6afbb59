//! What the shim needs from the client's side, which is standard input and output or a port.

use echolot_proto::Result;

/// The client's side of the shim. It keeps account of what is open, so that a change of host loses no answer.
pub trait ShimFront {
    /// A message from the client. Its bytes are the line for the host.
    type Message: AsRef<[u8]>;

    /// Waits for the next message, and returns `None` when the client has gone. Dropping the future loses nothing.
    async fn next_message(&mut self) -> Option<Self::Message>;

    /// Records that a message has been written to the host, and so may have arrived.
    fn record_sent(&mut self, message: Self::Message);

    /// Passes a line from the host on to the client.
    fn deliver(&mut self, line: &[u8]) -> Result<()>;

    /// Whether the client waits for an answer. A subscription does not count.
    fn is_busy(&self) -> bool;

    /// Answers the calls that may have had an effect with "outcome unknown", and returns their number.
    fn fail_open_calls(&mut self) -> Result<usize>;

    /// What a new host needs to stand in for the last: the handshake, subscriptions, and open requests that only read.
    fn lines_to_replay(&mut self) -> Vec<u8>;
}
