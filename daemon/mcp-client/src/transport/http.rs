//! What both HTTP transports share: one exchange with its redirects, and the words for what went wrong.

use std::sync::Mutex;

use echolot_proto::inspect::LogKind;
use echolot_proto::{Code, Error};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, LOCATION, WWW_AUTHENTICATE};
use reqwest::{Method, Response, StatusCode};
use serde_json::Value;
use url::Url;

use crate::{Cause, Endpoint, Failure, Log, MAX_MESSAGE, Refusal, lock};

const MAX_REDIRECTS: usize = 5;
const MAX_ERROR_BODY: usize = 64 << 10;
pub(super) const EVENT_STREAM: &str = "text/event-stream";
pub(super) const JSON: &str = "application/json";
pub(super) const CHECK_URL: &str = "Check the URL: an MCP endpoint usually ends in /mcp or /sse.";

pub(super) struct Http {
    endpoint: Endpoint,
    /// Moves with redirects, so that each is followed once.
    url: Mutex<Url>,
    log: Log,
}

/// On a response: the token that its request had.
#[derive(Clone)]
struct SentWith(String);

impl Http {
    pub fn new(endpoint: Endpoint, log: &Log) -> Self {
        Self { url: Mutex::new(endpoint.url.clone()), endpoint, log: log.clone() }
    }

    pub async fn post(&self, message: &Value, mut headers: HeaderMap) -> Result<Response, Failure> {
        let body = message.to_string();
        self.log.record(LogKind::Sent, &body);
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
        self.exchange(Method::POST, headers, Some(body)).await
    }

    pub async fn exchange(&self, method: Method, own: HeaderMap, body: Option<String>) -> Result<Response, Failure> {
        let mut headers = self.endpoint.headers.clone();
        headers.extend(own);
        let Some(source) = &self.endpoint.tokens else { return self.follow(&method, headers, &body).await };
        let Some(token) = source.token().await.map_err(Failure::no_token)? else {
            return self.follow(&method, headers, &body).await;
        };
        let response = self.follow_with(&token, &method, headers.clone(), &body).await?;
        if response.status() != StatusCode::UNAUTHORIZED {
            return Ok(response);
        }
        match source.replace(&token).await.map_err(Failure::no_token)? {
            Some(token) => self.follow_with(&token, &method, headers, &body).await,
            None => Ok(response),
        }
    }

    async fn follow_with(
        &self,
        token: &str,
        method: &Method,
        mut headers: HeaderMap,
        body: &Option<String>,
    ) -> Result<Response, Failure> {
        let value = HeaderValue::from_bytes(format!("Bearer {token}").as_bytes());
        let mut value = value.map_err(|cause| Failure::no_token(Error::internal(cause)))?;
        value.set_sensitive(true);
        headers.insert(AUTHORIZATION, value);
        let mut response = self.follow(method, headers, body).await?;
        response.extensions_mut().insert(SentWith(token.to_owned()));
        Ok(response)
    }

    /// Follows only redirects that keep the method and the origin: headers may hold credentials.
    async fn follow(&self, method: &Method, headers: HeaderMap, body: &Option<String>) -> Result<Response, Failure> {
        let mut url = lock(&self.url).clone();
        for _ in 0..=MAX_REDIRECTS {
            self.log.event(&format!("{method} {url}{}", shown(&headers)));
            let mut request = self.endpoint.client.request(method.clone(), url.clone()).headers(headers.clone());
            if let Some(body) = body {
                request = request.body(body.clone());
            }
            let response = request.send().await.map_err(|error| unsent(error, &url))?;
            let status = response.status();
            self.log.event(&format!("HTTP {status}{}", shown(response.headers())));
            let location = header(&response, LOCATION).and_then(|location| url.join(location).ok());
            let Some(next) = location.filter(|_| status.is_redirection()) else {
                *lock(&self.url) = url;
                return Ok(response);
            };
            let shown = self.log.quote(next.as_str());
            if next.origin() != url.origin() || !matches!(status.as_u16(), 307 | 308) {
                let why =
                    if next.origin() == url.origin() { "would turn a POST into a GET" } else { "leaves the origin" };
                let message = format!("The server redirects to {shown} with HTTP {status}, which {why}.");
                let fix =
                    "If that is the MCP endpoint, use its URL. If it is a login page, pass a token with --header.";
                return Err(Failure::new(Cause::Status, message, fix).with_status(status));
            }
            self.log.note("redirect", || {
                format!("The server redirects to {shown}. Not every client follows; use that URL.")
            });
            url = next;
        }
        let message = format!("The server redirects more than {MAX_REDIRECTS} times in a row.");
        Err(Failure::new(Cause::Status, message, "Look for a loop between the URL with and without a closing slash."))
    }

    /// Explains a response that is not a success. `method` is what was asked.
    pub async fn refusal(&self, method: &str, mut response: Response) -> Failure {
        let status = response.status();
        let mut body = Vec::new();
        while let (true, Ok(Some(bytes))) = (body.len() < MAX_ERROR_BODY, response.chunk().await) {
            body.extend(bytes);
        }
        let text = String::from_utf8_lossy(&body);
        if !text.trim().is_empty() {
            self.log.record(LogKind::Received, &text);
        }
        let message = format!("The server answered {method} with HTTP {status}{}", self.describe(&response, &text));
        let failure = match (status, serde_json::from_slice::<Value>(&body)) {
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, _) => self.unauthorized(message, &response),
            (_, Ok(mut answer)) if answer["error"]["code"].is_i64() && answer["jsonrpc"].is_string() => {
                let failure = Failure::rpc(method, answer["error"].take(), &self.log);
                Failure { message: format!("{} (HTTP {status})", failure.message), ..failure }
            }
            _ => Failure::new(Cause::Status, message, fix_for(status)),
        };
        failure.with_status(status)
    }

    fn unauthorized(&self, mut message: String, response: &Response) -> Failure {
        let challenges = response.headers().get_all(WWW_AUTHENTICATE).iter();
        let challenges: Vec<_> = challenges.map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        let challenge = self.log.mask(&challenges.join(", "));
        if !challenge.is_empty() {
            message += &format!("\nIt asks for: {}", self.log.quote(&challenge));
        }
        let token = response.extensions().get::<SentWith>().map(|SentWith(token)| token.as_str());
        let refusal = Refusal { status: response.status().as_u16(), challenge: &challenge, token };
        let explained = self.endpoint.tokens.as_ref().and_then(|source| source.explain(&refusal));
        let Error { code, message: first, hint } = explained.unwrap_or_else(|| {
            Error::new(Code::Server, "").hint(if self.endpoint.headers.contains_key(AUTHORIZATION) {
                "The server refused the Authorization header. Check that the token is current and has the right scopes."
            } else {
                "Pass the credentials that the server expects, such as --header 'Authorization: Bearer …'."
            })
        });
        let message = format!("{first}\n{message}").trim_start().to_owned();
        Failure::new(Cause::Unauthorized { challenge: Some(challenge), code }, message, hint.unwrap_or_default())
    }

    /// Completes a sentence about a response whose body is no MCP message.
    pub fn describe(&self, response: &Response, body: &str) -> String {
        let start = body[..body.floor_char_boundary(MAX_ERROR_BODY)].to_ascii_lowercase();
        if body.trim().is_empty() {
            " and an empty body.".to_owned()
        } else if media_type(response) == "text/html" && start.contains('<') || start.contains("<html") {
            let title = start.find("<title>").zip(start.find("</title>")).and_then(|(from, to)| body.get(from + 7..to));
            format!(
                " and an HTML page{}.",
                title.map(|title| format!(" titled \"{}\"", self.log.quote(title))).unwrap_or_default()
            )
        } else {
            format!(" and this body: {}", self.log.quote(body))
        }
    }
}

fn fix_for(status: StatusCode) -> &'static str {
    match status.as_u16() {
        404 | 405 | 410 => CHECK_URL,
        406 | 415 => "The server must take JSON, and a request that accepts both JSON and an event stream.",
        407 => "The proxy wants credentials. Put them in its URL.",
        421 => "The server does not accept this host name. Add it to the server's allowed hosts.",
        429 => "The server limits requests. Wait, then try again.",
        502..=504 => "A gateway could not reach the server behind it. Check that the server runs.",
        500.. => "The server failed inside. Its own log should say why.",
        _ => crate::failure::SEE_MESSAGES,
    }
}

/// Reads the rest of a body that began with `body`.
pub(super) async fn read_body(response: &mut Response, mut body: Vec<u8>) -> Result<Vec<u8>, Failure> {
    while let Some(bytes) = response.chunk().await.map_err(broken)? {
        body.extend(bytes);
        if body.len() > MAX_MESSAGE {
            return Err(Failure::too_long());
        }
    }
    Ok(body)
}

pub(super) fn header(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

pub(super) fn media_type(response: &Response) -> String {
    let value = header(response, CONTENT_TYPE).unwrap_or_default();
    value.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// The headers that matter to MCP. Of the others, which the person may have given, only the names are shown.
fn shown(headers: &HeaderMap) -> String {
    let mut shown = String::new();
    for (name, value) in headers {
        let name = name.as_str();
        let telling = ["content-type", "location", "www-authenticate", "last-event-id"].contains(&name);
        if value.is_sensitive() || name == "mcp-session-id" {
            shown += &format!(", {name}: …");
        } else if telling || name.starts_with("mcp-") {
            shown += &format!(", {name}: {}", String::from_utf8_lossy(value.as_bytes()));
        }
    }
    shown
}

fn unsent(error: reqwest::Error, url: &Url) -> Failure {
    if !error.is_connect() {
        return broken(error);
    }
    let causes = causes(&error);
    let all = causes.join(" ").to_lowercase();
    let fix = if all.contains("proxy") || all.contains("tunnel") {
        "Check the proxy settings (HTTPS_PROXY and NO_PROXY)."
    } else if all.contains("refused") {
        "Start the server, or check the port."
    } else if all.contains("dns") {
        "Check the host name and your network."
    } else if all.contains("certificate") {
        "The server's certificate is not trusted. For a private authority, name its file in SSL_CERT_FILE."
    } else if all.contains("corrupt message") {
        "The server does not seem to speak TLS. Try http:// instead of https://."
    } else {
        "Check the URL and your network."
    };
    let (origin, cause) = (url.origin().ascii_serialization(), causes.last().cloned().unwrap_or_default());
    Failure::new(Cause::Unreachable, format!("Could not connect to {origin}: {cause}."), fix)
}

pub(super) fn broken(error: reqwest::Error) -> Failure {
    let cause = causes(&error.without_url()).pop().unwrap_or_default();
    let fix = "The server may have crashed, or may not speak HTTP on this port. Its own log should say.";
    Failure::new(Cause::Cut, format!("The connection ended before the answer: {cause}."), fix)
}

/// From the outermost cause to the innermost. reqwest's own text is left out when there is more, as it holds the URL.
fn causes(error: &reqwest::Error) -> Vec<String> {
    use std::error::Error;
    let first: &dyn Error = error.source().unwrap_or(error);
    std::iter::successors(Some(first), |cause| (*cause).source()).map(ToString::to_string).collect()
}
