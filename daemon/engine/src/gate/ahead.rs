//! Approvals that are given before their effects come.

use std::collections::BTreeSet;

use echolot_proto::Result;
use echolot_proto::policy::Action;

use super::effect::What;
use super::{Concern, Effect, judge_send};
use crate::scope::Scope;
use crate::send::{Draft, Prepared};
use crate::{Call, lock};

/// It belongs to one call.
pub(crate) struct Pass {
    pub subject: String,
    pub concerns: BTreeSet<Concern>,
    /// Otherwise it counts once.
    pub repeats: bool,
}

/// Something that a flow may do.
pub(crate) struct Planned {
    pub effect: Effect,
    pub repeats: bool,
}

impl Call {
    pub(crate) fn planned_send(
        &self,
        scope: &Scope,
        draft: &Draft,
        request: &Prepared,
        repeats: bool,
    ) -> Result<Planned> {
        let mut effect = judge_send::effect(self, scope, draft, request, None)?;
        if let What::Send { label, request } = &mut effect.what {
            let name = label.as_deref().unwrap_or_default();
            request.notes.extend(repeats.then(|| format!("`{name}` may be sent ANY NUMBER OF TIMES.")));
        }
        Ok(Planned { effect, repeats })
    }

    /// Asks once for what a flow will send and write, if any of it needs a person. `heading` may need one itself.
    ///
    /// Its values are not known yet, so new hosts, protected sends and deletes are only named, and ask when they come.
    pub(crate) async fn ask_for_flow(&self, heading: Effect, parts: Vec<Planned>) -> Result<()> {
        let (rules, redactor) = (self.agent.rules()?, self.agent.redactor());
        let open = self.open_concerns(&heading, &rules).inspect_err(|error| self.note_ruling(&heading, Err(error)))?;
        let mut all = vec![(Planned { effect: heading, repeats: false }, open)];
        let can_be_ahead =
            |it: &Concern| matches!(it.action, Action::SafeSend | Action::UnsafeSend | Action::WorkspaceWrite);
        for part in parts {
            let fate = match self.open_concerns(&part.effect, &rules) {
                Ok(open) if open.iter().all(can_be_ahead) => {
                    all.push((part, open));
                    continue;
                }
                Ok(_) => "asks again when it comes",
                Err(_) => "will be refused",
            };
            let remark = format!("{}, which {fate}.", part.effect.summary(&redactor));
            all.push((Planned { effect: Effect::remark(remark.clone(), remark), ..part }, BTreeSet::new()));
        }
        let repeats = all.iter().any(|(part, open)| part.repeats && part.effect.is_send() && !open.is_empty());
        if let What::Words { summary, .. } = &mut all[0].0.effect.what {
            summary.push_str(if repeats { ", which may repeat its requests" } else { "" });
        }
        let (heading, is_asked) = (&all[0].0.effect, all.iter().any(|(_, open)| !open.is_empty()));
        let effects: Vec<_> = all.iter().map(|(part, open)| (&part.effect, open)).collect();
        let asked = if is_asked { self.ask(&effects).await } else { Ok(()) };
        self.note_ruling(heading, asked.as_ref().map(|()| is_asked));
        asked?;
        let pass =
            |(part, concerns): (Planned, _)| Pass { subject: part.effect.subject, concerns, repeats: part.repeats };
        lock(&self.passes).extend(all.into_iter().filter(|(_, open)| !open.is_empty()).map(pass));
        Ok(())
    }

    pub(super) fn use_pass(&self, subject: &str, open: &BTreeSet<Concern>) -> bool {
        let mut passes = lock(&self.passes);
        let index = passes.iter().position(|pass| pass.subject == subject && open.is_subset(&pass.concerns));
        if let Some(index) = index.filter(|index| !passes[*index].repeats) {
            passes.remove(index);
        }
        index.is_some()
    }
}
