//! `sign-in` and `sign-out`, for an MCP server and for a request.

use std::path::PathBuf;
use std::process::ExitCode;

use echolot_proto::Result;
use echolot_proto::sign_in::{self, Account, Invitation, PasteRedirect, SignInEvent};
use serde_json::json;
use tokio::sync::mpsc;

use super::mcp::target::{parse_timeout, show_log};
use crate::client::{Aside, Client};
use crate::invocation::Invocation;
use crate::prompt::Keyboard;
use crate::{browser, output, render};

#[derive(clap::Args)]
pub struct InOptions {
    /// The workspace's folder [default: this folder, or the one *.echolot folder in it]
    #[arg(short, long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// The environment to take variables from. The sign-in then counts only there
    #[arg(long = "env", alias = "environment", value_name = "NAME")]
    environment: Option<String>,
    /// Sign in again, even if a working sign-in exists
    #[arg(long)]
    force: bool,
    /// Print the sign-in as an ECHOLOT_SECRET_ variable for CI, instead of storing it
    #[arg(long)]
    print: bool,
    /// Print each step on standard error
    #[arg(short, long)]
    verbose: bool,
    /// Seconds to wait for you
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = parse_timeout)]
    timeout: u64,
}

#[derive(clap::Args)]
pub struct OutOptions {
    /// The workspace's folder [default: this folder, or the one *.echolot folder in it]
    #[arg(short, long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Forget only the sign-in that was made in this environment [default: those of all]
    #[arg(long = "env", alias = "environment", value_name = "NAME")]
    environment: Option<String>,
}

impl InOptions {
    pub async fn run(self, account: Account, invocation: &Invocation) -> Result<ExitCode> {
        let Self { workspace, environment, force, print, verbose, timeout: timeout_ms } = self;
        let order = sign_in::SignIn { account, workspace, environment, force, print, verbose, timeout_ms };
        let mut client = Client::control(invocation).await?;
        let (aside, (invited, mut invitations)) = (client.aside(), mpsc::unbounded_channel());
        let show = |event| {
            match event {
                SignInEvent::Log(entry) => show_log(invocation, &entry),
                SignInEvent::Invitation { id, invitation } => {
                    output::report(invocation.json, &invitation, render::sign_in::invitation(&invitation));
                    let _ = invited.send((id, invitation));
                }
            }
            Ok(())
        };
        let attending = async {
            if let Some((id, invitation)) = invitations.recv().await {
                tokio::join!(open_browser(&invitation, invocation), take_pasted(&id, &invitation, &aside, invocation));
            }
            std::future::pending().await
        };
        let signed_in = tokio::select! {
            outcome = client.stream(order, show) => outcome?,
            never = attending => never,
        };
        if invocation.json {
            return output::print_json(&signed_in).map(|()| ExitCode::SUCCESS);
        }
        signed_in.warnings.iter().for_each(output::warn);
        match &signed_in.printed {
            // The line alone is the result, so that it can go straight into a file or a shell.
            Some(printed) => {
                output::note(render::sign_in::signed_in(&signed_in));
                output::print(render::sign_in::line(printed))?;
            }
            None => output::print(render::sign_in::signed_in(&signed_in))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl OutOptions {
    pub async fn run(self, account: Account, invocation: &Invocation) -> Result<ExitCode> {
        let order = sign_in::SignOut { account, workspace: self.workspace, environment: self.environment };
        let signed_out = Client::control(invocation).await?.call(order).await?;
        if invocation.json {
            output::print_json(&signed_out)
        } else {
            output::print(render::sign_in::signed_out(&signed_out))
        }
        .map(|()| ExitCode::SUCCESS)
    }
}

async fn open_browser(invitation: &Invitation, invocation: &Invocation) {
    let has_opened = match browser::open(&invitation.url, invocation) {
        Some(mut browser) => browser.wait().await.is_ok_and(|status| status.success()),
        None => false,
    };
    if !has_opened {
        remark(invocation, "No browser opened. Open the address above yourself, on any machine.");
    }
}

async fn take_pasted(id: &str, invitation: &Invitation, aside: &Aside, invocation: &Invocation) {
    if invitation.code.is_some() || is_in_background() {
        return;
    }
    let mut keyboard = Keyboard::open();
    while let Some(url) = keyboard.line("").await {
        if ["?code=", "&code=", "?error=", "&error="].iter().any(|part| url.contains(part)) {
            let _ = aside.call(PasteRedirect { id: id.to_owned(), url });
        } else if !url.trim().is_empty() {
            remark(invocation, "That is not the address that the browser ended at. It has `code=` in it.");
        }
    }
}

/// There, reading the terminal would stop the process.
fn is_in_background() -> bool {
    rustix::termios::tcgetpgrp(std::io::stdin()).is_ok_and(|group| group != rustix::process::getpgrp())
}

fn remark(invocation: &Invocation, text: &str) {
    output::report(invocation.json, &json!({"warning": text}), text);
}
