//! The one question that says what an agent's flow will do.

use std::collections::BTreeSet;

use echolot_flow::{FlowDependency, ReplayPlan};
use echolot_pipeline::look_ahead;
use echolot_policy::{Effect, PlannedEffect, ToolCall, ask_for_flow, planned_send};
use echolot_proto::Result;
use echolot_proto::inspect::call::Subject;
use echolot_proto::text::literal_template;
use echolot_request::{Draft, Scope};
use echolot_workspace::template::Binding;
use serde_json::{Map, Value};

use super::dependencies::FlowTool;
use super::driver::FlowDriver;
use super::placeholders::strip_ids;
use super::send::supply;
use crate::plugins::call::draft_plugin_call;

/// Shows a person all that the run may do, if any of it needs approval. A trial asks whatever the flow does.
pub async fn ask_ahead(
    driver: &FlowDriver<'_>,
    call: &ToolCall,
    inputs: &Map<String, Value>,
    replay: Option<&ReplayPlan>,
    kind: FlowRunKind,
) -> Result<()> {
    let mut effects = Vec::new();
    for (index, flow) in driver.checked.library.flows.iter().enumerate() {
        let is_nested = index > 0;
        for (node, mut dependency) in flow.uses() {
            if !is_nested && replay.is_some_and(|replay| replay.covers(flow, node)) {
                continue;
            }
            if let FlowDependency::Request { repeats, .. } | FlowDependency::Capability { repeats, .. } =
                &mut dependency
            {
                // How often a nested flow is called is for its caller's run to show.
                *repeats |= is_nested;
            }
            if let Some(effect) = plan_dependency(driver, call, dependency).await? {
                effects.push(effect);
            }
        }
    }
    ask_for_flow(call, heading(driver, inputs, kind), effects).await
}

/// Why a flow is run, which decides how the question begins.
#[derive(Clone, Copy, PartialEq)]
pub enum FlowRunKind {
    Run,
    Trial,
    Rerun,
}

/// Returns what one block will do, or `None` if it does nothing that the gate judges.
async fn plan_dependency(
    driver: &FlowDriver<'_>,
    call: &ToolCall,
    dependency: FlowDependency<'_>,
) -> Result<Option<PlannedEffect>> {
    let effect = match dependency {
        FlowDependency::Flow(_) => return Ok(None),
        FlowDependency::File { path, .. } if path.trim_start().starts_with("{{") => {
            remark(format!("Write {path}, which asks when it comes if it has to."))
        }
        FlowDependency::File { path, .. } => {
            PlannedEffect::new(Effect::planned_write(&path, format!("Write {path}")), true)
        }
        FlowDependency::Request { path, variables, repeats, is_fed } => {
            let draft = &driver.checked.drafts[path];
            plan_send(driver, call, BlockSend { draft, variables, is_fed, repeats }).await
        }
        FlowDependency::Capability { id, arguments, repeats, is_fed } => match &driver.checked.tools[id] {
            FlowTool::Builtin(_) => return Ok(None),
            FlowTool::Own(name) => remark(format!("Call the tool {name}, which asks by itself if it has to.")),
            FlowTool::Request(draft) => {
                plan_send(driver, call, BlockSend { draft, variables: arguments, is_fed, repeats }).await
            }
            FlowTool::Plugin(plugin, tool) => {
                let scope = driver.scope();
                let arguments = named_if_unknown(arguments);
                let draft = draft_plugin_call(plugin, &scope, Subject::Tool(tool.clone()), &arguments, |json| {
                    Ok(literal_template(json))
                })?;
                let send = BlockSend { draft: &draft, variables: Map::new(), is_fed: false, repeats };
                plan_send(driver, call, send).await
            }
        },
    };
    Ok(Some(effect))
}

/// Returns the first part of the question, which names the flow and its inputs.
fn heading(driver: &FlowDriver<'_>, inputs: &Map<String, Value>, kind: FlowRunKind) -> Effect {
    let verb = match kind {
        FlowRunKind::Run => "Run",
        FlowRunKind::Trial => "Try",
        FlowRunKind::Rerun => "Rerun",
    };
    let summary = format!("{verb} the flow “{}”", driver.title());
    let mut detail = summary.clone();
    if !inputs.is_empty() {
        let mut inputs = Value::from(inputs.clone());
        strip_ids(&mut inputs, Some(&driver.placeholders));
        detail += &format!(" with {inputs}");
    }
    detail += ".\nIt may do what follows. A value in {{braces}} is filled in as it runs, \
               and may hold a secret that the host already gets.";
    if kind == FlowRunKind::Trial {
        Effect::consent("An agent wants to try a flow.", summary, detail)
    } else {
        Effect::remark(summary, detail)
    }
}

/// A block's send, as far as it is known before the run.
struct BlockSend<'a> {
    draft: &'a Draft,
    /// The variables that the block gives. One whose value only the run will show is null.
    variables: Map<String, Value>,
    /// Whether a wire brings the block more variables.
    is_fed: bool,
    /// Whether the block may run more than once.
    repeats: bool,
}

/// Returns a send as the question shows it, or a remark if it cannot be prepared yet.
async fn plan_send(driver: &FlowDriver<'_>, call: &ToolCall, send: BlockSend<'_>) -> PlannedEffect {
    let BlockSend { draft, variables, is_fed, repeats } = send;
    let draft = &*driver.checked.draft_for(draft, &variables);
    let mut scope = driver.scope();
    supply(driver, &mut scope, &variables);

    let defined = scope.variables(Some(draft));
    let used = draft.sketch(&scope).map(|request| request.variables).unwrap_or_default();
    let mut unknown: BTreeSet<_> = used.iter().filter(|name| defined.get(name).is_none()).collect();
    unknown.extend(variables.iter().filter(|(_, value)| value.is_null()).map(|(name, _)| name));

    let captures = driver.checked.drafts.values().flat_map(|other| &other.request.captures);
    let mut changing: BTreeSet<_> = captures.map(|capture| &capture.variable).collect();
    changing.extend(driver.checked.library.flows.iter().flat_map(|flow| flow.assigned_variables()));
    if is_fed {
        let plain_variables = draft.request.variables.iter().filter(|variable| !variable.secret);
        changing.extend(plain_variables.map(|variable| &variable.name));
    }
    changing.retain(|name| !variables.contains_key(*name));
    changing.extend(unknown.iter().copied());

    // What may change is shown by its name, unless the host is then unknown.
    for pending in [changing, unknown] {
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

/// Returns a copy of the scope in which these variables are shown as `{{name}}`.
fn with_pending(scope: &Scope, names: &BTreeSet<&String>) -> Scope {
    let mut scope = scope.clone();
    for name in names {
        scope.bind(name, Binding::Pending { secret: false, issuer: None });
    }
    scope
}

/// Puts `{{name}}` in the place of each argument whose value only the run will show.
fn named_if_unknown(mut arguments: Map<String, Value>) -> Map<String, Value> {
    for (name, value) in &mut arguments {
        if value.is_null() {
            *value = format!("{{{{{name}}}}}").into();
        }
    }
    arguments
}

/// Returns a line of the question that approves nothing.
fn remark(words: String) -> PlannedEffect {
    PlannedEffect::new(Effect::remark(words.clone(), words), false)
}
