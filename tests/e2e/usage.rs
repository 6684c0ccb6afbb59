//! A command line that is nearly right is told what would be.

use crate::support::{Mode, World};

#[test]
fn a_slip_exits_with_64_and_names_the_right_form() {
    let world = World::new(Mode::Headless);
    let url = format!("{}/mcp", world.api.url);
    let cases = [
        ("serve", "`echolot mcp serve`"),
        ("--json check --all", "`echolot mcp check`"),
        ("status", "`echolot daemon status`"),
        ("mcp serve --http Shop.echolot", "a workspace goes first"),
        (&format!("mcp check {url}"), "`--url`"),
        (&format!("mcp call {url} --tool x"), "`--url`"),
        (&format!("mcp add x {url}"), "`--url` before a URL"),
        ("mcp add y npx -y server", "`--` before a command"),
        ("mcp check node server.js", "`--` before a command"),
        ("mcp check ./server", "`--` before a command"),
        ("mcp call a --server b --tool x", "Name exactly one server"),
        ("mcp try shop --provider openai --model m", "The prompt is missing"),
        ("mcp try --provider openai --model m -- true", "The prompt is missing"),
        ("run --out x.txt", ".xml for JUnit or in .json"),
    ];
    for (line, advice) in cases {
        world.run(&line.split(' ').collect::<Vec<_>>()).is(64, &[advice]);
    }
    assert!(world.api.received().is_empty());
}

#[test]
fn what_needs_the_daemon_refuses_to_run_headless() {
    let world = World::new(Mode::Daemon);
    for line in ["approvals", "agents list", "agents block x", "daemon stop", "ui", "open", "close", "mcp log x"] {
        world.run(&line.split(' ').chain(["--headless"]).collect::<Vec<_>>()).is(64, &["Leave --headless out"]);
    }
    world.run(&["agents", "log", "--headless"]).is(0, &["No calls"]);
}

#[test]
fn a_missing_file_fails_alike_everywhere() {
    let world = World::new(Mode::Headless);
    let lines =
        ["send ping -d @no", "run --data no", "mcp call s --tool t -a text=@no", "mcp call s --tool t --args @no"];
    for line in lines {
        world.run(&line.split(' ').collect::<Vec<_>>()).is(1, &["Could not read", "Check the path"]);
    }
}
