use std::io::{self, Read};
use std::process::ExitCode;

use echolot_proto::inspect::Connect;
use echolot_proto::inspect::call::{AnswerServer, Answers, Argument, CallEvent, CallServer, Called, Given, Subject};
use echolot_proto::send::Pair;
use echolot_proto::text::bytes;
use echolot_proto::{Error, Result};
use serde_json::json;
use tokio::sync::mpsc;

use super::interview;
use super::target::{self, Target};
use crate::commands::parse_variable;
use crate::invocation::Invocation;
use crate::{output, render};

const MAX_ARGUMENT: u64 = 16_000_000;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true))]
pub struct Options {
    /// One of the workspace's servers
    server: Option<String>,
    /// The tool to call
    #[arg(long, value_name = "NAME", group = "subject")]
    tool: Option<String>,
    /// The resource to read
    #[arg(long, value_name = "URI", group = "subject")]
    resource: Option<String>,
    /// The prompt to get
    #[arg(long, value_name = "NAME", group = "subject")]
    prompt: Option<String>,
    /// Any other method; the arguments are its params
    #[arg(long, value_name = "NAME", group = "subject")]
    method: Option<String>,
    /// The arguments as a JSON object. - reads them from standard input, and @FILE from a file
    #[arg(long, value_name = "JSON")]
    args: Option<String>,
    /// One argument: NAME=TEXT gets its type from the schema, NAME:=JSON is sent as it is, NAME=@FILE reads a file
    #[arg(short = 'a', long = "arg", value_name = "ARGUMENT", value_parser = parse_variable)]
    named: Vec<Pair>,
    /// A value for a {{variable}}
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = parse_variable)]
    supplied: Vec<Pair>,
    /// Send the call even if the server does not list its name, or its arguments do not fit the schema
    #[arg(long, alias = "no-validate")]
    unchecked: bool,
    /// The answer if the server asks something: JSON, `defaults` or `decline`. Repeat it for several questions
    #[arg(long = "answer", value_name = "ANSWER")]
    answers: Vec<String>,
    /// Also save the call as a request at this path, such as shop/search
    #[arg(long, value_name = "PATH")]
    save: Option<String>,
    #[command(flatten)]
    target: Target,
}

pub async fn run(options: Options, invocation: &Invocation) -> Result<ExitCode> {
    let Options { server, tool, resource, prompt, method, args, named, supplied, unchecked, answers, save, target } =
        options;
    let subjects = [
        tool.map(Subject::Tool),
        resource.map(Subject::Resource),
        prompt.map(Subject::Prompt),
        method.map(Subject::Method),
    ];
    let order = CallServer {
        connect: target.connect(server, "a workspace server's name")?,
        subject: subjects.into_iter().flatten().next().ok_or_else(|| Error::usage("Name what to call."))?,
        arguments: args
            .map(|text| if text == "-" { read("-") } else { text.strip_prefix('@').map_or(Ok(text.clone()), read) })
            .transpose()?,
        named: arguments(named)?,
        variables: supplied,
        unchecked,
        answers: parse_answers(&answers, invocation.caller.terminal)?,
        save,
    };
    let attempt = async |connect: Connect| call(CallServer { connect, ..order.clone() }, invocation).await;
    let called = target::confirming(invocation, order.connect.clone(), attempt).await?;
    output::print_document(&called.answer)?;
    for warning in &called.warnings {
        output::report(invocation.json, &json!({"warning": warning}), render::check::warning(warning));
    }
    let summary =
        json!({"handle": called.handle, "time_ms": called.time_ms, "saved": called.saved, "reused": called.reused});
    if !invocation.json || called.failure.is_none() {
        output::report(invocation.json, &summary, render::call::summary(&called));
    }
    called.failure.map_or(Ok(ExitCode::SUCCESS), Err)
}

async fn call(order: CallServer, invocation: &Invocation) -> Result<Called> {
    let mut client = target::client(invocation, &order.connect).await?;
    let (asked, mut questions) = mpsc::unbounded_channel();
    let aside = client.aside();
    let show = |event| {
        match event {
            CallEvent::Log(entry) => target::show_log(invocation, &entry),
            CallEvent::Progress(progress) => {
                output::report(invocation.json, &progress, render::call::progress(&progress))
            }
            CallEvent::Message { level, text } => {
                output::report(
                    invocation.json,
                    &json!({"level": level, "text": text}),
                    render::call::message(&level, &text),
                );
            }
            CallEvent::Question { id, question } => drop(asked.send((id, question))),
        }
        Ok(())
    };
    let answering = async {
        while let Some((id, question)) = questions.recv().await {
            aside.call(AnswerServer { id, reply: interview::ask(&question, invocation).await })?;
        }
        std::future::pending().await
    };
    tokio::select! {
        called = client.stream(order, show) => called,
        failed = answering => failed,
    }
}

fn arguments(named: Vec<Pair>) -> Result<Vec<(String, Argument)>> {
    let mut arguments: Vec<(String, Argument)> = Vec::new();
    for Pair { name, value } in named {
        let (name, argument) = match (name.strip_suffix(':'), value.strip_prefix('@')) {
            (Some(name), Some(file)) => (name, Argument::Json(echolot_proto::text::literal_template(&read(file)?))),
            (Some(name), None) => (name, Argument::Json(value)),
            (None, Some(file)) => {
                let as_text = format!("For text that starts with @, write {name}:='\"{value}\"'.");
                let explain = |error: Error| {
                    let hint = error.hint.iter().chain([&as_text]).cloned().collect::<Vec<_>>().join(" ");
                    error.hint(hint)
                };
                (&*name, Argument::File(read(file).map_err(explain)?))
            }
            (None, None) => (&*name, Argument::Text(value)),
        };
        if arguments.iter().any(|(earlier, _)| earlier == name) {
            return Err(Error::usage(format!("The argument `{name}` is given twice."))
                .hint(format!("For a list, write {name}=a,b or {name}:='[…]'.")));
        }
        arguments.push((name.to_owned(), argument));
    }
    Ok(arguments)
}

/// `-` is standard input.
fn read(file: &str) -> Result<String> {
    let source: io::Result<Box<dyn Read>> =
        if file == "-" { Ok(Box::new(io::stdin())) } else { std::fs::File::open(file).map(|file| Box::new(file) as _) };
    let text = source.and_then(|source| io::read_to_string(source.take(MAX_ARGUMENT + 1)));
    let text = text.map_err(|cause| Error::unreadable(file, &cause))?;
    if text.len() as u64 > MAX_ARGUMENT {
        return Err(Error::usage(format!("{file} is larger than the limit of {}.", bytes(MAX_ARGUMENT))));
    }
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn parse_answers(answers: &[String], has_terminal: bool) -> Result<Answers> {
    let parse = |answer: &String| match answer.as_str() {
        "decline" => Ok(Given::Decline),
        "cancel" => Ok(Given::Cancel),
        "accept" | "defaults" => Ok(Given::Accept),
        _ => serde_json::from_str(answer).map(Given::Json).map_err(|cause| {
            Error::usage(format!("--answer is not JSON: {cause}."))
                .hint(r#"Give a form as '{"name": "value"}', a model reply as '"text"', or `defaults` or `decline`."#)
        }),
    };
    Ok(match answers {
        [] if has_terminal => Answers::Ask,
        [] => Answers::Nobody,
        [only] if only == "defaults" => Answers::Defaults,
        [only] if only == "decline" => Answers::Decline,
        several => Answers::Given(several.iter().map(parse).collect::<Result<_>>()?),
    })
}
