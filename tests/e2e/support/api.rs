//! An HTTP server that records what it receives.

use std::collections::HashMap;
use std::io::Write;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{ConnectInfo, Query, Request, State};
use axum::http::HeaderMap;
use axum::response::Response;
use serde_json::{Map, Value, json};
use tokio::runtime::Runtime;

use super::leaks;

/// One request, as it arrived.
#[derive(Clone, Debug)]
pub struct Received {
    pub method: String,
    /// The path, with the query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: String,
    pub bytes: Bytes,
    /// The client's port, which tells connections apart.
    pub connection: u16,
}

impl Received {
    pub fn header(&self, name: &str) -> Option<String> {
        self.headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
    }
}

type Log = Arc<Mutex<Vec<Received>>>;
/// The bodies that `/kept/NAME` answers with, by name.
type KeptBodies = Arc<Mutex<HashMap<String, String>>>;

/// The running server. `respond` has the paths that answer in a special way.
pub struct Api {
    pub url: String,
    log: Log,
    kept: KeptBodies,
    pub runtime: Runtime,
}

impl Api {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let log = Log::default();
        let kept = KeptBodies::default();
        let service = Router::new()
            .fallback(respond)
            .with_state((log.clone(), kept.clone()))
            .into_make_service_with_connect_info::<SocketAddr>();
        runtime.spawn(async { axum::serve(listener, service).await });
        Self { url, log, kept, runtime }
    }

    pub fn keep(&self, name: &str, body: &str) {
        self.kept.lock().unwrap().insert(name.to_owned(), body.to_owned());
    }

    pub fn received(&self) -> Vec<Received> {
        self.log.lock().unwrap().clone()
    }

    /// Returns the method and the path of each request, such as `["GET /ok"]`.
    pub fn lines(&self) -> Vec<String> {
        self.received().iter().map(|request| format!("{} {}", request.method, request.path)).collect()
    }

    pub fn last(&self) -> Received {
        self.received().pop().expect("no request has arrived")
    }
}

/// The `Link` header and the body of a page with up to three of seven items. `by` says how it leads to the next.
fn page_of_seven(query: &HashMap<String, String>) -> (Option<String>, Value) {
    let number = |name: &str| query.get(name).map(|value| value.parse::<usize>().unwrap());
    let by = query["by"].as_str();
    let first_page = usize::from(by != "zero");
    let page = number("page").unwrap_or(first_page);
    let start = number("cursor").or(number("offset")).unwrap_or((page - first_page) * 3);
    let items: Vec<_> = (start..7.min(start + 3)).map(|id| json!({"id": id})).collect();
    let next = Some(start + 3).filter(|next| *next < 7);
    match by {
        "link" => {
            (next.map(|_| format!("<https://elsewhere.invalid/pages?page={}>; rel=\"next\"", page + 1)), json!(items))
        }
        "cursor" => (None, json!({"data": items, "meta": {"next_cursor": next.map(|next| next.to_string())}})),
        "offset" => (None, json!({"results": items, "offset": start})),
        _ => (None, json!(items)),
    }
}

async fn respond(
    State((log, kept)): State<(Log, KeptBodies)>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    Query(query): Query<HashMap<String, String>>,
    request: Request,
) -> Response {
    let (parts, body) = request.into_parts();
    let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let body = String::from_utf8_lossy(&bytes).into_owned();
    let method = parts.method.to_string();
    let path = parts.uri.to_string();
    let received = Received { method, path, headers: parts.headers, body, bytes, connection: peer.port() };
    log.lock().unwrap().push(received.clone());

    let number = |name: &str, default: usize| query.get(name).map_or(default, |value| value.parse().unwrap());
    let reply = Response::builder().status(number("status", 200) as u16);
    let as_json = |reply: axum::http::response::Builder, value: Value| {
        reply.header("content-type", "application/json").body(value.to_string().into())
    };
    let token = received.header("authorization").unwrap_or_default().replace("Bearer ", "");
    match parts.uri.path() {
        "/echo" => {
            let headers = received.headers.keys().map(|name| (name.to_string(), received.header(name.as_str()).into()));
            let seen: Vec<_> = received.headers.keys().map(|name| received.header(name.as_str())).collect();
            let headers: Map<_, _> = headers.collect();
            as_json(reply, json!({"url": received.path, "headers": headers, "seen": seen, "body": received.body}))
        }
        "/forms.json" => {
            let reply = leaks::forms(&token).iter().fold(reply, |reply, form| reply.header("x-seen", form.as_bytes()));
            as_json(reply, json!({"forms": leaks::forms(&token), "nested": json!({"a": token}).to_string(), token: 1}))
        }
        "/forms.txt" => reply.body(leaks::forms(&token).join(" | ").into()),
        "/login" => {
            let session = if query.contains_key("cookie") { leaks::ISSUED } else { "short" };
            let reply = reply.header("set-cookie", format!("sid={session}; Path=/"));
            as_json(reply, json!({"grant": leaks::ISSUED, "again": format!("<{}>", leaks::ISSUED), "user": {"id": 7}}))
        }
        "/cookie" => reply.header("set-cookie", &query["set"]).body(Body::empty()),
        "/redirect" => reply.status(number("status", 302) as u16).header("location", &query["to"]).body(Body::empty()),
        "/loop" => reply.status(302).header("location", "/loop").body(Body::empty()),
        path if path.starts_with("/say") => reply.body(query["text"].clone().into()),
        path if path.starts_with("/kept/") => {
            let body = kept.lock().unwrap()[&path["/kept/".len()..]].clone();
            reply.header("content-type", "application/json").body(body.into())
        }
        path if path.starts_with("/filler") => {
            let kind = query.get("type").map_or("application/json", String::as_str);
            reply.header("content-type", kind).body(vec![b'.'; number("size", 0)].into())
        }
        "/binary" => reply.body((0..=255_u8).collect::<Vec<_>>().into()),
        "/gzip" => {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            encoder.write_all(br#"{"packed":true}"#).unwrap();
            reply.header("content-encoding", "gzip").body(encoder.finish().unwrap().into())
        }
        "/items" => {
            let items: Vec<_> =
                (0..number("count", 3)).map(|id| format!(r#"{{"id":{id},"name":"item {id}"}}"#)).collect();
            reply.body(format!(r#"{{"items":[{}],"for":{}}}"#, items.join(","), json!(token)).into())
        }
        "/pages" => {
            let (link, body) = page_of_seven(&query);
            let reply = link.iter().fold(reply, |reply, link| reply.header("link", link));
            let fails = query.get("fails").is_some_and(|page| Some(page) == query.get("page"));
            as_json(if fails { reply.status(503) } else { reply }, body)
        }
        "/held" => {
            while !log.lock().unwrap().iter().any(|request| request.path == "/release") {
                tokio::time::sleep(std::time::Duration::from_millis(10)).await;
            }
            as_json(reply, json!({"released": true}))
        }
        "/mirror" => reply.header("content-type", &query["type"]).body(received.bytes.into()),
        "/endless" => {
            let start = futures_util::stream::iter([Ok::<_, std::io::Error>("data: one\n\ndata: ha")]);
            let body = futures_util::StreamExt::chain(start, futures_util::stream::pending());
            let reply = match query.get("length") {
                Some(length) => reply.header("content-length", length),
                None => reply,
            };
            reply.header("content-type", &query["type"]).body(Body::from_stream(body))
        }
        "/bomb" => {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            encoder.write_all(&vec![0; 2_000_000]).unwrap();
            reply.header("content-encoding", "gzip").body(encoder.finish().unwrap().into())
        }
        "/challenge" if !token.contains("response=") || query.contains_key("always") => reply
            .status(401)
            .header("www-authenticate", &query["with"])
            .header("set-cookie", "try=1")
            .body(Body::empty()),
        "/challenge" => reply.body(token.into()),
        "/graphql" if received.body.contains("__schema") => {
            let text = json!({"kind": "SCALAR", "name": "String"});
            let field = json!({"name": "password", "type": text, "args": [{"name": "id", "type": text}]});
            let types = [json!({"kind": "OBJECT", "name": "Root", "fields": [field]})];
            as_json(reply, json!({"data": {"__schema": {"queryType": {"name": "Root"}, "types": types}}}))
        }
        "/flaky" if log.lock().unwrap().len() < 3 => reply.status(503).header("retry-after", "0").body(Body::empty()),
        "/hang" => std::future::pending().await,
        "/break" => {
            let chunks = [Ok(Bytes::from("half of")), Err(std::io::Error::other("on purpose"))];
            reply.body(Body::from_stream(futures_util::stream::iter(chunks)))
        }
        _ => as_json(reply, json!({"ok": true})),
    }
    .unwrap()
}
