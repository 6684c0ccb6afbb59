//! The example workspace: a marina's API, which `demo` serves, and which its own mock stands in for.

use std::path::PathBuf;

use echolot_proto::workspace::Init;

/// The port at which the files expect the sample API.
pub const PORT: u16 = 4010;

macro_rules! files {
    ($($path:literal,)+) => { &[$(($path, include_str!($path))),+] };
}

/// The path and the text of each file. The host puts the format version, an id and the name before `workspace.toml`.
const FILES: &[(&str, &str)] = files![
    "environments/production.toml",
    "flows/book-best-berth.flow.toml",
    "flows/book-fleet.flow.js",
    "mcp-servers/marina.toml",
    "mocks/marina.toml",
    "requests/_folder.toml",
    "requests/account/show.req.toml",
    "requests/berths/find.mcp.toml",
    "requests/berths/list.req.toml",
    "requests/bookings/_folder.toml",
    "requests/bookings/cancel.req.toml",
    "requests/bookings/create.body.json",
    "requests/bookings/create.req.toml",
    "requests/bookings/show.req.toml",
    "requests/soundings/list.req.toml",
    "specs/marina.yaml",
    "workspace.toml",
];

/// The call that makes the example workspace, for a sample API at `port`.
pub fn init_params(folder: Option<PathBuf>, port: u16) -> Init {
    let at_port = |text: &str| text.replace(&format!("127.0.0.1:{PORT}"), &format!("127.0.0.1:{port}"));
    let files = FILES.iter().map(|(path, text)| ((*path).to_owned(), at_port(text))).collect();
    Init { folder, files, default_name: Some("Marina".into()) }
}
