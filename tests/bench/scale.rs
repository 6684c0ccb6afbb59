//! Each kind of work at a usual size and at ten times that, headless, so that one process has all of the cost.

use std::time::Duration;

use serde_json::json;

use crate::client::Client;
use crate::figures::{Cost, STOPPED, growth, median, peak};
use crate::lab::Lab;

pub fn requests(lab: &Lab) {
    let measure = |requests: usize| {
        let lab = &lab.another();
        lab.write_workspace(requests, 3);
        let listed = |agent: &mut Client| {
            let (found, time) = agent.call("list_requests", json!({"query": "r999"}));
            assert_eq!(found["requests"][0]["path"], "r999", "{found}");
            time
        };
        let by_url = |agent: &mut Client| {
            let (sent, time) = agent.call("send_request", json!({"url": "{{base}}/items/3"}));
            assert_eq!(sent["status"], 200, "{sent}");
            time
        };
        let later = |send: fn(&mut Client) -> Duration| served(lab, |agent| median(11, || send(agent)));
        vec![
            ("`validate`", lab.cost(&["validate"], "")),
            ("`run` of all", lab.cost(&["run"], &format!("{requests} passed"))),
            ("`run` of one", lab.cost(&["run", "--folder", "r1"], "1 passed")),
            ("`serve`, to `tools/list`", served(lab, |agent| agent.ready_after)),
            ("`list_requests` with a query", served(lab, listed)),
            ("the first `send_request`", served(lab, |agent| agent.send("r1").1)),
            ("a later one", later(|agent| agent.send("r1").1)),
            ("a later one by URL", later(by_url)),
        ]
    };
    growth("1,000 and 10,000 requests", [1_000, 10_000].map(measure));
}

pub fn history(lab: &Lab) {
    let measure = |rows: usize| {
        let lab = &lab.another();
        lab.write_workspace(100, 3);
        vec![
            ("the `run` that makes them", lab.cost_once(&["run", "-n", &(rows / 100).to_string()], "passed")),
            ("`history list`", lab.cost(&["history", "list"], "r99")),
            ("a search that finds nothing", lab.cost(&["history", "list", "absent"], "Nothing in history matches")),
            ("`send_request`", served(lab, |agent| median(101, || agent.send("r1").1))),
            ("`history clear`", lab.cost_once(&["history", "clear"], "Deleted")),
        ]
    };
    growth("10,000 and 100,000 exchanges", [10_000, 100_000].map(measure));
}

pub fn tools(lab: &Lab) {
    let measure = |tools: usize| {
        let (url, last) = (format!("{}/mcp/{tools}", lab.api), format!("read_record_{}", tools - 1));
        vec![
            ("`mcp check`", lab.cost(&["mcp", "check", "--url", &url, "--json"], &last)),
            ("`mcp check --quality`", lab.cost(&["mcp", "check", "--url", &url, "--json", "--quality"], "findings")),
            ("`mcp call`", lab.cost(&["mcp", "call", "--url", &url, "--tool", &last, "-a", "id=1"], "a record")),
        ]
    };
    growth("100 and 1,000 tools", [100, 1_000].map(measure));
}

pub fn response(lab: &Lab) {
    let measure = |megabytes: usize| {
        let lab = &lab.another();
        lab.write_workspace(1, megabytes * 10_300);
        // The API makes its answer the first time.
        let handle = lab.agent().send("r0").0["handle"].take();
        let sent = served(lab, |agent| {
            let (sent, time) = agent.send("r0");
            assert!(sent["size"].as_f64() > Some(megabytes as f64 * 0.97e6), "{sent}");
            time
        });
        let query = |kind: &str, query: &str| {
            served(lab, |agent| {
                let (found, time) = agent.attempt("query_response", json!({"handle": handle, kind: query}));
                if found["error"]["code"] == "limit" {
                    return STOPPED;
                }
                assert_eq!(found["count"], 1, "{found}");
                time
            })
        };
        vec![
            ("redacted, stored, checked and outlined", sent),
            ("JSONPath", query("jsonpath", "$.items[?@.id == 90000]")),
            ("a regular expression", query("regex", "\"item 90000\"")),
            ("jq, without the memory of its process", query("jq", ".items | length")),
        ]
    };
    growth("10 and 100 MB of JSON", [10, 100].map(measure));
}

pub fn flows(lab: &Lab) {
    let measure = |block_runs: usize| {
        let lab = &lab.another();
        lab.write_workspace(1, 3);
        let run = |steps: String| {
            let source = format!(
                "import {{ block, loop, workflow }} from 'echolot'; export default workflow('It').run({steps})"
            );
            lab.write("flows/it.flow.js", source);
            lab.cost(&["flow", "run", "it"], "completed")
        };
        let (code, text) =
            ("block('evaluate').with({code: '({n: value})'})", "block('template').with({text: 'Round {{n}}'})");
        vec![
            ("a loop of code and a template", run(format!("[loop({}, [{code}, {text}])]", block_runs / 2))),
            ("a chain of as many blocks", run(format!("Array.from({{length: {block_runs}}}, () => block('log'))"))),
        ]
    };
    growth("500 and 5,000 block runs", [500, 5_000].map(measure));
}

pub fn capabilities(lab: &Lab) {
    let measure = |capabilities: usize| {
        let lab = &lab.another();
        lab.write_workspace(1, 3);
        lab.write("requests/offered/_folder.toml", "agent-tools = true");
        for n in 0..capabilities {
            let request = format!(
                "name = 'Read record {n}'\nurl = '{{{{base}}}}/items/3'\ndocs = 'Reads one record of a register.'"
            );
            lab.write(&format!("requests/offered/read-record-{n}.req.toml"), request);
        }
        // Every capability has two of the words.
        let search = |agent: &mut Client| {
            let (found, time) = agent.call("echolot_search", json!({"query": "read record 417"}));
            assert_eq!(found["results"][0]["id"], "offered.read-record-417", "{found}");
            time
        };
        vec![
            ("`serve`, to `tools/list`", served(lab, |agent| agent.ready_after)),
            ("`echolot_search`", served(lab, |agent| median(51, || search(agent)))),
        ]
    };
    growth("500 and 5,000 offered requests", [500, 5_000].map(measure));
}

/// Each run has a new `mcp serve`.
fn served(lab: &Lab, mut work: impl FnMut(&mut Client) -> Duration) -> Cost {
    median(lab.runs, || {
        let mut agent = lab.agent();
        (work(&mut agent), peak(agent.server.id()))
    })
}
