//! What the host answers, as text for people. Anything from outside goes through `paint` or `visible`.

pub mod approvals;
pub mod call;
pub mod check;
pub mod daemon;
mod quality;
pub mod run;
pub mod send;
pub mod serve;
pub mod servers;
pub mod setup;
pub mod workspace;
