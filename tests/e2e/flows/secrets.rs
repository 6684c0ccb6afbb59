//! A flow passes secrets on without having them. The world's own check searches every journal.

use serde_json::json;

use super::toml;
use crate::support::{Api, Mode, World, leaks};

const SIGN_IN: &str = "login request request = 'login'
    keep set-variable variables = [{name = 'grant', path = 'body.grant', secret = true}]
    use request request = 'use' \n out output";
const WIRES: &str = "login.success>keep.value keep.value>use.send use.success>out.value";

fn world_with_login(mode: Mode) -> World {
    let world = World::new(mode);
    world.request("login", "GET", "/login", "");
    world.request("use", "GET", "/echo", "headers = [{name = 'X-Grant', value = '{{grant}}'}]");
    world
}

#[test]
fn what_a_flow_keeps_as_a_secret_is_one_before_its_response_is_stored() {
    let world = world_with_login(Mode::Headless);
    assert_eq!(world.output_of(SIGN_IN, WIRES)["body"]["headers"]["x-grant"], "[REDACTED]");
    assert_eq!(world.api.last().header("x-grant").unwrap(), leaks::ISSUED);
    world.run(&["flow", "rerun", "last", "--from", "use"]).is(1, &["masked"]);
    assert_eq!(world.api.lines().len(), 2);
    world.agent(&[]).call("echolot_run", json!({"path": "it"})).ok();
    assert_eq!(world.api.last().header("x-grant").unwrap(), leaks::ISSUED);
}

#[test]
fn code_cannot_read_or_compare_a_secret() {
    let world = World::new(Mode::Headless);
    world.request("items", "GET", "/items", "");
    let blocks = "a get-variable name = 'token' \n b request request = 'items'
        e evaluate inputs = ['a', 'b'], code = '[[...a].join(\" \"), [...b.body.for].join(\" \"), a === b.body.for]' \n out output";
    let output = world.output_of(blocks, "a.value>e.a b.success>e.b e.result>out.value");
    assert!(
        [&output[0], &output[1]].iter().all(|spelled| spelled.as_str().unwrap().starts_with("[ R E D A C T E D :")),
        "{output}"
    );
    assert_eq!(output[2], false);
}

#[test]
fn an_agents_flow_takes_no_secret_to_a_host_that_does_not_get_it() {
    let world = world_with_login(Mode::Headless);
    let other = Api::start();
    world.write("requests/other.req.toml", format!("url = '{}/?q={{{{q}}}}'\nauth = {{type = 'none'}}", other.url));
    world.request("items", "GET", "/items", "");
    let mut agent = world.agent(&["--policy", "permissive"]);
    for (first, port, taken) in
        [("get-variable name = 'token'", "value", "{{$}}"), ("request request = 'items'", "success", "x{{body.for}}")]
    {
        let send = format!("send request request = 'other', variables = {{q = '{taken}'}}");
        let direct = toml("", &format!("a {first} \n {send}"), &format!("a.{port}>send.send"));
        let blocks = format!(
            "a {first} \n t template text = '{taken}' \n s set-variable variables = [{{name = 'q'}}] \n send request request = 'other'"
        );
        let kept = toml("", &blocks, &format!("a.{port}>t.values t.text>s.value s.value>send.send"));
        for source in [direct, kept] {
            agent.call("echolot_run", json!({"source": source})).fails(&["new-host"]);
        }
    }
    assert!(other.received().is_empty());
}

#[test]
fn a_secret_input_never_passes_through_an_agent() {
    let mut world = world_with_login(Mode::Headless);
    let head = "mcp = {}\ninputs = [{name = 'grant', type = 'secret', required = true}]";
    world.flow("it", head, "in start \n use request request = 'use' \n out output", "in.run>use.send in.run>out.value");
    let mut agent = world.agent(&[]);
    assert_eq!(agent.tool("flow_it")["inputSchema"]["properties"], json!({}));
    agent.call("flow_it", json!({"grant": "abcdefghijkl"})).fails(&["never passes through an agent"]);
    agent.call("flow_it", json!({})).fails(&["echolot secret set grant"]);
    world.run(&["flow", "run", "it", "--input", &format!("grant={}", leaks::ISSUED)]).is(0, &["[REDACTED]"]);
    world.set("ECHOLOT_SECRET_GRANT", leaks::ISSUED);
    world.run(&["flow", "run", "it"]).is(0, &[]);
    world.agent(&[]).call("flow_it", json!({})).ok();
    assert_eq!(
        world.api.received().iter().filter(|request| request.header("x-grant").unwrap() == leaks::ISSUED).count(),
        3
    );
}

#[test]
fn a_persons_input_under_a_credentials_name_is_masked_everywhere() {
    let world = world_with_login(Mode::Headless);
    let blocks = "use request request = 'use', variables = {grant = '{{input.password}}'}";
    world.flow("it", "inputs = [{name = 'password', type = 'string'}]", blocks, "");
    world.run(&["flow", "run", "it", "--input", &format!("password={}", leaks::ISSUED)]).is(0, &[]);
    assert_eq!(world.api.last().header("x-grant").unwrap(), leaks::ISSUED);
}
