//! `mock`: lists, serves and stops mocks.

use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::hello::Role;
use echolot_proto::mocks::{ListMocks, MockEvent, ServeMock, StopMock};
use echolot_proto::text::count;
use serde_json::json;

use super::arguments::WorkspaceOption;
use crate::client::HostClient;
use crate::invocation::Invocation;
use crate::{output, render};

#[derive(clap::Subcommand)]
pub enum MockCommand {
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

impl MockCommand {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        match self {
            Self::List(WorkspaceOption { workspace }) => {
                let mocks = HostClient::control(invocation).await?.call(ListMocks { workspace }).await?;
                output::result(invocation.json, &mocks, || render::mock::list(&mocks))
            }
            Self::Serve { name, port, workspace: WorkspaceOption { workspace } } => {
                let mut client = HostClient::control(invocation).await?;
                client.stream(ServeMock { workspace, name, port }, |event| print_event(&event, invocation)).await?;
                if !invocation.interrupted.is_cancelled() && !invocation.json {
                    output::note("The mock was stopped.");
                }
                Ok(ExitCode::SUCCESS)
            }
            Self::Stop { name } => {
                let stopped = HostClient::to_daemon(invocation, Role::Control).await?.call(StopMock { name }).await?;
                output::result(invocation.json, &json!({"stopped": stopped}), || {
                    format!("Stopped {}.", count(stopped, "mock"))
                })
            }
        }
    }
}

fn print_event(event: &MockEvent, invocation: &Invocation) -> Result<()> {
    if invocation.json {
        return output::print_json(event);
    }
    match event {
        MockEvent::Listening { name, url, warnings } => {
            output::warn_all(warnings);
            output::print(render::mock::listening(name, url))
        }
        MockEvent::Answered(answered) => output::print(render::mock::answered(answered)),
    }
}
