//! The one question that says what an agent's flow will do.

use std::collections::BTreeSet;

use echolot_flow::{FlowDependency, ReplayPlan};
use echolot_pipeline::look_ahead;
use echolot_policy::{Effect, PlannedEffect, ToolCall, ask_for_flow, planned_send};
use echolot_proto::Result;
use echolot_proto::text::{literal_template, shorten};
use echolot_request::{Draft, Scope};
use echolot_workspace::template::Binding;
use serde_json::{Map, Value};

use super::check::FlowTool;
use super::driver::Driver;
use super::placeholders::strip_tags;
use super::send::supply;
use crate::plugins::call::{adopt_plugin, draft_plugin_call};

/// With `is_trial` it asks, whatever the flow does.
pub async fn ask_ahead(
    driver: &Driver<'_>,
    call: &ToolCall,
    inputs: &Map<String, Value>,
    replay: Option<&ReplayPlan>,
    is_trial: bool,
) -> Result<()> {
    let (mut parts, no_variables) = (Vec::new(), Map::new());
    for (index, flow) in driver.checked.library.flows.iter().enumerate() {
        let is_done = |node| index == 0 && replay.is_some_and(|replay| replay.covers(flow, node));
        for (_, used) in flow.uses().filter(|(node, _)| !is_done(*node)) {
            // How often a nested flow is called is for its caller's run to show.
            let is_nested = index > 0;
            let part = match used {
                FlowDependency::Flow(_) => continue,
                FlowDependency::File { path, .. } if path.trim_start().starts_with("{{") => {
                    remark(format!("Write {path}, which asks when it comes if it has to."))
                }
                FlowDependency::File { path, .. } => {
                    PlannedEffect { effect: Effect::planned_write(&path, format!("Write {path}")), repeats: true }
                }
                FlowDependency::Request { path, variables, repeats, is_fed } => {
                    plan_send(driver, call, &driver.checked.drafts[path], &variables, is_fed, repeats || is_nested)
                        .await
                }
                FlowDependency::Capability { id, arguments, repeats, is_fed } => match &driver.checked.tools[id] {
                    FlowTool::Builtin(_) => continue,
                    FlowTool::Own(name) => remark(format!("Call the tool {name}, which asks by itself if it has to.")),
                    FlowTool::Request(draft) => {
                        plan_send(driver, call, draft, &arguments, is_fed, repeats || is_nested).await
                    }
                    FlowTool::Plugin(plugin, tool) => {
                        let scope = driver.scope();
                        let draft = draft_plugin_call(plugin, &scope, tool, &named_if_unknown(arguments), |it| {
                            Ok(literal_template(it))
                        })?;
                        adopt_plugin(driver.context, &scope, &draft)?;
                        plan_send(driver, call, &draft, &no_variables, false, repeats || is_nested).await
                    }
                },
            };
            parts.push(part);
        }
    }
    ask_for_flow(call, heading(driver, inputs, replay.is_some(), is_trial), parts).await
}

fn heading(driver: &Driver<'_>, inputs: &Map<String, Value>, is_rerun: bool, is_trial: bool) -> Effect {
    let verb = match () {
        () if is_trial => "Try",
        () if is_rerun => "Rerun",
        () => "Run",
    };
    let summary = format!("{verb} the flow “{}”", driver.title());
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
    driver: &Driver<'_>,
    call: &ToolCall,
    draft: &Draft,
    variables: &Map<String, Value>,
    is_fed: bool,
    repeats: bool,
) -> PlannedEffect {
    let mut scope = driver.scope();
    supply(driver, &mut scope, variables);
    let defined = scope.variables(Some(draft));
    let used = draft.sketch(&scope).map(|request| request.variables).unwrap_or_default();
    let undefined = used.iter().filter(|name| defined.get(name).is_none());
    let unknown: BTreeSet<_> =
        undefined.chain(variables.iter().filter(|(_, it)| it.is_null()).map(|(name, _)| name)).collect();
    let captured = driver.checked.drafts.values().flat_map(|it| &it.request.captures).map(|it| &it.variable);
    let own = draft.request.variables.iter().filter(|it| is_fed && !it.secret).map(|it| &it.name);
    let changing = captured.chain(own).filter(|name| !variables.contains_key(*name));
    // What may change is shown by its name, unless the host is then unknown.
    for pending in [changing.chain(unknown.iter().copied()).collect(), unknown] {
        let scope = with_pending(&scope, &pending);
        let Ok(mut request) = draft.prepare(&scope) else { continue };
        look_ahead(&driver.pipeline, &scope, draft, &mut request).await;
        if let Ok(planned) = planned_send(call, &scope, draft, &request, repeats) {
            return planned;
        }
    }
    let name = draft.path.as_deref().or(draft.mcp().map(|mcp| mcp.subject.name())).unwrap_or_default();
    remark(format!("Send {name}, which cannot be shown yet, and asks when it comes if it has to."))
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

fn remark(words: String) -> PlannedEffect {
    PlannedEffect { effect: Effect::remark(words.clone(), words), repeats: false }
}
