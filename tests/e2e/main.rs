//! The real binaries, against servers on loopback. Every test also checks that no secret leaked: see `support::leaks`.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod accepted;
mod approvals;
mod architecture;
mod budget;
mod capabilities;
mod confined;
mod daemon;
mod defaults;
mod demo;
mod flows;
mod format;
mod fuzz;
mod graphql;
mod history;
mod hosts;
mod import;
mod inspect;
mod jq;
mod killed;
mod limits;
mod links;
mod masking;
mod mocks;
mod moved;
mod page;
mod policy;
mod project;
mod protocol;
mod reference;
mod run;
mod run_in_ci;
mod secrets;
mod send;
mod serve_http;
mod setup;
mod shell;
mod sign_in;
mod specs;
mod support;
mod toolsets;
mod usage;
mod versions;
mod workspace;
mod writes;
