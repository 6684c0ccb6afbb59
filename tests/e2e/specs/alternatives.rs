//! The `openapi` assertion on `oneOf`, discriminators and `writeOnly`.

use serde_json::json;

use crate::support::{Mode, World};

const SPEC: &str = "
openapi: 3.0.3
info: {title: Pets, version: '1'}
paths:
  /mirror:
    post:
      responses:
        '200':
          description: A pet
          content:
            application/json:
              schema:
                oneOf: [{$ref: '#/components/schemas/Cat'}, {$ref: '#/components/schemas/Dog'}]
                discriminator: {propertyName: kind}
components:
  schemas:
    Cat: {properties: {lives: {type: integer}, password: {writeOnly: true}}}
    Dog: {properties: {age: {oneOf: [{type: integer}, {minimum: 10}]}}}
";

const CHECKED_BODY: &str = "
spec = 'specs/pets.yaml'
body = {syntax = 'json', file = 'show.body.json'}
assertions = [{target = 'openapi'}]
";

#[test]
fn a_response_must_fit_the_one_branch_that_is_meant_and_have_nothing_write_only() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.write("specs/pets.yaml", SPEC);
        world.request("pets/show", "POST", "/mirror?type=application/json", CHECKED_BODY);
        for (body, exit_code, told) in [
            (json!({"kind": "Cat", "lives": 9}), 0, "1 passed"),
            (json!({"kind": "Cat", "lives": "nine"}), 1, "$.lives"),
            (json!({"kind": "Fish"}), 1, "$.kind: it is the discriminator"),
            (json!({"kind": "Dog", "age": 12}), 1, "$.age: it fits several alternatives"),
            (json!({"kind": "Cat", "password": "{{token}}"}), 1, "$.password: it is `writeOnly`"),
        ] {
            world.write("requests/pets/show.body.json", body.to_string());
            world.run(&["run", "--folder", "pets"]).is(exit_code, &[told]);
        }
    }
}

#[test]
fn a_schema_that_only_a_mapping_names_is_read_from_its_file() {
    let world = World::new(Mode::Headless);
    let pet = json!({"discriminator": {"propertyName": "kind", "mapping": {"cat": "./cat.json"}}});
    let answer = json!({"description": "A pet.", "content": {"application/json": {"schema": {"$ref": "pet.json"}}}});
    let spec = json!({"openapi": "3.0.3", "paths": {"/mirror": {"post": {"responses": {"200": answer}}}}});
    let cat = json!({"allOf": [{"$ref": "pet.json"}, {"properties": {"lives": {"type": "integer"}}}]});
    for (file, content) in [("api", spec), ("pet", pet), ("cat", cat)] {
        world.write(&format!("specs/{file}.json"), content.to_string());
    }
    world.request(
        "pet",
        "POST",
        "/mirror?type=application/json",
        "spec = 'api.json'\nassertions = [{target = 'openapi'}]",
    );
    world.run(&["send", "pet", "-d", r#"{"kind": "cat", "lives": 9}"#]).is(0, &[]);
    world.run(&["send", "pet", "-d", r#"{"kind": "cat", "lives": "nine"}"#]).is(1, &["$.lives"]);
}
