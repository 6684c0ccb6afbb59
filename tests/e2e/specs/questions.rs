//! What an import asks on a terminal.

use super::{IN_FORGE, forge};
use crate::support::{Mode, Terminal, World, assert_has};

fn start_import(world: &World, options: &[&str]) -> Terminal {
    world.write_beside("forge.json", forge().to_string());
    world.terminal(&[&["import", "forge.json"], &IN_FORGE[..], options].concat())
}

#[test]
fn a_person_is_asked_for_the_host_and_the_scheme_until_the_answers_fit() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let mut terminal = start_import(&world, &[]);
        terminal.expect("Base URL [http://127.0.0.1:4010/api/v1]: ");
        terminal.enter("no-scheme");
        assert_has(terminal.expect("[3,4]: "), &["1  Login: a user", "4  Admin", "for 1 of 2 operations"]);
        terminal.enter("5");
        terminal.expect("from 1 to 4");
        terminal.enter("1");
        terminal.expect("not an HTTP or HTTPS URL");
        assert!(!world.path().join("forge.echolot").exists());
        terminal.enter(&world.api.url);
        terminal.expect("[3,4]: ");
        terminal.enter("1");
        terminal.expect(&format!("Requests go to {}/api/v1.", world.api.url));
        assert_eq!(terminal.exit_code(), Some(0));
        assert_eq!(world.forge_secrets(), ["forge-login-password", "forge-login-username"]);
    }
}

#[test]
fn only_what_is_open_is_asked_and_a_closed_terminal_imports_nothing() {
    let world = World::new(Mode::Headless);
    let mut terminal = start_import(&world, &["--auth", "Login"]);
    terminal.expect("Base URL");
    terminal.enter("\u{4}");
    terminal.expect("Nothing was imported.");
    assert_eq!(terminal.exit_code(), Some(1));
    assert!(!world.path().join("forge.echolot").exists());

    let mut terminal = start_import(&world, &["--base-url", &world.api.url]);
    assert!(!terminal.expect("[3,4]: ").contains("Base URL"));
    terminal.enter("");
    assert_eq!(terminal.exit_code(), Some(0));
    assert_eq!(world.forge_secrets(), ["forge-admin", "forge-header-token"]);

    assert_eq!(start_import(&world, &["--base-url", &world.api.url, "--auth", "none"]).exit_code(), Some(0));
}
