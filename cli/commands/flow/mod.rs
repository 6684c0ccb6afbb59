//! `flow`: lists, checks and runs flows, and reads their journals.

mod interview;

use std::process::ExitCode;

use echolot_proto::flow::{
    AnswerFlow, FlowEvent, FlowQuestion, ListFlows, ListRuns, RunFlow, ShowRun, Start, Status, ValidateFlow,
};
use echolot_proto::send::Pair;
use echolot_proto::{Error, Result};
use tokio::sync::watch;

use super::arguments::{WorkspaceOption, parse_variable};
use crate::client::{HostClient, SideCaller};
use crate::invocation::Invocation;
use crate::render::flow::JournalDetail;
use crate::{output, render};

#[derive(clap::Subcommand)]
pub enum FlowCommand {
    /// List a workspace's flows
    List(WorkspaceOption),
    /// Report what is wrong in a flow. Sends nothing
    Validate {
        /// A flow's slug or file
        flow: String,
        #[command(flatten)]
        location: WorkspaceOption,
    },
    /// Run a flow, and print the run as JSON
    Run {
        /// A flow's slug or file
        flow: String,
        /// An input's value. JSON for an object or a list
        #[arg(long = "input", short, value_name = "NAME=VALUE", value_parser = parse_variable)]
        inputs: Vec<Pair>,
        #[command(flatten)]
        options: FlowRunOptions,
    },
    /// List the runs that have a journal, the latest first
    Runs {
        /// Only this flow's
        flow: Option<String>,
        #[command(flatten)]
        location: WorkspaceOption,
    },
    /// Show a run's journal
    Show {
        /// A run's id, the end of one, or `last`
        run: String,
        /// Show this block's input and output whole
        #[arg(long)]
        block: Option<String>,
        #[command(flatten)]
        location: WorkspaceOption,
    },
    /// Run a flow again, reusing what an earlier run did before a block
    Rerun {
        /// A run's id, the end of one, or `last`
        run: String,
        /// A block to run again. Repeat it to name each change that may go out again [default: where the run stopped]
        #[arg(long, value_name = "BLOCK")]
        from: Vec<String>,
        #[command(flatten)]
        options: FlowRunOptions,
    },
}

#[derive(clap::Args)]
pub struct FlowRunOptions {
    #[command(flatten)]
    location: WorkspaceOption,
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

impl FlowCommand {
    pub async fn run(self, invocation: &Invocation) -> Result<ExitCode> {
        let json = invocation.json;
        match self {
            Self::List(WorkspaceOption { workspace }) => {
                let flows = HostClient::control(invocation).await?.call(ListFlows { workspace }).await?;
                output::result(json, &flows, || render::flow::list(&flows))
            }
            Self::Validate { flow, location: WorkspaceOption { workspace } } => {
                let checked = HostClient::control(invocation).await?.call(ValidateFlow { workspace, flow }).await?;
                output::result(json, &checked, || render::flow::checked(&checked, &invocation.caller.directory))?;
                Ok(output::exit_code(checked.ok))
            }
            Self::Run { flow, inputs, options } => run_flow(Start::Anew { flow, inputs }, options, invocation).await,
            Self::Rerun { run, from, options } => run_flow(Start::Again { run, from }, options, invocation).await,
            Self::Runs { flow, location: WorkspaceOption { workspace } } => {
                let runs = HostClient::control(invocation).await?.call(ListRuns { workspace, flow }).await?;
                output::result(json, &runs, || render::flow::runs(&runs))
            }
            Self::Show { run, block, location: WorkspaceOption { workspace } } => {
                let mut journal = HostClient::control(invocation).await?.call(ShowRun { workspace, run }).await?;
                if let Some(block) = &block {
                    journal.narrow(block)?;
                }
                let detail = if block.is_some() { JournalDetail::WholeValues } else { JournalDetail::ShortOutputs };
                output::result(json, &journal, || render::flow::journal(&journal, detail))
            }
        }
    }
}

/// The question that a running flow waits on.
#[derive(Clone)]
struct AskedFlowQuestion {
    /// The id under which the host takes the answer.
    id: String,
    question: FlowQuestion,
}

/// Runs a flow, shows each block as it ends, and puts the flow's questions to the person.
async fn run_flow(start: Start, options: FlowRunOptions, invocation: &Invocation) -> Result<ExitCode> {
    let params = RunFlow {
        workspace: options.location.workspace,
        start,
        environment: options.env,
        can_answer: invocation.caller.terminal && !options.no_input,
        trust: options.trust,
    };
    let mut client = HostClient::for_local_servers(invocation, options.trust).await?;
    let side_caller = client.side_caller();
    let (question_sender, open_question) = watch::channel(None);
    let on_event = |event: FlowEvent| {
        update_open_question(&question_sender, &event);
        if let Some(text) = render::flow::event(&event) {
            output::report(invocation.json, &event, text);
        }
        Ok(())
    };
    let report = tokio::select! {
        report = client.stream(params, on_event) => report?,
        error = answer_questions(open_question, &side_caller) => return Err(error),
    };

    output::print_document(&serde_json::json!(report))?;
    if !invocation.json {
        output::warn_all(&report.warnings);
        output::note(render::flow::ending(&report.summary));
    }
    Ok(output::exit_code(report.summary.status == Status::Completed))
}

/// Opens a question when the flow asks it, and closes it when its block has ended.
fn update_open_question(sender: &watch::Sender<Option<AskedFlowQuestion>>, event: &FlowEvent) {
    match event {
        FlowEvent::Question { id, question } => {
            sender.send_replace(Some(AskedFlowQuestion { id: id.clone(), question: question.clone() }));
        }
        FlowEvent::Block(block) => {
            let has_asked = sender.borrow().as_ref().is_some_and(|open| open.question.block == block.key());
            if has_asked {
                sender.send_replace(None);
            }
        }
        _ => {}
    }
}

/// Puts each open question to the person, and returns only if that fails.
///
/// A question that its block no longer needs is dropped, wherever the person is in it.
async fn answer_questions(
    mut open_question: watch::Receiver<Option<AskedFlowQuestion>>,
    side_caller: &SideCaller,
) -> Error {
    loop {
        let current = open_question.borrow_and_update().clone();
        if let Some(open) = current {
            let outcome = tokio::select! {
                outcome = answer_question(open, side_caller) => outcome,
                _ = open_question.changed() => continue,
            };
            if let Err(error) = outcome {
                return error;
            }
        }
        let _ = open_question.changed().await;
    }
}

async fn answer_question(open: AskedFlowQuestion, side_caller: &SideCaller) -> Result<()> {
    let answer = interview::ask(&open.question).await?;
    side_caller.call(AnswerFlow { id: open.id, answer })
}
