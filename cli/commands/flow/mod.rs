mod interview;

use std::path::PathBuf;
use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::flow::{AnswerFlow, FlowEvent, ListFlows, ListRuns, RunFlow, ShowRun, Start, Status, ValidateFlow};
use echolot_proto::send::Pair;
use tokio::sync::watch;

use super::parse_variable;
use crate::client::Client;
use crate::invocation::Invocation;
use crate::{output, render};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List a workspace's flows
    List(Place),
    /// Report what is wrong in a flow. Sends nothing
    Validate {
        /// A flow's slug or file
        flow: String,
        #[command(flatten)]
        place: Place,
    },
    /// Run a flow, and print the run as JSON
    Run {
        /// A flow's slug or file
        flow: String,
        /// An input's value. JSON for an object or a list
        #[arg(long = "input", short, value_name = "NAME=VALUE", value_parser = parse_variable)]
        inputs: Vec<Pair>,
        #[command(flatten)]
        options: RunOptions,
    },
    /// List the runs that have a journal, the latest first
    Runs {
        /// Only this flow's
        flow: Option<String>,
        #[command(flatten)]
        place: Place,
    },
    /// Show a run's journal
    Show {
        /// A run's id, the end of one, or `last`
        run: String,
        /// Show this block's input and output whole
        #[arg(long)]
        block: Option<String>,
        #[command(flatten)]
        place: Place,
    },
    /// Run a flow again, reusing what an earlier run did before a block
    Rerun {
        /// A run's id, the end of one, or `last`
        run: String,
        /// A block to run again. Repeat it to name each change that may go out again [default: where the run stopped]
        #[arg(long, value_name = "BLOCK")]
        from: Vec<String>,
        #[command(flatten)]
        options: RunOptions,
    },
}

#[derive(clap::Args)]
pub struct Place {
    /// The workspace's folder [default: this folder, or the one *.echolot folder in it]
    #[arg(short, long, value_name = "DIR")]
    workspace: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct RunOptions {
    #[command(flatten)]
    place: Place,
    /// The environment, by its slug or name
    #[arg(long, alias = "environment")]
    env: Option<String>,
    /// Ask nothing: questions take their defaults, and approvals are declined
    #[arg(long)]
    no_input: bool,
    /// Run MCP servers that nobody has reviewed, for this command only
    #[arg(long)]
    trust: bool,
}

impl Command {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let (json, client) = (invocation.json, Client::control(invocation));
        match self {
            Self::List(Place { workspace }) => {
                let flows = client.await?.call(ListFlows { workspace }).await?;
                output::result(json, &flows, || render::flow::list(&flows))
            }
            Self::Validate { flow, place: Place { workspace } } => {
                let checked = client.await?.call(ValidateFlow { workspace, flow }).await?;
                output::result(json, &checked, || render::flow::checked(&checked, &invocation.caller.directory))?;
                Ok(output::status(checked.ok))
            }
            Self::Run { flow, inputs, options } => run(Start::Anew { flow, inputs }, options, invocation).await,
            Self::Rerun { run: earlier, from, options } => {
                run(Start::Again { run: earlier, from }, options, invocation).await
            }
            Self::Runs { flow, place: Place { workspace } } => {
                let runs = client.await?.call(ListRuns { workspace, flow }).await?;
                output::result(json, &runs, || render::flow::runs(&runs))
            }
            Self::Show { run, block, place: Place { workspace } } => {
                let mut journal = client.await?.call(ShowRun { workspace, run }).await?;
                block.iter().try_for_each(|block| journal.narrow(block))?;
                output::result(json, &journal, || render::flow::journal(&journal, block.is_some()))
            }
        }
    }
}

async fn run(start: Start, options: RunOptions, invocation: &Invocation) -> Result<ExitCode> {
    let RunOptions { place: Place { workspace }, env: environment, no_input, trust } = options;
    let order = RunFlow { workspace, start, environment, can_answer: invocation.caller.terminal && !no_input, trust };
    let mut client = Client::for_commands(invocation, trust).await?;
    let (aside, (asked, mut questions)) = (client.aside(), watch::channel(None));
    let show = |event: FlowEvent| {
        match &event {
            FlowEvent::Question { id, question } => drop(asked.send_replace(Some((id.clone(), question.clone())))),
            FlowEvent::Block(block) => {
                asked.send_if_modified(|it| it.take_if(|(_, it)| it.block == block.key()).is_some());
            }
            _ => {}
        }
        render::flow::event(&event).into_iter().for_each(|text| output::report(invocation.json, &event, text));
        Ok(())
    };
    // A question that its block no longer needs is dropped, wherever the person is in it.
    let answering = async {
        loop {
            let open = questions.borrow_and_update().clone();
            let answer = async {
                if let Some((id, question)) = open {
                    aside.call(AnswerFlow { id, answer: interview::ask(&question).await? })?;
                }
                std::future::pending().await
            };
            tokio::select! {
                failed = answer => return failed,
                _ = questions.changed() => {}
            }
        }
    };
    let report = tokio::select! {
        report = client.stream(order, show) => report,
        failed = answering => failed,
    }?;
    output::print_document(&serde_json::json!(report))?;
    if !invocation.json {
        report.warnings.iter().for_each(output::warn);
        output::note(render::flow::ending(&report.summary));
    }
    Ok(output::status(report.summary.status == Status::Completed))
}
