use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::history::{ClearHistory, CompareExchanges, ListHistory, OpenExchange};
use echolot_proto::text::count;

use super::WorkspaceOption;
use crate::client::Client;
use crate::invocation::Invocation;
use crate::{output, render};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List past exchanges, newest first, each with who sent it
    List {
        /// Only those with this text in their method, URL, request's path, MCP tool or sender
        search: Option<String>,
        /// How many
        #[arg(short = 'n', long, value_name = "N", default_value = "50")]
        limit: u32,
        #[command(flatten)]
        place: WorkspaceOption,
    },
    /// Show one exchange's request and response, with secrets masked
    Show {
        /// From `history list`
        id: String,
        #[command(flatten)]
        place: WorkspaceOption,
    },
    /// Show how two exchanges differ
    Diff {
        /// The id of the exchange to compare from, as `history list` shows it
        first: String,
        /// The id of the exchange to compare it with
        second: String,
        #[command(flatten)]
        place: WorkspaceOption,
    },
    /// Delete all of a workspace's exchanges, for good
    Clear {
        #[command(flatten)]
        place: WorkspaceOption,
    },
}

impl Command {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let (mut client, json) = (Client::control(invocation).await?, invocation.json);
        match self {
            Self::List { search, limit, place } => {
                let (is_search, search) = (search.is_some(), search.unwrap_or_default());
                let found = client.call(ListHistory { workspace: place.workspace, search, limit }).await?;
                output::result(json, &found, || render::history::list(&found, is_search))
            }
            Self::Show { id, place } => {
                let opened = client.call(OpenExchange { workspace: place.workspace, id, whole: true }).await?;
                output::result(json, &opened, || render::history::exchange(&opened))
            }
            Self::Diff { first, second, place } => {
                let difference = client.call(CompareExchanges { workspace: place.workspace, first, second }).await?;
                output::result(json, &difference, || render::history::difference(&difference))
            }
            Self::Clear { place } => {
                let cleared = client.call(ClearHistory { workspace: place.workspace }).await?;
                output::result(json, &cleared, || format!("Deleted {}.", count(cleared.deleted, "exchange")))
            }
        }
    }
}
