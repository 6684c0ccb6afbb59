//! Runs the fixture server, and reads a check's report.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

use crate::support::{Output, World, assert_has};

pub const TOOLS: [&str; 6] = ["echo", "total", "order", "work", "ask", "getenv"];

/// The path of the fixture server's binary.
pub static FIXTURE: LazyLock<String> = LazyLock::new(|| {
    let path = Path::new(env!("CARGO_BIN_EXE_echolot")).with_file_name("examples/mcp-fixture");
    // `cargo test` builds it, and `cargo test --test e2e` does not.
    if !path.exists() {
        let mut build = Command::new(env!("CARGO"));
        build.args(["build", "--example", "mcp-fixture"]);
        if !cfg!(debug_assertions) {
            build.arg("--release");
        }
        assert!(build.status().unwrap().success());
    }
    path.to_string_lossy().into_owned()
});

/// The fixture on a port of its own.
pub struct HttpFixture {
    pub url: String,
    child: Child,
}

impl HttpFixture {
    pub fn start(world: &World, words: &[&str]) -> Self {
        let mut child = world.program(&*FIXTURE, words).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { url, child }
    }
}

impl Drop for HttpFixture {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl World {
    /// Runs `echolot mcp …` on the fixture over stdio.
    pub fn inspect(&self, arguments: &[&str], words: &[&str]) -> Output {
        self.run(&[&["mcp"], arguments, &["--", &FIXTURE], words].concat())
    }

    pub fn check(&self, arguments: &[&str]) -> Report {
        let output = self.run(&[&["mcp", "check", "--json"], arguments].concat());
        assert_eq!(output.code, i32::from(output.json()["ok"] != true), "{output:#?}");
        Report(output.json())
    }

    pub fn check_stdio(&self, words: &[&str]) -> Report {
        self.check(&[&["--", &FIXTURE], words].concat())
    }

    pub fn check_http(&self, words: &[&str]) -> Report {
        self.check(&["--url", &HttpFixture::start(self, words).url])
    }

    /// Checks the server that a shell script starts. In `script`, `$0` is the fixture.
    pub fn check_script(&self, script: &str) -> Report {
        self.check(&["--", "sh", "-c", script, &FIXTURE])
    }

    /// Adds the fixture as the server `shop`, which writes a journal.
    pub fn add_shop(&self, words: &[&str]) {
        let journal = format!("journal={}", self.path().join("journal").display());
        let pids = format!("pids={}", self.path().join("pids").display());
        self.inspect(&["add", "shop"], &[words, &[&journal, &pids]].concat()).is(0, &["Added mcp-servers/shop.toml"]);
    }

    /// Every process that `shop` has been, oldest first.
    pub fn shop_pids(&self) -> Vec<u32> {
        let text = std::fs::read_to_string(self.path().join("pids")).unwrap_or_default();
        text.lines().map(|pid| pid.parse().unwrap()).collect()
    }

    /// What a fixture with `journal=journal` has received.
    pub fn journal(&self) -> Vec<Value> {
        let text = std::fs::read_to_string(self.path().join("journal")).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// The messages with this method in the journal, over either transport.
    pub fn received(&self, method: &str) -> Vec<Value> {
        let messages = self.journal().into_iter().map(|entry| entry.get("body").unwrap_or(&entry).clone());
        messages.filter(|message| message["method"] == method).collect()
    }
}

/// The JSON that `mcp check --json` printed.
pub struct Report(pub Value);

impl Report {
    pub fn names(&self, list: &str) -> Vec<&str> {
        self.0[list].as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap()).collect()
    }

    /// Asserts that the check passed with every tool, and has exactly one warning for each of `warnings`.
    #[track_caller]
    pub fn passes(self, warnings: &[&str]) -> Self {
        assert_eq!((&self.0["ok"], self.names("tools")), (&Value::Bool(true), TOOLS.to_vec()), "{:#}", self.0);
        assert_eq!(self.0["warnings"].as_array().unwrap().len(), warnings.len(), "{:#}", self.0["warnings"]);
        assert_has(&self.0["warnings"], warnings);
        self
    }

    /// Asserts that `step` is the first that failed, and its detail and fix hold `parts`.
    #[track_caller]
    pub fn fails(self, step: &str, parts: &[&str]) -> Self {
        let steps = self.0["steps"].as_array().unwrap();
        let failed = steps.iter().find(|step| step["status"] == "failed").unwrap_or_else(|| panic!("{:#}", self.0));
        assert_eq!((steps.len(), failed["name"].as_str()), (8, Some(step)), "{failed:#}");
        assert_has(format_args!("{} {}", failed["detail"].as_str().unwrap(), failed["fix"].as_str().unwrap()), parts);
        self
    }

    #[track_caller]
    pub fn speaks(self, version: &str, kind: &str, transport: &str) -> Self {
        let spoken = ["version", "kind", "transport"].map(|field| self.0["protocol"][field].as_str().unwrap());
        assert_eq!(spoken, [version, kind, transport]);
        self
    }
}
