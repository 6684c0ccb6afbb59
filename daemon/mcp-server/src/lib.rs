//! The MCP server that Echolot offers to agents. It only translates: a tool acts through an [`echolot_ops::Context`],
//! and knows nothing of files or connections.
//!
//! The host makes an [`AgentServer`] for each agent's connection, and feeds it the [`IncomingLine`]s of the agent's
//! shim. From there, a call passes these modules, each of which uses only those after it:
//!
//! - `transport` makes MCP messages of the lines, which hold either a message or an HTTP request each.
//! - `handler` answers each MCP request, and starts a task for each tool call. `prompts` and `resources` have what it
//!   offers beside tools.
//! - `tools` has the table of Echolot's own tools, with a folder for each toolset and a file for each tool. Flows call
//!   the same tools through [`OwnToolbox`].
//! - `calls` has what a running call shares with the requests that wait for it. A call may outlast its request: one
//!   that waits for a person answers "pending", and a later request collects its result.
//! - `exit` builds all that an agent reads. It redacts that, and cuts it to size with `content` and `budget`.
//!
//! MCP has two eras, and both are served. A *session client* begins with a handshake, and can be sent requests. A
//! *stateless client* names its revision and its capabilities in each request.
//!
//! The shim keeps the agent's *snapshot*, and gives it to the next host when this one goes. What must survive that,
//! such as the results of pending calls, is written there in named parts.
//!
//! This crate is internal to Echolot. Its items are no public interface, and change with any release.

mod budget;
mod calls;
mod content;
mod exit;
mod handler;
mod masking_note;
mod prompts;
mod resources;
mod server;
mod tools;
mod transport;

pub use server::AgentServer;
pub use tools::OwnToolbox;
pub use transport::IncomingLine;
