//! What masking does for one response beyond hiding: it follows the workspace's rules, issues placeholders, and notes why.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use echolot_proto::history::{MaskReason, MaskRule};
use echolot_proto::lock;
use echolot_proto::text::shorten;

use crate::Span;
use crate::detect::{Hints, Rule};
use crate::known::SecretKind;
use crate::masks::Placeholder;
use crate::placeholders::{HiddenSource, Placeholders, Surroundings};
use crate::weak_secrets::is_distinctive;

/// The largest body in which the paths of `mask` and `unmask` are followed.
pub const MAX_BODY_FOR_PATHS: usize = 16_000_000;

/// One response gets at most so many placeholders. Its further values are only masked.
const MAX_PLACEHOLDERS: usize = 10_000;
/// So many of a response's values are masked wherever they appear later.
const MAX_LEARNED: usize = 500;
const MAX_REASONS: usize = 50;

/// Finds the values that `mask` and `unmask` lead to in a body. It returns `None` if that is not JSON.
pub type PathSelector = Box<dyn Fn(&[u8]) -> Option<PathSpans> + Send + Sync>;

/// The parts of a body that `mask` and `unmask` lead to. Each masked one comes with its path.
#[derive(Default)]
pub struct PathSpans {
    pub masked: Vec<(Span, String)>,
    pub spared: Vec<Span>,
}

/// What a request and its workspace say about masking its response.
#[derive(Default)]
pub struct ResponseRules {
    /// The origin that has answered.
    pub origin: String,
    /// Whether the request is about keys or tokens.
    pub is_about_keys: bool,
    /// The names of the members that a spec says are passwords.
    pub password_members: Vec<String>,
    pub paths: Option<PathSelector>,
    /// The names that the paths of `mask` end in. Members with these are masked where the paths cannot be followed.
    pub path_names: Vec<String>,
}

/// The masking of one response, however often it is read.
pub struct ResponseMasking {
    pub(crate) rules: Arc<ResponseRules>,
    placeholders: Option<Placeholders>,
    pub(crate) is_for_flow: bool,
    notes: Mutex<Notes>,
}

#[derive(Default)]
struct Notes {
    placeholder_count: usize,
    learned: HashSet<String>,
    reasons: Vec<MaskReason>,
}

/// Why a part of a text is hidden.
#[derive(Clone)]
pub(crate) enum Cause {
    Known(SecretKind),
    Detected(Rule),
}

impl Cause {
    pub fn is_own_secret(&self) -> bool {
        matches!(self, Self::Known(kind) if kind.is_own())
    }

    fn as_reason(&self) -> (MaskRule, &str) {
        match self {
            Self::Known(SecretKind::Declared | SecretKind::Computed) => (MaskRule::Known, "a secret of the workspace"),
            Self::Known(SecretKind::Captured) => (MaskRule::Known, "a captured secret"),
            Self::Known(SecretKind::Cookie) => (MaskRule::Known, "a session cookie"),
            Self::Known(SecretKind::Found) => (MaskRule::Known, "a value that was masked before"),
            Self::Detected(rule @ Rule::Name(_)) => (MaskRule::Name, rule.label()),
            Self::Detected(rule @ Rule::Shape(_)) => (MaskRule::Shape, rule.label()),
            Self::Detected(rule @ Rule::Context(_)) => (MaskRule::Context, rule.label()),
            Self::Detected(rule @ Rule::Cookie(_)) => (MaskRule::Cookie, rule.label()),
            Self::Detected(rule @ Rule::Configured(_)) => (MaskRule::Mask, rule.label()),
        }
    }
}

impl ResponseMasking {
    /// With `placeholders`, what is found can be handed back. Without, it is only masked.
    pub fn new(rules: Arc<ResponseRules>, placeholders: Option<Placeholders>) -> Self {
        Self { rules, placeholders, is_for_flow: false, notes: Mutex::default() }
    }

    /// The masking of the same response as a flow's value, in which every secret gets a placeholder.
    pub(crate) fn for_flow(&self, placeholders: Placeholders) -> Self {
        Self { rules: self.rules.clone(), placeholders: Some(placeholders), is_for_flow: true, notes: Mutex::default() }
    }

    /// Why each value was masked that has been read so far.
    pub(crate) fn reasons(&self) -> Vec<MaskReason> {
        lock(&self.notes).reasons.clone()
    }

    pub(crate) fn hints(&self) -> Hints<'_> {
        Hints { is_about_keys: self.rules.is_about_keys, masked_members: &self.rules.password_members }
    }

    /// Whether a value that was found is to be masked wherever else it appears.
    pub(crate) fn should_learn(&self, value: &str) -> bool {
        if !is_distinctive(value) {
            return false;
        }
        let mut notes = lock(&self.notes);
        notes.learned.len() < MAX_LEARNED && notes.learned.insert(value.to_owned())
    }

    /// Notes why a value is masked, and returns the id of its placeholder if it gets one.
    pub(crate) fn hide(&self, value: Option<String>, is_bare: bool, cause: &Cause) -> Option<String> {
        let is_own = cause.is_own_secret();
        let mut notes = lock(&self.notes);
        let may_issue = (self.is_for_flow || !is_own) && notes.placeholder_count < MAX_PLACEHOLDERS;
        let source = HiddenSource::Response { origin: self.rules.origin.clone(), is_own };
        let placeholders = self.placeholders.as_ref().filter(|_| may_issue);
        let id = placeholders.zip(value).and_then(|(placeholders, value)| placeholders.issue(value, is_bare, source));
        notes.placeholder_count += usize::from(id.is_some());
        let placeholder = id.as_deref().map(Placeholder::text);
        let is_explained =
            placeholder.is_some() && notes.reasons.iter().any(|reason| reason.placeholder == placeholder);
        if !is_explained && notes.reasons.len() < MAX_REASONS {
            let (rule, detail) = cause.as_reason();
            let reason = MaskReason { rule, detail: shorten(detail, 100), placeholder };
            if !notes.reasons.contains(&reason) {
                notes.reasons.push(reason);
            }
        }
        id
    }

    pub(crate) fn note_place(&self, id: &str, surroundings: &Surroundings) {
        if let Some(placeholders) = &self.placeholders {
            placeholders.note_place(id, &self.rules.origin, surroundings, self.is_for_flow);
        }
    }
}
