//! Remembers what the secrets' commands have printed, and lets calls that come together share one run.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use echolot_proto::{Code, Error, Result, lock};
use tokio::sync::watch;

use super::{IndexEntry, SecretCommand};

/// The latest run of each command, by its entry's account.
#[derive(Default)]
pub(super) struct CommandRuns(Mutex<HashMap<String, CommandRun>>);

struct CommandRun {
    /// The outcome is absent while the command runs.
    outcome: watch::Receiver<Option<Result<PrintedValue>>>,
    /// Whether a server has refused the value.
    is_refused: bool,
}

#[derive(Clone)]
struct PrintedValue {
    text: String,
    /// The time is the wall clock's, which goes on while the machine sleeps.
    expires_at: Option<SystemTime>,
}

impl CommandRuns {
    /// Returns the current value, or waits for the run that is under way, or starts one.
    pub async fn value(&self, entry: &IndexEntry, command: &SecretCommand) -> Result<String> {
        let mut outcome = {
            let mut runs = lock(&self.0);
            let run = runs.remove(&entry.account).filter(|run| run.is_under_way() || run.current_value().is_some());
            let run = run.unwrap_or_else(|| CommandRun::start(entry.place.name.clone(), command.clone()));
            let outcome = run.outcome.clone();
            runs.insert(entry.account.clone(), run);
            outcome
        };
        let ended = outcome.wait_for(Option::is_some).await.ok().and_then(|outcome| outcome.clone());
        let printed = ended.ok_or_else(|| Error::new(Code::Cancelled, "A secret's command was stopped."))??;
        Ok(printed.text)
    }

    pub fn current_value(&self, entry: &IndexEntry) -> Option<String> {
        lock(&self.0).get(&entry.account)?.current_value()
    }

    /// Returns what the command printed last, even if that has expired.
    pub fn latest_value(&self, entry: &IndexEntry) -> Option<String> {
        Some(lock(&self.0).get(&entry.account)?.printed()?.text)
    }

    /// Ends the life of `refused`, and says whether that was the latest value. A late refusal leaves a newer one alone.
    pub fn expire(&self, entry: &IndexEntry, refused: &str) -> bool {
        let mut runs = lock(&self.0);
        let Some(run) = runs.get_mut(&entry.account) else { return false };
        let is_latest = run.printed().is_some_and(|printed| printed.text == refused);
        run.is_refused |= is_latest;
        is_latest
    }

    pub fn forget(&self, entry: &IndexEntry) {
        lock(&self.0).remove(&entry.account);
    }
}

impl CommandRun {
    /// Starts the command in a task of its own, since other calls may wait for it after the first has given up.
    fn start(name: String, command: SecretCommand) -> Self {
        let (sender, outcome) = watch::channel(None);
        tokio::spawn(async move {
            let output = command.run(&name).await;
            let lifetime = command.lifetime_seconds.map(Duration::from_secs);
            let expires_at = lifetime.and_then(|lifetime| SystemTime::now().checked_add(lifetime));
            sender.send_replace(Some(output.map(|text| PrintedValue { text, expires_at })));
        });
        Self { outcome, is_refused: false }
    }

    fn is_under_way(&self) -> bool {
        self.outcome.borrow().is_none()
    }

    fn printed(&self) -> Option<PrintedValue> {
        self.outcome.borrow().clone()?.ok()
    }

    fn current_value(&self) -> Option<String> {
        let printed = self.printed()?;
        let has_expired = printed.expires_at.is_some_and(|expires_at| expires_at <= SystemTime::now());
        (!self.is_refused && !has_expired).then_some(printed.text)
    }
}
