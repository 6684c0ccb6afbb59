//! `cargo bench --bench inspect`: whole `echolot mcp` processes against the sample API's MCP endpoint, and what the
//! daemon costs while it is idle. That is read from `/proc`, so it needs Linux.

#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a benchmark prints, and fails by panicking")]

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

const RUNS: usize = 51;
const IDLE: Duration = Duration::from_secs(30);

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let echolot = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_echolot"));
        command.args(arguments).current_dir(&scratch).env_clear().envs([
            ("ECHOLOT_HOME", "state"),
            ("ECHOLOT_KEYCHAIN", "0"),
            ("ECHOLOT_SECRET_KEY", "any-key-will-do"),
        ]);
        command
    };
    let mut api = echolot(&["demo", "--api", "0"]).stderr(Stdio::piped()).spawn().unwrap();
    let announced = BufReader::new(api.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    let url =
        announced.split(' ').find(|word| word.starts_with("http")).unwrap().trim_end_matches('.').to_owned() + "/mcp";

    let time = |label: &str, arguments: &[&str]| {
        let run = || {
            let started = Instant::now();
            assert!(echolot(arguments).output().unwrap().status.success());
            started.elapsed()
        };
        let mut times: Vec<_> = std::iter::repeat_with(run).take(RUNS).collect();
        times.sort();
        println!("{label}: median {:.2?}, slowest {:.2?} of {RUNS}", times[RUNS / 2], times[RUNS - 1]);
    };
    let target = ["--url", &url, "-H", "Authorization: Bearer any-key-will-do"];
    let call = ["--tool", "find_berths", "-a", "metres=9"];
    for command in [&["check"][..], &["check", "--quality"], &[&["call"][..], &call].concat()] {
        time(&format!("headless: mcp {}", command.join(" ")), &[&["mcp"], command, &target].concat());
    }

    let succeed =
        |arguments: &[&str]| Some(echolot(arguments).output().unwrap()).filter(|it| it.status.success()).unwrap();
    fs::write(scratch.path().join("workspace.toml"), "variables = [{name = 'key', secret = true}]").unwrap();
    let server = format!("url = '{url}'\nheaders = [{{name = 'Authorization', value = 'Bearer {{{{key}}}}'}}]");
    fs::create_dir(scratch.path().join("mcp-servers")).unwrap();
    fs::write(scratch.path().join("mcp-servers/marina.toml"), server).unwrap();
    let pid = serde_json::from_slice::<Value>(&succeed(&["daemon", "start", "--json"]).stdout).unwrap()["pid"].take();
    time("daemon: warm mcp call", &[&["mcp", "call", "marina"][..], &call].concat());
    // It tidies up for a while after its last client.
    std::thread::sleep(Duration::from_secs(30));
    let before = nanoseconds_run(&pid);
    std::thread::sleep(IDLE);
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let resident = status.split_once("VmRSS:").unwrap().1.split_whitespace().next().unwrap().parse::<f64>().unwrap();
    let used = Duration::from_nanos(nanoseconds_run(&pid).saturating_sub(before));
    println!(
        "daemon: idle with a workspace and a connection: {:.1} MiB, {used:.2?} of CPU in {IDLE:?}",
        resident / 1024.0
    );
    succeed(&["daemon", "stop"]);
    api.kill().and_then(|()| api.wait()).unwrap();
}

fn nanoseconds_run(pid: &Value) -> u64 {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap();
    let statistics = threads.map(|thread| fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap());
    statistics.map(|line| line.split(' ').next().unwrap().parse::<u64>().unwrap()).sum()
}
