//! Rules for one request, one tool or one value.
//!
//! `matching` says whether one rule matches one call. `operation` tells which saved requests a real send amounts to. A
//! [`Rulebook`](rulebook::Rulebook) has all rules that count for an agent, and finds the strictest for a call.

pub(crate) mod matching;
pub(crate) mod operation;
pub(crate) mod rulebook;
