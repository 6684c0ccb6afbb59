//! An answer that reports a failure is one, unless a check expects it.

use serde_json::json;

use super::{flow, variables};
use crate::support::{Mode, World, assert_has};

#[test]
fn an_error_status_fails_unless_an_assertion_expects_it() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        for (assertion, code) in [
            ("target = 'time', check = 'less-than', expected = 600000", 1),
            ("target = 'json', path = 'ok', expected = true", 1),
            ("target = 'status', check = 'at-least', expected = 200", 1),
            ("target = 'status', check = 'not-equals', expected = 500", 1),
            ("target = 'status', expected = 404", 0),
            ("target = 'status', check = 'is-one-of', expected = [200, 404]", 0),
            ("target = 'status', check = 'at-least', expected = 400", 0),
            ("target = 'status', check = 'less-than', expected = 500", 0),
        ] {
            world.request("ping", "GET", "/?status=404", &format!("assertions = [{{{assertion}}}]"));
            let output = world.run(&["run", "--reporter", "junit"]);
            assert_eq!(output.code, code, "{assertion}");
            assert_eq!(output.stdout.contains("It is 404, and no assertion expects that"), code == 1, "{assertion}");
        }
    }
}

#[test]
fn a_script_expects_an_error_status_by_asserting_on_it() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.request("ping", "GET", "/?status=404", "");
        for (script, code) in [
            ("pm.test('t', () => pm.expect(pm.response.json().ok).to.be.true)", 1),
            ("console.log(pm.response.code); pm.test('t', () => pm.expect(1).to.equal(1))", 1),
            ("pm.test('t', () => { if (pm.response.code === 200) pm.expect(1).to.equal(2) })", 1),
            ("pm.test.skip('t')", 1),
            ("tests.fast = responseTime < 600000", 1),
            ("pm.test('t', () => pm.response.to.have.status(404))", 0),
            ("pm.test('t', () => pm.response.to.be.notFound)", 0),
            ("pm.test('t', () => pm.expect([200, 404]).to.include(pm.response.code))", 0),
            ("const { code } = pm.response; pm.test('t', () => pm.expect(code).to.equal(404))", 0),
            ("tests.missing = responseCode.code === 404", 0),
        ] {
            world.write("requests/ping.test.js", script);
            assert_eq!(world.run(&["run"]).code, code, "{script}");
        }
    }
}

#[test]
fn graphql_errors_fail_unless_an_assertion_is_about_them() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.write("requests/ask.graphql", "{ boats }");
        let answer_with = |body: &str, more: &str| {
            world.write("requests/ask.gql.toml", format!("url = '{{{{base}}}}/say?text={body}'\n{more}"));
            world.run(&["run", "--folder", "ask"])
        };
        let failure = r#"{"errors":[{"message":"no"}]}"#;
        answer_with(failure, "").is(1, &["no assertion expects them"]);
        answer_with(failure, "assertions = [{target = 'status', expected = 200}]").is(1, &["no GraphQL errors"]);
        answer_with(failure, "assertions = [{target = 'graphql-errors', expected = 1}]").is(0, &[]);
        answer_with(r#"{"data":[],"errors":[]}"#, "").is(0, &[]);
    }
}

#[test]
fn a_status_that_the_spec_describes_is_still_a_failure() {
    for world in World::trackers() {
        let values = ["--var", "index=2", "--var", "status=404"];
        world.run(&[&["run", "--folder", "tracker/show"], &values[..]].concat()).is(1, &["status is below 400"]);
        let source = flow("step('tracker/show').with({index: 2, status: 404})");
        world.write("flows/f.flow.js", &source);
        world.run(&["flow", "run", "f"]).is(1, &["got a 404"]);
        world.agent(&[]).call("echolot_run", json!({"source": source})).fails(&["got a 404"]);
    }
}

#[test]
fn a_departure_from_the_spec_fails_a_run_and_is_a_warning_for_an_agents_send_and_a_flow() {
    for world in World::trackers() {
        world.write(
            "specs/tracker.yaml",
            world.read("specs/tracker.yaml").replace("ok: {type: boolean}", "ok: {type: string}"),
        );
        world.run(&["run", "--folder", "tracker/show"]).is(1, &["$.ok"]);
        let mut agent = world.agent(&[]);
        let index = variables(&[("index", "2")]);
        assert_eq!(
            agent.call("run_requests", json!({"paths": ["tracker/show"], "variables": index})).ok()["failed"],
            1
        );

        let sent = agent.send(json!({"path": "tracker/show", "variables": index})).ok();
        assert_eq!((&sent["checks"], sent["warnings"].as_array().unwrap().len()), (&json!([]), 1));
        assert_has(&sent["warnings"][0], &["departs from its spec", "$.ok"]);
        let run = agent.call("echolot_run", json!({"source": flow("step('tracker/show').with({index: 2})")})).ok();
        assert_eq!(run["status"], "completed");
        assert_has(&run["warnings"], &["departs from its spec"]);
    }
}
