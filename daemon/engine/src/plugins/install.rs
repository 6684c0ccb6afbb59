//! A plugin that an agent proposes, and that a person approves with its exact command or host.

use std::time::Duration;

use echolot_proto::inspect::servers::Launch;
use echolot_proto::text::{literal_template, shell_word};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::Server;
use echolot_workspace::{Workspace, names};

use super::{Plugin, PluginStatus, refuse_itself};
use crate::Call;
use crate::agent::refuse_mask;
use crate::gate::Effect;
use crate::send::origin_of;

/// A package manager may have to fetch the server first. The listing goes on after this.
const PATIENCE: Duration = Duration::from_secs(30);

impl Call {
    pub async fn install_plugin(&self, name: &str, mut launch: Launch) -> Result<PluginStatus> {
        refuse_mask(launch.texts().into_iter())?;
        let does = match &launch {
            Launch::Http { url, .. } if origin_of(url).is_none() => {
                return Err(Error::usage("`url` is not an HTTP address.").hint("Start it with https:// or http://."));
            }
            Launch::Http { url, .. } => format!("connect to {url}"),
            Launch::Stdio { .. } => {
                format!("run {}", launch.texts().into_iter().map(shell_word).collect::<Vec<_>>().join(" "))
            }
        };
        // What the person sees is all there is: no variable can bring a secret or another command.
        launch.texts_mut().into_iter().for_each(|text| *text = literal_template(text));
        let scope = self.agent.scope()?;
        let server =
            Server { slug: names::slug(name), name: name.trim().to_owned(), launch, oauth: None, agent_tools: true };
        refuse_itself(&scope.workspace, &server)?;
        let planned = scope.workspace.add_server(server.clone())?;
        if !planned.secrets.is_empty() || scope.redactor(&[])?.text(&does) != does {
            return Err(Error::new(
                Code::Refused,
                "Refused: the plugin's settings hold a credential, and none is written to a file.",
            )
            .hint("Ask the person to add it with `echolot mcp add --agent-tools`."));
        }
        let write = Effect::write(&Server::file_of(&server.slug), &planned.change);
        let summary = format!("Install the plugin `{}`, which will {does}", server.slug);
        let detail = format!("{summary}\n\n{}", planned.change.diff());
        let mut effect =
            Effect::consent("A plugin acts with your rights, and its tools are offered to agents.", summary, detail);
        effect.concerns.extend(write.concerns);
        self.pass(effect).await?.write(&planned.change)?;

        scope.reviews.record(&Workspace::load(scope.workspace.root.clone()), &server)?;
        self.agent.wait_for_plugins(Some(&format!("{}.", server.slug)), PATIENCE).await;
        Ok(Plugin::named(&self.agent.engine, &self.agent.scope()?, &server.slug)?.status())
    }
}
