//! The workspace's variables and secrets, as a flow reads and sets them.

use echolot_flow::{BlockState, Keep, Lane, text_of};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::{Capture, CaptureScope, CaptureSource, Variable};
use echolot_workspace::template::{Binding, Renderer, SecretUse, Syntax};
use serde_json::Value;

use super::captures;
use super::driver::Driver;
use super::seals::{Piece, Sealed};
use crate::captures::Captured;
use crate::lock;
use crate::scope::Scope;

/// The issuer of a secret that no single response gave. No origin is that, so the gate asks before it goes anywhere.
const NO_ONE_ISSUER: &str = "a flow";
const MAX_KEPT: usize = 64_000;

impl Driver<'_> {
    pub fn read_variable(&self, expression: &str, lane: &Lane) -> Result<Option<Value>> {
        if let Some(typed) = captures::typed(lane, expression) {
            return Ok(Some(typed));
        }
        let scope = self.scope_in(lane);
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
        self.read_variable(name, &Lane::default())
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

    pub fn assign(&self, name: &str, value: &Value, keep: Keep, secret: bool, block: &BlockState) -> Result<Value> {
        let (text, issuers) = self.opened(name, &text_of(value))?;
        if text.len() > MAX_KEPT {
            return Err(Error::new(
                Code::Limit,
                format!("The value of `{name}` is longer than the limit of {MAX_KEPT} bytes."),
            )
            .hint("Pass it along a wire, or name it with `as`."));
        }
        let scope = self.scope();
        let mut captured = captured_by_flow(&scope, name, &text, keep);
        // Only a name that the workspace declares, or the flow itself, makes a plain value a secret.
        captured.secret |= secret || !issuers.is_empty();
        let is_one = issuers.iter().all(|issuer| Some(issuer) == issuers.first());
        let issuer = issuers.into_iter().next().flatten().filter(|_| is_one);
        captured.issuer = Some(issuer.unwrap_or_else(|| NO_ONE_ISSUER.to_owned()));
        if captured.secret && !scope.is_persons {
            self.engine.history.add_agents_text(&scope.key(), &captured.recipe)?;
        }
        captures::put(block, &captured);
        if keep != Keep::Run {
            self.keep_lasting(block, std::slice::from_ref(&captured));
        }
        let seen =
            if captured.secret { self.read_variable(name, &block.lane())?.unwrap_or_default() } else { value.clone() };
        captures::put_typed(block, name, seen.clone());
        Ok(seen)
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
}

pub(super) const MASKED_REMEDY: &str =
    "It was masked in a journal or a response. Rerun from the block that gave it, or have that request capture it.";

pub(super) fn captured_by_flow(scope: &Scope, name: &str, text: &str, keep: Keep) -> Captured {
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
