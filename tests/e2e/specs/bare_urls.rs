//! An imported folder's auth also serves a bare URL, at the folder's origin and at no other.

use serde_json::json;

use super::forge;
use crate::support::leaks::{PROD_TOKEN, TOKEN};
use crate::support::{Api, Mode, World};

#[test]
fn a_bare_url_gets_the_imported_auth_only_at_its_origin() {
    for mode in Mode::BOTH {
        let mut world = World::new(mode);
        let elsewhere = Api::start();
        world.set("ECHOLOT_SECRET_FORGE_HEADER_TOKEN", TOKEN);
        world.import_forge(&forge(), &["--base-url", &world.api.url, "--auth", "HeaderToken"]).is(0, &[]);
        let signed = Some(format!("token {TOKEN}"));
        let unlisted = format!("{}/not/in/the/spec", world.api.url);

        world.in_forge(&["send", &unlisted]).is(0, &[]);
        assert_eq!(world.api.last().header("authorization"), signed);
        world.in_forge(&["send", &unlisted, "-H", "Authorization: Mine"]).is(0, &[]);
        assert_eq!(world.api.last().header("authorization").as_deref(), Some("Mine"));
        let mut agent = world.agent(&["forge.echolot"]);
        agent.send(json!({"url": "{{baseUrl}}/by-agent"})).ok();
        assert_eq!((&*world.api.last().path, world.api.last().header("authorization")), ("/api/v1/by-agent", signed));

        world.in_forge(&["send", &elsewhere.url]).is(0, &[]);
        world.in_forge(&["send", "{{baseUrl}}/user", "--var", &format!("baseUrl={}", elsewhere.url)]).is(0, &[]);
        world.in_forge(&["send", &format!("{}/redirect?to={}", world.api.url, elsewhere.url)]);
        assert!(elsewhere.received().len() >= 2);
        assert!(elsewhere.received().iter().all(|request| request.header("authorization").is_none()));
    }
}

#[test]
fn of_two_apis_at_one_origin_the_base_path_decides() {
    let mut world = World::new(Mode::Headless);
    world.set("ECHOLOT_SECRET_FORGE_TOKEN", TOKEN);
    world.set("ECHOLOT_SECRET_BILLS_TOKEN", PROD_TOKEN);
    let mut spec = forge();
    world.import_forge(&spec, &["--base-url", &world.api.url, "--auth", "bearer"]).is(0, &[]);
    spec["info"]["title"] = "Bills".into();
    world.import_forge(&spec, &["--base-url", &format!("{}/bills", world.api.url), "--auth", "bearer"]).is(0, &[]);
    for (path, token) in [("/api/v1/x", Some(TOKEN)), ("/bills/x", Some(PROD_TOKEN)), ("/billsx", None)] {
        world.in_forge(&["send", &format!("{}{path}", world.api.url)]).is(0, &[]);
        assert_eq!(world.api.last().header("authorization"), token.map(|token| format!("Bearer {token}")), "{path}");
    }
}
