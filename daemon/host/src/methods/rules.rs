//! The handlers for listing, adding and removing rules.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::rules::{AddRule, ListRules, ListedRule, RemoveRule};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for ListRules {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<ListedRule>> {
        ops::rules::list_rules(&session.context, &self)
    }
}

impl Handle for AddRule {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<ListedRule> {
        ops::rules::add_rule(&session.context, &self)
    }
}

impl Handle for RemoveRule {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<ListedRule> {
        ops::rules::remove_rule(&session.context, &self)
    }
}
