//! Commands in an agent's shell.

mod connection;
mod decisions;
mod sending;
mod servers;
mod writing;

use std::process::Command;

use serde_json::Value;

use crate::support::{Mode, Output, World, leaks};

/// The mark of Claude Code's shell. The test's own process stands for the client.
const MARK: (&str, &str) = ("CLAUDE_CODE_CHILD_SESSION", "1");

impl World {
    /// Makes a world whose token is stored and not in the environment, with the request `order`, a POST. A command
    /// there does not wait for a person.
    fn guarded(mode: Mode) -> Self {
        let mut world = Self::new(mode);
        world.request("order", "POST", "/orders", "");
        world.request("echo", "GET", "/echo", "");
        world.configure("[approvals]\nwait-seconds = 0\n");
        world.store_token();
        world
    }

    fn marked(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(arguments);
        command.envs([MARK]);
        command
    }

    /// Runs a command in the agent's shell.
    pub fn shell(&self, arguments: &[&str]) -> Output {
        output_without_secrets(&mut self.marked(arguments))
    }

    /// Runs a command that waits for a person, allows it, and collects its result.
    #[track_caller]
    fn shell_approved(&self, arguments: &[&str]) -> Output {
        self.shell(arguments).is(75, &[]);
        let question = self.answer(&["allow"]);
        self.collect(&question)
    }

    /// Collects the result of a command whose question has been answered.
    fn collect(&self, question: &Value) -> Output {
        self.shell(&["collect", question["id"].as_str().unwrap()])
    }

    fn connected_agents(&self) -> Vec<Value> {
        self.run(&["agents", "list", "--json"]).json().as_array().unwrap().clone()
    }
}

fn output_without_secrets(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    leaks::assert_none_in("an agent's standard output", &output.stdout);
    leaks::assert_none_in("an agent's standard error", &output.stderr);
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Output { code: output.status.code().unwrap(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}
