//! A workspace's servers, and the review before they run.

use super::fixture::{FIXTURE, HttpFixture};
use crate::support::{Mode, World, assert_has, leaks};

fn write_shop(world: &World, more: &str) {
    let journal = world.path().join("journal");
    world.write(
        "mcp-servers/shop.toml",
        format!("command = {:?}\narguments = ['journal={}', '{{{{era}}}}']\n{more}", *FIXTURE, journal.display()),
    );
}

fn set_era(world: &World, era: &str) {
    world.write("environments/dev.toml", format!("variables = [{{name = 'era', value = '{era}'}}]"));
}

fn trust(world: &World, answer: &str) -> String {
    let mut terminal = world.terminal(&["trust"]);
    let shown = terminal.expect("Trust it? [y/N]: ");
    terminal.enter(answer);
    assert_eq!(terminal.exit_code(), Some(i32::from(answer != "y")));
    shown
}

const CHECK: [&str; 6] = ["mcp", "check", "--server", "shop", "--environment", "dev"];

#[test]
fn a_server_is_added_listed_checked_and_removed() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.add_shop(&[]);
        world.inspect(&["add", "Shop"], &[]).is(1, &["exists already"]);
        assert_eq!(world.run(&["mcp", "list", "--json"]).json()[0]["transport"], "stdio");
        world.check(&["--server", "shop"]).passes(&[]);
        world.check(&["shop"]).passes(&[]);
        world.run(&["mcp", "call", "--server", "shop", "--tool", "echo", "-a", "text=ahoy"]).is(0, &["ahoy"]);
        world.run(&["mcp", "check", "--server", "shpo"]).is(1, &["Did you mean `shop`?"]);
        world.write("requests/a.mcp.toml", "server = 'shop'\ntool = 'echo'");
        let removed = world.run(&["mcp", "remove", "shop", "--json"]).is(0, &[r#""usedBy":["a"]"#]).json();
        assert_has(std::fs::read_to_string(removed["trash"].as_str().unwrap()).unwrap(), &["mcp-fixture"]);
        world.run(&["mcp", "list"]).is(0, &["no MCP servers"]);
        world.run(&["validate"]).is(1, &["requests/a.mcp.toml:1", "no MCP server `shop`"]);
    }
}

#[test]
fn a_relative_command_keeps_working_from_the_workspace() {
    let world = World::new(Mode::Headless);
    std::os::unix::fs::symlink(&*FIXTURE, world.path().join("server")).unwrap();
    world.run(&["mcp", "add", "near", "--", "./server"]).is(0, &[]);
    assert_has(world.read("mcp-servers/near.toml"), &["working-directory = \"..\""]);
    world.check(&["--server", "near"]).passes(&[]);
}

#[test]
fn a_typed_credential_becomes_a_secret() {
    let mut world = World::new(Mode::Daemon);
    let server = HttpFixture::start(&world, &["http", &format!("token={}", leaks::ISSUED)]);
    let header = format!("Authorization: Bearer {}", leaks::ISSUED);
    world
        .run(&["mcp", "add", "far", "--url", &server.url, "-H", &header])
        .is(0, &["Store it with `echolot secret set far-authorization`."]);
    for which in ["far", "--all"] {
        let report = world.check(&[which]).fails("reachable", &["has no value", "ECHOLOT_SECRET_FAR_AUTHORIZATION"]);
        assert_eq!(report.0["error"]["code"], "unresolved");
    }
    world.run(&["mcp", "check", "--server", "far"]).is(1, &["has no value", "ECHOLOT_SECRET_FAR_AUTHORIZATION"]);
    world.set("ECHOLOT_SECRET_FAR_AUTHORIZATION", leaks::ISSUED);
    world.check(&["--server", "far", "-v"]).passes(&[]);
}

#[test]
fn a_command_runs_only_as_it_was_reviewed() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        write_shop(&world, "");
        set_era(&world, "stateless");
        world.run(&CHECK).is(1, &["starts a command", "echolot trust"]);
        world.run(&["trust"]).is(1, &["needs a terminal", "shop"]);
        trust(&world, "n");
        world.run(&CHECK).is(1, &["echolot trust"]);
        assert_eq!(world.journal().len(), 0);

        world.run(&[&CHECK[..], &["--trust"]].concat()).is(0, &[]);
        world.run(&CHECK).is(1, &["echolot trust"]);
        assert_has(trust(&world, "y"), &["mcp-fixture", "era is \"stateless\" in environments/dev.toml"]);
        world.run(&CHECK).is(0, &["2026-07-28"]);

        write_shop(&world, "# A comment changes nothing.\nname = 'The shop'");
        world.run(&CHECK).is(0, &[]);
        write_shop(&world, "environment = [{name = 'LD_PRELOAD', value = 'x'}]");
        world.run(&CHECK).is(1, &["echolot trust"]);
        write_shop(&world, "");
        set_era(&world, "dual");
        world.run(&CHECK).is(1, &["echolot trust"]);
    }
}

#[test]
fn reading_the_environment_needs_a_review_and_cannot_hide_in_a_variable() {
    let mut world = World::new(Mode::Daemon);
    world.set("MY_KEY", leaks::ISSUED);
    let server = HttpFixture::start(&world, &["http", &format!("token={}", leaks::ISSUED)]);
    let write = |value: &str| {
        world.write(
            "mcp-servers/shop.toml",
            format!("url = '{}'\nheaders = [{{name = 'Authorization', value = \"Bearer {value}\"}}]", server.url),
        );
    };
    write("{{$env('MY_KEY')}}");
    world.run(&CHECK).is(1, &["reads environment variables"]);
    trust(&world, "y");
    world.run(&CHECK).is(0, &[]);
    write("{{key}}");
    world.write("environments/dev.toml", r#"variables = [{name = "key", value = "{{$env('MY_KEY')}}"}]"#);
    world.run(&[&CHECK[..], &["--trust"]].concat()).is(1, &["`$env` cannot be used here"]);
}

#[test]
fn a_workspace_server_gets_the_basics_and_a_typed_command_gets_everything() {
    let mut world = World::new(Mode::Daemon);
    world.set("UNRELATED", "mine");
    world.inspect(&["add", "shop", "-e", "MODE={{base}}"], &[]).is(0, &[]);
    let seen = |name: &str| {
        let call = ["mcp", "call", "shop", "--tool", "getenv", "-a", &format!("name={name}"), "--var", "base=steered"];
        world.run(&call).is(0, &[]).json()["structuredContent"]["value"].as_str().map(str::to_owned)
    };
    let expected = [Some("/usr/bin:/bin".to_owned()), Some(world.api.url.clone()), None, None];
    assert_eq!(["PATH", "MODE", "UNRELATED", "ECHOLOT_SECRET_TOKEN"].map(seen), expected);
    world.inspect(&["call", "--tool", "getenv", "-a", "name=UNRELATED"], &[]).is(0, &["mine"]);
}

#[test]
fn all_servers_are_checked_side_by_side() {
    let world = World::new(Mode::Daemon);
    world.add_shop(&[]);
    world.run(&["mcp", "check", "--all"]).is(0, &["✓ shop"]);
    world.inspect(&["add", "crashing"], &["exits-on=tools/list"]).is(0, &[]);
    world.write("mcp-servers/broken.toml", "url = ");
    world.write("mcp-servers/unseen.toml", "command = 'true'");
    world.run(&["mcp", "list"]).is(1, &["mcp-servers/broken.toml:1", "true  needs `echolot trust`", "mcp-fixture"]);
    let parts = ["✓ shop", "✗ crashing", "exited with status 3", "mcp-servers/broken.toml:1", "echolot trust"];
    world.run(&["mcp", "check", "--all"]).is(1, &parts);
    let lines = world.run(&["mcp", "check", "--all", "--json"]).is(1, &[]).stdout;
    let verdicts = lines.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let verdicts: Vec<_> = verdicts.map(|line| format!("{} {}", line["name"].as_str().unwrap(), line["ok"])).collect();
    assert_eq!(verdicts, ["broken false", "crashing false", "shop true", "unseen false"]);
}

#[test]
fn a_protected_environment_asks_first() {
    let world = World::new(Mode::Daemon);
    world.add_shop(&[]);
    let commands: [&[&str]; 3] =
        [&["check", "--server", "shop"], &["check", "--all"], &["call", "shop", "--tool", "total"]];
    for command in commands.map(|command| [&["mcp"], command, &["--environment", "prod"]].concat()) {
        let before = world.journal().len();
        world.run(&command).is(1, &["`prod` is protected", "--yes"]);
        for (answer, code) in [("", 1), ("y", 0)] {
            assert_eq!(world.journal().len(), before);
            let mut terminal = world.terminal(&command);
            terminal.expect("Connect? [y/N]: ");
            terminal.enter(answer);
            assert_eq!(terminal.exit_code(), Some(code));
        }
        world.run(&[&command[..], &["--yes"]].concat()).is(0, &[]);
    }
}
