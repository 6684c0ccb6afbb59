//! Digest auth: the request goes out without credentials, and once more with the answer to the server's challenge.

use echolot_http::ReceivedResponse;
use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use echolot_request::PreparedRequest;
use echolot_workspace::template::SecretUse;
use http_auth::{DigestClient, PasswordParams};
use url::Position;

/// `None` unless `response` turned `hop` down with a challenge that has not been answered yet.
pub fn next(hop: &PreparedRequest, response: &ReceivedResponse) -> Option<Result<PreparedRequest>> {
    let login =
        hop.digest_login().filter(|_| response.status == 401 && hop.outgoing.header("authorization").is_none())?;
    let headers = response.headers.iter().filter(|header| header.name == "www-authenticate");
    let challenges = headers.flat_map(|header| http_auth::parse_challenges(&header.value).unwrap_or_default());
    // No other scheme is answered: Basic would hand over the password itself.
    let digests = challenges.filter(|challenge| challenge.scheme.eq_ignore_ascii_case("digest"));
    let client = digests.map(|challenge| DigestClient::try_from(&challenge)).reduce(|first, other| first.or(other))?;
    let outgoing = &hop.outgoing;
    let parameters = PasswordParams {
        username: &login.username,
        password: &login.password,
        uri: &outgoing.url[Position::BeforePath..],
        method: &outgoing.method,
        body: outgoing.files.is_empty().then(|| outgoing.body.as_deref().unwrap_or_default().as_bytes()),
    };
    let answer = client.and_then(|mut client| client.respond(&parameters)).map_err(|cause| {
        Error::new(Code::Unsupported, format!("It cannot be used: {cause}."))
            .hint("Digest auth works with MD5, SHA-256 and SHA-512-256.")
    });
    Some(answer.map(|answer| with_answer(hop.clone(), answer)))
}

fn with_answer(mut next: PreparedRequest, answer: String) -> PreparedRequest {
    // Whoever sees the proof can try passwords against it.
    let proof = answer.rsplit_once("response=\"").and_then(|(_, rest)| rest.split('"').next());
    let (value, issuer) = (proof.unwrap_or(&answer).to_owned(), Some(next.origin()));
    next.secrets.push(SecretUse { name: "the digest answer".into(), value, issuer, derived: true });
    next.outgoing.headers.push(Pair::new("Authorization", answer));
    next
}
