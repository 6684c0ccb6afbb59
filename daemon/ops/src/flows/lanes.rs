//! How a send gets the captures and cookies of its block's lane, and how what it gains comes back there.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use echolot_flow::{BlockState, Lane, VariableLifetime};
use echolot_proto::flow::BlockRun;
use echolot_proto::{Result, lock};
use echolot_request::{Captured, CookieJar, Draft};

use super::captures::{forget_disputed_captures, mark_persisted_outdated, persist_captures};
use super::driver::FlowDriver;
use super::variables::captured_by_flow;
use super::{captures, cookies};
use crate::engine::run_memory::BlockGains;
use crate::lane_loan::LaneLoan;

/// The name of a capture that only makes a value a secret before its response is stored. No template can name it.
pub const ONLY_MASKED: &str = "{kept by a flow}";

/// Makes the captures and cookies for one send of a block: the run's own, overlaid with those of the block's lane.
pub fn lend(driver: &FlowDriver<'_>, block: &BlockState) -> LaneLoan {
    let lane = block.lane();
    let mut captures = lock(&driver.scope).captures.clone();
    captures.keep(&captures::of_lane(&lane));
    let (jar, cookie_doubts) = lock(&driver.cookies).jar_of(&lane);
    let cookies = Arc::new(Mutex::new(jar));
    LaneLoan {
        captures,
        cookies,
        cookie_doubts,
        changes_sent: Arc::default(),
        captured: Mutex::default(),
        stale: Mutex::default(),
        failure: Mutex::default(),
    }
}

/// Hands what a send has gained to the block's lane and to the actor's memory. It must be called once the send has
/// ended, also if that failed.
pub fn take_back(driver: &FlowDriver<'_>, loan: &LaneLoan, block: &BlockState) -> Result<()> {
    block.traces().may_have_changed_data |= loan.changes_sent.load(Ordering::Relaxed) > 0;
    let gains = BlockGains {
        captures: lock(&loan.captured).all().filter(|captured| captured.variable != ONLY_MASKED).cloned().collect(),
        cookies: lock(&loan.cookies).take_changes(),
    };
    for stale in lock(&loan.stale).iter() {
        withhold(stale, block);
        mark_persisted_outdated(driver, stale, block);
    }
    persist_captures(driver, block, &gains.captures);
    change_actors_cookies(driver, |jar| {
        for change in &gains.cookies {
            jar.apply(change);
        }
    });
    add_gains(driver, block, &gains)
}

/// Puts captures and cookies into the block's lane, its traces for the journal, and the memory for a rerun.
fn add_gains(driver: &FlowDriver<'_>, block: &BlockState, gains: &BlockGains) -> Result<()> {
    for captured in &gains.captures {
        captures::put(block, captured);
        let text = if captured.secret { None } else { captured.text.clone() };
        block.traces().captured.insert(captured.variable.clone(), text);
    }
    for change in &gains.cookies {
        if change.value().is_some() {
            block.traces().cookies.insert(change.cookie());
        }
    }
    driver.memory.add(block.key(), gains);
    lock(&driver.cookies).put(block, &gains.cookies)
}

/// Gives a block that a rerun reuses what it gained in the earlier run, from memory or else from the journal. What the
/// caller holds under the same names may be of another run or lane, so that is never taken instead.
pub fn restore_gains(driver: &FlowDriver<'_>, earlier: &BlockRun, block: &BlockState) -> Result<()> {
    if let Some(gains) = driver.earlier_memory.get().and_then(|memory| memory.get(block.key())) {
        return add_gains(driver, block, &gains);
    }
    let key = block.key();
    for (name, text) in &earlier.captured {
        let captured =
            captured_by_flow(&lock(&driver.scope), name, text.as_deref().unwrap_or_default(), VariableLifetime::Run);
        if text.is_some() {
            captures::put(block, &Captured { secret: false, ..captured });
        } else {
            let cause = format!("The block `{key}` captured `{name}`, and it was masked in the journal.");
            let remedy = format!("Rerun from `{key}`, which does it again.");
            captures::put(block, &captures::withheld(&captured, &cause, &remedy));
        }
    }
    for cookie in &earlier.cookies {
        cookies::lose(block, cookie);
    }
    let mut traces = block.traces();
    traces.captured.clone_from(&earlier.captured);
    traces.cookies.clone_from(&earlier.cookies);
    Ok(())
}

/// Withholds each variable that the block's request should have captured, and did not.
pub fn withhold_missed(driver: &FlowDriver<'_>, draft: &Draft, block: &BlockState) {
    for capture in &draft.request.captures {
        if !block.traces().captured.contains_key(&capture.variable) {
            let missed = lock(&driver.scope).captured(capture, None, None);
            withhold(&missed, block);
        }
    }
}

/// Leaves later commands nothing that depends on which lane was faster.
pub fn settle_disputes(driver: &FlowDriver<'_>, lane: &Lane) {
    forget_disputed_captures(driver, lane);
    change_actors_cookies(driver, |jar| lock(&driver.cookies).settle_disputes(lane, jar));
}

fn change_actors_cookies(driver: &FlowDriver<'_>, change: impl FnOnce(&mut CookieJar)) {
    let persisted = lock(&driver.scope).cookies.clone();
    change(&mut lock(&persisted));
    driver.context.snapshot_cookies();
}

/// Keeps this block and those that it leads to from using an older value of a variable that was not captured.
fn withhold(missed: &Captured, block: &BlockState) {
    let name = &missed.variable;
    let cause = format!("The block `{}` did not capture `{name}`, and no older value is used.", block.key());
    let remedy = format!("Mend that request, or give `{name}` in this request's `variables` or the step's .with().");
    captures::put(block, &captures::withheld(missed, &cause, &remedy));
}
