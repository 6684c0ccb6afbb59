//! Specs that are broken, circular or made to blow up.

use crate::support::{Mode, World, assert_has, leaks};

const HEAD: &str = "openapi: 3.1.0\ninfo: {title: Untidy, version: '1'}\n";

#[test]
fn what_can_be_read_is_imported_and_the_rest_is_reported() {
    let world = World::new(Mode::Headless);
    world.write_beside("private.json", format!(r#"{{"example": "{}"}}"#, &leaks::ISSUED[..9]));
    world.write_beside("api/parts/tree.yaml", "properties: {leaf: {example: oak}, next: {$ref: 'tree.yaml'}}");
    std::os::unix::fs::symlink("../private.json", world.path().join("api/link.json")).unwrap();
    let references = ["parts/tree.yaml", "#/components/schemas/A", "#/nowhere", "../private.json", "link.json"];
    let path = |(at, to)| {
        format!(
            "  /p{at}: {{post: {{requestBody: {{content: {{application/json: {{schema: {{$ref: '{to}'}}}}}}}}}}}}\n"
        )
    };
    let paths: String = references.into_iter().enumerate().map(path).collect();
    let circle = "components: {schemas: {A: {$ref: '#/components/schemas/B'}, B: {$ref: '#/components/schemas/A'}}}";
    world.write_beside("api/main.yaml", format!("{HEAD}paths:\n{paths}  /odd: 7\n{circle}"));

    world
        .run(&["import", "api/main.yaml"])
        .is(0, &["5 requests", "#/nowhere", "../private.json", "link.json", "main.yaml:9:"]);
    assert_has(world.read("requests/untidy/post-p0.body.json"), &["oak"]);
    assert_has(world.read("specs/untidy/parts/tree.yaml"), &["oak"]);
    assert!(world.files().values().all(|text| !text.contains(&leaks::ISSUED[..9])));
    world.run(&["spec", "lint", "api/main.yaml"]).is(1, &["[circular-ref]", "[unresolved-ref]", "[outside-ref]"]);
}

#[test]
fn what_cannot_be_read_changes_nothing() {
    let world = World::new(Mode::Headless);
    let level = |at: usize| format!("x-{at}: &a{at} [{}]\n", format!("*a{},", at - 1).repeat(9));
    let cases = [
        (format!("{HEAD}x-0: &a0 [1]\n{}", (1..12).map(level).collect::<String>()), "aliases"),
        (format!("{HEAD}x-deep: {}", "[".repeat(100_000)), "nested more than 64"),
        (format!(r#"{{"openapi": "3.0.0", "a": {}"#, "[".repeat(100_000)), "nested more than 128"),
        (format!("{HEAD}paths:\n  /a:\n get: 1\n"), "api.yaml:5:"),
        ("swagger: '1.2'\n".to_owned(), "Version 1.2"),
    ];
    let before = world.files();
    for (text, told) in cases {
        world.write_beside("api.yaml", text);
        for command in [&["import"][..], &["spec", "lint"], &["mock", "serve", "--port", "0"]] {
            world.run(&[command, &["api.yaml"]].concat()).is(1, &[told]);
        }
    }
    assert_eq!(world.files(), before);
}

#[test]
fn schemas_that_double_at_each_level_stay_small_and_text_is_no_template() {
    let world = World::new(Mode::Headless);
    let to = |level: usize| format!("{{$ref: '#/components/schemas/S{level}'}}");
    let level = |at: usize| format!("    S{at}: {{required: [a], properties: {{a: {0}, b: {0}}}}}\n", to(at + 1));
    let content = format!("{{content: {{application/json: {{schema: {}}}}}}}", to(0));
    let header = "{name: X-A, in: header, required: true, example: '{{token}}'}";
    let operation = format!("{{parameters: [{header}], requestBody: {content}, responses: {{'200': {content}}}}}");
    let schemas: String = (0..22).map(level).collect();
    let servers = format!("servers: [{{url: '{}'}}]", world.api.url);
    world.write_beside(
        "api.yaml",
        format!(
            "{HEAD}{servers}\npaths: {{/a: {{post: {operation}}}}}\ncomponents:\n  schemas:\n{schemas}    S22: {{}}"
        ),
    );
    world.run(&["import", "api.yaml", "--agent-tools"]).is(0, &["1 request"]);
    assert!(world.read("requests/untidy/post-a.req.toml").len() < 1_000_000);
    world.run(&["send", "untidy/post-a", "--examples"]);
    assert_eq!(world.api.last().header("x-a").unwrap(), "{{token}}");
}
