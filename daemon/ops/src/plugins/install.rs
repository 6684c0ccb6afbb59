//! A plugin that an agent proposes, and that a person approves with its exact command or host.

use std::sync::Arc;
use std::time::Duration;

use echolot_pipeline::{Plugin, PluginStatus, permitted, refuse_itself};
use echolot_policy::{Effect, Reviews};
use echolot_proto::inspect::servers::Launch;
use echolot_proto::text::{literal_template, shell_word};
use echolot_proto::{Code, Error, Result};
use echolot_request::origin_of;
use echolot_workspace::edit::add_server;
use echolot_workspace::model::Server;
use echolot_workspace::{Workspace, names};

use super::listing::wait_for_plugins;
use crate::acceptance::accept_server;
use crate::agent::Agent;
use crate::context::Context;
use crate::refusals::refuse_mask;

/// How long to wait for a new plugin's tools. A package manager may have to fetch the server first, and the listing
/// goes on after this.
const LISTING_TIMEOUT: Duration = Duration::from_secs(30);

/// Asks a person, writes the plugin's file and counts their consent as its review. Returns how far its listing has
/// come.
pub async fn install_plugin(
    context: &Context,
    agent: &Arc<Agent>,
    name: &str,
    mut launch: Launch,
) -> Result<PluginStatus> {
    refuse_mask(launch.texts())?;
    let action = describe_launch(&launch)?;
    // What the person sees is all there is: no variable can bring a secret or another command.
    for text in launch.texts_mut() {
        *text = literal_template(text);
    }
    let scope = context.session_scope()?;
    let server = Server {
        slug: names::slug(name),
        name: name.trim().to_owned(),
        launch,
        agent_tools: true,
        ..Server::default()
    };
    refuse_itself(&scope.workspace, &server)?;
    let planned = add_server(&scope.workspace, server.clone())?;
    if !planned.secrets.is_empty() || scope.redactor(&[])?.text(&action) != action {
        let message = "Refused: the plugin's settings hold a credential, and none is written to a file.";
        return Err(
            Error::new(Code::Refused, message).hint("Ask the person to add it with `echolot mcp add --agent-tools`.")
        );
    }

    let write = Effect::write(&Server::file_of(&server.slug), &planned.change);
    let summary = format!("Install the plugin `{}`, which will {action}", server.slug);
    let detail = format!("{summary}\n\n{}", planned.change.differences().concat());
    let mut effect =
        Effect::consent("A plugin acts with your rights, and its tools are offered to agents.", summary, detail);
    effect.concerns.extend(write.concerns);
    let permit = context.permit(effect).await?;
    permitted::write(permit, &planned.change)?;
    Reviews::of(context.engine.home()).record(&Workspace::load(scope.workspace.root.clone()), &server)?;
    accept_server(context, &scope.workspace.root, &server)?;

    wait_for_plugins(agent, Some(&format!("{}.", server.slug)), LISTING_TIMEOUT).await;
    let workspace = context.session_scope()?.workspace;
    Ok(Plugin::named(&agent.session.open.servers, &workspace, &server.slug)?.status())
}

/// Returns what starting the plugin does, as the end of a sentence for the person.
fn describe_launch(launch: &Launch) -> Result<String> {
    match launch {
        Launch::Http { url, .. } if origin_of(url).is_none() => {
            Err(Error::usage("`url` is not an HTTP address.").hint("Start it with https:// or http://."))
        }
        Launch::Http { url, .. } => Ok(format!("connect to {url}")),
        Launch::Stdio { .. } => {
            let words: Vec<_> = launch.texts().into_iter().map(shell_word).collect();
            Ok(format!("run {}", words.join(" ")))
        }
    }
}
