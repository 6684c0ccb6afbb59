//! The captures and variables in a block's lane, and those that outlive the run.

use echolot_flow::{BlockState, Lane, LaneValue};
use echolot_proto::lock;
use echolot_proto::text::shorten;
use echolot_request::{Captured, Captures, DefinitionSite, Draft, Scope, Scripted, VariableDefinition};
use echolot_script::VariableLevel;
use echolot_workspace::template::Binding;
use serde_json::Value;

use super::driver::Driver;

/// What a `set-variable` block set, with the type that a capture does not keep. `None` where a capture is newer.
struct TypedValue(Option<Value>);

/// A capture that was also kept for later commands.
struct Lasting(Captured);

/// Gives a variable a value, for this block and those that it leads to.
pub fn put(block: &BlockState, captured: &Captured) {
    block.set(&name_in_lane(captured), captured.clone());
    block.set(&captured.variable, TypedValue(None));
}

pub fn put_typed(block: &BlockState, name: &str, value: Value) {
    block.set(name, TypedValue(Some(value)));
}

/// What `set-variable` last gave a variable, unless lanes that were joined disagree.
pub fn typed(lane: &Lane, name: &str) -> Option<Value> {
    let all = lane.get::<TypedValue>(name);
    let first = all.first()?.value.0.as_ref()?;
    all.iter().all(|other| other.value.0.as_ref() == Some(first)).then(|| first.clone())
}

/// A warning for each variable that `set-variable` has set, and that `draft` takes from a file all the same.
pub fn warn_of_outranked(lane: &Lane, scope: &Scope, draft: &Draft) -> Vec<String> {
    let is_from_file = |it: VariableDefinition| {
        it.kept.is_none() && !matches!(it.place, DefinitionSite::Call | DefinitionSite::Level(VariableLevel::Data))
    };
    let mut names: Vec<_> = lane.all::<TypedValue>().map(|(name, _)| name).collect();
    names.retain(|name| typed(lane, name).is_some());
    names.retain(|name| {
        scope.definitions(Some(draft)).into_iter().rfind(|it| it.name == *name).is_some_and(is_from_file)
    });
    names.retain(|name| draft.sketch(scope).is_some_and(|request| request.variables.contains(*name)));
    let warning = |name| {
        format!(
            "The flow has set `{name}`, but a value in the workspace's files outranks it. \
             Give it in the block's `variables`."
        )
    };
    names.into_iter().map(warning).collect()
}

/// Takes the place of `captured`, so that no older value shows through. A request that uses it is refused.
pub fn withheld(captured: &Captured, cause: &str, remedy: &str) -> Captured {
    Captured {
        text: None,
        scripted: captured.scripted.as_ref().map(|_| Scripted::default()),
        withheld: Some(Binding::Unset { cause: cause.to_owned(), remedy: remedy.to_owned() }),
        ..captured.clone()
    }
}

/// The captures of a lane. One to which lanes side by side gave different values is withheld.
pub fn of_lane(lane: &Lane) -> Vec<Captured> {
    lane.all::<Captured>().filter_map(|(_, written)| agreed(&written)).collect()
}

fn agreed(written: &[LaneValue<Captured>]) -> Option<Captured> {
    let first = written.first()?;
    let Some(rival) = written.iter().find(|other| !is_same(first.value, other.value)) else {
        return Some(first.value.clone());
    };
    let name = &first.value.variable;
    let cause = format!(
        "The blocks `{}` and `{}` ran side by side, and left different values in `{name}`.",
        shorten(first.block, 200),
        shorten(rival.block, 200)
    );
    let remedy = format!(
        "Name the result that you want with `as`, and give it as `{name}` \
         in the request's `variables` or the step's .with()."
    );
    Some(withheld(first.value, &cause, &remedy))
}

fn is_same(one: &Captured, other: &Captured) -> bool {
    one.text == other.text && one.is_unset() == other.is_unset()
}

/// Values of one name at different levels have a rank, and so need not agree.
fn name_in_lane(captured: &Captured) -> String {
    format!("{:?}", captured.key())
}

/// Keeps captures for later commands too, as a send does.
pub fn keep_lasting(driver: &Driver<'_>, block: &BlockState, captures: &[Captured]) {
    if captures.is_empty() {
        return;
    }
    for captured in captures {
        block.set(&name_in_lane(captured), Lasting(captured.clone()));
    }
    change_lasting_captures(driver, |lasting| lasting.keep(captures));
}

/// Keeps later commands from changing data by a value that `block` failed to renew.
pub fn mark_lasting_outdated(driver: &Driver<'_>, stale: &Captured, block: &BlockState) {
    change_lasting_captures(driver, |lasting| {
        let outdated = lasting.as_outdated(&[&stale.variable], stale.environment.as_deref(), block.key());
        lasting.keep(&outdated);
    });
}

/// A later command must not get the value of whichever lane was slower, so it gets none.
pub fn forget_disputed_captures(driver: &Driver<'_>, lane: &Lane) {
    let mut disputed = Vec::new();
    for (_, written) in lane.all::<Lasting>() {
        let Some(Lasting(first)) = written.first().map(|first| first.value) else { continue };
        if written.iter().any(|other| !is_same(first, &other.value.0)) {
            disputed.push(first.key());
        }
    }
    if disputed.is_empty() {
        return;
    }
    change_lasting_captures(driver, |lasting| {
        let before = std::mem::take(lasting);
        lasting.keep(&before.all().filter(|it| !disputed.contains(&it.key())).cloned().collect::<Vec<_>>());
    });
}

fn change_lasting_captures(driver: &Driver<'_>, change: impl FnOnce(&mut Captures)) {
    change(&mut lock(&driver.actors_memory.captures));
    driver.context.snapshot_captures();
}
