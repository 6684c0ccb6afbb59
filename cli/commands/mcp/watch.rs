use std::path::PathBuf;
use std::process::ExitCode;

use echolot_proto::hello::Role;
use echolot_proto::inspect::Connect;
use echolot_proto::inspect::watch::{ReadServerLog, UnwatchServer, WatchEvent, WatchServer};
use echolot_proto::text::{count, visible_line};
use echolot_proto::{Code, Result, wire};

use super::target::{self, Target};
use crate::client::Client;
use crate::invocation::Invocation;
use crate::{output, render};

#[derive(clap::Args)]
pub struct Watch {
    /// One of the workspace's servers
    server: Option<String>,
    /// Leave the watch in the daemon, also across restarts, and return
    #[arg(long, conflicts_with_all = ["url", "command", "trust"])]
    keep: bool,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
pub struct Unwatch {
    #[command(flatten)]
    named: Named,
    /// Only the watch in this environment
    #[arg(long, alias = "env", value_name = "NAME")]
    environment: Option<String>,
}

#[derive(clap::Args)]
pub struct Log {
    #[command(flatten)]
    named: Named,
    /// How many of the last lines
    #[arg(short = 'n', long, value_name = "N", default_value = "200")]
    lines: usize,
    /// Go on printing what passes, until Ctrl-C
    #[arg(short, long)]
    follow: bool,
}

#[derive(clap::Args)]
struct Named {
    /// One of the workspace's servers
    server: String,
    /// The workspace's folder [default: this folder, or the one *.echolot folder in it]
    #[arg(short, long, value_name = "DIR")]
    workspace: Option<PathBuf>,
}

pub async fn watch(Watch { server, keep, target }: Watch, invocation: &Invocation) -> Result<ExitCode> {
    let name = visible_line(&output::quoted(server.as_ref().or(target.saved.as_ref()).map_or("", String::as_str)));
    let show = |event| {
        match event {
            WatchEvent::Log(entry) => target::show_log(invocation, &entry),
            WatchEvent::Heard(time, heard) if invocation.json => {
                let mut line = wire::encode(heard)?;
                line["time"] = time.into();
                output::print_json(&line)?;
            }
            WatchEvent::Heard(time, heard) => output::print(render::watch::heard(&time, &heard))?,
        }
        end_unless_read(invocation)
    };
    let attempt = async |connect: Connect| {
        let mut client = match keep {
            true => Client::to_daemon(invocation, Role::Control).await?,
            false => target::client(invocation, &connect).await?,
        };
        client.stream(WatchServer { connect, keep }, show).await
    };
    let mut connect = target.connect(server, "a workspace server's name")?;
    while let Err(error) = target::confirming(invocation, connect.clone(), &attempt).await {
        if keep || !matches!(error.code, Code::NoDaemon | Code::OutcomeUnknown) || invocation.interrupted.is_cancelled()
        {
            return Err(error);
        }
        output::warn("The daemon has gone. Connecting again.");
        (connect.confirmed, connect.fresh) = (false, false);
    }
    if keep && !invocation.json {
        output::note(format_args!(
            "The daemon keeps this watch. `echolot mcp log {name}` shows what it hears, and `echolot mcp unwatch {name}` ends it."
        ));
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn unwatch(options: Unwatch, invocation: &Invocation) -> Result<ExitCode> {
    let Unwatch { named: Named { server, workspace }, environment } = options;
    let mut daemon = Client::to_daemon(invocation, Role::Control).await?;
    let ended = daemon.call(UnwatchServer { workspace, server: server.clone(), environment }).await?;
    output::result(invocation.json, &ended, || {
        visible_line(&format!("Ended {} of {server}.", count(ended.len(), "watch")))
    })
}

pub async fn log(options: Log, invocation: &Invocation) -> Result<ExitCode> {
    let Log { named: Named { server, workspace }, lines: limit, follow } = options;
    let mut is_empty = true;
    let show = |entry| {
        is_empty = false;
        output::result(invocation.json, &entry, || render::watch::logged(&entry))?;
        end_unless_read(invocation)
    };
    let mut daemon = Client::to_daemon(invocation, Role::Control).await?;
    daemon.stream(ReadServerLog { workspace, server, limit, follow }, show).await?;
    if is_empty && !follow {
        output::note("This daemon has not talked to the server yet. Call, check or watch it first.");
    }
    Ok(ExitCode::SUCCESS)
}

fn end_unless_read(invocation: &Invocation) -> Result<()> {
    if !output::is_read() {
        invocation.interrupted.cancel();
    }
    Ok(())
}
