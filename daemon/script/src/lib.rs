//! Runs a request's scripts, with Postman's pm API.
