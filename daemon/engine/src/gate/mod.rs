//! The one gate. Every effect of an agent is judged by [`Call::pass`], and only a [`Permit`] can send or write.

mod ahead;
mod courier;
mod effect;
mod judge_call;
mod judge_graphql;
mod judge_script;
mod judge_send;
mod limits;
mod permit;
mod question;
pub(crate) mod reach;
pub(crate) mod standing;
pub(crate) mod verdict;

use std::collections::{BTreeSet, HashMap};

use echolot_proto::approvals::Answer;
use echolot_proto::policy::{Action, Verdict};
use echolot_proto::{Error, Result};
use echolot_workspace::model::AgentRules;
use tokio_util::sync::CancellationToken;

pub(crate) use ahead::{Pass, Planned};
pub(crate) use effect::{Concern, Effect};
pub(crate) use judge_call::{Nature, of_change};
pub(crate) use judge_send::{is_read, only_reads};
pub(crate) use limits::SendCount;
pub(crate) use permit::{Approved, Permit, client};

use crate::approvals::Decision;
use crate::scope::Scope;
use crate::send::{Draft, Prepared};
use crate::{Call, Engine, lock};

/// What a person has approved for a connection, and who, by what it was approved for.
pub(crate) type Grants = HashMap<String, (BTreeSet<Concern>, String)>;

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

    /// For a step of an MCP call that counts as one send elsewhere.
    pub async fn permit_step(
        self,
        scope: &Scope,
        draft: &Draft,
        request: &Prepared,
        before: Approved,
    ) -> Result<Permit> {
        self.permit_further(scope, draft, request, |effect| Effect {
            inherited: before.concerns,
            origin: None,
            ..effect
        })
        .await
    }

    /// For the same request once more, with the answer to a digest challenge. It counts as a send of its own.
    pub async fn permit_answer(
        self,
        scope: &Scope,
        draft: &Draft,
        request: &Prepared,
        before: Approved,
    ) -> Result<Permit> {
        self.permit_further(scope, draft, request, |effect| Effect { inherited: before.concerns, ..effect }).await
    }

    async fn permit_further(
        self,
        scope: &Scope,
        draft: &Draft,
        request: &Prepared,
        adjust: impl FnOnce(Effect) -> Effect,
    ) -> Result<Permit> {
        let Self::Agent(call) = self else { return Ok(Permit::for_person(self.cancellation())) };
        let effect = adjust(judge_send::effect(call, scope, draft, request, None)?);
        judge_send::pass(call, &request.outgoing.url, effect).await
    }

    /// Takes back what was approved ahead for a request that will no longer go out as it was shown.
    pub fn withdraw_pass(self, scope: &Scope, draft: &Draft, shown: &Prepared) -> Result<()> {
        let Self::Agent(call) = self else { return Ok(()) };
        let subject = judge_send::effect(call, scope, draft, shown, None)?.subject;
        lock(&call.passes).retain(|pass| pass.subject != subject);
        Ok(())
    }

    /// Asks once for all that a run will send. Each request still passes the gate when its turn comes.
    /// Says whether a person was asked.
    pub async fn ask_ahead(self, scope: &Scope, requests: &[(&Draft, Prepared)]) -> Result<bool> {
        let Self::Agent(call) = self else { return Ok(false) };
        let rules = call.agent.rules()?;
        let mut effects = Vec::new();
        for (draft, request) in requests {
            let of_scripts = judge_script::effect(call, scope, draft)?;
            let both = [judge_send::effect(call, scope, draft, request, None)?].into_iter().chain(of_scripts);
            let judged = both.map(|effect| call.open_concerns(&effect, &rules).map(|open| (effect, open)));
            // What the policy refuses fails by itself later, and is nothing to ask about.
            effects.extend(judged.collect::<Result<Vec<_>>>().unwrap_or_default());
        }
        let Some((first, _)) = effects.iter().find(|(_, open)| !open.is_empty()) else { return Ok(false) };
        let asked = async {
            lock(&call.agent.sends)
                .ensure_room(effects.iter().filter(|(effect, _)| effect.is_send()).count(), &rules)?;
            call.ask(&effects.iter().map(|(effect, open)| (effect, open)).collect::<Vec<_>>()).await
        };
        asked.await.inspect_err(|error| call.note_ruling(first, Err(error)))?;
        lock(&call.passes).extend(effects.into_iter().map(|(effect, open)| Pass {
            subject: effect.subject,
            concerns: open,
            repeats: false,
        }));
        Ok(true)
    }
}

impl Call {
    /// Allows an effect, asks a person about it, or refuses it.
    pub(crate) async fn pass(&self, effect: Effect) -> Result<Permit> {
        let judged = self.judge(&effect).await;
        self.note_ruling(&effect, judged.as_ref().map(|(_, needed_approval)| *needed_approval));
        Ok(Permit::for_agent(self.cancel.clone(), judged?.0))
    }

    /// Also says whether the effect rests on a person's approval.
    async fn judge(&self, effect: &Effect) -> Result<(Approved, bool)> {
        let mut rules = self.agent.rules()?;
        let mut open = self.open_concerns(effect, &rules)?;
        let mut turn = None;
        if !open.is_empty() && !self.use_pass(&effect.subject, &open) {
            // A flow's blocks ask one at a time, and an answer for the connection may settle the next.
            turn = Some(self.asking.lock().await);
            open = self.open_concerns(effect, &rules)?;
        }
        if let Some(_turn) = turn.filter(|_| !open.is_empty()) {
            lock(&self.agent.sends).ensure_room(usize::from(effect.is_send()), &rules)?;
            self.ask(&[(effect, &open)]).await?;
            // Minutes may have passed, and a rule that was tightened meanwhile counts at once.
            rules = self.agent.rules()?;
            self.open_concerns(effect, &rules)?;
        }
        if effect.is_send() {
            lock(&self.agent.sends).count(&rules)?;
            self.agent.keep_sends();
        }
        let (granted, by) = lock(&self.agent.grants).get(&effect.subject).cloned().unzip();
        let needs_approval = effect.concerns.iter().any(|it| self.agent.verdict(it.action, &rules) == Verdict::Ask);
        if needs_approval && open.is_empty() {
            let of_connection = by.map(|by| Decision { answer: Answer::Session, by });
            of_connection
                .or_else(|| self.agent.standing_decision(effect))
                .into_iter()
                .for_each(|it| self.note_decision(it));
        }
        let concerns = open.iter().chain(granted.iter().flatten()).chain(&effect.inherited).cloned().collect();
        Ok((Approved { origin: effect.origin.clone(), concerns }, needs_approval))
    }

    /// What a person would still have to approve. Fails if the policy refuses any part of the effect.
    fn open_concerns(&self, effect: &Effect, rules: &AgentRules) -> Result<BTreeSet<Concern>> {
        let is_declared = |it: &Concern| self.declared.iter().any(|declared| verdict::is_within(it.action, *declared));
        if !effect.concerns.iter().all(is_declared) {
            return Err(Error::internal("a tool tried to do more than it declares"));
        }
        let can_ask = self.agent.engine.approvals.is_some();
        let with =
            |wanted| effect.concerns.iter().filter(move |concern| self.agent.verdict(concern.action, rules) == wanted);
        let mut refused: Vec<_> = with(Verdict::Refuse).collect();
        if refused.is_empty() && with(Verdict::Ask).next().is_some() && self.agent.standing_decision(effect).is_some() {
            return Ok(BTreeSet::new());
        }
        if refused.is_empty() && !can_ask {
            refused = with(Verdict::Ask).collect();
        }
        if !refused.is_empty() {
            return Err(question::refusal(&self.agent, effect, &refused, rules));
        }
        let grants = lock(&self.agent.grants);
        let is_granted = |concern| grants.get(&effect.subject).is_some_and(|(granted, _)| granted.contains(concern));
        Ok(with(Verdict::Ask).filter(|it| !is_granted(*it) && !effect.inherited.contains(*it)).cloned().collect())
    }

    async fn ask(&self, effects: &[(&Effect, &BTreeSet<Concern>)]) -> Result<()> {
        let Decision { answer, by } = question::put(self, effects).await?;
        for (effect, open) in effects.iter().filter(|(_, open)| !open.is_empty()) {
            match answer {
                Answer::Session => {
                    let mut grants = lock(&self.agent.grants);
                    let (granted, _) = grants.entry(effect.subject.clone()).or_insert((BTreeSet::new(), by.clone()));
                    granted.extend(open.iter().cloned());
                }
                Answer::Always => self.agent.always_allow(effect, &by).unwrap_or_else(|cause| {
                    tracing::warn!("An approval for always could not be stored, and counts once. {cause}");
                }),
                Answer::Once | Answer::Deny => {}
            }
        }
        Ok(())
    }
}
