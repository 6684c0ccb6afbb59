//! Which of an import's operations a run sends, and the dry run that shows it.

use serde_json::{Value, json};

use crate::support::{World, assert_has};

#[test]
fn a_run_leaves_out_the_changes_that_nobody_has_edited_or_named() {
    for world in World::trackers() {
        let reads = ["GET /issues/1", "GET /tokens/text"];
        let told = ["2 passed, 0 failed, 5 skipped", "tracker/remove  skipped: Nobody has edited", "--examples"];
        assert_eq!(world.sent_during(|| world.run(&["run"]).is(0, &told)), reads);
        assert_eq!(world.sent_during(|| world.run(&["run", "--folder", "tracker", "--var", "index=1"])), reads);

        world.append("requests/tracker/reindex.req.toml", "# Takes an hour.");
        let mut agent = world.agent(&["--policy", "permissive"]);
        let mut by_agent = Value::Null;
        let arguments = json!({"variables": super::variables(&[("index", "1"), ("token", "text")])});
        assert_eq!(world.sent_during(|| by_agent = agent.call("run_requests", arguments).ok()), reads);
        assert_eq!(by_agent["skipped"], 5);
        assert_has(&by_agent["warnings"], &["left out 5 imported operations"]);

        let named = || world.run(&["run", "--folder", "requests/tracker/reindex.req.toml"]).is(0, &["1 passed"]);
        assert_eq!(world.sent_during(named), ["POST /reindex"]);
        let lacking = || world.run(&["run", "--folder", "tracker/remove"]).is(1, &["needs a value for `index`"]);
        assert_eq!(world.sent_during(lacking), [""; 0]);
        assert_eq!(world.sent_during(|| world.run(&["run", "--examples"]).is(0, &["7 passed"])).len(), 7);

        world.append("requests/tracker/reindex.req.toml", "[[assertions]]\ntarget = 'status'\nexpected = 200");
        assert_has(world.sent_during(|| world.run(&["run"])).join(" "), &["POST /reindex"]);
    }
}

#[test]
fn a_run_that_has_nothing_left_to_send_fails() {
    for world in World::trackers() {
        for read in ["show", "token"] {
            std::fs::remove_file(world.workspace().join(format!("requests/tracker/{read}.req.toml"))).unwrap();
        }
        world.run(&["run"]).is(1, &["5 skipped", "That left nothing to send"]);
        world.run(&["run", "--dry-run"]).is(1, &["0 would be sent", "That left nothing to send"]);
        assert_eq!(world.api.lines(), [""; 0]);
    }
}

#[test]
fn a_dry_run_shows_what_would_go_out_and_sends_nothing() {
    for world in World::trackers() {
        world.write("requests/tracker/create.body.json", r#"{"title": "{{title}}", "key": "{{token}}"}"#);
        world.append("requests/tracker/create.req.toml", "[[captures]]\nvariable = 'index'\npath = 'id'");
        world.write("requests/tracker/create.pre.js", "pm.sendRequest(pm.variables.get('baseUrl'), () => {})");
        world.write("../rows.csv", "title\nFirst\nSecond\n");
        let shown = [
            &format!("tracker/create #2  POST {}/issues", world.api.url),
            r#"{"title": "Second", "key": "[REDACTED]"}"#,
            "create.pre.js may change it",
            "/issues/{{$path(index)}}",
            "tracker/remove #1  skipped",
            "6 would be sent, 0 cannot be, 8 skipped. Nothing was sent.",
        ];
        world.run(&["run", "--dry-run", "--data", "rows.csv"]).is(0, &shown);
        world.run(&["run", "--dry-run"]).is(1, &["`title` is not defined", "1 cannot be"]);

        let lines = world.run(&["run", "--dry-run", "--examples", "--json", "--folder", "tracker/remove"]).stdout;
        let lines: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!((&lines[0]["outcome"], &lines[0]["request"]["method"]), (&json!("planned"), &json!("DELETE")));
        assert_eq!((&lines[1]["ok"], &lines[1]["planned"]), (&json!(true), &json!(1)));
        assert_eq!(world.api.lines(), [""; 0]);
        assert_eq!(world.run(&["history", "list", "--json"]).json(), json!([]));
    }
}
