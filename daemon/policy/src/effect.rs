//! Something that an agent is about to cause, and how a person is shown it.

use std::collections::BTreeSet;

use echolot_common::short_id;
use echolot_http::OutgoingRequest;
use echolot_proto::policy::Action;
use echolot_proto::text::{count, shorten};
use echolot_redact::Redactor;
use echolot_request::{PreparedRequest, readable_url};
use echolot_workspace::edit::Change;
use echolot_workspace::template::SecretUse;

use crate::concern::Concern;
use crate::fingerprint::Repeatable;

const MAX_SHOWN_BODY: usize = 20_000;
const WRITES: &str = "It changes the workspace's files.";

/// Something that an agent is about to cause.
pub struct Effect {
    /// Two effects with the same subject are "the same again", whatever their values.
    pub subject: String,
    pub concerns: BTreeSet<Concern>,
    /// Approved for the hop before this one, and good for this one too.
    pub inherited: BTreeSet<Concern>,
    pub environment: Option<String>,
    /// Set for a send.
    pub origin: Option<String>,
    /// Set if it is of the kind that a person can allow for always.
    pub repeatable: Option<Repeatable>,
    pub what: EffectDetail,
}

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
    /// Says itself what it is.
    Words {
        summary: String,
        detail: String,
    },
}

impl Effect {
    pub fn read(what: &str) -> Self {
        Self::of_one(
            Action::Read,
            "It reads the workspace or its history.",
            format!("read {what}"),
            EffectDetail::Read(what.into()),
        )
    }

    /// It is destructive if it deletes something.
    pub fn write(subject: &str, change: &Change) -> Self {
        let what = EffectDetail::Write { summary: change.summary(), diff: change.diff() };
        match change.trash() {
            None => Self::of_one(Action::WorkspaceWrite, WRITES, format!("write {subject}"), what),
            Some(_) => {
                let mut effect = Self::of_one(Action::WorkspaceWrite, WRITES, format!("delete {subject}"), what);
                let reason = "It deletes files, which go to the trash folder in the state directory.".into();
                effect.concerns.insert(Concern { action: Action::Destructive, reason });
                effect
            }
        }
    }

    pub fn forget(exchanges: &[String]) -> Self {
        let (summary, ids) =
            (format!("Delete {} from history", count(exchanges.len(), "exchange")), exchanges.join(" "));
        let what = EffectDetail::Write { diff: format!("{summary}: {}", shorten(&ids, 1_000)), summary };
        Self::of_one(Action::Destructive, "It deletes history for good.", format!("forget {ids}"), what)
    }

    /// No answer to it holds for another.
    pub fn consent(reason: &str, summary: String, detail: String) -> Self {
        Self::of_one(
            Action::Consent,
            reason,
            format!("consent {}", short_id()),
            EffectDetail::Words { summary, detail },
        )
    }

    /// What a flow's question says before its parts, or of a part that cannot be shown as it will be.
    pub fn remark(summary: String, detail: String) -> Self {
        Self { what: EffectDetail::Words { summary, detail }, ..Self::read("a flow") }
    }

    /// For a file whose contents are not known yet.
    pub fn planned_write(subject: &str, summary: String) -> Self {
        let what = EffectDetail::Words { detail: summary.clone(), summary };
        Self { what, ..Self::write(subject, &Change::new(&echolot_workspace::Root::nowhere())) }
    }

    /// Starting or stopping a mock changes no file, and reaches no other machine.
    pub fn mock(summary: String) -> Self {
        let what = EffectDetail::Words { detail: summary.clone(), summary: summary.clone() };
        Self::of_one(Action::SafeSend, "It runs a mock server on this machine's loopback address.", summary, what)
    }

    fn of_one(action: Action, reason: &str, subject: String, what: EffectDetail) -> Self {
        let concerns = [Concern { action, reason: reason.into() }].into();
        Self { subject, concerns, inherited: BTreeSet::new(), environment: None, origin: None, repeatable: None, what }
    }

    pub fn actions(&self) -> BTreeSet<Action> {
        self.concerns.iter().map(|concern| concern.action).collect()
    }

    pub fn is_send(&self) -> bool {
        self.origin.is_some()
    }

    pub fn secrets(&self) -> &[SecretUse] {
        match &self.what {
            EffectDetail::Send { request, .. } => &request.secrets,
            EffectDetail::Read(_) | EffectDetail::Write { .. } | EffectDetail::Words { .. } => &[],
        }
    }

    pub fn summary(&self, redactor: &Redactor) -> String {
        let summary = match &self.what {
            EffectDetail::Read(what) => format!("Read {what}"),
            EffectDetail::Send { label: None, request } => request_line(&request.outgoing, redactor),
            EffectDetail::Send { label: Some(label), request } => {
                format!("{} ({label})", request_line(&request.outgoing, redactor))
            }
            EffectDetail::Write { summary, .. } | EffectDetail::Words { summary, .. } => redactor.text(summary),
        };
        shorten(&summary, 300)
    }

    /// The request as it will go out, or the difference that the write will make.
    pub fn detail(&self, redactor: &Redactor) -> String {
        match &self.what {
            EffectDetail::Read(_) => self.summary(redactor),
            EffectDetail::Write { diff: text, .. } | EffectDetail::Words { detail: text, .. } => {
                cut(&redactor.text(text))
            }
            EffectDetail::Send { request, .. } => {
                let mut lines = vec![request_line(&request.outgoing, redactor)];
                let headers = request.outgoing.headers.iter();
                lines.extend(
                    headers.map(|it| format!("{}: {}", redactor.text(&it.name), redactor.header(&it.name, &it.value))),
                );
                lines.extend(request.digest_login().iter().map(|login| {
                    format!("Authorization: Digest, as {}, once the server asks for it", redactor.text(&login.username))
                }));
                lines.extend(request.outgoing.shown_body().map(|body| format!("\n{}", cut(&redactor.text(&body)))));
                // A long text before a file must not push it out of sight.
                if lines.last().is_some_and(|body| body.ends_with("NOT SHOWN]")) {
                    lines.extend(
                        request.outgoing.files.iter().map(|file| format!("It carries the file {}.", file.name)),
                    );
                }
                lines
                    .extend(request.masked.iter().map(|what| format!("\nMasked above: {}", cut(&redactor.text(what)))));
                let changed = request.mcp().into_iter().filter_map(|mcp| mcp.changed.as_ref());
                lines.extend(
                    changed.map(|it| format!("\nThe tool's definition:\n{}", cut(&redactor.text(&it.difference)))),
                );
                lines.join("\n")
            }
        }
    }
}

fn request_line(request: &OutgoingRequest, redactor: &Redactor) -> String {
    // In a run's plan, a value that is yet to be captured stands as its name.
    let url = readable_url(request.url.as_str());
    format!("{} {}", redactor.text(&request.method), redactor.text(&url))
}

fn cut(text: &str) -> String {
    match text.chars().count().saturating_sub(MAX_SHOWN_BODY) {
        0 => text.trim_end().to_owned(),
        more => format!("{}\n[{} NOT SHOWN]", shorten(text, MAX_SHOWN_BODY), count(more, "more character")),
    }
}
