//! One file for each noun of the protocol.

mod approvals;
mod daemon;
mod inspect;
mod run;
mod send;
mod serve;
mod workspace;
