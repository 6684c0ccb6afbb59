//! The former names of public items, kept until their users in other crates have moved.

use echolot_proto::inspect::check::Report;

pub use crate::ServerRequestHandler as Attendant;
use crate::{Connection, McpFailure, check_server};

#[deprecated(note = "use CallOutcome")]
pub type Outcome = crate::CallOutcome;
#[deprecated(note = "use RequestedCall")]
pub type Call = crate::RequestedCall;
#[deprecated(note = "use PreparedCall")]
pub type Prepared = crate::PreparedCall;
#[deprecated(note = "use FailureCause")]
pub type Cause = crate::FailureCause;
#[deprecated(note = "use McpFailure")]
pub type Failure = crate::McpFailure;
#[deprecated(note = "use ListKind")]
pub type Kind = crate::ListKind;
#[deprecated(note = "use ServerListing")]
pub type Listing = crate::ServerListing;
#[deprecated(note = "use ConnectionLog")]
pub type Log = crate::ConnectionLog;
#[deprecated(note = "use LogSink")]
pub type Sink = crate::LogSink;
#[deprecated(note = "use AuthRefusal")]
pub type Refusal<'a> = crate::AuthRefusal<'a>;
#[deprecated(note = "use TokenFuture")]
pub type Token<'a> = crate::TokenFuture<'a>;
#[deprecated(note = "use WatchedLists")]
pub type Lists = crate::WatchedLists;
#[deprecated(note = "use ServerTarget")]
pub type Target = crate::ServerTarget;
#[deprecated(note = "use ServerCommand")]
pub type Command = crate::ServerCommand;
#[deprecated(note = "use HttpEndpoint")]
pub type Endpoint = crate::HttpEndpoint;
#[deprecated(note = "use ConnectionOptions")]
pub type Options = crate::ConnectionOptions;

#[deprecated(note = "use check_server")]
pub async fn check(opened: Result<&Connection, &McpFailure>, is_local: bool) -> Report {
    check_server(opened, is_local).await.report
}
