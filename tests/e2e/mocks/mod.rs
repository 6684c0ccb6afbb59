//! Mock servers.

mod agents;
mod serve;
