//! Something that an agent is about to cause, and how a person is shown it.

use std::collections::BTreeSet;

use echolot_common::short_id;
use echolot_proto::policy::Action;
use echolot_proto::text::{count, shorten};
use echolot_redact::Redactor;
use echolot_request::{PreparedRequest, Scope, SentValue, readable_url};
use echolot_workspace::Root;
use echolot_workspace::edit::Change;
use echolot_workspace::template::SecretUse;

use crate::acceptance::acceptable::Acceptable;
use crate::concern::Concern;
use crate::coverage::FreeValues;
use crate::fingerprint::Repeatable;
use crate::rules::rulebook::RuledCall;

const MAX_SUMMARY_CHARACTERS: usize = 300;

/// Something that an agent is about to cause.
pub struct Effect {
    /// Two effects with the same subject are "the same again", but for their values. People are shown it.
    pub subject: String,
    pub(crate) values: Vec<SentValue>,
    /// The values that an answer for the connection leaves free, unless only the exact target can be covered.
    pub(crate) usually_free: FreeValues,
    pub concerns: BTreeSet<Concern>,
    /// The concerns that were approved for the hop before this one, and are good for this one too.
    pub inherited: BTreeSet<Concern>,
    /// The entry in the call's log that this effect goes on with, if it is a later step of that.
    pub(crate) continues: Option<usize>,
    pub environment: Option<String>,
    /// Where the effect goes, if it counts as a send.
    pub origin: Option<String>,
    /// What rules judge it as. An effect that is no send is judged as a part of its tool's call.
    pub(crate) ruled: Option<RuledCall>,
    /// What an approval for always would be bound to, if a person can give one for this effect.
    pub repeatable: Option<Repeatable>,
    /// What the workspace's record lacks for this effect. A person who allows the effect accepts that.
    pub(crate) unaccepted: Option<Box<Unaccepted>>,
    /// Whether it is shown ahead of a run, and may differ when it comes.
    pub(crate) is_planned: bool,
    pub detail: EffectDetail,
}

/// The facts that an effect needs and nobody has accepted, with the scope that they were found in.
pub(crate) struct Unaccepted {
    pub scope: Scope,
    pub needs: Vec<Acceptable>,
}

impl Unaccepted {
    pub fn of(scope: &Scope, needs: Vec<Acceptable>) -> Option<Box<Self>> {
        (!needs.is_empty()).then(|| Box::new(Self { scope: scope.clone(), needs }))
    }
}

/// An effect, with the concerns of it that a person has yet to approve.
#[derive(Clone, Copy)]
pub struct JudgedEffect<'a> {
    pub effect: &'a Effect,
    pub open: &'a BTreeSet<Concern>,
}

/// What a person is shown of an effect.
pub enum EffectDetail {
    Read(String),
    Send {
        label: Option<String>,
        request: Box<PreparedRequest>,
        /// The names of the headers that the agent has typed.
        typed_headers: Vec<String>,
    },
    Write {
        summary: String,
        /// The difference of each file.
        differences: Vec<String>,
    },
    /// An effect that brings its own description.
    Words {
        summary: String,
        detail: String,
    },
}

impl Effect {
    /// Reading `what` from the workspace or its history.
    pub fn read(what: &str) -> Self {
        let concern = Concern::new(Action::Read, "It reads the workspace or its history.");
        Self::with_concern(concern, format!("read {what}"), EffectDetail::Read(what.into()))
    }

    /// Changing the workspace's files, which is destructive if the change deletes something.
    pub fn write(subject: &str, change: &Change) -> Self {
        let detail = EffectDetail::Write { summary: change.summary(), differences: change.differences() };
        let writes = Concern::new(Action::WorkspaceWrite, "It changes the workspace's files.");
        if change.trash().is_none() {
            return Self::with_concern(writes, format!("Any change to {subject}"), detail);
        }
        let mut effect = Self::with_concern(writes, format!("Deleting {subject}"), detail);
        let reason = "It deletes files, which go to the trash folder in the state directory.";
        effect.concerns.insert(Concern::new(Action::Destructive, reason));
        effect
    }

    /// Deleting the exchanges with these ids from history.
    pub fn forget(exchanges: &[String]) -> Self {
        let summary = format!("Delete {} from history", count(exchanges.len(), "exchange"));
        let ids = exchanges.join(" ");
        let differences = vec![format!("{summary}: {ids}")];
        let concern = Concern::new(Action::Destructive, "It deletes history for good.");
        Self::with_concern(
            concern,
            format!("Deleting {ids} from history"),
            EffectDetail::Write { summary, differences },
        )
    }

    /// Something that needs a person's consent each time. Its subject is random, so no answer holds for another.
    pub fn consent(reason: &str, summary: String, detail: String) -> Self {
        let subject = format!("consent {}", short_id());
        Self::with_concern(Concern::new(Action::Consent, reason), subject, EffectDetail::Words { summary, detail })
    }

    /// What a flow's question says before its parts, or of a part that cannot be shown as it will be.
    pub fn remark(summary: String, detail: String) -> Self {
        Self { detail: EffectDetail::Words { summary, detail }, ..Self::read("a flow") }
    }

    /// Writing a file whose contents are not known yet.
    pub fn planned_write(subject: &str, summary: String) -> Self {
        let detail = EffectDetail::Words { detail: summary.clone(), summary };
        Self { detail, ..Self::write(subject, &Change::new(&Root::nowhere())) }
    }

    /// Starting or stopping a mock, which changes no file and reaches no other machine.
    pub fn mock(summary: String) -> Self {
        let detail = EffectDetail::Words { detail: summary.clone(), summary: summary.clone() };
        let concern = Concern::new(Action::SafeSend, "It runs a mock server on this machine's loopback address.");
        Self::with_concern(concern, summary, detail)
    }

    /// Calling one of Echolot's own tools or a flow, which is an effect only where a rule names that.
    pub(crate) fn tool_call(name: &str, call: RuledCall) -> Self {
        let arguments: serde_json::Map<_, _> =
            call.values.iter().map(|sent| (sent.name.clone(), sent.value.clone())).collect();
        let summary = format!("Call the tool {name}");
        let detail = format!("{summary} with {:#}", serde_json::Value::from(arguments));
        let concern = Concern::new(Action::Read, "It calls a tool that a rule names.");
        let mut effect = Self::with_concern(concern, format!("`{name}`"), EffectDetail::Words { summary, detail });
        effect.values.clone_from(&call.values);
        effect.ruled = Some(call);
        effect
    }

    fn with_concern(concern: Concern, subject: String, detail: EffectDetail) -> Self {
        Self::new(BTreeSet::from([concern]), subject, detail)
    }

    /// An effect without values, which goes nowhere.
    pub(crate) fn new(concerns: BTreeSet<Concern>, subject: String, detail: EffectDetail) -> Self {
        Self {
            subject,
            values: Vec::new(),
            usually_free: FreeValues::default(),
            concerns,
            inherited: BTreeSet::new(),
            continues: None,
            environment: None,
            origin: None,
            ruled: None,
            repeatable: None,
            unaccepted: None,
            is_planned: false,
            detail,
        }
    }

    /// Whether an answer covers only its exact target, as for a delete.
    pub(crate) fn is_grave(&self) -> bool {
        self.concerns.iter().any(|concern| matches!(concern.action, Action::Destructive | Action::ProtectedSend))
    }

    /// Whether it changes data or files.
    pub(crate) fn is_change(&self) -> bool {
        let is_change = |action| matches!(action, Action::UnsafeSend | Action::WorkspaceWrite | Action::Destructive);
        self.concerns.iter().any(|concern| is_change(concern.action))
    }

    /// The values that a run has yet to compute.
    pub(crate) fn unknown_values(&self) -> impl Iterator<Item = &SentValue> {
        self.values.iter().filter(|value| self.is_planned && value.is_unknown)
    }

    pub fn actions(&self) -> BTreeSet<Action> {
        self.concerns.iter().map(|concern| concern.action).collect()
    }

    pub fn is_send(&self) -> bool {
        self.origin.is_some()
    }

    pub fn secrets(&self) -> &[SecretUse] {
        match &self.detail {
            EffectDetail::Send { request, .. } => &request.secrets,
            EffectDetail::Read(_) | EffectDetail::Write { .. } | EffectDetail::Words { .. } => &[],
        }
    }

    /// The effect in one short line.
    pub fn summary(&self, redactor: &Redactor) -> String {
        let summary = match &self.detail {
            EffectDetail::Read(what) => format!("Read {what}"),
            EffectDetail::Send { label: None, request, .. } => request_line(request, redactor),
            EffectDetail::Send { label: Some(label), request, .. } => {
                format!("{} ({label})", shorten(&request_line(request, redactor), MAX_SUMMARY_CHARACTERS * 3 / 4))
            }
            EffectDetail::Write { summary, .. } | EffectDetail::Words { summary, .. } => redactor.text(summary),
        };
        shorten(&summary, MAX_SUMMARY_CHARACTERS)
    }
}

fn request_line(request: &PreparedRequest, redactor: &Redactor) -> String {
    // In a run's plan, a value that is yet to be captured stands as its name.
    let url = readable_url(request.outgoing.url.as_str());
    format!("{} {}", redactor.text(&request.outgoing.method), redactor.text(&url))
}
