//! Reads, lints and checks against OpenAPI documents.
