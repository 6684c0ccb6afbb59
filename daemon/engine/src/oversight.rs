//! How a person keeps track of agents: who is connected, what they did, and what they may always do.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

use echolot_proto::agents::{AgentCall, AgentStatus, BlockAgent, ListCalls};
use echolot_proto::approvals::Standing;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::names;

use crate::gate::standing;
use crate::{Agent, Engine, Person, lock};

impl Engine {
    pub fn agents(&self) -> Vec<AgentStatus> {
        self.connected().iter().map(|agent| agent.status()).collect()
    }

    fn connected(&self) -> Vec<Arc<Agent>> {
        lock(&self.agents).iter().filter_map(Weak::upgrade).filter(|agent| !agent.gone.is_cancelled()).collect()
    }
}

impl Person {
    /// How the log of agents' calls names this person.
    pub fn name(&self) -> String {
        let user = self.caller.variable("USER").or(self.caller.variable("LOGNAME"));
        echolot_proto::text::visible_line(user.unwrap_or("a person"))
    }

    /// An agent's shell usually has no terminal. That deters the casual case, and is no proof of a person.
    pub fn ensure_terminal(&self, what: &str) -> Result<()> {
        if self.caller.terminal {
            return Ok(());
        }
        Err(Error::new(Code::Refused, format!("{what} needs a terminal, so that a script or an agent does not do it."))
            .hint("Run the command in a terminal."))
    }

    pub fn block_agent(&self, BlockAgent { id, blocked }: BlockAgent) -> Result<AgentStatus> {
        if !blocked {
            self.ensure_terminal("Unblocking")?;
        }
        let all = self.engine.connected();
        let agent = all.iter().find(|agent| agent.id == id).ok_or_else(|| {
            let suggestion = names::did_you_mean(&id, all.iter().map(|agent| &agent.id));
            Error::new(Code::NotFound, format!("No agent `{id}` is connected to the daemon."))
                .hint(suggestion.unwrap_or_else(|| "See `echolot agents list`.".into()))
        })?;
        tracing::info!("Agent {id} is {}", if blocked { "blocked" } else { "no longer blocked" });
        agent.set_blocked(blocked);
        Ok(agent.status())
    }

    pub fn agents_calls(&self, wanted: &ListCalls) -> Result<Vec<AgentCall>> {
        let root = wanted.workspace.is_some().then(|| self.find_open(&wanted.workspace)).transpose()?;
        let folder = root.as_ref().map(|root| root.path().to_string_lossy());
        let calls = self.engine.history.calls(wanted.agent.as_deref(), folder.as_deref(), wanted.limit)?;
        wanted.agent.iter().filter(|_| calls.is_empty()).try_for_each(|name| self.ensure_known_agent(name))?;
        Ok(calls)
    }

    /// An empty log for a mistyped name would read as "it did nothing".
    fn ensure_known_agent(&self, name: &str) -> Result<()> {
        let (history, agents) = (&self.engine.history, self.engine.agents());
        let connected = || agents.iter().flat_map(|agent| [&agent.id, &agent.client]);
        if connected().any(|known| known.eq_ignore_ascii_case(name)) || !history.calls(Some(name), None, 1)?.is_empty()
        {
            return Ok(());
        }
        let latest = history.calls(None, None, 1_000)?;
        let known = connected().chain(latest.iter().flat_map(|call| [&call.agent, &call.client]));
        Err(Error::new(Code::NotFound, format!("No agent on record has the id or name `{name}`."))
            .hint(names::did_you_mean(name, known).unwrap_or_else(|| "`echolot agents log` shows both.".into())))
    }

    /// Drops those whose request has changed. A workspace that cannot be read keeps its own.
    pub fn standing_approvals(&self) -> Result<Vec<Standing>> {
        // Loading shows that a workspace has moved or was replaced, which changes the rows.
        let folders = self.engine.history.all_standing()?.into_iter().map(|(approval, _)| Some(approval.workspace));
        for location in folders.chain([None]).collect::<BTreeSet<_>>() {
            let _ = self.load(&location);
        }
        let mut holding = Vec::new();
        for (approval, request) in self.engine.history.all_standing()? {
            let scope = self.load(&Some(approval.workspace.clone())).and_then(|it| self.scope(it, None, &[]));
            if scope.is_ok_and(|scope| standing::fingerprint_of_saved(&scope, &approval.path) != Some(request)) {
                self.engine.history.remove_standing(&approval.id)?;
            } else {
                holding.push(approval);
            }
        }
        Ok(holding)
    }

    /// All of them, without an `id`.
    pub fn revoke_standing(&self, id: Option<&str>) -> Result<Vec<Standing>> {
        let all = self.standing_approvals()?;
        let revoked: Vec<_> = all.iter().filter(|it| id.is_none_or(|id| it.id == id)).cloned().collect();
        if let (Some(id), []) = (id, &revoked[..]) {
            let suggestion = names::did_you_mean(id, all.iter().map(|it| &it.id));
            return Err(Error::new(Code::NotFound, format!("There is no approval `{id}`."))
                .hint(suggestion.unwrap_or_else(|| "See `echolot approvals always`.".into())));
        }
        revoked.iter().try_for_each(|it| self.engine.history.remove_standing(&it.id))?;
        self.engine.note_change();
        Ok(revoked)
    }
}
