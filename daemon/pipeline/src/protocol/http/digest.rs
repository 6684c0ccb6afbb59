//! Digest auth: the request goes out without credentials, and once more with the answer to the server's challenge.

use echolot_http::{OutgoingRequest, ReceivedResponse};
use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use echolot_request::PreparedRequest;
use echolot_workspace::template::SecretUse;
use http_auth::{DigestClient, PasswordParams};
use url::Position;

/// The request that answers the digest challenge in `response`, or `None` if `hop` has no challenge to answer.
/// `outgoing` is the hop as it went out.
pub fn next_hop(
    hop: &PreparedRequest,
    outgoing: &OutgoingRequest,
    response: &ReceivedResponse,
) -> Option<Result<PreparedRequest>> {
    let login = hop.digest_login()?;
    if response.status != 401 || hop.outgoing.header("authorization").is_some() {
        return None;
    }
    let client = digest_client(response)?;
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

/// The client for the first usable digest challenge, or else why the last one cannot be used.
fn digest_client(response: &ReceivedResponse) -> Option<Result<DigestClient, String>> {
    let headers = response.headers.iter().filter(|header| header.name == "www-authenticate");
    let challenges = headers.flat_map(|header| http_auth::parse_challenges(&header.value).unwrap_or_default());
    // No other scheme is answered: Basic would hand over the password itself.
    let digests = challenges.filter(|challenge| challenge.scheme.eq_ignore_ascii_case("digest"));
    digests.map(|challenge| DigestClient::try_from(&challenge)).reduce(|earlier, later| earlier.or(later))
}

fn with_answer(mut hop: PreparedRequest, answer: String) -> PreparedRequest {
    // The proof is a secret, since whoever sees it can try passwords against it.
    let proof = answer.rsplit_once("response=\"").and_then(|(_, rest)| rest.split('"').next());
    let value = proof.unwrap_or(&answer).to_owned();
    let issuer = Some(hop.origin());
    hop.secrets.push(SecretUse { name: "the digest answer".into(), value, issuer, derived: true });
    hop.outgoing.headers.push(Pair::new("Authorization", answer));
    hop
}
