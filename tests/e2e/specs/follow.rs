//! `spec check` and `spec apply`, which keep a folder in step with its spec.

use crate::support::{Mode, World, assert_has};

const SPEC: &str = "specs/pets.yaml";
const SHOW: &str = "requests/pets/pets/show-pet.req.toml";

#[test]
fn apply_follows_the_spec_and_keeps_what_a_person_wrote() {
    let world = World::with_pets(Mode::Headless, &[]);
    world.edit(SHOW, "name = \"Show a pet\"", "# Ours.\nname = \"One pet\"");
    world.edit(SHOW, "example = \"rex\"", "example = \"rex\"\nvalue = \"tom\"");
    world.edit("requests/pets/visits/add-note.req.toml", "echolot = 1", "echolot = 1\n# Still needed.");
    world.run(&["spec", "check", "pets"]).is(0, &["in step"]);

    world.edit(SPEC, "summary: Show a pet", "summary: Look at a pet");
    world.edit(SPEC, "/pets/{name}:", "/animals/{name}:");
    let spec = world.read(SPEC);
    let paths = spec.split_once("  /visits:").unwrap().0;
    let rest = spec.split_once("components:").unwrap().1;
    world.write(SPEC, format!("{paths}  /health:\n    get: {{responses: {{}}}}\ncomponents:{rest}"));
    let before = world.files();
    let told = [
        "add    pets/get-health",
        "update pets/pets/show-pet",
        "your name",
        "remove pets/visits/book-visit",
        "you have edited it",
    ];
    world.run(&["spec", "check", "pets"]).is(1, &told);
    assert_eq!(world.files(), before);

    let trash = world.run(&["spec", "apply", "requests/pets/", "--json"]).json()["trash"].take();
    assert_has(world.read(SHOW), &["# Ours.", "One pet", "\"tom\"", "/animals/", "GET /animals/{name}"]);
    assert_has(
        world.read(&format!("{}/requests/pets/visits/book-visit.req.toml", trash.as_str().unwrap())),
        &["/visits"],
    );
    let files = world.files();
    assert!(
        !files.keys().any(|file| file.contains("book-visit")) && files.keys().any(|file| file.contains("add-note"))
    );
    world.run(&["spec", "check", "pets"]).is(0, &["in step"]);
    world.run(&["spec", "apply", "pets"]).is(0, &["in step"]);
    assert_eq!(world.files(), files);
}

#[test]
fn a_deleted_request_stays_deleted_and_line_ends_are_no_edit() {
    let world = World::with_pets(Mode::Headless, &[]);
    std::fs::remove_file(world.workspace().join(SHOW)).unwrap();
    for (file, text) in world.files().into_iter().filter(|(_, text)| !text.is_empty()) {
        world.write(&file, text.replace('\n', "\r\n"));
    }
    world.run(&["spec", "check", "pets"]).is(0, &["in step"]);
    world.edit(SPEC, "example: {name: Rex}", "example: {name: Max}");
    world.run(&["spec", "apply", "pets"]).is(0, &["update pets/pets/add-pet (POST /pets): body", "1 difference"]);
    assert_has(world.read("requests/pets/pets/add-pet.body.json"), &["Max"]);
}

#[test]
fn a_folder_made_by_hand_can_be_linked() {
    let world = World::new(Mode::Headless);
    world.run(&["spec", "check", "mine"]).is(1, &["No folder `mine` follows a spec", "_folder.toml"]);
    world.write(SPEC, world.pets());
    world.write("requests/mine/_folder.toml", "spec = 'pets.yaml'\n");
    world.request("mine/one", "GET", "/v1/pets/{{which}}", "");
    world
        .run(&["spec", "apply", "mine"])
        .is(0, &["update mine/one (GET /pets/{name})", "add    mine/pets/list-pets", "variable baseUrl"]);
    assert_has(world.read("requests/mine/one.req.toml"), &["{{which}}", "spec-operation"]);
    world.run(&["spec", "check", "mine"]).is(0, &["in step"]);

    world.write("requests/mine/_spec.lock", "<<<<<<< HEAD");
    world.run(&["spec", "apply", "mine"]).is(1, &["_spec.lock cannot be read", "Restore it"]);
    world.write(SPEC, "openapi: [");
    world.run(&["validate"]).is(1, &["mine/_folder.toml:1", "specs/pets.yaml:1"]);
}

#[test]
fn a_body_file_that_another_request_names_is_neither_replaced_nor_removed() {
    const BODY: &str = "requests/pets/pets/add-pet.body.json";
    let replaced = ("{name: Rex}\n", "{name: Max}\n");
    let removed = ("    post:", "    x-post:");
    for (old, new) in [replaced, removed] {
        let world = World::with_pets(Mode::Headless, &[]);
        world.request("mine", "POST", "/", "body = {syntax = 'json', file = 'pets/pets/add-pet.body.json'}");
        let before = world.read(BODY);
        world.edit(SPEC, old, new);
        world.run(&["spec", "apply", "pets"]).is(0, &["add-pet"]);
        assert_eq!(world.read(BODY), before);
        assert_eq!(world.files().keys().any(|file| file.ends_with("add-pet.body.2.json")), (old, new) == replaced);
        world.run(&["validate"]).is(0, &[]);
    }
}

#[test]
fn what_cannot_be_read_does_not_count_as_deleted() {
    let world = World::with_pets(Mode::Headless, &[]);
    for (file, old, new, told) in [
        (SHOW, "echolot = 1", "oops =", "show-pet.req.toml"),
        (SPEC, "  /visits:", "  /visits:\n    $ref: missing.yaml\n  x-old:", "POST /visits"),
        (SPEC, "{name: theme, in: cookie, schema: {type: string}}", "$ref: '#/gone'", "a part of GET /pets"),
        (SPEC, "paths:", "Paths:", "cannot be read"),
    ] {
        let sound = world.read(file);
        world.edit(file, old, new);
        let before = world.files();
        world.run(&["spec", "apply", "pets"]).is(1, &[told]);
        assert_eq!(world.files(), before);
        world.write(file, sound);
    }
}

#[test]
fn a_persons_value_outlasts_its_parameter() {
    let world = World::with_pets(Mode::Headless, &[]);
    world.edit(SHOW, "example = \"rex\"", "example = \"rex\"\nvalue = \"tom\"");
    world.edit(SPEC, "/pets/{name}:", "/pets/{pet}:");
    world.edit(SPEC, "{name: name, in: path", "{name: pet, in: path");
    world.run(&["spec", "apply", "pets"]).is(0, &["keep", "variable name"]);
    assert_has(world.read(SHOW), &["\"tom\"", "$path(pet)"]);
}

#[test]
fn a_parameter_of_several_types_takes_any_text() {
    let world = World::with_pets(Mode::Headless, &[]);
    world.edit(SPEC, "3.0.3", "3.1.0");
    world.edit(SPEC, "rex, schema: {type: string}", "rex, schema: {type: [integer, string]}");
    world.run(&["spec", "apply", "pets"]).is(0, &[]);
    assert!(!world.read(SHOW).contains("integer"), "{}", world.read(SHOW));
}
