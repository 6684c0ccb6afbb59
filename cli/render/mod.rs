//! What the host answers, as text for people. Anything from outside goes through `paint` or `visible`.

pub mod approvals;
pub mod daemon;
pub mod run;
pub mod send;
pub mod serve;
pub mod setup;
pub mod workspace;
