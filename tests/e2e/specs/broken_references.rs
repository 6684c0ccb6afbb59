//! `spec apply` takes no part of a spec for changed because a reference to it broke.

use serde_json::json;

use crate::support::{Mode, World, assert_has};

const MAIN: &str = "specs/dock/main.yaml";

const SPEC: &str = "
openapi: 3.0.3
info: {title: Dock, version: '1'}
servers: [{url: 'http://127.0.0.1:9'}]
security: [{key: []}]
paths:
  /boats:
    post:
      summary: Add a boat
      operationId: add
      parameters: [{name: size, in: query, required: true, schema: {$ref: '#/components/schemas/Size'}}]
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Boat'}}}}
      responses: {'200': {$ref: '#/components/responses/Fine'}}
    put:
      operationId: replace
      requestBody: {content: {application/json: {examples: {one: {$ref: '#/components/examples/Yawl'}}}}}
    patch:
      operationId: mend
      requestBody: {content: {application/json: {example: {$ref: patch.json}}}}
    delete: {$ref: delete.yaml}
  /schemas:
    post:
      operationId: store
      requestBody: {content: {application/json: {example: {inner: {$ref: '#/is/data'}, version: first}}}}
components:
  schemas:
    Size: {type: integer, example: 12}
    Boat: {allOf: [{properties: {crew: {type: array, items: {$ref: '#/components/schemas/Sailor'}}}}]}
    Sailor: {properties: {home: {$ref: 'port.yaml'}, skills: {properties: {$ref: '#/x-skills'}}}}
  examples: {Yawl: {value: {masts: 2}}}
  responses: {Fine: {description: Fine, content: {application/json: {}}}}
  securitySchemes: {key: {$ref: '#/x-key'}}
x-skills: {knots: {type: boolean}}
x-key: {type: apiKey, in: header, name: X-Key}
";

fn with_dock(mode: Mode) -> World {
    let world = World::new(mode);
    world.write_beside("api/main.yaml", SPEC);
    world.write_beside("api/port.yaml", "{type: string, example: Kiel}");
    world.write_beside("api/patch.json", r#"{"masts": 1}"#);
    world.write_beside("api/delete.yaml", "{operationId: sink, parameters: [{name: id, in: query, required: true}]}");
    world.run(&["import", "api/main.yaml"]).is(0, &["5 requests"]);
    world
}

#[test]
fn a_broken_reference_at_any_depth_stops_it_and_is_named() {
    for mode in Mode::BOTH {
        let world = with_dock(mode);
        let mut agent = world.agent(&["--policy", "permissive", "--toolsets", "specs"]);
        for (file, old, new, reference) in [
            (MAIN, "    Boat:", "    Ship:", "#/components/schemas/Boat"),
            (MAIN, "    Sailor:", "    Mate:", "#/components/schemas/Sailor"),
            (MAIN, "    Size:", "    Length:", "#/components/schemas/Size"),
            (MAIN, "{type: integer, example: 12}", "{$ref: '#/components/schemas/Size'}", "schemas/Size"),
            (MAIN, "\nx-skills:", "\nx-crafts:", "#/x-skills"),
            (MAIN, "{Yawl:", "{Ketch:", "#/components/examples/Yawl"),
            (MAIN, "{Fine:", "{Good:", "#/components/responses/Fine"),
            (MAIN, "\nx-key:", "\nx-lock:", "#/x-key"),
            (MAIN, "securitySchemes: {key:", "securitySchemes: {other:", "`key`"),
            (MAIN, "'port.yaml'", "'../port.yaml'", "../port.yaml"),
            (MAIN, "patch.json", "gone.json", "gone.json"),
            (MAIN, "delete.yaml", "gone.yaml", "gone.yaml"),
            (MAIN, "\npaths:", "\npaths: {$ref: gone.yaml}\nx-paths:", "gone.yaml"),
            ("specs/dock/port.yaml", "Kiel}", "Kiel", "port.yaml"),
            ("specs/dock/port.yaml", "{type: string, example: Kiel}", "", "port.yaml"),
            ("specs/dock/delete.yaml", "{operationId", "# {operationId", "delete.yaml"),
        ] {
            let sound = world.read(file);
            world.edit(file, old, new);
            let before = world.files();
            world.run(&["spec", "apply", "dock"]).is(1, &[reference, "leads nowhere"]);
            agent.call("apply_spec_changes", json!({"folder": "dock"})).fails(&[reference]);
            assert_eq!(world.files(), before);
            world.write(file, sound);
        }
        world.run(&["spec", "check", "dock"]).is(0, &["in step"]);
    }
}

#[test]
fn what_no_broken_reference_decides_still_follows_the_spec() {
    let world = with_dock(Mode::Headless);
    world.edit(MAIN, "version: first", "version: second");
    world.edit(MAIN, "Add a boat", "Launch a boat");
    world.edit(MAIN, "responses: {'200'", "responses: {'404': {$ref: '#/gone'}, '200'");
    world.run(&["spec", "apply", "dock"]).is(0, &["#/gone"]);
    assert_has(world.read("requests/dock/store.body.json"), &["second"]);
    assert_has(world.read("requests/dock/add.req.toml"), &["Launch a boat"]);
}

#[test]
fn a_deleted_request_stays_deleted_after_its_reference_was_broken_for_a_while() {
    let world = with_dock(Mode::Headless);
    std::fs::remove_file(world.workspace().join("requests/dock/sink.req.toml")).unwrap();
    world.edit(MAIN, "delete.yaml", "gone.yaml");
    world.run(&["spec", "apply", "dock"]).is(0, &[]);
    world.edit(MAIN, "gone.yaml", "delete.yaml");
    world.run(&["spec", "check", "dock"]).is(0, &["in step"]);
}
