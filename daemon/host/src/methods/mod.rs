//! One file for each noun of the protocol.

mod agents;
mod approvals;
mod daemon;
mod inspect;
mod run;
mod send;
mod watch;
mod workspace;
