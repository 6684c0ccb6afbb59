//! What a workspace offers an agent as tools: its requests, flows and plugins, and the built-ins.

mod decimals;
mod files;
mod less_to_read;
mod live;
mod meta;
mod pass_through;
mod plugins;
mod registry;
mod requests;
