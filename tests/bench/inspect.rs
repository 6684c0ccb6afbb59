//! `cargo bench --bench inspect`: whole `echolot mcp` processes against the sample API's MCP endpoint, headless.

#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a benchmark prints, and fails by panicking")]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;

const RUNS: usize = 51;

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let echolot = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_echolot"));
        command
            .args(arguments)
            .current_dir(&scratch)
            .env_clear()
            .envs([("ECHOLOT_HOME", "state"), ("ECHOLOT_KEYCHAIN", "0")]);
        command
    };
    let mut api = echolot(&["demo", "--api", "0"]).stderr(Stdio::piped()).spawn().unwrap();
    let announced = BufReader::new(api.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    let url =
        announced.split(' ').find(|word| word.starts_with("http")).unwrap().trim_end_matches('.').to_owned() + "/mcp";

    let commands: [&[&str]; 3] =
        [&["check"], &["check", "--quality"], &["call", "--tool", "find_berths", "-a", "metres=9"]];
    for command in commands {
        let arguments = [&["mcp"], command, &["--url", &url, "-H", "Authorization: Bearer any-key-will-do"]].concat();
        let run = || {
            let started = Instant::now();
            assert!(echolot(&arguments).output().unwrap().status.success());
            started.elapsed()
        };
        let mut times: Vec<_> = std::iter::repeat_with(run).take(RUNS).collect();
        times.sort();
        println!(
            "mcp {}: median {:.2?}, slowest {:.2?} of {RUNS}",
            command.join(" "),
            times[RUNS / 2],
            times[RUNS - 1]
        );
    }
    api.kill().and_then(|()| api.wait()).unwrap();
}
