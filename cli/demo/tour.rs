//! What the demo shows. Every figure in it is read from a real answer.

use std::time::Duration;

use echolot_proto::approvals::{Answer, AnswerApproval, ListApprovals};
use echolot_proto::inspect::check::CheckServer;
use echolot_proto::inspect::{Connect, Server};
use echolot_proto::text::{bytes, count, shorten, visible_line};
use echolot_proto::{Error, Result};
use serde_json::{Value, json};

use super::{Agent, Api};
use crate::client::Client;
use crate::invocation::Invocation;
use crate::output::{FAINT, STRONG, paint, print, quoted};
use crate::prompt::Keyboard;
use crate::render;

pub struct Tour<'a> {
    pub agent: Agent,
    pub api: Api,
    pub person: Client,
    pub invocation: &'a Invocation,
    pub key: &'a str,
}

impl Tour<'_> {
    pub async fn give(&mut self) -> Result<()> {
        print(format_args!(
            "A sample API (port {}), an example workspace and a private daemon are running.\n\
             A scripted agent now uses them over MCP, as Claude Code or Cursor would.",
            self.api.port
        ))?;
        self.read().await?;
        self.secret().await?;
        self.huge_response().await?;
        self.write().await?;
        self.inspect().await?;
        self.next_steps()
    }

    async fn read(&mut self) -> Result<()> {
        heading("1. A read goes straight through")?;
        let listed = call(&mut self.agent, "list_requests", json!({})).await?;
        let paths = listed["requests"].as_array().into_iter().flatten().filter_map(|request| request["path"].as_str());
        answer(paths.collect::<Vec<_>>().join(", "))?;
        let sent = call(&mut self.agent, "send_request", json!({"path": "berths/list"})).await?;
        answer(format_args!("{} {}", sent["status"], sent["body"]))
    }

    async fn secret(&mut self) -> Result<()> {
        heading("2. A secret comes back masked")?;
        let sent = call(&mut self.agent, "send_request", json!({"path": "account/show"})).await?;
        if sent["status"] != 200 || sent.to_string().contains(self.key) {
            return Err(Error::internal("the demo's key was not accepted, or not masked"));
        }
        answer(format_args!("{} {}", sent["status"], sent["body"]))?;
        remark("Echolot sent the API key, and the API repeated it twice. The agent saw neither.")
    }

    async fn huge_response(&mut self) -> Result<()> {
        heading("3. A huge response is queried by its handle")?;
        let sent = call(&mut self.agent, "send_request", json!({"path": "soundings/list"})).await?;
        let size = bytes(sent["size"].as_u64().unwrap_or_default());
        answer(format_args!(
            "{} {size}, shaped like {}",
            sent["status"],
            sent["outline"].as_str().unwrap_or_default()
        ))?;
        let query = json!({"handle": sent["handle"], "jsonpath": "$.soundings[?@.depth < 200]"});
        let found = call(&mut self.agent, "query_response", query).await?;
        answer(&found["matches"])?;
        let seen = bytes((sent.to_string().len() + found.to_string().len()) as u64);
        remark(format_args!("The agent found {} shallow spots in {size}, and read {seen}.", found["count"]))
    }

    async fn write(&mut self) -> Result<()> {
        heading("4. A POST is held until you decide")?;
        let sending = call(&mut self.agent, "send_request", json!({"path": "bookings/create"}));
        let (mut sent, ()) = tokio::try_join!(sending, decide(&mut self.person, self.invocation.caller.terminal))?;
        while let Some(id) = sent["pending"].as_str().map(str::to_owned) {
            sent = call(&mut self.agent, "await_approval", json!({"id": id})).await?;
        }
        match sent["error"]["message"].as_str() {
            Some(message) => answer(message)?,
            None => answer(format_args!("{} {}", sent["status"], sent["body"]))?,
        }
        remark(format_args!("The API now has {}.", count(self.api.booking_count().await, "booking")))
    }

    async fn inspect(&mut self) -> Result<()> {
        heading("5. The API speaks MCP too, and Echolot inspects it")?;
        print(format_args!("  {} echolot mcp check --server marina", paint(FAINT, "$")))?;
        let connect = Connect::to(Server::Saved("marina".into()));
        let report = self.person.call(CheckServer::plain(connect)).await?;
        remark(render::check::report(&report).replace('\n', "\n  "))?;
        if report.ok && report.warnings.is_empty() {
            Ok(())
        } else {
            Err(Error::internal("the sample API failed its check"))
        }
    }

    fn next_steps(&self) -> Result<()> {
        heading("Connect a real client")?;
        // Under `cargo run`, nothing is installed yet.
        let program = &self.invocation.program;
        let echolot = if program.iter().any(|part| part == "target") {
            quoted(&program.to_string_lossy())
        } else {
            "echolot".into()
        };
        let steps = [
            ("init --example", "this workspace, to keep; plain `init` starts your own"),
            ("daemon start", "holds the questions for you"),
            ("mcp setup claude-code", "or claude-desktop, cursor, vscode, codex, mcpb"),
            ("approvals", "answer them here, or in the browser with `ui`"),
        ];
        for (command, why) in steps {
            print(format_args!("  {} {command:22} {}", visible_line(&echolot), paint(FAINT, format_args!("# {why}"))))?;
        }
        Ok(())
    }
}

async fn decide(person: &mut Client, has_terminal: bool) -> Result<()> {
    let mut questions = Vec::new();
    for _ in 0..1_000 {
        questions = person.call(ListApprovals {}).await?;
        if !questions.is_empty() {
            break;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    let question = questions.pop().ok_or_else(|| Error::internal("the POST was not held"))?;
    print(format_args!("\n{}\n", render::approvals::question(&question)))?;
    let answer = if has_terminal {
        Keyboard::open().answer(&question).await.unwrap_or(Answer::Deny)
    } else {
        remark("There is no terminal to ask on, so it is denied.")?;
        Answer::Deny
    };
    // It fails if the question has expired meanwhile, and the agent's answer then says so.
    let _ = person.call(AnswerApproval { id: question.id, answer }).await;
    Ok(())
}

async fn call(agent: &mut Agent, tool: &str, arguments: Value) -> Result<Value> {
    print(format_args!("  {} {tool} {arguments}", paint(FAINT, "agent →")))?;
    serde_json::from_str(&agent.call(tool, &arguments).await?).map_err(Error::internal)
}

fn heading(text: &str) -> Result<()> {
    print(format_args!("\n{}", paint(STRONG, text)))
}

fn answer(text: impl std::fmt::Display) -> Result<()> {
    print(format_args!("  {} {}", paint(FAINT, "agent ←"), visible_line(&shorten(&text.to_string(), 300))))
}

fn remark(text: impl std::fmt::Display) -> Result<()> {
    print(format_args!("  {text}"))
}
