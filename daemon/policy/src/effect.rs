//! Something that an agent is about to cause, and how a person is shown it.

use std::collections::BTreeSet;

use echolot_common::short_id;
use echolot_http::OutgoingRequest;
use echolot_proto::policy::Action;
use echolot_proto::text::{count, shorten};
use echolot_redact::Redactor;
use echolot_request::{PreparedRequest, Scope, readable_url};
use echolot_workspace::Root;
use echolot_workspace::edit::Change;
use echolot_workspace::template::SecretUse;

use crate::acceptance::acceptable::Acceptable;
use crate::concern::Concern;
use crate::fingerprint::Repeatable;

/// A question shows at most so many characters of a body or a difference.
const MAX_SHOWN_CHARACTERS: usize = 20_000;
const MAX_SUMMARY_CHARACTERS: usize = 300;

/// Something that an agent is about to cause.
pub struct Effect {
    /// Two effects with the same subject are "the same again", whatever their values.
    pub subject: String,
    pub concerns: BTreeSet<Concern>,
    /// The concerns that were approved for the hop before this one, and are good for this one too.
    pub inherited: BTreeSet<Concern>,
    pub environment: Option<String>,
    /// Where the effect goes, if it counts as a send.
    pub origin: Option<String>,
    /// What an approval for always would be bound to, if a person can give one for this effect.
    pub repeatable: Option<Repeatable>,
    /// What the workspace's record lacks for this effect. A person who allows the effect accepts that.
    pub(crate) unaccepted: Option<Box<Unaccepted>>,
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
    },
    Write {
        summary: String,
        diff: String,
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
        let detail = EffectDetail::Write { summary: change.summary(), diff: change.diff() };
        let writes = Concern::new(Action::WorkspaceWrite, "It changes the workspace's files.");
        if change.trash().is_none() {
            return Self::with_concern(writes, format!("write {subject}"), detail);
        }
        let mut effect = Self::with_concern(writes, format!("delete {subject}"), detail);
        let reason = "It deletes files, which go to the trash folder in the state directory.";
        effect.concerns.insert(Concern::new(Action::Destructive, reason));
        effect
    }

    /// Deleting the exchanges with these ids from history.
    pub fn forget(exchanges: &[String]) -> Self {
        let summary = format!("Delete {} from history", count(exchanges.len(), "exchange"));
        let ids = exchanges.join(" ");
        let diff = format!("{summary}: {}", shorten(&ids, 1_000));
        let concern = Concern::new(Action::Destructive, "It deletes history for good.");
        Self::with_concern(concern, format!("forget {ids}"), EffectDetail::Write { summary, diff })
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

    fn with_concern(concern: Concern, subject: String, detail: EffectDetail) -> Self {
        let concerns = BTreeSet::from([concern]);
        Self {
            subject,
            concerns,
            inherited: BTreeSet::new(),
            environment: None,
            origin: None,
            repeatable: None,
            unaccepted: None,
            detail,
        }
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
            EffectDetail::Send { label: None, request } => request_line(&request.outgoing, redactor),
            EffectDetail::Send { label: Some(label), request } => {
                format!("{} ({label})", request_line(&request.outgoing, redactor))
            }
            EffectDetail::Write { summary, .. } | EffectDetail::Words { summary, .. } => redactor.text(summary),
        };
        shorten(&summary, MAX_SUMMARY_CHARACTERS)
    }

    /// The request as it will go out, or the difference that the write will make.
    pub fn full_text(&self, redactor: &Redactor) -> String {
        match &self.detail {
            EffectDetail::Read(_) => self.summary(redactor),
            EffectDetail::Write { diff: text, .. } | EffectDetail::Words { detail: text, .. } => {
                cut_off(&redactor.text(text))
            }
            EffectDetail::Send { request, .. } => request_text(request, redactor),
        }
    }
}

/// A request as a person is shown it, followed by what its masks stand for and how its tool has changed.
fn request_text(request: &PreparedRequest, redactor: &Redactor) -> String {
    let outgoing = &request.outgoing;
    let mut lines = vec![request_line(outgoing, redactor)];
    for header in &outgoing.headers {
        lines.push(format!("{}: {}", redactor.text(&header.name), redactor.header(&header.name, &header.value)));
    }
    if let Some(login) = request.digest_login() {
        let username = redactor.text(&login.username);
        lines.push(format!("Authorization: Digest, as {username}, once the server asks for it"));
    }
    if let Some(body) = outgoing.shown_body() {
        lines.push(format!("\n{}", cut_off(&redactor.text(&body))));
    }
    // A long text before a file must not push it out of sight.
    if lines.last().is_some_and(|body| body.ends_with("NOT SHOWN]")) {
        for file in &outgoing.files {
            lines.push(format!("It carries the file {}.", file.name));
        }
    }
    for masked in &request.masked {
        lines.push(format!("\nMasked above: {}", cut_off(&redactor.text(masked))));
    }
    if let Some(changed) = request.mcp().and_then(|mcp| mcp.changed.as_ref()) {
        lines.push(format!("\nThe tool's definition:\n{}", cut_off(&redactor.text(&changed.difference))));
    }
    lines.join("\n")
}

fn request_line(request: &OutgoingRequest, redactor: &Redactor) -> String {
    // In a run's plan, a value that is yet to be captured stands as its name.
    let url = readable_url(request.url.as_str());
    format!("{} {}", redactor.text(&request.method), redactor.text(&url))
}

/// Shortens a long text, and says loudly how much of it is missing.
fn cut_off(text: &str) -> String {
    match text.chars().count().saturating_sub(MAX_SHOWN_CHARACTERS) {
        0 => text.trim_end().to_owned(),
        more => format!("{}\n[{} NOT SHOWN]", shorten(text, MAX_SHOWN_CHARACTERS), count(more, "more character")),
    }
}
