//! Reads Postman collections and cURL commands.
