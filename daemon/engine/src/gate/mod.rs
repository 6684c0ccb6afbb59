//! The one gate. Every effect of an agent is judged by [`Call::pass`], and only a [`Permit`] can send or write.

mod effect;
mod judge_call;
mod judge_send;
mod limits;
mod permit;
mod question;
pub(crate) mod reach;
pub(crate) mod verdict;

use std::collections::{BTreeSet, HashMap};

use echolot_proto::approvals::Answer;
use echolot_proto::policy::{Action, Verdict};
use echolot_proto::{Error, Result};
use echolot_workspace::model::AgentRules;
use tokio_util::sync::CancellationToken;

pub(crate) use effect::{Concern, Effect};
pub(crate) use judge_call::Nature;
pub(crate) use limits::SendCount;
pub(crate) use permit::{Approved, Permit, client};

use crate::scope::Scope;
use crate::send::{Draft, Prepared};
use crate::{Call, Engine, lock};

/// What a person has approved, by what it was approved for.
pub(crate) type Grants = HashMap<String, BTreeSet<Concern>>;

/// Who wants something done.
#[derive(Clone, Copy)]
pub(crate) enum Sender<'a> {
    Person(&'a CancellationToken),
    Agent(&'a Call),
}

impl Sender<'_> {
    pub fn is_person(self) -> bool {
        matches!(self, Self::Person(_))
    }

    pub fn name(self) -> String {
        match self {
            Self::Person(_) => "person".to_owned(),
            Self::Agent(call) => format!("agent:{}", call.agent.client()),
        }
    }

    pub fn cancellation(self) -> CancellationToken {
        match self {
            Self::Person(cancel) => cancel.clone(),
            Self::Agent(call) => call.cancel.clone(),
        }
    }

    /// `before` is what was approved for the hop that redirected here.
    pub async fn permit_send(
        self,
        engine: &Engine,
        scope: &Scope,
        draft: &Draft,
        request: &Prepared,
        before: Option<&Approved>,
    ) -> Result<Permit> {
        let permit = match self {
            Self::Person(cancel) => Permit::for_person(cancel.clone()),
            Self::Agent(call) => {
                let effect = judge_send::effect(call, scope, draft, request, before)?;
                judge_send::pass(call, &request.outgoing.url, effect).await?
            }
        };
        let is_vouched_for =
            self.is_person() || permit.approved().concerns.iter().any(|it| it.action == Action::NewHost);
        if is_vouched_for && before.is_none() {
            reach::vouch(engine, scope, request);
        }
        Ok(permit)
    }

    /// For a step of an MCP call that counts as one send elsewhere. What was approved `before` holds for it too.
    pub async fn permit_step(
        self,
        scope: &Scope,
        draft: &Draft,
        request: &Prepared,
        before: Approved,
    ) -> Result<Permit> {
        let Self::Agent(call) = self else { return Ok(Permit::for_person(self.cancellation())) };
        let effect = judge_send::effect(call, scope, draft, request, None)?;
        judge_send::pass(call, &request.outgoing.url, Effect { inherited: before.concerns, origin: None, ..effect })
            .await
    }

    /// Asks once for all that a run will send. Each request still passes the gate when its turn comes.
    /// Says whether a person was asked.
    pub async fn ask_ahead(self, scope: &Scope, requests: &[(&Draft, Prepared)]) -> Result<bool> {
        let Self::Agent(call) = self else { return Ok(false) };
        let rules = call.agent.rules()?;
        let mut effects = Vec::new();
        for (draft, request) in requests {
            let effect = judge_send::effect(call, scope, draft, request, None)?;
            // What the policy refuses fails by itself later, and is nothing to ask about.
            if let Ok(open) = call.open_concerns(&effect, &rules) {
                effects.push((effect, open));
            }
        }
        let must_ask = effects.iter().any(|(_, open)| !open.is_empty());
        if must_ask {
            lock(&call.agent.sends).ensure_room(effects.len(), &rules)?;
            call.ask(&effects).await?;
            lock(&call.passes).extend(effects.into_iter().map(|(effect, open)| (effect.subject, open)));
        }
        Ok(must_ask)
    }
}

impl Call {
    /// Allows an effect, asks a person about it, or refuses it.
    pub(crate) async fn pass(&self, effect: Effect) -> Result<Permit> {
        let mut rules = self.agent.rules()?;
        let open = self.open_concerns(&effect, &rules)?;
        let asked = [(effect, open)];
        let [(effect, open)] = &asked;
        if !open.is_empty() && !self.use_pass(&effect.subject, open) {
            lock(&self.agent.sends).ensure_room(usize::from(effect.is_send()), &rules)?;
            self.ask(&asked).await?;
            // Minutes may have passed, and a rule that was tightened meanwhile counts at once.
            rules = self.agent.rules()?;
            self.open_concerns(effect, &rules)?;
        }
        if effect.is_send() {
            lock(&self.agent.sends).count(&rules)?;
        }
        let granted = lock(&self.agent.grants).get(&effect.subject).cloned().unwrap_or_default();
        let concerns = open.iter().chain(&granted).chain(&effect.inherited).cloned().collect();
        Ok(Permit::for_agent(self.cancel.clone(), Approved { origin: effect.origin.clone(), concerns }))
    }

    /// What a person would still have to approve. Fails if the policy refuses any part of the effect.
    fn open_concerns(&self, effect: &Effect, rules: &AgentRules) -> Result<BTreeSet<Concern>> {
        if !effect.concerns.iter().all(|concern| verdict::is_within(concern.action, self.declared)) {
            return Err(Error::internal(format_args!("a tool that declares `{}` tried to do more", self.declared)));
        }
        let can_ask = self.agent.engine.approvals.is_some();
        let with =
            |wanted| effect.concerns.iter().filter(move |concern| self.agent.verdict(concern.action, rules) == wanted);
        let mut refused: Vec<_> = with(Verdict::Refuse).collect();
        if refused.is_empty() && !can_ask {
            refused = with(Verdict::Ask).collect();
        }
        if !refused.is_empty() {
            return Err(question::refusal(&self.agent, effect, &refused, rules));
        }
        let grants = lock(&self.agent.grants);
        let is_granted = |concern| grants.get(&effect.subject).is_some_and(|granted| granted.contains(concern));
        Ok(with(Verdict::Ask).filter(|it| !is_granted(*it) && !effect.inherited.contains(*it)).cloned().collect())
    }

    /// An approval that was given ahead counts for one send.
    fn use_pass(&self, subject: &str, open: &BTreeSet<Concern>) -> bool {
        let mut passes = lock(&self.passes);
        let index = passes.iter().position(|(passed, concerns)| passed == subject && open.is_subset(concerns));
        index.map(|index| passes.remove(index)).is_some()
    }

    async fn ask(&self, effects: &[(Effect, BTreeSet<Concern>)]) -> Result<()> {
        if question::put(self, effects).await? == Answer::Session {
            let mut grants = lock(&self.agent.grants);
            for (effect, open) in effects {
                grants.entry(effect.subject.clone()).or_default().extend(open.iter().cloned());
            }
        }
        Ok(())
    }
}
