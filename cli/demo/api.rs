//! The sample API: a marina's berths, bookings and depth soundings.

use std::fmt::Write;
use std::net::Ipv4Addr;

use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use echolot_proto::{Error, Result};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::marina::{BERTHS, Bookings};
use super::mcp;

/// There are enough soundings to make a response that no model could read whole.
const SOUNDING_COUNT: u32 = 50_000;
const SOUNDINGS_PER_ROW: u32 = 250;

/// The running API. It serves until the process ends.
pub struct SampleApi {
    pub port: u16,
    bookings: Bookings,
}

impl SampleApi {
    /// Starts the API on 127.0.0.1. The port 0 picks a free one.
    pub async fn start(port: u16) -> Result<Self> {
        let unusable = |cause| Error::cannot_listen(format_args!("127.0.0.1:{port}"), &cause);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(unusable)?;
        let address = listener.local_addr().map_err(unusable)?;
        let bookings = Bookings::default();
        let routes = Router::new()
            .route("/account", get(show_account))
            .route("/berths", get(list_berths))
            .route("/bookings", post(create_booking))
            .route("/bookings/{id}", get(show_booking).delete(cancel_booking))
            .route("/mcp", post(mcp::endpoint))
            .route("/soundings", get(list_soundings))
            .route_layer(middleware::from_fn(require_api_key))
            .with_state(bookings.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(Self { port: address.port(), bookings })
    }

    pub async fn booking_count(&self) -> usize {
        self.bookings.lock().await.len()
    }
}

/// Lets any key pass, since the demo only shows that one is sent.
async fn require_api_key(request: Request, next: Next) -> Response {
    match api_key(request.headers()) {
        Some(_) => next.run(request).await,
        None => error_response(StatusCode::UNAUTHORIZED, "Send any key as a bearer token."),
    }
}

/// Repeats the caller's key twice, which gives the demo something to mask.
async fn show_account(headers: HeaderMap) -> Json<Value> {
    let key = api_key(&headers).unwrap_or_default();
    Json(json!({"role": "harbour office", "signed_in_with": key, "calendar": format!("/bookings.ics?k={key}")}))
}

async fn list_berths(State(bookings): State<Bookings>) -> Json<Value> {
    let bookings = bookings.lock().await;
    let berths = BERTHS.map(|berth| json!({"id": berth.id, "metres": berth.metres, "free": berth.is_free(&bookings)}));
    Json(json!({"berths": berths}))
}

async fn create_booking(State(bookings): State<Bookings>, Json(order): Json<Value>) -> Response {
    if !BERTHS.iter().any(|berth| order["berth"] == berth.id) {
        return error_response(StatusCode::UNPROCESSABLE_ENTITY, "There is no such berth.");
    }
    let mut bookings = bookings.lock().await;
    let id = bookings.last_key_value().map_or(1, |(last_id, _)| last_id + 1);
    let booking = json!({"id": id, "berth": order["berth"], "boat": order["boat"], "nights": order["nights"]});
    bookings.insert(id, booking.clone());
    (StatusCode::CREATED, Json(booking)).into_response()
}

async fn show_booking(State(bookings): State<Bookings>, Path(id): Path<u64>) -> Response {
    match bookings.lock().await.get(&id) {
        Some(booking) => Json(booking).into_response(),
        None => error_response(StatusCode::NOT_FOUND, "There is no such booking."),
    }
}

async fn cancel_booking(State(bookings): State<Bookings>, Path(id): Path<u64>) -> Response {
    match bookings.lock().await.remove(&id) {
        Some(_) => StatusCode::NO_CONTENT.into_response(),
        None => error_response(StatusCode::NOT_FOUND, "There is no such booking."),
    }
}

/// Describes a sea bottom that slopes away from the quay, with a few rocks on it.
async fn list_soundings() -> Response {
    let mut body = r#"{"unit":"cm","soundings":["#.to_owned();
    for id in 0..SOUNDING_COUNT {
        let east = id % SOUNDINGS_PER_ROW;
        let north = id / SOUNDINGS_PER_ROW;
        let is_rock = id % 17_011 == 9_000;
        let depth = if is_rock { 90 + east / 4 } else { 250 + 3 * north + id * 7 % 31 };
        let bottom = if is_rock { "rock" } else { "mud" };
        if id > 0 {
            body.push(',');
        }
        let _ = write!(body, r#"{{"id":{id},"east":{east},"north":{north},"depth":{depth},"bottom":"{bottom}"}}"#);
    }
    body.push_str("]}");
    ([(header::CONTENT_TYPE, "application/json")], body).into_response()
}

fn api_key(headers: &HeaderMap) -> Option<&str> {
    headers.get(header::AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ")
}

fn error_response(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({"error": message}))).into_response()
}
