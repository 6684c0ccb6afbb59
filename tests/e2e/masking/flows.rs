//! Flows pass masked values on by the same placeholders.

use serde_json::{Value, json};

use super::{PERMISSIVE, hook, is_placeholder};
use crate::support::{Mode, World};

impl World {
    /// Has the requests `hook`, which reads an object with credentials, and `put`, which sends its variable `object`.
    fn with_hook() -> Self {
        let world = Self::new(Mode::Headless);
        world.saved("hook", hook(), "");
        world.request("put", "PUT", "/hook", "body = {file = 'put.json'}");
        world.write("requests/put.json", "{{object}}");
        world
    }

    fn write_steps(&self, steps: &str) {
        let head = "import { workflow, step, block, ref } from 'echolot'";
        self.write("flows/it.flow.js", format!("{head}\nexport default workflow('It').run([{steps}])"));
    }
}

#[test]
fn an_object_is_copied_with_its_types() {
    let world = World::with_hook();
    world.write_steps("step('hook').as('got'), step('put').with({object: ref('got.body')})");
    world.run(&["flow", "run", "it"]).is(0, &[]);
    assert_eq!(serde_json::from_str::<Value>(&world.api.last().body).unwrap(), hook());
}

#[test]
fn an_encoded_mask_is_not_sent() {
    for function in ["base64encode", "encodeUrlComponent"] {
        let world = World::with_hook();
        let expression = format!("{{'content': ${function}($string($))}}");
        let encode =
            format!("step('jsonata.transform').with({{expression: {}, payload: ref('got.body')}})", json!(expression));
        world.write_steps(&format!(
            "step('hook').as('got'), {encode}.as('encoded'), step('put').with({{object: ref('encoded')}})"
        ));
        world.run(&["flow", "run", "it"]).is(1, &["encoded its mask"]);
        assert_eq!(world.api.lines(), ["GET /kept/hook"]);
    }
}

#[test]
fn a_file_with_a_mask_comes_with_a_warning() {
    let world = World::with_hook();
    world.write_steps("step('hook'), block('write-file').with({path: 'data/hook.json'})");
    world.run(&["flow", "run", "it"]).is(0, &["warning", "data/hook.json has [REDACTED]"]);
    assert!(!world.read("data/hook.json").contains("[REDACTED:"));
}

#[test]
fn an_agent_can_hand_back_what_its_flow_gives_and_give_its_flow_a_placeholder() {
    let world = World::with_hook();
    let mut agent = world.agent(PERMISSIVE);
    world.flow(
        "save",
        "inputs = [{name = 'object'}]",
        "send request request = 'put', variables = {object = '{{input.object}}'}",
        "",
    );
    let masked = agent.body_of("hook");
    let moved = json!({"comment": masked["secret"]}).to_string();
    agent.call("echolot_run", json!({"path": "save", "input": {"object": moved}})).fails(&["not to where it stood"]);
    agent.call("echolot_run", json!({"path": "save", "input": {"object": masked.to_string()}})).ok();
    assert_eq!(world.api.last().body, hook().to_string());

    world.write_steps("step('hook')");
    let output = agent.call("echolot_run", json!({"path": "it"})).ok()["output"].take();
    assert!(is_placeholder(&output["body"]["secret"]), "{output}");
    assert_eq!(world.run(&["flow", "run", "it"]).json()["output"]["body"]["secret"], "[REDACTED]");
}
