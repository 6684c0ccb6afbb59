//! A request does not go out with a value that is left over, undefined or misspelt.

use serde_json::json;

use super::variables;
use crate::support::{Mode, World};

const CAPTURE: &str = "captures = [{variable = 'id', path = 'items[2].id'}]";

#[test]
fn a_run_does_not_use_a_capture_that_it_failed_to_renew() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.request("o/a", "POST", "{{how}}", CAPTURE);
        world.request("o/b", "POST", "/orders/{{id}}/refund", "");
        world.run(&["send", "o/a", "--var", "how=/items", "--save-captures"]).is(0, &[]);
        let mut agent = world.agent(&["--policy", "permissive"]);
        agent.send(json!({"path": "o/a", "variables": variables(&[("how", "/items")])})).ok();
        for how in ["/items?status=500", "/without-the-value", "/break", "/{{nothing}}"] {
            let by_person = || world.run(&["run", "--folder", "o", "--var", &format!("how={how}")]);
            let mut sent = world.sent_during(|| by_person().is(1, &["`id`, which `o/a` failed to give in this run"]));
            let arguments = json!({"paths": ["o"], "variables": variables(&[("how", how)])});
            sent.extend(world.sent_during(|| agent.call("run_requests", arguments)));
            assert!(!sent.join(" ").contains("refund"), "{how}: {sent:?}");
        }
        let given = || world.run(&["run", "--folder", "o", "--var", "how=/break", "--var", "id=3"]);
        assert_eq!(world.sent_during(given), ["POST /break", "POST /orders/3/refund"]);
    }
}

#[test]
fn a_later_request_can_renew_it_and_a_skipped_one_leaves_it() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.request("o/a", "GET", "/items?status=500", CAPTURE);
        world.request("o/b", "GET", "/items", CAPTURE);
        world.request("o/c", "GET", "/items", CAPTURE);
        world.write("requests/o/c.pre.js", "pm.execution.skipRequest()");
        world.request("o/d", "GET", "/orders/{{id}}", "");
        world.run(&["run", "--folder", "o"]).is(1, &["2 passed, 1 failed, 1 skipped"]);
        assert_eq!(world.api.last().path, "/orders/2");
    }
}

#[test]
fn what_a_failed_requests_script_did_not_set_is_not_taken_from_an_earlier_iteration() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.request("o/a", "POST", "/items?status={{status}}", "");
        world.write(
            "requests/o/a.test.js",
            "if (pm.response.code < 300) pm.environment.set('id', pm.response.json().items[2].id)",
        );
        world.request("o/b", "DELETE", "/orders/{{id}}", "");
        world.write("../rows.csv", "status\n201\n500\n");
        world.run(&["run", "--folder", "o", "--data", "rows.csv"]).is(1, &["2 passed, 2 failed"]);
        assert_eq!(world.api.lines(), ["POST /items?status=201", "DELETE /orders/2", "POST /items?status=500"]);
    }
}

#[test]
fn a_value_that_a_script_left_undefined_stops_the_request() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.manifest("");
        world.request("drop", "DELETE", "/boats/{{id}}", "");
        for value in ["({}).id", "parseInt('x')", "new Date('x')", "JSON.stringify"] {
            world.write("requests/drop.pre.js", format!("pm.environment.set('id', {value})"));
            world.run(&["send", "drop"]).is(1, &["`id`, which requests/drop.pre.js left undefined"]);
        }
        assert_eq!(world.api.lines(), [""; 0]);
    }
}

#[test]
fn a_change_is_not_sent_with_an_empty_segment_in_its_path() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.write("../rows.csv", "id,name\n,Tern\n");
        for path in ["/boats/{{id}}", "/boats/{{id}}/crew", "/boats/{{id}}?force=1"] {
            world.request("drop", "DELETE", path, "variables = [{name = 'id', value = ''}]");
            for command in [
                &["send", "drop"][..],
                &["send", "drop", "--var", "id="],
                &["run", "--folder", "drop", "--data", "rows.csv"],
            ] {
                world.run(command).is(1, &["`{{id}}` is empty"]);
            }
        }
        world.run(&["send", "drop", "-X", "GET"]).is(0, &[]);
        world
            .run(&["send", "{{base}}/{{old}}boats/7{{ending}}", "-X", "DELETE", "--var", "old=", "--var", "ending="])
            .is(0, &[]);
        assert_eq!(world.api.lines(), ["GET /boats/?force=1", "DELETE /boats/7"]);
    }
}

#[test]
fn a_column_that_differs_from_a_variable_in_case_stops_the_run() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.request("drop", "DELETE", "/boats/{{id}}", "variables = [{name = 'id', value = '1'}]");
        world.write("../rows.csv", "ID,Name\n5,Tern\n");
        let run = || world.run(&["run", "--folder", "drop", "--data", "rows.csv"]);
        run().is(64, &["a column `ID`", "use `id`"]);
        world.write("../rows.csv", "id,Name\n5,Tern\n");
        world.write("requests/drop.pre.js", "console.log(pm.iterationData.get('name'))");
        run().is(64, &["a column `Name`", "use `name`"]);
        world.write("requests/drop.pre.js", "console.log(pm.iterationData.get('Name'))");
        run().is(0, &["Tern"]);
        assert_eq!(world.api.lines(), ["DELETE /boats/5"]);
    }
}
