use echolot_proto::Result;
use echolot_proto::inspect::check::Report;
use echolot_redact::MASK;
use echolot_workspace::model::Server;
use echolot_workspace::{Parsed, Workspace, replace_credentials};

use crate::gate::Sender;
use crate::send::Draft;
use crate::send::mcp::Approach;
use crate::{Call, inspect};

impl Call {
    /// Each with its credentials masked, and with whether it waits for a review.
    pub async fn servers(&self) -> Result<Vec<(Parsed<Server>, bool)>> {
        let scope = self.read("the list of MCP servers").await?;
        let describe = |mut parsed: Parsed<Server>| {
            let needs_review = scope.reviews.due(&scope.workspace, &parsed.value).is_some();
            replace_credentials(&mut parsed.value.launch, &mut |_, _| MASK.to_owned());
            (parsed, needs_review)
        };
        Ok(scope.workspace.servers().into_iter().map(describe).collect())
    }

    /// Connects to a saved server, and lists what it offers.
    pub async fn check_server(&self, name: &str, environment: Option<&str>) -> Result<Report> {
        let (scope, engine) = (self.sending_scope(environment, &[])?, &self.agent.engine);
        let listing = Workspace::listing_of(&scope.workspace.server(name)?.value);
        let draft = Draft { path: None, ..Draft::saved(&scope, &listing)? };
        let request = draft.prepare(&scope)?;
        let permit = Sender::Agent(self).permit_send(engine, &scope, &draft, &request, None).await?;
        let approach = Approach { engine, permit: &permit, scope: &scope, draft: &draft, request: &request };
        Ok(inspect::examine(approach, None).await?.0)
    }
}
