//! The one question that says what an agent's flow will do.

use std::collections::BTreeSet;

use echolot_flow::{Replay, Use};
use echolot_proto::Result;
use echolot_proto::text::{literal_template, shorten};
use echolot_workspace::template::Binding;
use serde_json::{Map, Value};

use super::check::Tool;
use super::driver::Driver;
use super::seals::strip_tags;
use crate::Call;
use crate::gate::{Effect, Planned, Sender};
use crate::plugins::draft_call;
use crate::scope::Scope;
use crate::send::{self, Draft};

impl Driver<'_> {
    /// With `is_trial` it asks, whatever the flow does.
    pub async fn ask_ahead(
        &self,
        call: &Call,
        inputs: &Map<String, Value>,
        replay: Option<&Replay>,
        is_trial: bool,
    ) -> Result<()> {
        let (mut parts, no_variables) = (Vec::new(), Map::new());
        for (index, flow) in self.checked.library.flows.iter().enumerate() {
            let is_done = |node| index == 0 && replay.is_some_and(|replay| replay.covers(flow, node));
            for (_, used) in flow.uses().filter(|(node, _)| !is_done(*node)) {
                // How often a nested flow is called is for its caller's run to show.
                let is_nested = index > 0;
                let part = match used {
                    Use::Flow(_) => continue,
                    Use::File { path, .. } if path.trim_start().starts_with("{{") => {
                        remark(format!("Write {path}, which asks when it comes if it has to."))
                    }
                    Use::File { path, .. } => {
                        Planned { effect: Effect::planned_write(&path, format!("Write {path}")), repeats: true }
                    }
                    Use::Request { path, variables, repeats, is_fed } => {
                        self.plan_send(call, &self.checked.drafts[path], &variables, is_fed, repeats || is_nested).await
                    }
                    Use::Capability { id, arguments, repeats, is_fed } => match &self.checked.tools[id] {
                        Tool::Builtin(_) => continue,
                        Tool::Own(name) => remark(format!("Call the tool {name}, which asks by itself if it has to.")),
                        Tool::Request(draft) => {
                            self.plan_send(call, draft, &arguments, is_fed, repeats || is_nested).await
                        }
                        Tool::Plugin(plugin, tool) => {
                            let scope = self.scope();
                            let draft = draft_call(plugin, &scope, tool, &named_if_unknown(arguments), |it| {
                                Ok(literal_template(it))
                            })?;
                            call.agent.adopt_if_reviewed(&scope, &draft)?;
                            self.plan_send(call, &draft, &no_variables, false, repeats || is_nested).await
                        }
                    },
                };
                parts.push(part);
            }
        }
        call.ask_for_flow(self.heading(inputs, replay.is_some(), is_trial), parts).await
    }

    fn heading(&self, inputs: &Map<String, Value>, is_rerun: bool, is_trial: bool) -> Effect {
        let verb = match () {
            () if is_trial => "Try",
            () if is_rerun => "Rerun",
            () => "Run",
        };
        let summary = format!("{verb} the flow “{}”", self.title());
        let mut inputs = Value::from(inputs.clone());
        strip_tags(&mut inputs);
        let with = if inputs == Value::from(Map::new()) {
            String::new()
        } else {
            format!(" with {}", shorten(&inputs.to_string(), 2_000))
        };
        let detail = format!(
            "{summary}{with}.\nIt may do what follows. Values are filled in as it runs. They may differ from these, and hold a secret that the host already gets."
        );
        if is_trial {
            Effect::consent("An agent wants to try a flow.", summary, detail)
        } else {
            Effect::remark(summary, detail)
        }
    }

    async fn plan_send(
        &self,
        call: &Call,
        draft: &Draft,
        variables: &Map<String, Value>,
        is_fed: bool,
        repeats: bool,
    ) -> Planned {
        let mut scope = self.scope();
        self.supply(&mut scope, variables);
        let defined = scope.variables(Some(draft));
        let used = draft.sketch(&scope).map(|request| request.variables).unwrap_or_default();
        let undefined = used.iter().filter(|name| defined.get(name).is_none());
        let unknown: BTreeSet<_> =
            undefined.chain(variables.iter().filter(|(_, it)| it.is_null()).map(|(name, _)| name)).collect();
        let captured = self.checked.drafts.values().flat_map(|it| &it.request.captures).map(|it| &it.variable);
        let own = draft.request.variables.iter().filter(|it| is_fed && !it.secret).map(|it| &it.name);
        let changing = captured.chain(own).filter(|name| !variables.contains_key(*name));
        // What may change is shown by its name, unless the host is then unknown.
        for pending in [changing.chain(unknown.iter().copied()).collect(), unknown] {
            let scope = with_pending(&scope, &pending);
            let Ok(mut request) = draft.prepare(&scope) else { continue };
            send::mcp::look_ahead(self.engine, Sender::Agent(call), &scope, draft, &mut request).await;
            if let Ok(planned) = call.planned_send(&scope, draft, &request, repeats) {
                return planned;
            }
        }
        let name = draft.path.as_deref().or(draft.mcp.as_ref().map(|mcp| mcp.subject.name())).unwrap_or_default();
        remark(format!("Send {name}, which cannot be shown yet, and asks when it comes if it has to."))
    }
}

fn with_pending(scope: &Scope, names: &BTreeSet<&String>) -> Scope {
    let mut scope = scope.clone();
    names.iter().for_each(|name| scope.bind(name, Binding::Pending { secret: false, issuer: None }));
    scope
}

fn named_if_unknown(arguments: Map<String, Value>) -> Map<String, Value> {
    let named = |(name, value): (String, Value)| {
        let value = if value.is_null() { format!("{{{{{name}}}}}").into() } else { value };
        (name, value)
    };
    arguments.into_iter().map(named).collect()
}

fn remark(words: String) -> Planned {
    Planned { effect: Effect::remark(words.clone(), words), repeats: false }
}
