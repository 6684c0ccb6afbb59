//! A workspace for an issue tracker, and short ways to see what becomes of an agent's call there.

use serde_json::{Value, json};

use super::{Agent, Mode, ToolResult, World, wait_for};

/// What has become of a call.
#[derive(Debug, PartialEq)]
pub enum Fate {
    Passed,
    Asked,
    Refused,
}

impl World {
    /// Makes a world with the daemon, whose requests are tools. A call there does not wait for a person.
    pub fn tracker() -> Self {
        let world = Self::new(Mode::Daemon);
        world.configure("[approvals]\nwait-seconds = 0\n");
        world.write("requests/_folder.toml", "agent-tools = true");
        let declared = |names: &[&str]| {
            let tables: Vec<_> = names.iter().map(|name| format!("{{name = '{name}', required = true}}")).collect();
            format!("variables = [{}]", tables.join(", "))
        };
        let of_issue = declared(&["owner", "repo", "index", "text"]);
        world.write("requests/issues/comment.body.json", r#"{"text": "{{text}}"}"#);
        let body = "body = {file = 'comment.body.json'}";
        let issue = "/repos/{{owner}}/{{repo}}/issues/{{index}}";
        world.request("issues/comment", "POST", &format!("{issue}/comments"), &format!("{of_issue}\n{body}"));
        world.request("issues/edit", "PATCH", issue, &format!("{of_issue}\n{body}"));
        world.request("repos/show", "GET", "/repos/{{owner}}/{{repo}}", &declared(&["owner", "repo"]));
        world.request("repos/delete", "DELETE", "/repos/{{owner}}/{{repo}}", &declared(&["owner", "repo"]));
        world
    }

    /// Makes a call, and denies its question if it has one.
    pub fn fate(&self, agent: &mut Agent, tool: &str, arguments: Value) -> Fate {
        let result = call_until_asked(agent, tool, arguments);
        if let Some(id) = result.json["pending"].as_str() {
            self.run(&["approvals", "deny", id]).is(0, &[]);
            agent.settle(id.into());
            return Fate::Asked;
        }
        if result.is_error { Fate::Refused } else { Fate::Passed }
    }

    /// Makes a call that asks, and answers with `words`. Returns the question and the call's result.
    #[track_caller]
    pub fn answered(&self, agent: &mut Agent, tool: &str, arguments: Value, words: &[&str]) -> (Value, ToolResult) {
        let pending = agent.call(tool, arguments).ok()["pending"].take();
        assert!(pending.is_string(), "nobody was asked");
        let question = self.answer(words);
        (question, agent.settle(pending))
    }

    /// Runs a command on a terminal, where it must succeed, and returns the JSON that it prints.
    #[track_caller]
    pub fn decide(&self, arguments: &[&str]) -> Value {
        let mut terminal = self.terminal(&[arguments, &["--json"]].concat());
        let line = terminal.expect("\n");
        assert_eq!(terminal.exit_code(), Some(0), "{line}");
        serde_json::from_str(&line).unwrap()
    }

    pub fn rules(&self) -> Vec<Value> {
        self.run(&["rules", "list", "--json"]).json().as_array().unwrap().clone()
    }

    /// Waits until the log's latest call of `tool` has ended, and returns it.
    pub fn logged(&self, tool: &str) -> Value {
        wait_for("the log", || {
            let calls = self.run(&["agents", "log", "--json"]).json();
            calls.as_array()?.iter().rfind(|call| call["tool"] == tool).filter(|call| call["time_ms"].is_u64()).cloned()
        })
    }
}

/// Makes a call, and waits until it has ended or asks. A flow is pending while it only runs, too.
pub fn call_until_asked(agent: &mut Agent, tool: &str, arguments: Value) -> ToolResult {
    let mut result = agent.call(tool, arguments);
    while result.json["hint"].as_str().is_some_and(|hint| hint.contains("still running")) {
        result = agent.call("await_approval", json!({"id": result.json["pending"]}));
    }
    result
}

/// The arguments of `issues_comment` and `issues_edit`.
pub fn issue(repo: &str, index: &str, text: &str) -> Value {
    json!({"owner": "dev", "repo": repo, "index": index, "text": text})
}

/// The arguments of `repos_show` and `repos_delete`.
pub fn repository(repo: &str) -> Value {
    json!({"owner": "dev", "repo": repo})
}

/// The arguments of `echolot_run` for a flow of these steps.
pub fn flow_of(steps: &str) -> Value {
    json!({"source": format!("import {{workflow, step, block}} from 'echolot'; export default workflow('W').run([{steps}])")})
}
