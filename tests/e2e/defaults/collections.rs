//! A Postman collection's values go out as newman sends them.

use serde_json::{Value, json};

use crate::support::{Mode, World};

fn collection(name: &str, variables: Value, items: Value) -> Value {
    let pair = |(key, value)| json!({"key": key, "value": value});
    let variables: Vec<_> = variables.as_object().unwrap().iter().map(pair).collect();
    json!({"info": {"name": name}, "variable": variables, "item": items})
}

fn item(name: &str, request: Value, script: &str) -> Value {
    json!({"name": name, "request": request, "event": [{"listen": "prerequest", "script": {"exec": script}}]})
}

#[test]
fn two_collections_keep_their_variables_apart() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let count = "pm.collectionVariables.set('count', Number(pm.collectionVariables.get('count')) + 1)";
        let show = item("Show", json!("{{base}}/{{name}}?count={{count}}&same={{same}}"), count);
        world.import_text(
            collection("A", json!({"name": "a", "count": 10, "same": "s", "own": "x"}), json!([show])),
            &[],
        );
        let borrow = item("Borrow", json!("{{base}}/{{own}}"), "");
        world.import_text(collection("B", json!({"name": "b", "count": 20, "same": "s"}), json!([show, borrow])), &[]);

        let both = ["run", "--folder", "a", "--folder", "b", "--folder", "a"];
        let sent = world.sent_during(|| world.run(&both).is(1, &["`own` is not defined"]));
        assert_eq!(sent, ["GET /a?count=11&same=s", "GET /b?count=21&same=s", "GET /a?count=12&same=s"]);
        world.write("environments/dev.toml", "variables = [{name = 'name', value = 'dev'}]");
        world.run(&["send", "b/show", "--env", "dev"]).is(0, &[]);
        assert!(world.api.last().path.starts_with("/dev?"));
    }
}

#[test]
fn names_with_signs_and_what_scripts_store_are_filled_in() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let names = json!({"api/version": "1", "boats[0]": "2", "price (net)": "3", "stage": "x", "url_x": "4"});
        let body = "{{api/version}} {{boats[0]}} {{price (net)}} {{url_{{stage}}}} {{#each}} {{day}} {{list}} {{none}}";
        let script = "pm.variables.set('day', new Date(0)); pm.variables.set('none', null);
                      pm.variables.set('list', ['a', pm.variables.get('token').length > 0, [new Date(0)]])";
        let request = json!({"method": "POST", "url": "{{base}}", "body": {"mode": "raw", "raw": body}});
        world.import_text(collection("A", names, json!([item("One", request, script)])), &[]);
        world.run(&["send", "a/one"]).is(0, &[]);
        let day = "1970-01-01T00:00:00.000Z";
        assert_eq!(world.api.last().body, format!("1 2 3 4 {{{{#each}}}} {day} a,true,{day} null"));
    }
}

#[test]
fn a_form_has_its_own_type_beside_a_leftover_header() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let form = |kind: &str| {
            let header = json!([{"key": "Content-Type", "value": "application/json"}]);
            let body = json!({"mode": kind, kind: [{"key": "boat", "value": "Tern"}]});
            item(kind, json!({"method": "POST", "url": "{{base}}", "header": header, "body": body}), "")
        };
        world.import_text(collection("A", json!({}), json!([form("formdata"), form("urlencoded")])), &[]);
        let by_hand =
            "headers = [{name = 'Content-Type', value = 'text/plain'}]\nbody.parts = [{name = 'a', value = 'b'}]";
        world.request("mine", "POST", "/", by_hand);
        let types = ["a/formdata", "mine", "a/urlencoded"].map(|request| {
            world.run(&["send", request]).is(0, &[]);
            world.api.last().header("content-type").unwrap().split(';').next().unwrap().to_owned()
        });
        assert_eq!(types, ["multipart/form-data", "multipart/form-data", "application/x-www-form-urlencoded"]);
    }
}

#[test]
fn a_redirect_is_followed_with_a_get_unless_the_request_keeps_its_method() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let moved = |name, method| item(name, json!({"method": method, "url": "{{base}}/redirect?to=/new"}), "");
        let mut kept = moved("Kept", "POST");
        kept["protocolProfileBehavior"] = json!({"followOriginalHttpMethod": true});
        world.import_text(collection("A", json!({}), json!([moved("Drop", "DELETE"), kept])), &[]);
        world.request("mine", "PUT", "/redirect?to=/new", "");
        world.run(&["send", "a/drop"]).is(0, &["The DELETE got a 302, and this answers a GET"]);
        world.run(&["run", "--folder", "a/kept", "--folder", "mine"]).is(0, &[]);
        let followed: Vec<_> = world.api.lines().into_iter().filter(|line| line.ends_with(" /new")).collect();
        assert_eq!(followed, ["GET /new", "POST /new", "PUT /new"]);
    }
}

#[test]
fn a_path_variable_without_a_value_is_required() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let drop = item("Drop", json!({"method": "DELETE", "url": "{{base}}/boats/:id"}), "");
        world.import_text(collection("A", json!({}), json!([drop])), &[]);
        world.run(&["send", "a/drop"]).is(1, &["needs a value for `id`"]);
        world.run(&["send", "a/drop", "--var", "id=4"]).is(0, &[]);
        assert_eq!(world.api.lines(), ["DELETE /boats/4"]);
    }
}
