//! What a protocol hands over for recording.

use echolot_proto::Error;
use echolot_request::PreparedRequest;

use crate::response::ResponseView;

/// The answer that a protocol has got for a request.
pub struct Delivery {
    /// The hop that was answered.
    pub last_hop: PreparedRequest,
    pub raw: ResponseView,
    pub warnings: Vec<String>,
    /// Why the response's redirect or challenge was not taken up.
    pub stopped: Option<Error>,
}
