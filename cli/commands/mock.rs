use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::hello::Role;
use echolot_proto::mocks::{ListMocks, MockEvent, ServeMock, StopMock};
use echolot_proto::text::count;
use serde_json::json;

use super::WorkspaceOption;
use crate::client::Client;
use crate::invocation::Invocation;
use crate::{output, render};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List a workspace's mocks
    List(WorkspaceOption),
    /// Serve a mock on 127.0.0.1 until Ctrl-C, and print each request
    Serve {
        /// One of the workspace's mocks, or an OpenAPI document
        #[arg(value_name = "NAME-OR-SPEC")]
        name: String,
        /// 0 picks a free one [default: the mock's own, or 4010]
        #[arg(short, long)]
        port: Option<u16>,
        #[command(flatten)]
        workspace: WorkspaceOption,
    },
    /// Stop a mock that the daemon holds
    Stop {
        #[arg(value_name = "NAME-OR-URL")]
        name: String,
    },
}

impl Command {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        match self {
            Self::List(WorkspaceOption { workspace }) => {
                let mocks = Client::control(invocation).await?.call(ListMocks { workspace }).await?;
                output::result(invocation.json, &mocks, || render::mock::list(&mocks))
            }
            Self::Serve { name, port, workspace: WorkspaceOption { workspace } } => {
                let mut host = Client::control(invocation).await?;
                host.stream(ServeMock { workspace, name, port }, |event| show(&event, invocation.json)).await?;
                if !invocation.interrupted.is_cancelled() && !invocation.json {
                    output::note("The mock was stopped.");
                }
                Ok(ExitCode::SUCCESS)
            }
            Self::Stop { name } => {
                let stopped = Client::to_daemon(invocation, Role::Control).await?.call(StopMock { name }).await?;
                output::result(invocation.json, &json!({"stopped": stopped}), || {
                    format!("Stopped {}.", count(stopped, "mock"))
                })
            }
        }
    }
}

fn show(event: &MockEvent, json: bool) -> Result<()> {
    match event {
        _ if json => output::print_json(event),
        MockEvent::Listening { name, url, warnings } => {
            warnings.iter().for_each(output::warn);
            output::print(render::mock::listening(name, url))
        }
        MockEvent::Answered(answered) => output::print(render::mock::answered(answered)),
    }
}
