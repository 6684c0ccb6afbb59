//! Mock HTTP servers, from routes and OpenAPI documents.
