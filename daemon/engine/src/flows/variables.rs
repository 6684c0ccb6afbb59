//! The workspace's variables and secrets, as a flow reads and sets them.

use std::collections::BTreeMap;

use echolot_flow::{Keep, Lanes, text_of};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::{Capture, CaptureScope, CaptureSource, Variable};
use echolot_workspace::template::{Binding, Renderer, SecretUse, Syntax};
use serde_json::Value;

use super::driver::{Actor, Driver};
use super::seals::{Piece, Sealed};
use crate::captures::{Captured, Captures};
use crate::lock;
use crate::scope::Scope;

/// The issuer of a secret that no single response gave. No origin is that, so the gate asks before it goes anywhere.
const NO_ONE_ISSUER: &str = "a flow";
const MAX_KEPT: usize = 64_000;

/// What a round that runs beside others has of its own.
#[derive(Default)]
pub(super) struct Lane {
    captures: Captures,
    /// As the driver's. The value that the daemon holds may be another round's.
    lost: BTreeMap<String, String>,
}

impl Driver<'_> {
    pub fn scope_in(&self, lanes: Lanes) -> Scope {
        let (mut scope, all) = (self.scope(), lock(&self.lanes));
        bind_lost(&mut scope, &lock(&self.lost));
        for lane in lanes.iter().filter_map(|lane| all.get(lane)) {
            scope.captures.keep(&lane.captures.all().cloned().collect::<Vec<_>>());
            bind_lost(&mut scope, &lane.lost);
        }
        scope
    }

    pub fn read_variable(&self, expression: &str, lanes: Lanes) -> Result<Option<Value>> {
        let scope = self.scope_in(lanes);
        let variables = scope.variables(None);
        if !expression.starts_with('$') && variables.get(expression).is_none() {
            return Ok(None);
        }
        let remedy = |name: &str| scope.remedy(name, &variables);
        let mut renderer = Renderer::new(&variables, &remedy);
        let rendered = renderer.render(&format!("{{{{{expression}}}}}"), Syntax::Text);
        let (redactor, text) = (scope.redactor(&renderer.secrets)?, rendered?);
        if renderer.secrets.is_empty() {
            return Ok(Some(redactor.text(&text).into()));
        }
        let issuer = renderer.issuer_of(expression);
        Ok(Some(lock(&self.seals).seal(Sealed { name: expression.to_owned(), text, issuer, is_variable: true }).into()))
    }

    /// It need not be declared: a flow's input of that name says that it is a secret.
    pub fn stored_secret(&self, name: &str) -> Result<Option<Value>> {
        let scope = self.scope();
        match scope.variables(None).get(name) {
            Some(Binding::Unset { .. }) => return Ok(None),
            Some(_) => {}
            None => {
                let undeclared = Variable { name: name.to_owned(), secret: true, masked: true, ..Variable::default() };
                match scope.binding(&undeclared, false) {
                    Binding::Unset { .. } => return Ok(None),
                    binding => lock(&self.scope).bind(name, binding),
                }
            }
        }
        self.read_variable(name, &[])
    }

    pub fn typed_secret(&self, name: &str, text: &str) -> Result<Value> {
        let (name, text) = (name.to_owned(), text.to_owned());
        lock(&self.scope).redactor(&[SecretUse {
            name: name.clone(),
            value: text.clone(),
            issuer: None,
            derived: false,
        }])?;
        Ok(lock(&self.seals).seal(Sealed { name, text, issuer: None, is_variable: false }).into())
    }

    pub fn assign(&self, name: &str, value: &Value, keep: Keep, secret: bool, lanes: Lanes) -> Result<Value> {
        let (text, issuers) = self.opened(name, &text_of(value))?;
        if text.len() > MAX_KEPT {
            return Err(Error::new(
                Code::Limit,
                format!("The value of `{name}` is longer than the limit of {MAX_KEPT} bytes."),
            )
            .hint("Pass it along a wire, or name it with `as`."));
        }
        let scope = self.scope();
        let mut captured = captured(&scope, name, &text, keep);
        // Only a name that the workspace declares, or the flow itself, makes a plain value a secret.
        captured.secret |= secret || !issuers.is_empty();
        let is_one = issuers.iter().all(|issuer| Some(issuer) == issuers.first());
        let issuer = issuers.into_iter().next().flatten().filter(|_| is_one);
        captured.issuer = Some(issuer.unwrap_or_else(|| NO_ONE_ISSUER.to_owned()));
        if captured.secret && !scope.is_persons {
            self.engine.history.add_agents_text(&scope.key(), &captured.recipe)?;
        }
        let is_secret = captured.secret;
        self.keep(&[captured], keep != Keep::Run, lanes);
        if is_secret { self.read_variable(name, lanes).map(Option::unwrap_or_default) } else { Ok(value.clone()) }
    }

    /// The text with its secrets in it, and the issuer of each.
    fn opened(&self, name: &str, sealed: &str) -> Result<(String, Vec<Option<String>>)> {
        let seals = lock(&self.seals);
        let pieces = seals.open(sealed).ok_or_else(|| {
            Error::new(Code::Conflict, format!("The value for `{name}` is masked.")).hint(MASKED_REMEDY)
        })?;
        let (mut text, mut issuers) = (String::new(), Vec::new());
        for piece in pieces {
            match piece {
                Piece::Text(plain) => text += plain,
                Piece::Secret(_, secret) => {
                    text += &secret.text;
                    issuers.push(secret.issuer.clone());
                }
            }
        }
        Ok((text, issuers))
    }

    /// What `lasts` outlives the run, as a capture does.
    pub fn keep(&self, captured: &[Captured], lasts: bool, lanes: Lanes) {
        self.change_lanes(lanes, |lane| {
            lane.captures.keep(captured);
            captured.iter().for_each(|it| drop(lane.lost.remove(&it.variable)));
        });
        let mut scope = lock(&self.scope);
        scope.captures.keep(captured);
        captured.iter().for_each(|it| drop(lock(&self.lost).remove(&it.variable)));
        match self.actor {
            _ if !lasts || captured.is_empty() => {}
            Actor::Person { .. } => lock(&scope.open.persons_captures).keep(captured),
            Actor::Agent(call) => {
                lock(&call.agent.captures).keep(captured);
                call.agent.keep_captures();
            }
        }
    }

    /// A secret that the daemon still holds is taken as it is.
    pub fn restore_captures(&self, block: &str, earlier: &BTreeMap<String, Option<String>>, lanes: Lanes) {
        let scope = self.scope();
        for (name, text) in earlier {
            match text {
                Some(text) => {
                    self.keep(&[Captured { secret: false, ..captured(&scope, name, text, Keep::Run) }], false, lanes)
                }
                None if scope.captures.all().any(|it| it.variable == *name && it.is_visible_in(scope.slug())) => {
                    self.change_lanes(lanes, |lane| drop(lane.lost.insert(name.clone(), block.to_owned())));
                }
                None => drop(lock(&self.lost).insert(name.clone(), block.to_owned())),
            }
        }
    }

    fn change_lanes(&self, lanes: Lanes, change: impl Fn(&mut Lane)) {
        lanes.iter().for_each(|lane| change(lock(&self.lanes).entry(lane.clone()).or_default()));
    }
}

fn bind_lost(scope: &mut Scope, lost: &BTreeMap<String, String>) {
    for (name, block) in lost {
        let remedy = format!(
            "The block `{block}` captured it, and it was masked in the journal. Rerun from `{block}`, which also \
             sends all after it again."
        );
        scope.bind(name, Binding::unset_secret(name, remedy));
    }
}

pub(super) const MASKED_REMEDY: &str =
    "It was masked in a journal or a response. Rerun from the block that gave it, or have that request capture it.";

fn captured(scope: &Scope, name: &str, text: &str, keep: Keep) -> Captured {
    let kept = if keep == Keep::Workspace { CaptureScope::Workspace } else { CaptureScope::Environment };
    let capture = Capture {
        variable: name.to_owned(),
        from: CaptureSource::Body,
        path: None,
        scope: kept,
        secret: false,
        line: None,
    };
    Captured { recipe: format!("{name} from a flow"), ..scope.captured(&capture, Some(text.to_owned()), None) }
}
