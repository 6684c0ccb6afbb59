//! The sample API: a marina's berths, bookings and depth soundings.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use echolot_proto::{Error, Result};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Mutex;

pub const BERTHS: [(&str, u32); 3] = [("A1", 8), ("A2", 12), ("B1", 20)];
const SOUNDINGS: u32 = 50_000;

pub type Bookings = Arc<Mutex<BTreeMap<u64, Value>>>;

/// Serves until the process ends.
pub struct Api {
    pub port: u16,
    bookings: Bookings,
}

impl Api {
    pub async fn start(port: u16) -> Result<Self> {
        let unusable =
            |cause| Error::io(format_args!("listen on 127.0.0.1:{port}"), cause).hint("Choose another port.");
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(unusable)?;
        let api = Self { port: listener.local_addr().map_err(unusable)?.port(), bookings: Bookings::default() };
        let routes = Router::new()
            .route("/account", get(account))
            .route("/berths", get(berths))
            .route("/bookings", post(book))
            .route("/bookings/{id}", get(booking).delete(cancel))
            .route("/mcp", post(super::mcp::endpoint))
            .route("/soundings", get(soundings))
            .route_layer(middleware::from_fn(require_key))
            .with_state(api.bookings.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(api)
    }

    pub async fn booking_count(&self) -> usize {
        self.bookings.lock().await.len()
    }
}

fn key(headers: &HeaderMap) -> Option<&str> {
    headers.get(header::AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ")
}

fn problem(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({"error": message}))).into_response()
}

async fn require_key(request: Request, next: Next) -> Response {
    match key(request.headers()) {
        Some(_) => next.run(request).await,
        None => problem(StatusCode::UNAUTHORIZED, "Send any key as a bearer token."),
    }
}

async fn account(headers: HeaderMap) -> Json<Value> {
    let key = key(&headers).unwrap_or_default();
    Json(json!({"role": "harbour office", "signed_in_with": key, "calendar": format!("/bookings.ics?k={key}")}))
}

async fn berths(State(bookings): State<Bookings>) -> Json<Value> {
    let bookings = bookings.lock().await;
    let is_free = |id: &str| bookings.values().all(|booking| booking["berth"] != id);
    Json(json!({"berths": BERTHS.map(|(id, metres)| json!({"id": id, "metres": metres, "free": is_free(id)}))}))
}

async fn book(State(bookings): State<Bookings>, Json(order): Json<Value>) -> Response {
    if !BERTHS.iter().any(|(id, _)| order["berth"] == *id) {
        return problem(StatusCode::UNPROCESSABLE_ENTITY, "There is no such berth.");
    }
    let mut bookings = bookings.lock().await;
    let id = bookings.last_key_value().map_or(1, |(last, _)| last + 1);
    let booking = json!({"id": id, "berth": order["berth"], "boat": order["boat"], "nights": order["nights"]});
    bookings.insert(id, booking.clone());
    (StatusCode::CREATED, Json(booking)).into_response()
}

async fn booking(State(bookings): State<Bookings>, Path(id): Path<u64>) -> Response {
    let found = bookings.lock().await.get(&id).cloned();
    found.map_or_else(|| problem(StatusCode::NOT_FOUND, "There is no such booking."), |it| Json(it).into_response())
}

async fn cancel(State(bookings): State<Bookings>, Path(id): Path<u64>) -> Response {
    let found = bookings.lock().await.remove(&id);
    found.map_or_else(
        || problem(StatusCode::NOT_FOUND, "There is no such booking."),
        |_| StatusCode::NO_CONTENT.into_response(),
    )
}

/// A bottom that slopes away from the quay, with a few rocks on it.
async fn soundings() -> Response {
    let mut body = r#"{"unit":"cm","soundings":["#.to_owned();
    for id in 0..SOUNDINGS {
        let (east, north) = (id % 250, id / 250);
        let is_rock = id % 17_011 == 9_000;
        let (depth, bottom) = if is_rock { (90 + east / 4, "rock") } else { (250 + 3 * north + id * 7 % 31, "mud") };
        let comma = if id == 0 { "" } else { "," };
        let _ =
            write!(body, r#"{comma}{{"id":{id},"east":{east},"north":{north},"depth":{depth},"bottom":"{bottom}"}}"#);
    }
    ([(header::CONTENT_TYPE, "application/json")], body + "]}").into_response()
}
