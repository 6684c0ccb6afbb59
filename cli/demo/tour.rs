//! What the demo shows. Every figure in it is read from a real answer.

use std::fmt::Display;
use std::time::Duration;

use echolot_proto::approvals::{Answer, AnswerApproval, ListApprovals, Question};
use echolot_proto::inspect::check::CheckServer;
use echolot_proto::inspect::{Connect, Server};
use echolot_proto::text::{bytes, count, shell_word, shorten, visible_line};
use echolot_proto::{Error, Result};
use serde_json::{Value, json};

use super::agent::ScriptedAgent;
use super::api::SampleApi;
use crate::approval_prompt::ask_approval;
use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::output::{FAINT, STRONG, paint, print};
use crate::prompt::Keyboard;
use crate::render;

const QUESTION_POLL_INTERVAL: Duration = Duration::from_millis(20);
const MAX_QUESTION_POLLS: usize = 1_000;
const MAX_SHOWN_ANSWER: usize = 300;

/// The demo on the terminal: five scenes, in each of which the agent or the person makes real calls.
pub struct Tour<'a> {
    pub agent: ScriptedAgent,
    pub api: SampleApi,
    /// The connection on which the person's commands and approvals reach the daemon.
    pub person: HostClient,
    pub invocation: &'a Invocation,
    /// The secret that the agent must never see.
    pub api_key: &'a str,
}

impl Tour<'_> {
    pub async fn run(&mut self) -> Result<()> {
        print(format_args!(
            "A sample API (port {}), an example workspace and a private daemon are running.\n\
             A scripted agent now uses them over MCP, as Claude Code or Cursor would.",
            self.api.port
        ))?;
        self.show_read().await?;
        self.show_masked_secret().await?;
        self.show_huge_response().await?;
        self.show_held_write().await?;
        self.show_inspector().await?;
        self.show_next_steps()
    }

    async fn show_read(&mut self) -> Result<()> {
        print_heading("1. A read goes straight through")?;
        let listed = call_tool(&mut self.agent, "list_requests", json!({})).await?;
        let requests = listed["requests"].as_array().into_iter().flatten();
        let paths: Vec<_> = requests.filter_map(|request| request["path"].as_str()).collect();
        print_answer(paths.join(", "))?;
        let sent = call_tool(&mut self.agent, "send_request", json!({"path": "berths/list"})).await?;
        print_status_and_body(&sent)
    }

    async fn show_masked_secret(&mut self) -> Result<()> {
        print_heading("2. A secret comes back masked")?;
        let sent = call_tool(&mut self.agent, "send_request", json!({"path": "account/show"})).await?;
        if sent["status"] != 200 || sent.to_string().contains(self.api_key) {
            return Err(Error::internal("the demo's key was not accepted, or not masked"));
        }
        print_status_and_body(&sent)?;
        print_remark("Echolot sent the API key, and the API repeated it twice. The agent saw neither.")
    }

    async fn show_huge_response(&mut self) -> Result<()> {
        print_heading("3. A huge response is queried by its handle")?;
        let sent = call_tool(&mut self.agent, "send_request", json!({"path": "soundings/list"})).await?;
        let size = bytes(sent["size"].as_u64().unwrap_or_default());
        let outline = sent["outline"].as_str().unwrap_or_default();
        print_answer(format_args!("{} {size}, shaped like {outline}", sent["status"]))?;

        let query = json!({"handle": sent["handle"], "jsonpath": "$.soundings[?@.depth < 200]"});
        let found = call_tool(&mut self.agent, "query_response", query).await?;
        print_answer(&found["matches"])?;
        let size_read = bytes((sent.to_string().len() + found.to_string().len()) as u64);
        print_remark(format_args!("The agent found {} shallow spots in {size}, and read {size_read}.", found["count"]))
    }

    async fn show_held_write(&mut self) -> Result<()> {
        print_heading("4. A POST is held until you decide")?;
        let sending = call_tool(&mut self.agent, "send_request", json!({"path": "bookings/create"}));
        let deciding = let_person_decide(&mut self.person, self.invocation);
        let (mut sent, ()) = tokio::try_join!(sending, deciding)?;
        while let Some(id) = sent["pending"].as_str() {
            sent = call_tool(&mut self.agent, "await_approval", json!({"id": id})).await?;
        }
        match sent["error"]["message"].as_str() {
            Some(message) => print_answer(message)?,
            None => print_status_and_body(&sent)?,
        }
        let bookings = count(self.api.booking_count().await, "booking");
        print_remark(format_args!("The API now has {bookings}."))
    }

    async fn show_inspector(&mut self) -> Result<()> {
        print_heading("5. The API speaks MCP too, and Echolot inspects it")?;
        print(format_args!("  {} echolot mcp check --server marina", paint(FAINT, "$")))?;
        let connect = Connect::to(Server::Saved("marina".into()));
        let report = self.person.call(CheckServer::plain(connect)).await?;
        print_remark(render::check::report(&report).replace('\n', "\n  "))?;
        if !report.ok || !report.warnings.is_empty() {
            return Err(Error::internal("the sample API failed its check"));
        }
        Ok(())
    }

    fn show_next_steps(&self) -> Result<()> {
        print_heading("Connect a real client")?;
        // Under `cargo run`, nothing is installed yet, so the commands need the binary's path.
        let program = &self.invocation.program;
        let is_in_build_folder = program.iter().any(|part| part == "target");
        let echolot = if is_in_build_folder { shell_word(&program.to_string_lossy()) } else { "echolot".into() };
        let steps = [
            ("init --example", "this workspace, to keep; plain `init` starts your own"),
            ("setup", "connects your agents, and starts the daemon that holds their questions"),
            ("approvals", "answer them here, or in the browser with `ui`"),
        ];
        for (command, purpose) in steps {
            let comment = paint(FAINT, format_args!("# {purpose}"));
            print(format_args!("  {} {command:22} {comment}", visible_line(&echolot)))?;
        }
        Ok(())
    }
}

/// Shows the agent's question once it is there, and passes the person's answer to the daemon.
async fn let_person_decide(person: &mut HostClient, invocation: &Invocation) -> Result<()> {
    let question = wait_for_question(person).await?;
    print(format_args!("\n{}\n", render::approvals::question(&question)))?;
    let answer = if invocation.caller.terminal {
        ask_approval(&mut Keyboard::open(), &question, &invocation.caller).await
    } else {
        print_remark("There is no terminal to ask on, so it is denied.")?;
        None
    };
    // This call fails if the question has expired meanwhile, and the agent's answer then says so.
    let _ = person.call(answer.unwrap_or_else(|| AnswerApproval::plain(&question.id, Answer::Deny))).await;
    Ok(())
}

async fn wait_for_question(person: &mut HostClient) -> Result<Question> {
    for _ in 0..MAX_QUESTION_POLLS {
        if let Some(question) = person.call(ListApprovals {}).await?.pop() {
            return Ok(question);
        }
        tokio::time::sleep(QUESTION_POLL_INTERVAL).await;
    }
    Err(Error::internal("the POST was not held"))
}

/// Prints a call of the agent, and then makes it.
async fn call_tool(agent: &mut ScriptedAgent, tool: &str, arguments: Value) -> Result<Value> {
    print(format_args!("  {} {tool} {arguments}", paint(FAINT, "agent →")))?;
    agent.call(tool, &arguments).await
}

fn print_heading(text: &str) -> Result<()> {
    print(format_args!("\n{}", paint(STRONG, text)))
}

fn print_status_and_body(sent: &Value) -> Result<()> {
    print_answer(format_args!("{} {}", sent["status"], sent["body"]))
}

/// Prints what the agent was told.
fn print_answer(text: impl Display) -> Result<()> {
    let shown = visible_line(&shorten(&text.to_string(), MAX_SHOWN_ANSWER));
    print(format_args!("  {} {shown}", paint(FAINT, "agent ←")))
}

fn print_remark(text: impl Display) -> Result<()> {
    print(format_args!("  {text}"))
}
