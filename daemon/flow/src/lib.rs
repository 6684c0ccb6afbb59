//! Reads, checks and runs flows, and keeps their journals.
