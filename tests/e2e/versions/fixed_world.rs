//! A world at a fixed path, with servers at fixed addresses. Reviews and approvals are bound to both, so only there
//! can a later version show that they still hold.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Json, Response};
use serde_json::{Value, json};

use crate::inspect::fixture::FIXTURE;
use crate::support::{Mode, World, wait_for};

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/versions");
/// Linux has all of 127.0.0.0/8 as loopback, and other programs are unlikely to use this part of it.
pub const URLS: [&str; 3] = ["http://127.83.41.7:24010", "http://127.83.41.7:24011", "http://127.83.41.7:24012"];
const FOLDER: &str = "echolot-fixture";

type Lines = Arc<Mutex<Vec<String>>>;

/// The world at the fixed path, and the servers that answer at `URLS`.
pub struct FixedWorld {
    pub world: World,
    lines: Lines,
    /// Whoever has the addresses has the folder, so they are let go last.
    _listeners: [TcpListener; 3],
}

impl FixedWorld {
    /// Waits until no other test has the addresses, and takes them. There is no workspace yet.
    pub fn take() -> Self {
        let listeners = URLS.map(|url| wait_for(url, || TcpListener::bind(&url["http://".len()..]).ok()));
        // A test that was killed may have left the folder behind.
        let _ = fs::remove_dir_all(Path::new("/tmp").join(FOLDER));
        let folder = tempfile::Builder::new().prefix(FOLDER).rand_bytes(0).tempdir_in("/tmp").unwrap();
        let mut world = World::in_folder(folder, Mode::Headless);
        let lines = Lines::default();
        fs::remove_dir_all(world.workspace()).unwrap();
        std::os::unix::fs::symlink(&*FIXTURE, world.path().join("mcp-fixture")).unwrap();
        world.set("PATH", format!("{}:/usr/bin:/bin", world.path().display()));
        for listener in listeners.iter().map(|listener| listener.try_clone().unwrap()) {
            let router = axum::Router::new().fallback(respond).with_state(lines.clone());
            listener.set_nonblocking(true).unwrap();
            world.api.runtime.spawn(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await });
        }
        Self { world, lines, _listeners: listeners }
    }

    /// `METHOD /path`, for every request.
    pub fn lines(&self) -> Vec<String> {
        self.lines.lock().unwrap().clone()
    }

    /// A command's JSON, or a list of it if that is one object a line.
    pub fn report(&self, command: &str) -> Value {
        let output = self.world.run(&command.split(' ').chain(["--json"]).collect::<Vec<_>>()).is(0, &[]).stdout;
        let lines = || output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
        serde_json::from_str(&output).unwrap_or_else(|_| lines())
    }
}

/// An API, and an authorization server whose first token is soon renewed.
async fn respond(State(lines): State<Lines>, method: Method, uri: Uri, headers: HeaderMap, body: String) -> Response {
    lines.lock().unwrap().push(format!("{method} {}", uri.path()));
    let token = |name: &str, seconds: Option<u32>| {
        let access = format!("{name}-access-token");
        let refresh = format!("{name}-refresh-token");
        json!({"token_type": "Bearer", "access_token": access, "refresh_token": refresh, "expires_in": seconds})
    };
    let answer = match uri.path() {
        "/device" => {
            json!({"device_code": "a-device-code", "user_code": "AB-12", "verification_uri": URLS[0], "expires_in": 60, "interval": 1})
        }
        "/token" if body.contains("grant_type=refresh_token") => token("renewed", None),
        "/token" => token("first", Some(1)),
        "/me" if headers["authorization"] != "Bearer renewed-access-token" => {
            return StatusCode::UNAUTHORIZED.into_response();
        }
        // This answer is too long to be kept in the database.
        "/large" => return ("a line of a long answer\n".repeat(11_000) + "the end\n").into_response(),
        _ => json!({"ok": true}),
    };
    Json(answer).into_response()
}

/// Copies a folder, and leaves out what belongs to one run of a daemon.
pub fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let to = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&entry.path(), &to);
        } else if !entry.file_name().to_string_lossy().starts_with("daemon.") {
            fs::copy(entry.path(), to).unwrap();
        }
    }
}
